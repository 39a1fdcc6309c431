//! One stored message, in any of the forms that LangChain4j has written.

use bespeak::message::{Message, ProviderState};
use serde_json::value::RawValue;

use super::content::Contents;
use super::json::{Fields, Read, compact};
use crate::PROVIDER;
use crate::repair::Log;

pub(super) struct Record<'a> {
    pub(super) index: usize,
    pub(super) source: &'a RawValue,
    pub(super) body: Body,
    attributes: Option<String>,
}

pub(super) enum Body {
    System(String),
    Custom,
    User(Message),
    Ai(Reply),
    Result(Outcome),
}

pub(super) struct Reply {
    pub(super) text: String,
    pub(super) thinking: Option<String>,
    pub(super) calls: Vec<Call>,
}

/// A tool call. An absent id is empty.
pub(super) struct Call {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) arguments: String,
}

/// A tool result. An absent id or name is empty.
pub(super) struct Outcome {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) contents: Contents,
    pub(super) is_error: bool,
}

impl Record<'_> {
    /// Gives `message` this record's attributes.
    pub(super) fn attribute(&self, message: Message) -> Message {
        match &self.attributes {
            Some(json) => message.with_state(ProviderState::new(PROVIDER, json)),
            None => message,
        }
    }
}

pub(super) fn read<'a>(source: &'a RawValue, log: &mut Log<'_>) -> Read<Record<'a>> {
    let mut fields = Fields::of(source, "it")?;
    let body = match fields.required_text("type")?.as_str() {
        "SYSTEM" => Body::System(fields.required_text("text")?),
        "CUSTOM" => Body::Custom,
        "USER" => Body::User(user(&mut fields, log)?),
        "AI" => Body::Ai(reply(&mut fields, log)?),
        "TOOL_EXECUTION_RESULT" => Body::Result(outcome(&mut fields, log)?),
        other => return Err(format!("{other:?} is not a type of message")),
    };
    let attributes = match body {
        Body::System(_) => None,
        _ => attributes(&mut fields)?,
    };
    // A custom message is handed back whole.
    if !matches!(body, Body::Custom) {
        fields.finish(log);
    }
    Ok(Record {
        index: log.index,
        source,
        body,
        attributes,
    })
}

fn attributes(fields: &mut Fields<'_>) -> Read<Option<String>> {
    match fields.raw("attributes").map(compact) {
        Some(json) if !json.starts_with('{') => Err("`attributes` must be an object".into()),
        json => Ok(json.filter(|json| json != "{}")),
    }
}

fn user(fields: &mut Fields<'_>, log: &mut Log<'_>) -> Read<Message> {
    let contents = Contents::read(fields, log)?;
    let contents = contents.ok_or("a user message needs `contents` or `text`")?;
    let message = contents.attach_media(Message::user(&contents.text));
    Ok(match fields.text("name")?.filter(|name| !name.is_empty()) {
        Some(name) => message.with_name(&name),
        None => message,
    })
}

fn reply(fields: &mut Fields<'_>, log: &mut Log<'_>) -> Read<Reply> {
    // Up to 0.24 there was one call, under a name of its own.
    let single = fields.raw("toolExecutionRequest").into_iter();
    let calls = single.chain(fields.list("toolExecutionRequests")?);
    Ok(Reply {
        calls: calls.map(|json| call(json, log)).collect::<Read<_>>()?,
        text: fields.text("text")?.unwrap_or_default(),
        thinking: fields.text("thinking")?,
    })
}

fn call(json: &RawValue, log: &mut Log<'_>) -> Read<Call> {
    let mut fields = Fields::of(json, "a tool call")?;
    let name = fields.text("name")?.filter(|name| !name.is_empty());
    // LangChain4j runs a call with blank arguments as one with none.
    let arguments = fields.text("arguments")?;
    let arguments = arguments.filter(|text| !text.trim().is_empty());
    let call = Call {
        id: fields.text("id")?.unwrap_or_default(),
        name: name.ok_or("a tool call has no `name`")?,
        arguments: arguments.unwrap_or_else(|| "{}".into()),
    };
    fields.finish(log);
    Ok(call)
}

fn outcome(fields: &mut Fields<'_>, log: &mut Log<'_>) -> Read<Outcome> {
    Ok(Outcome {
        id: fields.text("id")?.unwrap_or_default(),
        name: fields.text("toolName")?.unwrap_or_default(),
        contents: Contents::read(fields, log)?.unwrap_or_default(),
        is_error: fields.flag("isError")?,
    })
}
