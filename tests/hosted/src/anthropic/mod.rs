//! Anthropic's Messages API.

mod rules;
mod signature;

pub(crate) use rules::RULES;
use serde_json::{Value, json};

use crate::json::{halves, items, text};
use crate::models::Model;
use crate::script::{Conversation, REASONING, Said};
use crate::server::Response;

fn messages(body: &Value) -> &[Value] {
    items(&body["messages"])
}

/// A message's blocks. A string is short for one block of text.
fn blocks(message: &Value) -> Vec<Value> {
    match &message["content"] {
        Value::String(text) => vec![json!({ "type": "text", "text": text })],
        content => items(content).to_vec(),
    }
}

fn is_forced(body: &Value) -> bool {
    matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool"))
}

fn thinks(model: &Model, body: &Value) -> bool {
    model.is_thinking(body["thinking"]["type"].as_str().map(|it| it != "disabled"))
}

fn conversation(body: &Value) -> Conversation {
    let said = |message: &Value, block: &Value| match block["type"].as_str() {
        _ if message["role"] == "assistant" => Said::Model,
        Some("tool_result") => Said::Result(text(&block["content"])),
        _ => Said::User(text(&block["text"])),
    };
    let all = |message| {
        blocks(message)
            .into_iter()
            .map(move |block| said(message, &block))
    };
    Conversation {
        system: text(&body["system"]),
        messages: messages(body).iter().flat_map(all).collect(),
        tools: items(&body["tools"])
            .iter()
            .map(|it| text(&it["name"]))
            .collect(),
        is_forced: is_forced(body),
    }
}

/// A model that thinks does so before its answer, and before each call.
fn content(model: &Model, body: &Value, serial: usize) -> Vec<Value> {
    let reply = conversation(body).reply();
    let calls = reply.calls().iter().enumerate().map(|(index, (name, input))| {
        json!({ "type": "tool_use", "id": format!("toolu_{serial}_{index}"), "name": name, "input": input })
    });
    let words = json!({ "type": "text", "text": reply.text() });
    let is_shown = !model.checks_signatures || body["thinking"]["display"] == "summarized";
    let mut content = Vec::new();
    for (index, block) in calls
        .chain(reply.calls().is_empty().then_some(words))
        .enumerate()
    {
        if thinks(model, body) && (index == 0 || model.has_levels) {
            let signature = signature::sign(body, &content, &format!("{serial}-{index}"));
            let thinking = if is_shown { REASONING } else { "" };
            content
                .push(json!({ "type": "thinking", "thinking": thinking, "signature": signature }));
        }
        content.extend((block["text"] != "").then_some(block));
    }
    content
}

pub(crate) fn answer(model: &Model, body: &Value, serial: usize) -> Response {
    let content = content(model, body, serial);
    let has_calls = content.iter().any(|block| block["type"] == "tool_use");
    let stop = if has_calls { "tool_use" } else { "end_turn" };
    let usage = json!({ "input_tokens": 10, "output_tokens": 5 });
    if body["stream"] != true {
        return Response::Json(
            200,
            json!({ "content": content, "stop_reason": stop, "usage": usage }),
        );
    }
    let mut events = vec![json!({ "type": "message_start", "message": { "content": [] } })];
    for (index, block) in content.iter().enumerate() {
        let mut begun = block.clone();
        let mut deltas = Vec::new();
        for key in ["thinking", "signature", "text"]
            .iter()
            .filter(|key| block[key].is_string())
        {
            begun[key] = "".into();
            let whole = text(&block[key]);
            deltas.extend(
                halves(&whole).map(|half| json!({ "type": format!("{key}_delta"), *key: half })),
            );
        }
        if block["input"].is_object() {
            begun["input"] = json!({});
            let whole = block["input"].to_string();
            deltas.extend(
                halves(&whole)
                    .map(|half| json!({ "type": "input_json_delta", "partial_json": half })),
            );
        }
        events
            .push(json!({ "type": "content_block_start", "index": index, "content_block": begun }));
        for delta in deltas {
            events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        }
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events
        .push(json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": usage }));
    events.push(json!({ "type": "message_stop" }));
    Response::Events(events)
}
