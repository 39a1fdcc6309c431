use core::any::Any;
use core::fmt;

use serde::Serialize;

use super::engine::Assembly;
use super::run::{Manner, Narrator, Run, Setup, Toolset, Tuning};
use super::{Examples, Method, Moderation, check};
use crate::memory::{Key, MemoryId};
use crate::message::Attachments;
use crate::output::Format;
use crate::schema::SchemaRef;
use crate::template::{Named, Template, Value};
use crate::transcript::Transcript;
use crate::{Listener, Parameters, Result};

/// One call of a [`Service`](super::Service): all that the attributes and parameters of a declared
/// method can say.
#[must_use]
pub struct Prompt<'a> {
    pub(super) inputs: Inputs<'a>,
    pub(super) stream: Option<&'a mut dyn Listener>,
}

/// All of a prompt that is only read.
pub(super) struct Inputs<'a> {
    pub(super) method: Method<'a>,
    pub(super) text: Option<&'a str>,
    pub(super) variables: &'a dyn Value,
    pub(super) is_declared: bool,
    pub(super) user_name: Option<&'a str>,
    pub(super) declared_user_name: Option<&'a dyn Value>,
    pub(super) media: &'a [&'a dyn Attachments],
    pub(super) attachments: Option<&'a dyn Attachments>,
    pub(super) memory_id: Option<Key<'a>>,
    pub(super) context: Option<&'a dyn Any>,
    /// The method's, and then the call's.
    pub(super) parameters: [Option<&'a Parameters>; 2],
    pub(super) schema: Option<(SchemaRef<'a>, &'static Manner)>,
    // These come with the settings that need them, so that other programs do not link them.
    pub(super) examples: Option<(&'a dyn Examples, WriteExamples)>,
    /// Checks a method that was not known when the service was built.
    pub(super) check: Option<fn(Assembly<'_>, &Method<'_>) -> Result<()>>,
    /// Checks that the call gets the tools that it names.
    pub(super) check_tools: Option<fn(&Toolset<'_>) -> Result<()>>,
    /// Writes the user's name and media.
    pub(super) adorn: Option<fn(&Setup<'_>, &mut Transcript<'_>) -> Result<bool>>,
    pub(super) tuning: Tuning,
    pub(super) narrator: Option<&'static Narrator>,
}

type WriteExamples = fn(&mut Run<'_>, &dyn Examples) -> Result<()>;

impl<'a> Inputs<'a> {
    #[inline(always)]
    fn name_tools(&mut self, names: Option<&'a [&'a str]>) {
        self.method.tools = names;
        self.check_tools = (self.method.names_tools()).then_some(|tools| tools.check_named());
    }

    /// For a setter of the user's name or media.
    #[inline(always)]
    fn adorned(&mut self) -> &mut Self {
        self.adorn = Some(|setup, out| setup.adorn(out));
        self
    }

    /// For a setter whose value is, or may be, `Parameters`.
    #[inline(always)]
    fn tuned(&mut self) -> &mut Self {
        self.tuning = Tuning::ON;
        self
    }
}

macro_rules! setters {
    ($($(#[$attribute:meta])* $name:ident($($argument:ident: $type:ty),*) |$prompt:ident| $body:expr;)*) => {$(
        $(#[$attribute])*
        #[inline(always)]
        pub fn $name(mut self $(, $argument: $type)*) -> Self {
            let $prompt = &mut self.inputs;
            $body;
            self
        }
    )*};
}

impl<'a> Prompt<'a> {
    /// A message that is sent as it is. It is never read as a template.
    pub fn text(text: &'a str) -> Self {
        let mut prompt = Self::declared(&Method::PLAIN, &Named(&[]));
        (prompt.inputs.text, prompt.inputs.is_declared) = (Some(text), false);
        prompt.inputs.check = Some(check::method);
        prompt
    }

    /// A message that is rendered from `template`.
    pub fn template(template: &'a str) -> Self {
        let mut prompt = Self::text("");
        (prompt.inputs.text, prompt.inputs.method.user) = (None, Some(Template::new(template)));
        prompt
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared(method: &Method<'a>, variables: &'a dyn Value) -> Self {
        let mut inputs = Inputs {
            method: *method,
            text: None,
            variables,
            is_declared: true,
            user_name: None,
            declared_user_name: None,
            media: &[],
            attachments: None,
            memory_id: None,
            context: None,
            parameters: [None; 2],
            schema: None,
            examples: None,
            check: None,
            check_tools: None,
            adorn: None,
            tuning: Tuning::default(),
            narrator: None,
        };
        inputs.name_tools(method.tools);
        Self {
            inputs,
            stream: None,
        }
    }

    /// Streams the turn to `listener`.
    #[inline(always)]
    pub fn with_stream(mut self, listener: &'a mut dyn Listener) -> Self {
        self.stream = Some(listener);
        self.inputs.narrator = Some(Narrator::ON);
        self
    }

    setters! {
        /// Sets the variables of both templates: the fields of a struct, or the entries of a map.
        /// One that is missing or null is an error.
        with_variables(variables: &'a impl Serialize) |prompt| prompt.variables = variables;
        /// Sets the system template, in place of the service's.
        with_system(template: &'a str) |prompt| prompt.method.system = Some(Template::new(template));
        /// Sets the name that listeners and traces see as the method's.
        with_method_name(name: &'a str) |prompt| prompt.method.name = name;
        /// Sets the user's name.
        with_user_name(name: &'a str) |prompt| prompt.adorned().user_name = Some(name);
        /// Attaches images, sounds or documents.
        with_media(media: &'a impl Attachments) |prompt| prompt.adorned().attachments = Some(media);
        /// Makes the turn part of a conversation.
        with_memory_id(id: &'a (impl MemoryId + ?Sized)) |prompt| prompt.memory_id = Some(id.key());
        /// Makes the turn part of the conversation that `#[memory]` methods share.
        with_shared_memory() |prompt| (prompt.method.uses_memory, prompt.method.shares_memory) = (true, true);
        /// Carries data that the model never sees to tools, retrievers and guards.
        with_context(context: &'a impl Any) |prompt| prompt.tuned().context = Some(context);
        /// Overrides the service's parameters.
        with_parameters(parameters: &'a Parameters) |prompt| prompt.tuned().parameters[1] = Some(parameters);
        /// Asks for this schema, in place of that of the return type.
        with_schema(schema: impl Into<SchemaRef<'a>>) |prompt| prompt.schema = Some((schema.into(), &Manner::ANY));
        /// Sets how the return type is asked for.
        with_format(format: Format) |prompt| prompt.method.format = Some(format);
        /// Reads only what follows the format to the letter.
        with_strict_reading() |prompt| prompt.method.strict = true;
        /// Shows the model pairs of an input and its answer. An input is the variables of the
        /// template or, for a [`text`](Self::text) prompt, the message.
        with_examples(examples: &'a impl Examples) |prompt| prompt.examples = Some((examples, |run, examples| run.write_examples(examples)));
        /// Offers only the tools of these names.
        with_tools(names: &'a [&'a str]) |prompt| prompt.name_tools(Some(names));
        /// Leaves out retrieval.
        without_retrieval() |prompt| prompt.method.retrieval = false;
        /// Has the moderator judge the message.
        with_moderation() |prompt| prompt.method.moderation = Moderation::Message;
        /// Has the moderator judge all that is sent, except tool messages.
        with_full_moderation() |prompt| prompt.method.moderation = Moderation::All;

        #[doc(hidden)]
        declared_media(media: &'a [&'a dyn Attachments]) |prompt| prompt.adorned().media = media;
        #[doc(hidden)]
        declared_parameters(parameters: &'a Parameters) |prompt| prompt.tuned().parameters[0] = Some(parameters);
        #[doc(hidden)]
        declared_context(context: Option<&'a impl Any>) |prompt| prompt.tuned().context = context.map(|context| context as _);
        #[doc(hidden)]
        declared_call_parameters(holder: Option<&'a impl AsRef<Parameters>>) |prompt| prompt.tuned().parameters[1] = holder.map(AsRef::as_ref);
        #[doc(hidden)]
        declared_user_name(name: &'a dyn Value) |prompt| prompt.adorned().declared_user_name = Some(name);
    }
}

impl fmt::Debug for Prompt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prompt")
            .field("system", &self.inputs.method.system)
            .field(
                "user",
                &self
                    .inputs
                    .text
                    .map(Template::literal)
                    .or(self.inputs.method.user),
            )
            .finish_non_exhaustive()
    }
}
