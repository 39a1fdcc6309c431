//! Writing messages as LangChain4j does today, down to the order of the fields.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bespeak::message::{Media, MediaKind, MediaSource, Message, Part, ProviderState, Role};
use bespeak::{Error, ErrorKind, Result};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::names::{DETAILS, MEDIA};
use crate::repair::Log;
use crate::{PROVIDER, Repair, RepairKind};

/// Writes a conversation for LangChain4j's `ChatMessageDeserializer.messagesFromJson`.
///
/// History holds no system message, so put a [`Message::system`] in front if you want one.
pub fn export(messages: &[Message]) -> Result<Export> {
    let mut repairs = Vec::new();
    let mut written = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        let repairs = &mut repairs;
        written.extend(convert(message, &mut Log { repairs, index })?);
    }
    let json = to_json(&written)?;
    Ok(Export { json, repairs })
}

/// A conversation that was written, and what it had no place for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    json: String,
    repairs: Vec<Repair>,
}

impl Export {
    /// The array of messages.
    pub fn json(&self) -> &str {
        &self.json
    }

    /// What was left out, such as another provider's reasoning signature. Each has the whole
    /// message, in bespeak's JSON, as what was [removed](Repair::removed).
    pub fn repairs(&self) -> &[Repair] {
        &self.repairs
    }
}

/// The fields of every type of message. Null ones are not written.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Stored<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_execution_requests: Option<Vec<Request<'a>>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    contents: Vec<Content<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    is_error: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attributes: Option<&'a RawValue>,
    r#type: &'static str,
}

#[derive(Serialize)]
struct Request<'a> {
    id: &'a str,
    name: &'a str,
    arguments: &'a str,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Content<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<&'a str>,
    /// At most one, under the field for its kind.
    #[serde(flatten)]
    file: BTreeMap<&'static str, File<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail_level: Option<&'static str>,
    r#type: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct File<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64_data: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mime_type: Option<&'a str>,
}

fn convert<'a>(message: &'a Message, log: &mut Log<'_>) -> Result<Option<Stored<'a>>> {
    let mut left_out = Vec::new();
    let mut stored = start(message);
    match &mut stored {
        None => left_out.push(format!("this {} message", message.role())),
        Some(stored) => {
            if message.name() != stored.name {
                left_out.push("a name that is not the user's".into());
            }
            let parts = message.parts();
            left_out.extend(parts.filter_map(|part| stored.add(message.role(), part).err()));
            stored.finish(message.role());
        }
    }
    if !left_out.is_empty() {
        let what = format!("left out {}", left_out.join(", "));
        log.removal(RepairKind::LeftOut, what, to_json(message)?);
    }
    Ok(stored)
}

/// The message without its parts, unless LangChain4j would refuse it.
fn start(message: &Message) -> Option<Stored<'_>> {
    let role = message.role();
    let r#type = match role {
        Role::System if !message.text().trim().is_empty() => "SYSTEM",
        Role::User => "USER",
        Role::Assistant => "AI",
        Role::Tool => "TOOL_EXECUTION_RESULT",
        _ => return None,
    };
    Some(Stored {
        r#type,
        name: message.name().filter(|_| role == Role::User),
        tool_execution_requests: (role == Role::Assistant).then(Vec::new),
        ..Stored::default()
    })
}

impl<'a> Stored<'a> {
    /// Takes a part, or names it if this type of message has no place for it.
    fn add(&mut self, role: Role, part: Part<'a>) -> Result<(), String> {
        match (role, part) {
            (Role::System | Role::Assistant, Part::Text(text)) => self.text = Some(text),
            (Role::User, Part::Text(text)) => self.add_text(text),
            (Role::User | Role::Tool, Part::Media(media)) => {
                let content = Content::media(media).ok_or("media of a new kind")?;
                self.contents.push(content);
            }
            (Role::Assistant, Part::Reasoning(text)) => self.thinking = Some(text),
            (Role::Assistant, Part::ToolCall(call)) => {
                let requests = self.tool_execution_requests.get_or_insert_default();
                requests.push(Request {
                    id: call.id(),
                    name: call.name(),
                    arguments: call.arguments(),
                });
            }
            (Role::Tool, Part::ToolResult(result)) => {
                (self.id, self.tool_name) = (Some(result.id()), Some(result.name()));
                self.is_error = result.is_error().then_some(true);
                self.add_text(result.text());
            }
            (_, Part::State(state)) => match attributes(state) {
                Some(json) if role != Role::System && self.attributes.is_none() => {
                    self.attributes = Some(json);
                }
                _ => return Err(format!("state of the provider {:?}", state.provider())),
            },
            (_, Part::Media(_)) => return Err("media".into()),
            _ => return Err(format!("a part that {role} messages cannot have")),
        }
        Ok(())
    }

    fn add_text(&mut self, text: &'a str) {
        if !text.is_empty() {
            self.contents.push(Content::text(text));
        }
    }

    /// Adds what LangChain4j writes even when it is empty.
    fn finish(&mut self, role: Role) {
        if matches!(role, Role::User | Role::Tool) && self.contents.is_empty() {
            self.contents.push(Content::text(""));
        }
        if matches!(role, Role::Assistant | Role::Tool) && self.attributes.is_none() {
            self.attributes = serde_json::from_str("{}").ok();
        }
    }
}

impl<'a> Content<'a> {
    fn text(text: &'a str) -> Self {
        Self {
            text: Some(text),
            r#type: "TEXT",
            ..Self::default()
        }
    }

    fn media(media: Media<'a>) -> Option<Self> {
        let &(kind, r#type, field) = MEDIA.iter().find(|known| known.0 == media.kind())?;
        let &(_, level) = DETAILS.iter().find(|known| known.0 == media.detail())?;
        let (url, base64_data) = match media.source() {
            MediaSource::Url(url) => (Some(url), None),
            MediaSource::Bytes(bytes) => (None, Some(BASE64_STANDARD.encode(bytes))),
            _ => return None,
        };
        let file = File {
            url,
            base64_data,
            mime_type: media.mime_type(),
        };
        Some(Self {
            text: None,
            file: [(field, file)].into(),
            detail_level: (kind == MediaKind::Image).then_some(level),
            r#type,
        })
    }
}

fn attributes(state: ProviderState<'_>) -> Option<&RawValue> {
    let json: &RawValue = serde_json::from_str(state.data()).ok()?;
    (state.provider() == PROVIDER && json.get().starts_with('{')).then_some(json)
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::new(ErrorKind::InvalidInput, cause))
}
