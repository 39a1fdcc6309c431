//! A request on its way to one provider: what all formats share of writing it.

mod media;
mod names;
mod sampling;

use bespeak::message::{MessageRef, ProviderState, Role, ToolCall};
use bespeak::model::{OfferedTool, Request};
use bespeak::schema::{Dialect, SchemaRef};
use bespeak_syntax::OrBug;
pub(crate) use media::Content;
pub(crate) use names::Ids;
pub(crate) use sampling::{Sampling, effort_name};

use crate::Provider;
use crate::json::{Writer, whole_part};
use crate::token::Inline;

pub(crate) struct Draft<'a> {
    pub(crate) request: Request<'a>,
    pub(crate) provider: &'a Provider,
    pub(crate) model: &'a str,
}

impl<'a> Draft<'a> {
    /// The states that this provider left on `message`. Each starts with its kind.
    pub(crate) fn states(&self, message: MessageRef<'a>) -> impl Iterator<Item = &'a str> + Clone {
        let provider = self.provider;
        let is_own =
            move |state: &ProviderState<'_>| state.provider() == Owner::of(provider).as_str();
        let own = message.states().filter(is_own);
        own.map(|state| state.data())
    }

    /// The data of the first state of a `kind`.
    pub(crate) fn state(&self, message: MessageRef<'a>, kind: &str) -> Option<&'a str> {
        self.states(message)
            .find_map(|data| data.strip_prefix(kind))
    }

    /// The data of the state of a `kind` that is tied to the call at `position`.
    pub(crate) fn call_state(
        &self,
        message: MessageRef<'a>,
        kind: &str,
        position: usize,
    ) -> Option<&'a str> {
        self.states(message).find_map(|data| {
            let space = data.bytes().rposition(|byte| byte == b' ')?;
            let tie = whole_part(data.as_bytes().get(space + 1..)?)?;
            let data = data.get(..space)?.strip_prefix(kind)?;
            (tie as usize == position).then_some(data)
        })
    }

    pub(crate) fn has_tools(&self) -> bool {
        self.request.tools().next().is_some()
    }

    /// The texts of all system messages, for formats that keep them apart from the conversation.
    pub(crate) fn system_texts(&self) -> impl Iterator<Item = &'a str> + Clone {
        let system = self.request.messages().filter(|m| m.role() == Role::System);
        system.map(|m| m.text()).filter(|text| !text.is_empty())
    }

    /// The other messages, less those of the assistant that say nothing: providers refuse them.
    pub(crate) fn conversation(&self) -> impl Iterator<Item = MessageRef<'a>> + Clone {
        self.request
            .messages()
            .filter(|&m| m.role() != Role::System && !is_silent(m))
    }

    /// Refuses media on any message but the user's.
    pub(crate) fn check_media(&self, out: &mut Writer<'_>) {
        let is_misplaced = |m: MessageRef<'_>| m.role() != Role::User && m.media().next().is_some();
        if self.request.messages().any(is_misplaced) {
            out.unsupported("media outside a user's message");
        }
    }
}

/// Whether this is a reply in which the model said and did nothing.
pub(crate) fn is_silent(message: MessageRef<'_>) -> bool {
    message.role() == Role::Assistant
        && is_blank(message.text())
        && message.tool_calls().next().is_none()
}

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

/// Whose states are whose: a format at a host. One server's signatures mean nothing to another.
pub(crate) struct Owner(Inline<80>);

impl Owner {
    pub(crate) fn of(provider: &Provider) -> Self {
        let (authority, _) = provider.origin().or_bug();
        let mut owner = Inline::default();
        for piece in [provider.format.name(), "@", authority] {
            owner.push(piece.as_bytes());
        }
        Owner(owner)
    }

    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

/// What a server of chat completions takes beside text and tools.
#[derive(Clone, Copy)]
pub(crate) struct Takes(u8);

impl Takes {
    pub(crate) const IMAGES: Self = Takes(1);
    pub(crate) const AUDIO: Self = Takes(1 << 1);
    pub(crate) const VIDEO: Self = Takes(1 << 2);
    pub(crate) const PDFS: Self = Takes(1 << 3);
    pub(crate) const PDF_LINKS: Self = Takes(1 << 4);
    /// A `name` on the user's message.
    pub(crate) const NAMES: Self = Takes(1 << 5);
    pub(crate) const TOP_K: Self = Takes(1 << 6);
    /// `json_schema`, and not only `json_object`.
    pub(crate) const SCHEMAS: Self = Takes(1 << 7);
    pub(crate) const ALL: Self = Takes(u8::MAX);

    pub(crate) const fn of(each: &[Self]) -> Self {
        match each {
            [] => Takes(0),
            [first, rest @ ..] => Takes(first.0 | Self::of(rest).0),
        }
    }

    pub(crate) const fn without(self, other: Self) -> Self {
        Takes(self.0 & !other.0)
    }

    pub(crate) fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl Writer<'_> {
    pub(crate) fn schema(&mut self, schema: SchemaRef<'_>, dialect: Dialect) -> &mut Self {
        self.display(&schema.json_schema(dialect))
    }

    /// A string that asks for a schema in words, for a provider that cannot enforce it.
    pub(crate) fn schema_in_words(&mut self, schema: SchemaRef<'_>) -> &mut Self {
        let schema = schema.json_schema(Dialect::new());
        let words = format_args!("Answer only with JSON that follows this JSON Schema: {schema}");
        self.display(&bespeak::json::quote(words))
    }

    /// A tool's `name` and `description`.
    pub(crate) fn tool_heading(&mut self, tool: &OfferedTool<'_>) -> &mut Self {
        self.field("name", tool.name());
        if !tool.description().is_empty() {
            self.field("description", tool.description());
        }
        self
    }

    /// A call's arguments as an object. What the model wrote in place of one is kept as text.
    pub(crate) fn arguments_object(&mut self, call: ToolCall<'_>) -> &mut Self {
        match call.arguments() {
            text if bespeak::json::is_object(text) => self.raw(text),
            text if is_blank(text) => self.raw("{}"),
            text => self.object().field("invalid_arguments", text).end_object(),
        }
    }

    /// A call's arguments as a string. Servers parse it for their chat templates, so it too has to
    /// hold an object.
    pub(crate) fn arguments_string(&mut self, call: ToolCall<'_>) -> &mut Self {
        match call.arguments() {
            text if bespeak::json::is_object(text) => self.string(text),
            text if is_blank(text) => self.string("{}"),
            text => {
                let text = bespeak::json::quote(text);
                let object = format_args!(r#"{{"invalid_arguments":{text}}}"#);
                self.display(&bespeak::json::quote(object))
            }
        }
    }
}
