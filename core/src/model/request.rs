use core::fmt;
use core::ops::Range;

use super::Parameters;
use crate::Result;
use crate::error::error;
use crate::message::{MessageRef, Messages, Role};
use crate::schema::{Dialect, SchemaRef};
use crate::tool::{ToolSpec, WireName};

/// Everything that a model is asked. It is `Copy`, so it can be walked once to count and again to
/// send.
///
/// It displays in a readable, stable form that suits snapshot tests.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub(super) turn: &'a [u8],
    pub(super) history: &'a [u8],
    pub(super) layout: &'a Layout,
    pub(super) demand: &'a Demand<'a>,
    pub(super) parameters: &'a Parameters,
}

/// Where things are in a turn's records.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    /// The parts of the system message.
    pub(crate) system: Option<Range<usize>>,
    /// Messages that are sent between the system message and history.
    pub(crate) preamble: Range<usize>,
    /// Where the user's message starts. History is sent just before it.
    pub(crate) question: usize,
    /// The text that is sent in place of the user's.
    pub(crate) stand_in: Option<Range<usize>>,
}

/// What a request asks for, beside its messages.
#[derive(Clone, Copy)]
pub(crate) struct Demand<'a> {
    pub(crate) tools: &'a dyn Catalog,
    pub(crate) tool_choice: ToolChoice<'a>,
    pub(crate) schema: Option<SchemaRef<'a>>,
    pub(crate) streamed: bool,
}

/// The tools of one request.
pub(crate) trait Catalog {
    fn next(&self, cursor: &mut Cursor) -> Option<ToolSpec<'_>>;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor {
    pub(crate) toolbox: usize,
    pub(crate) tool: usize,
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
        let mut cursor = Cursor::default();
        let mut specs = core::iter::from_fn(|| tools.next(&mut cursor));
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
        let part = |range: &Option<Range<usize>>| self.turn.get(range.clone()?);
        let preamble = self.turn.get(self.layout.preamble.clone());
        let current = self.turn.get(self.layout.question..);
        let runs = [preamble, Some(self.history), current];
        RequestMessages {
            system: part(&self.layout.system),
            runs: runs.map(|run| Messages::new(run.unwrap_or_default())),
            stand_in: part(&self.layout.stand_in),
        }
    }

    /// The tools that the model may call.
    pub fn tools(self) -> impl Iterator<Item = OfferedTool<'a>> + Clone {
        let mut cursor = Cursor::default();
        core::iter::from_fn(move || {
            let spec = self.demand.tools.next(&mut cursor)?;
            let name = WireName::of(spec.name());
            Some(OfferedTool { name, spec })
        })
    }

    /// Whether a tool must be called. It is `Auto` when there are no tools.
    pub fn tool_choice(self) -> ToolChoice<'a> {
        self.demand.tool_choice
    }

    /// The schema that the answer must follow, if the model is to enforce one.
    pub fn schema(self) -> Option<SchemaRef<'a>> {
        self.demand.schema
    }

    /// How to sample.
    pub fn parameters(self) -> &'a Parameters {
        self.parameters
    }

    /// Whether someone is waiting to see the reply as it is written.
    pub fn is_streamed(self) -> bool {
        self.demand.streamed
    }
}

#[derive(Clone)]
struct RequestMessages<'a> {
    system: Option<&'a [u8]>,
    runs: [Messages<'a>; 3],
    stand_in: Option<&'a [u8]>,
}

impl<'a> Iterator for RequestMessages<'a> {
    type Item = MessageRef<'a>;

    fn next(&mut self) -> Option<MessageRef<'a>> {
        if let Some(parts) = self.system.take() {
            return Some(MessageRef::new(Role::System, parts));
        }
        let [earlier @ .., current] = &mut self.runs;
        let earlier = earlier.iter_mut().find_map(Iterator::next);
        earlier.or_else(|| Some(current.next()?.with_stand_in(self.stand_in.take())))
    }
}

impl fmt::Display for Request<'_> {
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
