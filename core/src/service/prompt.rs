use core::any::Any;
use core::fmt;

use serde::Serialize;

use super::linked::{AnswerCodec, ByPrompt, EventHooks, ResumeHooks, SchedulerHooks};
use super::{Examples, Method, Moderation, check, run};
use crate::memory::{Key, MemoryId};
use crate::message::{Attachments, CallMedia};
use crate::output::Format;
use crate::pause::format::Saved;
use crate::pause::{Paused, Storage};
use crate::schema::SchemaRef;
use crate::template::{Named, Template, Value};
use crate::{Listener, Parameters};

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
    pub(super) media: CallMedia<'a>,
    pub(super) memory_id: Option<Key<'a>>,
    pub(super) context: Option<&'a dyn Any>,
    pub(super) method_parameters: Option<&'a Parameters>,
    pub(super) call_parameters: Option<&'a Parameters>,
    /// What is asked for in place of the return type's schema.
    pub(super) schema: Option<SchemaRef<'a>>,
    pub(super) examples: Option<&'a dyn Examples>,
    /// The context again, if threads can share it.
    #[cfg(feature = "std")]
    pub(super) shared_context: Option<&'a (dyn Any + Sync)>,
    /// The paused turn that the call takes up.
    pub(super) resumed: Option<Saved<'a>>,
    /// Whether the return type is a `Progress`.
    pub(super) can_pause: bool,
    /// Whether the return type holds an `Outcome` that lists its sources.
    pub(super) reports_sources: bool,
    pub(super) linked: ByPrompt,
}

// The setters are always inlined, so that the compiler sees which code a call leaves unlinked.
impl<'a> Prompt<'a> {
    /// A message that is sent as it is. It is never read as a template.
    pub fn text(text: &'a str) -> Self {
        let mut prompt = Self::declared(&Method::PLAIN, &Named(&[]));
        (prompt.inputs.text, prompt.inputs.is_declared) = (Some(text), false);
        prompt.inputs.linked.check_method = Some(check::check_method);
        prompt
    }

    /// A message that is rendered from `template`.
    pub fn template(template: &'a str) -> Self {
        let mut prompt = Self::text("");
        (prompt.inputs.text, prompt.inputs.method.user) = (None, Some(Template::new(template)));
        prompt
    }

    /// Takes up a turn that paused, with the decisions that it now holds. Give it the memory id, the
    /// method's name, the context, the tools and any schema that the turn began with.
    pub fn resume(turn: &'a Paused<impl Storage>) -> Self {
        Self::text("").declared_turn(turn)
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared_turn(mut self, turn: &'a Paused<impl Storage>) -> Self {
        self.inputs.resumed = Some(turn.saved());
        self.inputs.linked.resume = Some(ResumeHooks::ALL);
        self.inputs.linked.scheduler = Some(SchedulerHooks::ALL);
        self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared(method: &Method<'a>, variables: &'a dyn Value) -> Self {
        let inputs = Inputs {
            method: *method,
            text: None,
            variables,
            is_declared: true,
            user_name: None,
            declared_user_name: None,
            media: CallMedia::default(),
            memory_id: None,
            context: None,
            method_parameters: None,
            call_parameters: None,
            schema: None,
            examples: None,
            #[cfg(feature = "std")]
            shared_context: None,
            resumed: None,
            can_pause: false,
            reports_sources: false,
            linked: ByPrompt::default(),
        };
        let mut prompt = Self {
            inputs,
            stream: None,
        };
        if method.names_tools() {
            prompt.inputs.linked.check_named_tools = Some(run::check_named_tools);
        }
        prompt
    }

    /// Streams the turn to `listener`.
    #[inline(always)]
    pub fn with_stream(mut self, listener: &'a mut dyn Listener) -> Self {
        self.stream = Some(listener);
        self.inputs.linked.events = Some(EventHooks::ALL);
        self
    }

    /// Sets the variables of both templates: the fields of a struct, or the entries of a map.
    /// One that is missing or null is an error.
    #[inline(always)]
    pub fn with_variables(mut self, variables: &'a impl Serialize) -> Self {
        self.inputs.variables = variables;
        self
    }

    /// Sets the system template, in place of the service's.
    #[inline(always)]
    pub fn with_system(mut self, template: &'a str) -> Self {
        self.inputs.method.system = Some(self.inputs.linked.syntax.template(template));
        self
    }

    /// Allows [conditions and loops](crate::template#blocks) in both templates.
    #[cfg(feature = "blocks")]
    #[inline(always)]
    pub fn with_blocks(mut self) -> Self {
        let (method, syntax) = (&mut self.inputs.method, crate::template::Syntax::BLOCKS);
        for template in [&mut method.system, &mut method.user].into_iter().flatten() {
            *template = syntax.template(template.text());
        }
        self.inputs.linked.syntax = syntax;
        self
    }

    /// Sets the name that listeners and traces see as the method's.
    #[inline(always)]
    pub fn with_method_name(mut self, name: &'a str) -> Self {
        self.inputs.method.name = name;
        self
    }

    /// Sets the user's name.
    #[inline(always)]
    pub fn with_user_name(mut self, name: &'a str) -> Self {
        self.inputs.user_name = Some(name);
        self.inputs.linked.write_name_and_media = Some(run::write_name_and_media);
        self
    }

    /// Attaches images, sounds or documents.
    #[inline(always)]
    pub fn with_media(mut self, media: &'a impl Attachments) -> Self {
        self.inputs.media.attached = Some(media);
        self.inputs.linked.write_name_and_media = Some(run::write_name_and_media);
        self
    }

    /// Makes the turn part of a conversation.
    #[inline(always)]
    pub fn with_memory_id(mut self, id: &'a (impl MemoryId + ?Sized)) -> Self {
        self.inputs.memory_id = Some(id.key());
        self
    }

    /// Makes the turn part of the conversation that `#[memory]` methods share.
    #[inline(always)]
    pub fn with_shared_memory(mut self) -> Self {
        self.inputs.method.uses_memory = true;
        self.inputs.method.shares_memory = true;
        self
    }

    /// Carries data that the model never sees to tools, retrievers and guards.
    #[inline(always)]
    pub fn with_context(self, context: &'a impl Any) -> Self {
        self.declared_context(Some(context))
    }

    /// Like [`with_context`](Self::with_context), for a context that
    /// [parallel tools](super::Builder::parallel_tools) can share. With any other they run in turn.
    #[cfg(feature = "std")]
    pub fn with_shared_context(self, context: &'a (impl Any + Sync)) -> Self {
        self.with_context(context)
            .declared_shared_context(Some(context))
    }

    #[doc(hidden)]
    #[inline(always)]
    #[cfg_attr(not(feature = "std"), expect(unused_mut, unused_variables))]
    pub fn declared_shared_context(mut self, context: Option<&'a (dyn Any + Sync)>) -> Self {
        #[cfg(feature = "std")]
        {
            self.inputs.shared_context = context;
        }
        self
    }

    /// Overrides the service's parameters.
    #[inline(always)]
    pub fn with_parameters(self, parameters: &'a Parameters) -> Self {
        self.declared_call_parameters(Some(parameters))
    }

    /// Asks for this schema, in place of that of the return type.
    #[inline(always)]
    pub fn with_schema(mut self, schema: impl Into<SchemaRef<'a>>) -> Self {
        self.inputs.schema = Some(schema.into());
        self.inputs.linked.codec = Some(AnswerCodec::ANY);
        self
    }

    /// Sets how the return type is asked for.
    #[inline(always)]
    pub fn with_format(mut self, format: Format) -> Self {
        self.inputs.method.format = Some(format);
        self
    }

    /// Reads only what follows the format to the letter.
    #[inline(always)]
    pub fn with_strict_reading(mut self) -> Self {
        self.inputs.method.strict = true;
        self
    }

    /// Shows the model pairs of an input and its answer. An input is the variables of the
    /// template or, for a [`text`](Self::text) prompt, the message.
    #[inline(always)]
    pub fn with_examples(mut self, examples: &'a impl Examples) -> Self {
        self.inputs.examples = Some(examples);
        self.inputs.linked.write_examples = Some(run::write_examples);
        self
    }

    /// Offers only the tools of these names.
    #[inline(always)]
    pub fn with_tools(mut self, names: &'a [&'a str]) -> Self {
        self.inputs.method.tools = Some(names);
        self.inputs.linked.check_named_tools = Some(run::check_named_tools);
        self
    }

    /// Leaves out retrieval.
    #[inline(always)]
    pub fn without_retrieval(mut self) -> Self {
        self.inputs.method.retrieval = false;
        self
    }

    /// Has the moderator judge the message.
    #[inline(always)]
    pub fn with_moderation(mut self) -> Self {
        self.inputs.method.moderation = Moderation::Message;
        self
    }

    /// Has the moderator judge all that is sent, except tool messages.
    #[inline(always)]
    pub fn with_full_moderation(mut self) -> Self {
        self.inputs.method.moderation = Moderation::All;
        self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared_media(mut self, media: &'a [&'a dyn Attachments]) -> Self {
        self.inputs.media.declared = media;
        self.inputs.linked.write_name_and_media = Some(run::write_name_and_media);
        self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared_parameters(mut self, parameters: &'a Parameters) -> Self {
        self.inputs.method_parameters = Some(parameters);
        self.inputs.linked.apply_parameters = Some(run::apply_parameters);
        self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared_context(mut self, context: Option<&'a impl Any>) -> Self {
        self.inputs.context = context.map(|context| context as _);
        self = self.declared_shared_context(None);
        // The context may be a `Parameters`.
        self.inputs.linked.apply_parameters = Some(run::apply_parameters);
        self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared_call_parameters(mut self, holder: Option<&'a impl AsRef<Parameters>>) -> Self {
        self.inputs.call_parameters = holder.map(AsRef::as_ref);
        self.inputs.linked.apply_parameters = Some(run::apply_parameters);
        self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn declared_user_name(mut self, name: &'a dyn Value) -> Self {
        self.inputs.declared_user_name = Some(name);
        self.inputs.linked.write_name_and_media = Some(run::write_name_and_media);
        self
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
