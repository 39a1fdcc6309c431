//! A request on its way to one provider: what all formats share of writing it.

mod binding;
mod media;
mod names;
mod plan;
mod results;
mod sampling;

use bespeak::message::{MessageRef, ProviderState, Role, ToolCall};
use bespeak::model::{OfferedTool, Request, ToolChoice};
use bespeak::schema::{Dialect, SchemaRef};
use bespeak_syntax::OrBug;
pub(crate) use binding::{BOUND, Binding, Prefix};
pub(crate) use media::Content;
pub(crate) use names::Ids;
pub(crate) use plan::Plan;
pub(crate) use results::ToolOutput;
pub(crate) use sampling::{Sampling, effort_name};

use crate::json::{Writer, whole_part};
use crate::token::Inline;
use crate::{Capability, Provider, WireFormat};

#[derive(Clone, Copy)]
pub(crate) struct Draft<'a> {
    pub(crate) request: Request<'a>,
    pub(crate) provider: &'a Provider,
    pub(crate) model: &'a str,
    pub(crate) plan: &'a Plan,
}

impl<'a> Draft<'a> {
    /// The states that this provider left on `message`. Each starts with its kind.
    pub(crate) fn states(&self, message: MessageRef<'a>) -> impl Iterator<Item = &'a str> + Clone {
        let draft = *self;
        message
            .states()
            .filter_map(move |state| draft.own_data(state))
    }

    /// The data of `state`, if it is this provider's and may go back.
    pub(crate) fn own_data(&self, state: ProviderState<'a>) -> Option<&'a str> {
        let is_own = state.provider() == Owner::of(self.provider, self.plan.format).as_str();
        (is_own && self.plan.has(Capability::EarlierThinking)).then(|| state.data())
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

    pub(crate) fn tool_choice(&self) -> ToolChoice<'a> {
        match self.plan.offers_tools {
            true => ToolChoice::Auto,
            false => self.request.tool_choice(),
        }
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

    /// Refuses media on any message but the user's and a tool's.
    pub(crate) fn check_media(&self, out: &mut Writer<'_>) {
        let is_misplaced = |m: MessageRef<'_>| {
            !matches!(m.role(), Role::User | Role::Tool) && m.media().next().is_some()
        };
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

/// Stands in for text where there is none, and a provider refuses that.
pub(crate) const NO_TEXT: &str = "(no text)";

/// A service refuses an empty message, but a flow or a seed can put one in history.
pub(crate) fn text_or_stand_in(message: MessageRef<'_>) -> &str {
    let has_more = message.name().is_some() || message.media().next().is_some();
    match is_blank(message.text()) && !has_more {
        true => NO_TEXT,
        false => message.text(),
    }
}

pub(crate) fn is_blank(text: &str) -> bool {
    text.trim_ascii().is_empty()
}

/// Whose states are whose: a format at a host. One server's signatures mean nothing to another.
pub(crate) struct Owner(Inline<80>);

impl Owner {
    pub(crate) fn of(provider: &Provider, format: WireFormat) -> Self {
        let (authority, _) = provider.origin().or_bug();
        let mut owner = Inline::default();
        for piece in [format.name(), "@", authority] {
            owner.push(piece.as_bytes());
        }
        Owner(owner)
    }

    pub(crate) fn as_str(&self) -> &str {
        self.0.as_str()
    }
}

impl Writer<'_> {
    pub(crate) fn schema(
        &mut self,
        draft: &Draft<'_>,
        schema: SchemaRef<'_>,
        dialect: Dialect,
    ) -> &mut Self {
        self.display(&draft.request.json_schema(schema, dialect))
    }

    /// A string that asks for a schema in words, for a provider that cannot enforce it.
    pub(crate) fn schema_in_words(&mut self, schema: SchemaRef<'_>) -> &mut Self {
        let schema = schema.json_schema(Dialect::new());
        let words = format_args!("Answer only with JSON that follows this JSON Schema: {schema}");
        self.display(&bespeak::json::quote(words))
    }

    /// A tool's `name` and `description`.
    pub(crate) fn tool_heading(&mut self, tool: &OfferedTool<'_>) -> &mut Self {
        self.key("name").word(tool.name());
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
