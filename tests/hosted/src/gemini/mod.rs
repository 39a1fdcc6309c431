//! Gemini's `generateContent`.

mod rules;

pub(crate) use rules::RULES;
use serde_json::{Value, json};

use crate::json::{halves, items, text};
use crate::models::Model;
use crate::script::{Conversation, REASONING, Said};
use crate::server::Response;

const SIGNATURE: &str = "c2lnbmVk";

fn contents(body: &Value) -> &[Value] {
    items(&body["contents"])
}

fn declarations(body: &Value) -> &[Value] {
    items(&body["tools"][0]["functionDeclarations"])
}

fn thinking(body: &Value) -> &Value {
    &body["generationConfig"]["thinkingConfig"]
}

fn conversation(body: &Value) -> Conversation {
    let said = |content: &Value, part: &Value| match part.get("functionResponse") {
        _ if content["role"] == "model" => Said::Model,
        Some(result) => Said::Result(text(&result["response"]["output"])),
        None => Said::User(text(&part["text"])),
    };
    let all = contents(body).iter().flat_map(|content| {
        let parts = items(&content["parts"]).iter();
        parts.map(move |part| said(content, part))
    });
    Conversation {
        system: text(&body["systemInstruction"]["parts"]),
        messages: all.collect(),
        tools: declarations(body)
            .iter()
            .map(|it| text(&it["name"]))
            .collect(),
        is_forced: body["toolConfig"]["functionCallingConfig"]["mode"] == "ANY",
    }
}

pub(crate) fn answer(model: &Model, body: &Value, is_streamed: bool) -> Response {
    let reply = conversation(body).reply();
    let calls = reply.calls().iter();
    let calls = calls.map(|(name, args)| json!({ "functionCall": { "name": name, "args": args } }));
    let mut parts: Vec<_> = calls.collect();
    if parts.is_empty() {
        parts.extend(halves(reply.text()).map(|half| json!({ "text": half })));
    }
    if model.checks_signatures {
        parts[0]["thoughtSignature"] = SIGNATURE.into();
    }
    if thinking(body)["includeThoughts"] == true {
        parts.insert(0, json!({ "text": REASONING, "thought": true }));
    }

    let chunk = |parts: &[Value], finish: Option<&str>| {
        let candidate =
            json!({ "content": { "role": "model", "parts": parts }, "finishReason": finish });
        let usage = json!({ "promptTokenCount": 10, "candidatesTokenCount": 5 });
        json!({ "candidates": [candidate], "usageMetadata": usage })
    };
    if !is_streamed {
        return Response::Json(200, chunk(&parts, Some("STOP")));
    }
    let chunks = parts.chunks(1).map(|part| chunk(part, None));
    Response::Events(chunks.chain([chunk(&[], Some("STOP"))]).collect())
}
