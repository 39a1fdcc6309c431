//! The versioned serde form of a message, which SQL stores keep. `docs/memory.md` specifies it.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::de::Error;
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::media::{DETAILS, KINDS};
use super::{Media, MediaSource, Message, MessageRef, Part, ProviderState, Role};
use super::{ToolCall, ToolResult};

const VERSION: u64 = 1;

impl Serialize for MessageRef<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("version", &VERSION)?;
        map.serialize_entry("role", self.role.as_str())?;
        if let Some(name) = self.name() {
            map.serialize_entry("name", name)?;
        }
        map.serialize_entry("parts", &self.parts().map(PartJson).collect::<Vec<_>>())?;
        map.end()
    }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.view().serialize(serializer)
    }
}

struct PartJson<'a>(Part<'a>);

impl Serialize for PartJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let mut entries = |entries: &[(&str, &str)]| {
            let mut entries = entries.iter();
            entries.try_for_each(|(key, value)| map.serialize_entry(key, value))
        };
        match self.0 {
            Part::Text(text) => entries(&[("type", "text"), ("text", text)])?,
            Part::Reasoning(text) => entries(&[("type", "reasoning"), ("text", text)])?,
            Part::State(state) => entries(&[
                ("type", "state"),
                ("provider", state.provider()),
                ("data", state.data()),
            ])?,
            Part::ToolCall(call) => entries(&[
                ("type", "tool_call"),
                ("id", call.id()),
                ("name", call.name()),
                ("arguments", call.arguments()),
            ])?,
            Part::ToolResult(result) => {
                entries(&[
                    ("type", "tool_result"),
                    ("id", result.id()),
                    ("name", result.name()),
                    ("text", result.text()),
                ])?;
                map.serialize_entry("is_error", &result.is_error())?;
            }
            Part::Media(media) => {
                entries(&[("type", media.kind_name())])?;
                if let Some(mime_type) = media.mime_type() {
                    entries(&[("mime_type", mime_type)])?;
                }
                if let Some(detail) = media.detail_name() {
                    entries(&[("detail", detail)])?;
                }
                match media.source() {
                    MediaSource::Url(url) => entries(&[("url", url)])?,
                    MediaSource::Bytes(bytes) => {
                        entries(&[("base64", &BASE64_STANDARD.encode(bytes))])?;
                    }
                }
            }
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The version decides how the rest is read, wherever it stands, so the value is buffered.
        read_message(&Value::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

fn read_message(json: &Value) -> Result<Message, String> {
    match json.get("version").and_then(Value::as_u64) {
        Some(VERSION) => {}
        Some(other) => {
            return Err(format!(
                "the message has format version {other}, and this bespeak reads version {VERSION}"
            ));
        }
        None => return Err("the message has no `version`".into()),
    }
    let roles = Role::ALL.map(|role| (role, role.as_str()));
    let mut message = Message::empty(lookup(&roles, text(json, "role")?)?);
    if json.get("name").is_some() {
        message = message.with_name(text(json, "name")?);
    }
    let parts = json.get("parts").and_then(Value::as_array);
    let parts = parts.ok_or("the message has no `parts`")?;
    let message = parts.iter().try_fold(message, add_part)?;
    if message.parts().count() != parts.len() {
        return Err("the message has more than one text or reasoning".into());
    }
    Ok(message)
}

fn add_part(message: Message, json: &Value) -> Result<Message, String> {
    let field = |key| text(json, key);
    let bytes;
    let part = match field("type")? {
        "text" => Part::Text(field("text")?),
        "reasoning" => Part::Reasoning(field("text")?),
        "state" => Part::State(ProviderState::new(field("provider")?, field("data")?)),
        "tool_call" => {
            let call = ToolCall::new(field("id")?, field("name")?, field("arguments")?);
            Part::ToolCall(call)
        }
        "tool_result" => {
            let call = ToolCall::new(field("id")?, field("name")?, "");
            let is_error = json.get("is_error").and_then(Value::as_bool);
            let is_error = is_error.ok_or("a tool result has no `is_error`")?;
            Part::ToolResult(ToolResult::new(call, field("text")?, is_error))
        }
        kind => {
            let kind = lookup(&KINDS, kind)?;
            let media = match field("url") {
                Ok(url) => Media::url(kind, url),
                Err(_) => {
                    let decoded = BASE64_STANDARD.decode(field("base64")?);
                    bytes = decoded.map_err(|error| format!("bad base64: {error}"))?;
                    Media::bytes(kind, "", &bytes)
                }
            };
            let detail = lookup(&DETAILS, field("detail").unwrap_or("auto"))?;
            let mime_type = field("mime_type").unwrap_or_default();
            Part::Media(media.with_detail(detail).with_mime_type(mime_type))
        }
    };
    Ok(message.with_part(part))
}

fn text<'a>(json: &'a Value, key: &str) -> Result<&'a str, String> {
    let text = json.get(key).and_then(Value::as_str);
    text.ok_or_else(|| format!("the message lacks the string `{key}`"))
}

fn lookup<T: Copy>(table: &[(T, &str)], name: &str) -> Result<T, String> {
    let found = table.iter().find(|entry| entry.1 == name);
    let found = found.ok_or_else(|| format!("the message has the unknown word `{name}`"))?;
    Ok(found.0)
}
