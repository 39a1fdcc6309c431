use core::fmt;

use super::Media;
use crate::text::as_text;
use crate::transcript::record::{Record, Records, tag};
use crate::transcript::{Full, Transcript};

/// One piece of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part<'a> {
    /// What was said.
    Text(&'a str),
    /// What the model thought aloud.
    Reasoning(&'a str),
    /// An image, a sound or a document.
    Media(Media<'a>),
    /// The model asks for a tool.
    ToolCall(ToolCall<'a>),
    /// A tool answers.
    ToolResult(ToolResult<'a>),
    /// Something that one provider needs to see again.
    State(ProviderState<'a>),
}

impl<'a> Part<'a> {
    pub(crate) fn decode(record: Record<'a>) -> Option<Self> {
        Some(match record.tag {
            tag::TEXT => Self::Text(as_text(record.body)),
            tag::REASONING => Self::Reasoning(as_text(record.body)),
            tag::MEDIA => Self::Media(Media::decode(record.body)?),
            tag::CALL => Self::ToolCall(ToolCall::decode(record.body)),
            tag::STATE => Self::State(ProviderState::decode(record.body)),
            _ => Self::ToolResult(ToolResult::decode(record)?),
        })
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn encode(self, out: &mut Transcript<'_>) -> Result<(), Full> {
        match self {
            Self::Text(text) => out.record(tag::TEXT, text.as_bytes()),
            Self::Reasoning(text) => out.record(tag::REASONING, text.as_bytes()),
            Self::Media(media) => media.encode(out),
            Self::ToolCall(call) => call.encode(out),
            Self::State(ProviderState { provider, data }) => {
                out.fields(tag::STATE, &[provider, data].map(str::as_bytes))
            }
            Self::ToolResult(result) => {
                let tag = if result.is_error {
                    tag::FAILURE
                } else {
                    tag::RESULT
                };
                let fields = [result.id, result.name, result.text];
                out.fields(tag, &fields.map(str::as_bytes))
            }
        }
    }
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Reasoning(text) => write!(f, "<reasoning> {text}"),
            Self::Media(media) => media.fmt(f),
            Self::ToolCall(call) => {
                write!(f, "<call {} {}> {}", call.name, call.id, call.arguments)
            }
            Self::ToolResult(result) => {
                let word = if result.is_error { "error" } else { "result" };
                write!(f, "<{word} {} {}> {}", result.name, result.id, result.text)
            }
            Self::State(state) => write!(f, "<state {}> {}", state.provider, state.data),
        }
    }
}

/// The model's request to run a tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ToolCall<'a> {
    id: &'a str,
    name: &'a str,
    arguments: &'a str,
}

impl<'a> ToolCall<'a> {
    /// A call of the tool `name`.
    pub const fn new(id: &'a str, name: &'a str, arguments: &'a str) -> Self {
        Self {
            id,
            name,
            arguments,
        }
    }

    /// What pairs the call with its result.
    pub fn id(self) -> &'a str {
        self.id
    }

    /// The tool's name.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The arguments as the model wrote them: meant to be a JSON object, but not always one.
    pub fn arguments(self) -> &'a str {
        self.arguments
    }

    pub(crate) fn decode(body: &'a [u8]) -> Self {
        let mut fields = Records(body);
        Self::new(fields.next_text(), fields.next_text(), fields.next_text())
    }

    pub(crate) fn encode(self, out: &mut Transcript<'_>) -> Result<(), Full> {
        let (id, name) = (self.id.as_bytes(), self.name.as_bytes());
        out.fields(tag::CALL, &[id, name, self.arguments.as_bytes()])
    }
}

/// What a tool answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ToolResult<'a> {
    id: &'a str,
    name: &'a str,
    text: &'a str,
    is_error: bool,
}

impl<'a> ToolResult<'a> {
    /// The id of the call that this answers.
    pub fn id(self) -> &'a str {
        self.id
    }

    /// The tool's name.
    pub fn name(self) -> &'a str {
        self.name
    }

    /// The result, or what went wrong.
    pub fn text(self) -> &'a str {
        self.text
    }

    /// Whether the call failed.
    pub fn is_error(self) -> bool {
        self.is_error
    }

    pub(crate) fn new(call: ToolCall<'a>, text: &'a str, is_error: bool) -> Self {
        Self {
            id: call.id,
            name: call.name,
            text,
            is_error,
        }
    }

    pub(crate) fn decode(record: Record<'a>) -> Option<Self> {
        matches!(record.tag, tag::RESULT | tag::FAILURE).then(|| {
            // A result has the fields of a call, with its text in place of the arguments.
            let fields = ToolCall::decode(record.body);
            Self::new(fields, fields.arguments, record.tag == tag::FAILURE)
        })
    }
}

/// Opaque text that a provider must get back with a message, such as a reasoning signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ProviderState<'a> {
    provider: &'a str,
    data: &'a str,
}

impl<'a> ProviderState<'a> {
    /// State that only `provider` understands.
    pub const fn new(provider: &'a str, data: &'a str) -> Self {
        Self { provider, data }
    }

    /// Who made it.
    pub fn provider(self) -> &'a str {
        self.provider
    }

    /// The state, in a form that its provider chose.
    pub fn data(self) -> &'a str {
        self.data
    }

    pub(crate) fn decode(body: &'a [u8]) -> Self {
        let mut fields = Records(body);
        Self::new(fields.next_text(), fields.next_text())
    }
}
