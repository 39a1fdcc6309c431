//! The `decode` op: a provider's response, through the model that users would call.

use bespeak::message::{Message, ToolCall};
use bespeak::model::{Chat, FinishReason};
use bespeak::{Error, ErrorKind, Event, Result};
use bespeak_providers::transport::{Body, Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};
use serde_json::{Value, json};

pub(crate) fn answer(question: &Value) -> Result<Value> {
    let invalid = |what| Error::new(ErrorKind::InvalidInput, format_args!("no valid {what}"));
    let provider = match question["dialect"].as_str() {
        Some("openai") => Provider::openai_compatible(""),
        Some("responses") => Provider::openai_responses(),
        Some("anthropic") => Provider::anthropic(),
        Some("gemini") => Provider::gemini(),
        Some("ollama") => Provider::ollama(),
        _ => return Err(invalid("dialect")),
    };
    let status = question["status"].as_u64().and_then(|n| n.try_into().ok());
    let recording = Recording {
        status: status.ok_or_else(|| invalid("status"))?,
        body: question["body"]
            .as_str()
            .ok_or_else(|| invalid("body"))?
            .as_bytes(),
        piece: match question["piece"].as_u64() {
            None | Some(0) => usize::MAX,
            Some(piece) => piece as usize,
        },
    };
    let model = ChatModel::new(recording, provider.with_base_url("http://127.0.0.1"), "any");

    let messages = [Message::user("Hello")];
    let mut listener = |_: Event<'_>| ();
    let mut chat = Chat::new(&messages);
    if question["stream"] == true {
        chat = chat.with_stream(&mut listener);
    }
    let reply = chat.send(&model)?;
    accept(reply.finish_reason())?;

    let message = reply.message();
    Ok(json!({
        "text": message.text(),
        "reasoning": message.reasoning().unwrap_or_default(),
        "tool_calls": message.tool_calls().map(call).collect::<Result<Vec<_>>>()?,
        "usage": { "input": reply.usage().input(), "output": reply.usage().output() },
    }))
}

/// The low level reports how a reply ended. A service makes these endings errors.
fn accept(reason: FinishReason) -> Result<()> {
    let kind = match reason {
        FinishReason::Length => ErrorKind::Truncated,
        FinishReason::ContentFilter => ErrorKind::ContentFilter,
        FinishReason::Refusal => ErrorKind::Refusal,
        _ => return Ok(()),
    };
    Err(Error::new(kind, format!("the reply ended with {reason:?}")))
}

fn call(call: ToolCall<'_>) -> Result<Value> {
    let arguments: Value = serde_json::from_str(call.arguments())
        .map_err(|error| Error::new(ErrorKind::Unreadable, error))?;
    Ok(json!({ "id": call.id(), "name": call.name(), "arguments": arguments }))
}

/// Answers every request with one response, `piece` bytes at a time.
#[derive(Clone, Copy)]
struct Recording<'a> {
    status: u16,
    body: &'a [u8],
    piece: usize,
}

impl Transport for Recording<'_> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        exchange.receive(&Head::new(self.status), &mut { *self })
    }
}

impl Body for Recording<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let room = buffer.len().min(self.piece);
        self.body.read(&mut buffer[..room])
    }
}
