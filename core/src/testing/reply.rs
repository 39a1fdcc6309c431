use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;

use crate::model::{FinishReason, Reply, Usage};
use crate::{Error, ErrorKind, Result};

/// One reply of a [`ScriptedModel`](super::ScriptedModel). Text converts into one.
///
/// ```
/// use bespeak::testing::{ScriptedModel, ScriptedReply};
///
/// let model = ScriptedModel::new([
///     ScriptedReply::call("weather", r#"{"city": "Graz"}"#),
///     ScriptedReply::text("It is sunny."),
/// ]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct ScriptedReply {
    text: String,
    reasoning: String,
    calls: Vec<(String, String)>,
    usage: Usage,
    finish_reason: FinishReason,
    failure: Option<(ErrorKind, String)>,
}

impl ScriptedReply {
    /// The model says `text`.
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// The model calls a tool. `arguments` is sent as it displays, so text and `json!` both work.
    pub fn call(name: &str, arguments: impl Display) -> Self {
        Self::default().with_call(name, arguments)
    }

    /// The request fails.
    pub fn error(kind: ErrorKind, message: &str) -> Self {
        Self::default().with_error(kind, message)
    }

    /// Adds a tool call.
    #[must_use]
    pub fn with_call(mut self, name: &str, arguments: impl Display) -> Self {
        self.calls.push((name.into(), arguments.to_string()));
        self
    }

    /// Adds reasoning, which comes before the text.
    #[must_use]
    pub fn with_reasoning(mut self, reasoning: &str) -> Self {
        self.reasoning = reasoning.into();
        self
    }

    /// Sets the tokens used.
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage, ..self }
    }

    /// Sets why the model stopped.
    #[must_use]
    pub fn with_finish_reason(self, finish_reason: FinishReason) -> Self {
        Self {
            finish_reason,
            ..self
        }
    }

    /// Makes the request fail after the rest of the reply was written, as a broken stream does.
    #[must_use]
    pub fn with_error(mut self, kind: ErrorKind, message: &str) -> Self {
        self.failure = Some((kind, message.into()));
        self
    }

    pub(super) fn write(
        self,
        reply: &mut Reply<'_>,
        request: usize,
        is_streamed: bool,
    ) -> Result<()> {
        let ends_piece = |character| is_streamed && character == ' ';
        (self.reasoning.split_inclusive(ends_piece))
            .try_for_each(|piece| reply.reasoning(piece))?;
        (self.text.split_inclusive(ends_piece)).try_for_each(|piece| reply.text(piece))?;
        for (number, (name, arguments)) in (1..).zip(&self.calls) {
            let slot = reply.start_call()?;
            reply.call_id(slot, &format!("call_{request}_{number}"))?;
            reply.call_name(slot, name)?;
            (arguments.split_inclusive(ends_piece))
                .try_for_each(|piece| reply.call_arguments(slot, piece))?;
        }
        reply.usage(self.usage);
        reply.finish(self.finish_reason);
        self.failure
            .map_or(Ok(()), |(kind, message)| Err(Error::new(kind, message)))
    }
}

impl From<&str> for ScriptedReply {
    fn from(text: &str) -> Self {
        Self::text(text)
    }
}

impl From<String> for ScriptedReply {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}
