//! The `decode` op: a provider's response, through the model that users would call.

use std::cell::OnceCell;

use bespeak::message::ToolCall;
use bespeak::model::{self, Model, Response};
use bespeak::{Error, ErrorKind, Event, Prompt, Result, Service};
use bespeak_providers::transport::{Body, Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};
use serde_json::{Value, json};

#[path = "../../../adapters/providers/tests/it/in_parts.rs"]
mod in_parts;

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
    let (provider, is_streamed) = (
        provider.with_base_url("http://127.0.0.1"),
        question["stream"] == true,
    );
    let Recording {
        status,
        body,
        piece,
    } = recording;
    in_parts::check(
        &provider,
        status,
        body,
        is_streamed,
        piece.max(body.len() / 50),
    );

    let reply = first_reply(&ChatModel::new(recording, provider, "any"), is_streamed)?;

    let message = reply.message();
    Ok(json!({
        "text": message.text(),
        "reasoning": message.reasoning().unwrap_or_default(),
        "tool_calls": message.tool_calls().map(call).collect::<Result<Vec<_>>>()?,
        "usage": { "input": reply.usage().input(), "output": reply.usage().output() },
    }))
}

/// The model's reply to a service, which decides whether the way that it ended is an error.
fn first_reply(model: &impl Model, is_streamed: bool) -> Result<Response> {
    // A reply with tool calls makes the service ask again.
    let model = model::from_fn(|call| match call.request().messages().count() {
        1 => model.chat(call),
        _ => call.reply().text("Done."),
    });
    let first = OnceCell::new();
    let listener = |event: Event<'_>| {
        if let Event::Response(response) = event {
            first.get_or_init(|| Response::from(response));
        }
    };
    let mut stream = |_: Event<'_>| ();
    let mut prompt = Prompt::text("Hello");
    if is_streamed {
        prompt = prompt.with_stream(&mut stream);
    }
    let builder = Service::builder(model).listener(listener);
    builder.build_inline()?.ask::<()>(prompt)?;
    let reply = first.into_inner();
    reply.ok_or_else(|| Error::new(ErrorKind::Other, "the listener heard no response"))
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
