//! Chat completions, as OpenAI and the hosts that borrow the format serve them.

mod other_hosts;
mod rules;

pub(crate) use other_hosts::RULES as RULES_OF_OTHER_HOSTS;
pub(crate) use rules::RULES;
use serde_json::{Value, json};

use crate::json::{halves, items, text};
use crate::models::{Host, Model};
use crate::script::{Conversation, REASONING, Said};
use crate::server::Response;

fn messages(body: &Value) -> &[Value] {
    items(&body["messages"])
}

fn calls(body: &Value) -> impl Iterator<Item = &Value> {
    messages(body)
        .iter()
        .flat_map(|it| items(&it["tool_calls"]))
}

fn has_image(message: &Value) -> bool {
    items(&message["content"])
        .iter()
        .any(|part| part["type"] == "image_url")
}

fn is_forced(body: &Value) -> bool {
    body["tool_choice"] == "required" || body["tool_choice"].is_object()
}

fn thinks(model: &Model, body: &Value) -> bool {
    let switch = body["thinking"]["type"]
        .as_str()
        .map(|mode| mode != "disabled");
    let effort = body["reasoning_effort"].as_str().map(|it| it != "none");
    model.is_thinking(switch.or(effort))
}

fn conversation(body: &Value) -> Conversation {
    let tools = items(&body["tools"]).iter();
    let mut conversation = Conversation {
        tools: tools.map(|tool| text(&tool["function"]["name"])).collect(),
        is_forced: is_forced(body),
        ..Conversation::default()
    };
    for message in messages(body) {
        let content = text(&message["content"]);
        match message["role"].as_str() {
            Some("user") => conversation.messages.push(Said::User(content)),
            Some("tool") => conversation.messages.push(Said::Result(content)),
            Some("assistant") => conversation.messages.push(Said::Model),
            _ => conversation.system += &content,
        }
    }
    conversation
}

pub(crate) fn answer(model: &Model, body: &Value, serial: usize) -> Response {
    let (conversation, is_streamed) = (conversation(body), body["stream"] == true);
    if model.host == Host::Groq && conversation.botches_a_call() {
        return tool_use_failed(is_streamed);
    }
    let reply = conversation.reply();
    let calls = reply
        .calls()
        .iter()
        .enumerate()
        .map(|(index, (name, arguments))| {
            let id = match model.host {
                Host::Mistral => format!("m{serial:06}x{index}"),
                _ => format!("call_{serial}_{index}"),
            };
            let function = json!({ "name": name, "arguments": arguments.to_string() });
            json!({ "index": index, "id": id, "type": "function", "function": function })
        });
    let calls: Vec<_> = calls.collect();
    let finish = if calls.is_empty() {
        "stop"
    } else {
        "tool_calls"
    };
    let thinking =
        json!({ "type": "thinking", "thinking": [{ "type": "text", "text": REASONING }] });
    let mut message = match model.host {
        _ if !thinks(model, body) => json!({}),
        Host::DeepSeek => json!({ "reasoning_content": REASONING }),
        Host::Groq => json!({ "reasoning": REASONING }),
        Host::Mistral => json!({ "content": [thinking] }),
        _ => json!({}),
    };
    let usage = json!({ "prompt_tokens": 10, "completion_tokens": 5 });

    if is_streamed {
        let words = halves(reply.text()).map(|half| json!({ "content": half }));
        let calls = calls.iter().map(|call| json!({ "tool_calls": [call] }));
        let deltas = [message].into_iter().chain(words).chain(calls);
        let chunks = deltas.map(|delta| json!({ "choices": [{ "delta": delta }] }));
        let last = json!({ "choices": [{ "delta": {}, "finish_reason": finish }], "usage": usage });
        return Response::Events(chunks.chain([last, json!("[DONE]")]).collect());
    }
    match message["content"].as_array_mut() {
        Some(parts) => parts.push(json!({ "type": "text", "text": reply.text() })),
        None => message["content"] = reply.text().into(),
    }
    message["tool_calls"] = calls.into();
    let choice = json!({ "message": message, "finish_reason": finish });
    Response::Json(200, json!({ "choices": [choice], "usage": usage }))
}

/// The shape is that of pydantic-ai's recordings in `tests/models/cassettes/test_groq`.
fn tool_use_failed(is_streamed: bool) -> Response {
    let error = json!({ "error": {
        "code": "tool_use_failed",
        "type": "invalid_request_error",
        "message": "Tool call validation failed: errors: [missing properties: 'days']",
        "failed_generation": r#"{"name": "fee", "arguments": {"weeks": 1}}"#,
    } });
    let thought = json!({ "choices": [{ "delta": { "reasoning": REASONING } }] });
    match is_streamed {
        true => Response::Events(vec![thought, error]),
        false => Response::Json(400, error),
    }
}
