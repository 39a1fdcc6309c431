use core::fmt::{self, Display};

use super::Parameters;
use crate::error::error;
use crate::message::{CallMedia, MessageRef, Messages, Role};
use crate::schema::{Dialect, SchemaRef};
use crate::tool::{Catalog, ToolSpec, WireName};
use crate::transcript::{Offset, Span};
use crate::{Result, Scope};

/// Everything that a model is asked. It is `Copy`, so it can be walked once to count and again to
/// send.
///
/// It displays in a readable, stable form that suits snapshot tests.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub(super) turn: &'a [u8],
    pub(super) history: &'a [u8],
    pub(super) layout: &'a Layout,
    pub(super) options: &'a RequestOptions<'a>,
    pub(super) parameters: &'a Parameters,
    /// The turn is on the heap. One in a fixed buffer is promised that nothing is allocated.
    #[cfg(feature = "std")]
    pub(super) may_allocate: bool,
}

/// Where things are in a turn's records.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    /// The parts of the system message.
    pub(crate) system: Option<Span>,
    /// Messages that are sent between the system message and history.
    pub(crate) examples: Span,
    /// The user's message. History is sent just before it, and every later message after it.
    pub(crate) question: Offset,
    /// The text that is sent in place of the user's.
    pub(crate) sent_text: Option<Span>,
}

/// What a request asks for, beside its messages.
#[derive(Clone, Copy)]
pub(crate) struct RequestOptions<'a> {
    pub(crate) tools: &'a dyn Catalog,
    pub(crate) tool_choice: ToolChoice<'a>,
    pub(crate) schema: Option<SchemaRef<'a>>,
    pub(crate) streamed: bool,
    /// The media of the user's message, if it is not read from the records.
    pub(crate) media: Option<&'a CallMedia<'a>>,
    /// Takes reasoning out of the reply's text, unless the model says otherwise.
    pub(crate) sort_text: Option<super::SortText>,
    pub(crate) scope: &'a Scope<'a>,
    #[cfg(feature = "alloc")]
    pub(crate) shortened: Option<&'a Shortened>,
}

/// Messages that are sent in place of the transcript's.
#[cfg(feature = "alloc")]
pub(crate) struct Shortened {
    pub(crate) history: alloc::vec::Vec<u8>,
    /// The user's message, and all that follow it.
    pub(crate) current: alloc::vec::Vec<u8>,
}

/// Whether the model must call a tool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToolChoice<'a> {
    /// The model decides.
    #[default]
    Auto,
    /// It must not call any.
    None,
    /// It must call at least one.
    Required,
    /// It must call this one.
    Named(&'a str),
}

impl<'a> ToolChoice<'a> {
    /// The choice as it is sent along with `tools`. An alias is kept in `forced`.
    pub(crate) fn among<'f>(
        self,
        tools: &dyn Catalog,
        forced: &'f mut Option<WireName<'a>>,
    ) -> Result<ToolChoice<'f>> {
        let mut specs = tools.iter().map(|entry| entry.spec);
        match self {
            Self::Named(name) if specs.any(|spec| spec.name() == name) => Ok(ToolChoice::Named(
                forced.insert(WireName::of(name)).as_str(),
            )),
            Self::Named(name) => Err(error!(
                Config,
                "the tool `{name}` is required, but not offered"
            )),
            _ if specs.next().is_some() => Ok(self),
            Self::Required => Err(error!(Config, "a tool is required, but none is offered")),
            Self::Auto | Self::None => Ok(ToolChoice::Auto),
        }
    }
}

/// A tool as the model sees it.
#[derive(Clone, Copy, Debug)]
pub struct OfferedTool<'a> {
    name: WireName<'a>,
    spec: ToolSpec<'a>,
}

impl<'a> OfferedTool<'a> {
    /// A name that every provider accepts: the tool's own, or a stable alias.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// What the tool does. It may be empty.
    pub fn description(&self) -> &'a str {
        self.spec.description()
    }

    /// The schema of its arguments.
    pub fn parameters(&self) -> SchemaRef<'a> {
        self.spec.parameters()
    }
}

impl<'a> Request<'a> {
    /// All messages in order. A service's request has at most one system message, which is first.
    pub fn messages(self) -> impl Iterator<Item = MessageRef<'a>> + Clone {
        let (turn, layout) = (self.turn, self.layout);
        let (history, current) = (self.history, layout.question.onwards(turn));
        #[cfg(feature = "alloc")]
        let (history, current) = match self.options.shortened {
            Some(shortened) => (&*shortened.history, &*shortened.current),
            None => (history, current),
        };
        let examples = Messages::new(layout.examples.bytes(turn));
        RequestMessages {
            system: layout.system.map(|parts| parts.bytes(turn)),
            runs: [examples, Messages::new(history), Messages::new(current)],
            sent_text: layout.sent_text.map(|text| text.bytes(turn)),
            sent_media: self.options.media,
        }
    }

    /// The tools that the model may call.
    pub fn tools(self) -> impl Iterator<Item = OfferedTool<'a>> + Clone {
        self.options.tools.iter().map(|entry| OfferedTool {
            name: WireName::of(entry.spec.name()),
            spec: entry.spec,
        })
    }

    /// Whether a tool must be called. It is `Auto` when there are no tools.
    pub fn tool_choice(self) -> ToolChoice<'a> {
        self.options.tool_choice
    }

    /// The schema that the answer must follow, if the model is to enforce one.
    pub fn schema(self) -> Option<SchemaRef<'a>> {
        self.options.schema
    }

    /// The [JSON Schema](SchemaRef::json_schema) of one of this request's schemas, for
    /// `bespeak-providers`. Where the turn may allocate, it is rendered once and kept.
    #[doc(hidden)]
    pub fn json_schema(self, schema: SchemaRef<'a>, dialect: Dialect) -> impl Display {
        #[cfg(feature = "std")]
        return fmt::from_fn(move |f| match self.may_allocate {
            true => schema.write_kept(f, dialect),
            false => schema.json_schema(dialect).fmt(f),
        });
        #[cfg(not(feature = "std"))]
        schema.json_schema(dialect)
    }

    /// How to sample.
    pub fn parameters(self) -> &'a Parameters {
        self.parameters
    }

    /// Whose call this is. Outside a service, as with `Chat`, its names are empty.
    pub fn scope(self) -> Scope<'a> {
        *self.options.scope
    }

    /// Whether someone is waiting to see the reply as it is written.
    pub fn is_streamed(self) -> bool {
        self.options.streamed
    }
}

#[derive(Clone)]
struct RequestMessages<'a> {
    system: Option<&'a [u8]>,
    runs: [Messages<'a>; 3],
    sent_text: Option<&'a [u8]>,
    sent_media: Option<&'a CallMedia<'a>>,
}

impl<'a> Iterator for RequestMessages<'a> {
    type Item = MessageRef<'a>;

    fn next(&mut self) -> Option<MessageRef<'a>> {
        if let Some(parts) = self.system.take() {
            return Some(MessageRef::new(Role::System, parts));
        }
        let [earlier @ .., current] = &mut self.runs;
        let earlier = earlier.iter_mut().find_map(Iterator::next);
        earlier.or_else(|| {
            let message = current.next()?.with_sent_text(self.sent_text.take());
            Some(message.with_sent_media(self.sent_media.take()))
        })
    }
}

impl Display for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        let mut section = |text: fmt::Arguments<'_>| {
            write!(f, "{}{text}", core::mem::replace(&mut separator, "\n\n"))
        };
        for message in self.messages() {
            section(format_args!("{message}"))?;
        }
        for tool in self.tools() {
            let (name, description) = (tool.name(), tool.description());
            let gap = if description.is_empty() { "" } else { "\n" };
            let schema = tool.parameters().json_schema(Dialect::new());
            section(format_args!("[offer {name}]\n{description}{gap}{schema}"))?;
        }
        match self.tool_choice() {
            ToolChoice::Auto => {}
            ToolChoice::None => section(format_args!("[tool choice]\nnone"))?,
            ToolChoice::Required => section(format_args!("[tool choice]\nrequired"))?,
            ToolChoice::Named(name) => section(format_args!("[tool choice]\nonly {name}"))?,
        }
        if let Some(schema) = self.schema() {
            let json = schema.json_schema(Dialect::new());
            section(format_args!("[schema {}]\n{json}", schema.name()))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages = fmt::from_fn(|f| f.debug_list().entries(self.messages()).finish());
        let tools = fmt::from_fn(|f| f.debug_list().entries(self.tools()).finish());
        f.debug_struct("Request")
            .field("messages", &messages)
            .field("tools", &tools)
            .field("tool_choice", &self.tool_choice())
            .field("schema", &self.schema())
            .field("parameters", self.parameters)
            .finish()
    }
}
