//! OpenAI's Responses API, with nothing stored.

mod rules;

pub(crate) use rules::RULES;
use serde_json::{Value, json};

use crate::json::{halves, items, text};
use crate::models::Model;
use crate::script::{COMMENTARY, Conversation, REASONING, Reply, Said};
use crate::server::Response;

fn input(body: &Value) -> &[Value] {
    items(&body["input"])
}

fn thinks(model: &Model, body: &Value) -> bool {
    model.is_thinking(body["reasoning"]["effort"].as_str().map(|it| it != "none"))
}

fn conversation(body: &Value) -> Conversation {
    let mut conversation = Conversation {
        tools: items(&body["tools"])
            .iter()
            .map(|it| text(&it["name"]))
            .collect(),
        is_forced: body["tool_choice"] == "required" || body["tool_choice"].is_object(),
        ..Conversation::default()
    };
    for item in input(body) {
        match item["role"].as_str() {
            Some("system") => conversation.system += &text(&item["content"]),
            Some("user") => conversation
                .messages
                .push(Said::User(text(&item["content"]))),
            _ if item["type"] == "function_call_output" => {
                conversation
                    .messages
                    .push(Said::Result(text(&item["output"])));
            }
            _ => conversation.messages.push(Said::Model),
        }
    }
    conversation
}

/// The ids of one response's items have the same number, which is how the rules pair them.
fn output(model: &Model, body: &Value, serial: usize) -> Vec<Value> {
    let mut output = Vec::new();
    if thinks(model, body) {
        let summary = json!({ "type": "summary_text", "text": REASONING });
        let summary = Vec::from_iter(body["reasoning"]["summary"].as_str().map(|_| summary));
        let (id, sealed) = (format!("rs_{serial}"), format!("sealed-rs_{serial}"));
        output.push(json!({ "type": "reasoning", "id": id, "summary": summary, "encrypted_content": sealed }));
    }
    let message = |phase: &str, text: &str| {
        let content = json!([{ "type": "output_text", "text": text }]);
        let id = format!("msg_{serial}_{phase}");
        json!({ "type": "message", "id": id, "role": "assistant", "phase": phase, "content": content })
    };
    match conversation(body).reply() {
        Reply::Text(text) if text.is_empty() => output.push(message("final_answer", "")),
        Reply::Text(text) => output.extend([
            message("commentary", COMMENTARY),
            message("final_answer", &text),
        ]),
        Reply::Calls(calls) => {
            output.push(message("commentary", COMMENTARY));
            output.extend(calls.iter().enumerate().map(|(index, (name, arguments))| {
                let (id, call_id) = (format!("fc_{serial}_{index}"), format!("call_{serial}_{index}"));
                let arguments = arguments.to_string();
                json!({ "type": "function_call", "id": id, "call_id": call_id, "name": name, "arguments": arguments })
            }));
        }
    }
    output
}

pub(crate) fn answer(model: &Model, body: &Value, serial: usize) -> Response {
    let output = output(model, body, serial);
    let usage = json!({ "input_tokens": 10, "output_tokens": 5 });
    let response = json!({ "status": "completed", "output": output, "usage": usage });
    if body["stream"] != true {
        return Response::Json(200, response);
    }
    let mut events = Vec::new();
    for (index, item) in output.iter().enumerate() {
        let (key, kind, empty) = match item["type"].as_str() {
            Some("reasoning") => ("summary", "reasoning_summary_text", json!([])),
            Some("message") => ("content", "output_text", json!([])),
            _ => ("arguments", "function_call_arguments", json!("")),
        };
        let mut event = |kind: &str, key: &str, value: Value| {
            events.push(
                json!({ "type": format!("response.{kind}"), "output_index": index, key: value }),
            );
        };
        let mut begun = item.clone();
        begun[key] = empty;
        event("output_item.added", "item", begun);
        for half in halves(&text(&item[key])).iter().filter(|it| !it.is_empty()) {
            event(&format!("{kind}.delta"), "delta", json!(half));
        }
        event("output_item.done", "item", item.clone());
    }
    events.push(json!({ "type": "response.completed", "response": response }));
    Response::Events(events)
}
