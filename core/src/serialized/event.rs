//! An owned event is an object whose `type` says what else it has.

use alloc::string::String;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Object, write_struct};
use crate::stream::OwnedEvent;

impl Serialize for OwnedEvent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        macro_rules! event {
            ($type:literal $(, $key:literal: $value:expr)*) => {
                write_struct!(serializer, "Event" { "type": $type $(, $key: $value)* })
            };
        }
        match self {
            Self::Source(passage) => event!("source", "passage": passage),
            Self::Text(text) => event!("text", "text": text),
            Self::Reasoning(text) => event!("reasoning", "text": text),
            Self::Response(response) => event!("response", "response": response),
            Self::ToolCall {
                id,
                name,
                arguments,
            } => {
                event!("tool_call", "id": id, "name": name, "arguments": arguments)
            }
            Self::ToolProgress {
                id,
                name,
                done,
                total,
                message,
            } => {
                event!("tool_progress", "id": id, "name": name, "done": done, "total": total, "message": message)
            }
            Self::ToolCallDelta {
                index,
                id,
                name,
                arguments,
            } => {
                event!("tool_call_delta", "index": index, "id": id, "name": name, "arguments": arguments)
            }
            Self::ToolResult(execution) => event!("tool_result", "execution": execution),
            Self::Withdrawn => event!("withdrawn"),
            Self::LeftOut(omission) => event!("left_out", "omission": omission),
        }
    }
}

impl<'de> Deserialize<'de> for OwnedEvent {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut object = Object::deserialize(deserializer)?;
        let kind: String = object.take("type")?;
        Ok(match kind.as_str() {
            "source" => Self::Source(object.take("passage")?),
            "text" => Self::Text(object.take("text")?),
            "reasoning" => Self::Reasoning(object.take("text")?),
            "response" => Self::Response(object.take("response")?),
            "tool_call" => Self::ToolCall {
                id: object.take("id")?,
                name: object.take("name")?,
                arguments: object.take("arguments")?,
            },
            "tool_call_delta" => Self::ToolCallDelta {
                index: object.take("index")?,
                id: object.take("id")?,
                name: object.take("name")?,
                arguments: object.take("arguments")?,
            },
            "tool_progress" => Self::ToolProgress {
                id: object.take("id")?,
                name: object.take("name")?,
                done: object.take("done")?,
                total: object.take("total")?,
                message: object.take("message")?,
            },
            "tool_result" => Self::ToolResult(object.take("execution")?),
            "withdrawn" => Self::Withdrawn,
            "left_out" => Self::LeftOut(object.take("omission")?),
            other => {
                let message = format_args!("this bespeak knows no event of the type `{other}`");
                return Err(Error::custom(message));
            }
        })
    }
}
