//! What events hold.

use alloc::string::String;

use bespeak_syntax::OrBug;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Object, write_struct};
use crate::Omission;
use crate::message::{ToolCall, ToolResult};
use crate::model::{FinishReason, Metadata, OwnedMetadata, Response};
use crate::retrieval::{Passage, PassageRef};
use crate::tool::{Execution, ExecutionRef};

const FINISH_REASONS: [(FinishReason, &str); 6] = [
    (FinishReason::Stop, "stop"),
    (FinishReason::ToolCalls, "tool_calls"),
    (FinishReason::Length, "length"),
    (FinishReason::ContentFilter, "content_filter"),
    (FinishReason::Refusal, "refusal"),
    (FinishReason::Other, "other"),
];

impl Serialize for FinishReason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let known = FINISH_REASONS.iter().find(|(reason, _)| reason == self);
        serializer.serialize_str(known.map(|(_, word)| *word).or_bug_use("other"))
    }
}

/// A word that is not known reads as `Other`.
impl<'de> Deserialize<'de> for FinishReason {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = String::deserialize(deserializer)?;
        let known = FINISH_REASONS.iter().find(|(_, word)| *word == given);
        Ok(known.map_or(Self::Other, |(reason, _)| *reason))
    }
}

impl Serialize for Metadata<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_struct!(serializer, "Metadata" {
            "id": self.id(),
            "model": self.model(),
            "created": self.created(),
            "service_tier": self.service_tier(),
            "fingerprint": self.fingerprint(),
        })
    }
}

impl<'de> Deserialize<'de> for OwnedMetadata {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut object = Object::deserialize(deserializer)?;
        let labels: [Option<String>; 4] = [
            object.take("id")?,
            object.take("model")?,
            object.take("service_tier")?,
            object.take("fingerprint")?,
        ];
        let labels = labels
            .each_ref()
            .map(|label| label.as_deref().unwrap_or(""));
        Ok(Self::of_labels(labels, object.take("created")?))
    }
}

impl Serialize for Response {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_struct!(serializer, "Response" {
            "message": self.message(),
            "usage": self.usage(),
            "finish_reason": self.finish_reason(),
            "metadata": self.metadata(),
        })
    }
}

impl<'de> Deserialize<'de> for Response {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut object = Object::deserialize(deserializer)?;
        Ok(Self {
            message: object.take("message")?,
            usage: object.take("usage")?,
            finish_reason: object.take("finish_reason")?,
            metadata: object.take("metadata")?,
        })
    }
}

impl Serialize for Passage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_struct!(serializer, "Passage" {
            "text": self.text(),
            "source": self.source(),
            "score": self.score(),
        })
    }
}

impl<'de> Deserialize<'de> for Passage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut object = Object::deserialize(deserializer)?;
        let (text, source): (String, Option<String>) =
            (object.take("text")?, object.take("source")?);
        let passage = PassageRef::new(&text).with_source(source.as_deref().unwrap_or(""));
        let score: Option<f32> = object.take("score")?;
        Ok(score
            .map_or(passage, |score| passage.with_score(score))
            .into())
    }
}

impl Serialize for Execution {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_struct!(serializer, "Execution" {
            "id": self.id(),
            "name": self.name(),
            "arguments": self.arguments(),
            "result": self.result(),
            "succeeded": self.succeeded(),
        })
    }
}

impl<'de> Deserialize<'de> for Execution {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut object = Object::deserialize(deserializer)?;
        let [id, name, arguments, result]: [String; 4] = [
            object.take("id")?,
            object.take("name")?,
            object.take("arguments")?,
            object.take("result")?,
        ];
        let succeeded: bool = object.take("succeeded")?;
        let call = ToolCall::new(&id, &name, &arguments);
        let result = ToolResult::new(call, &result, !succeeded);
        Ok(ExecutionRef { call, result }.into())
    }
}

impl Serialize for Omission {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        write_struct!(serializer, "Omission" {
            "turns": self.turns,
            "flagged_turns": self.flagged_turns,
            "cut_results": self.cut_results,
            "media": self.media,
        })
    }
}

impl<'de> Deserialize<'de> for Omission {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut object = Object::deserialize(deserializer)?;
        Ok(Self {
            turns: object.take("turns")?,
            flagged_turns: object.take("flagged_turns")?,
            cut_results: object.take("cut_results")?,
            media: object.take("media")?,
        })
    }
}
