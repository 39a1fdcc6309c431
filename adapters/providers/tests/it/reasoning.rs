//! Reasoning state goes back to the provider that made it, and to no other.

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_providers::Provider;
use serde_json::Value;

use crate::support::{Sent, compatible, deltas, events, key_orders, local, reply, sent};

fn next_request(provider: &Provider, answer: &Message) -> Sent {
    let mut messages = vec![Message::user("Go."), answer.clone()];
    messages.extend(
        answer
            .tool_calls()
            .map(|call| Message::tool_success(call, "ok")),
    );
    sent(provider, Chat::new(&messages)).unwrap()
}

/// The request that follows each of `bodies`. Whatever is private in them says `SECRET`.
fn replayed(provider: Provider, bodies: &[String]) -> Sent {
    let provider = local(provider);
    let mut requests = bodies.iter().map(|body| {
        let answer = reply(&provider, body).into_message();
        let presets = Provider::names().map(|name| local(Provider::named(name).unwrap()));
        let other_formats = presets.filter(|other| other.format() != provider.format());
        let elsewhere = provider.clone().with_base_url("http://127.0.0.2:9");
        for other in other_formats.chain([elsewhere]) {
            assert!(
                !next_request(&other, &answer).body.contains("SECRET"),
                "{other:?}"
            );
        }
        next_request(&provider, &answer)
    });
    let first = requests.next().unwrap();
    requests.for_each(|other| assert_eq!(other.json(), first.json()));
    first
}

fn both(plain: &str, stream: &str) -> Vec<String> {
    [
        key_orders(plain),
        key_orders(stream).map(|lines| events(&lines)),
    ]
    .concat()
}

#[test]
fn anthropic() {
    let plain = r#"{"stop_reason":"tool_use","content":[
        {"type":"thinking","thinking":"SECRET \"one\"","signature":"SECRET1"},
        {"type":"redacted_thinking","data":"SECRET2"},
        {"type":"thinking","thinking":"","signature":"SECRET3"},
        {"type":"tool_use","id":"a","name":"ping","input":{}}]}"#;
    let stream = r#"
        {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}
        {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"SECRET "}}
        {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"\"one\""}}
        {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"SECRET1"}}
        {"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"SECRET2"}}
        {"type":"content_block_start","index":2,"content_block":{"type":"thinking","thinking":""}}
        {"type":"content_block_delta","index":2,"delta":{"type":"signature_delta","signature":"SECRET3"}}
        {"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a","name":"ping","input":{}}}
        {"type":"message_delta","delta":{"stop_reason":"tool_use"}}"#;
    let request = replayed(Provider::anthropic(), &both(plain, stream));
    let said: Value = serde_json::from_str(plain).unwrap();
    assert_eq!(request.json()["messages"][1]["content"], said["content"]);
    insta::assert_snapshot!(request);
}

#[test]
fn responses() {
    let items = [
        r#"{"type":"reasoning","id":"rs_1","summary":[{"text":"SECRET"}],"encrypted_content":"SECRET1"}"#,
        r#"{"type":"message","id":"msg_1","content":[{"text":"Wait."}]}"#,
        r#"{"type":"reasoning","id":"rs_2","summary":[],"encrypted_content":"SECRET2"}"#,
        r#"{"type":"function_call","id":"fc_1","call_id":"a","name":"ping","arguments":"{}"}"#,
        r#"{"type":"reasoning","id":"rs_3","summary":[],"encrypted_content":"led to nothing"}"#,
    ];
    let plain = format!(r#"{{"status":"completed","output":[{}]}}"#, items.join(","));
    let mut stream = String::new();
    for (index, item) in items.iter().enumerate() {
        for (step, item) in [
            ("added", &item.replace("SECRET", "draft")),
            ("done", &item.to_string()),
        ] {
            stream += &format!(
                r#"{{"type":"response.output_item.{step}","output_index":{index},"item":{item}}}"#
            );
            stream += "\n";
        }
    }
    stream += &format!(r#"{{"type":"response.completed","response":{plain}}}"#);
    insta::assert_snapshot!(replayed(
        Provider::openai_responses(),
        &both(&plain, &stream)
    ));
}

#[test]
fn gemini() {
    let plain = r#"{"candidates":[{"finishReason":"STOP","content":{"parts":[{"text":"SECRET","thought":true},{"text":"Wait."},{"text":"","thoughtSignature":"SECRETtext00"},{"functionCall":{"id":"a","name":"ping"}},{"functionCall":{"id":"b","name":"pong"},"thoughtSignature":"SECRETcall00"}]}}]}"#;
    insta::assert_snapshot!(replayed(Provider::gemini(), &both(plain, plain)));
}

#[test]
fn openrouter_gets_whole_blocks_back() {
    let blocks = r#"[{"type":"reasoning.text","text":"SECRET \"one\"","signature":"SECRET1","format":"f","index":0},{"type":"reasoning.summary","summary":"SECRET two","index":1},{"type":"reasoning.encrypted","data":"SECRET3","id":"rs","index":2}]"#;
    let plain =
        format!(r#"{{"choices":[{{"message":{{"content":"A","reasoning_details":{blocks}}}}}]}}"#);
    let stream = r#"
        {"reasoning_details":[{"type":"reasoning.text","text":"SECRET ","signature":"","format":"f","index":0}]}
        {"reasoning_details":[{"type":"reasoning.text","text":"\"one\"","format":"f","index":0}]}
        {"reasoning_details":[{"type":"reasoning.text","signature":"SECRET1","format":"f","index":0}]}
        {"reasoning_details":[{"type":"reasoning.summary","summary":"SECRET two","index":1}]}
        {"content":"A","reasoning_details":[{"type":"reasoning.encrypted","data":"SECRET3","id":"rs","index":2}]}"#;
    let bodies = [
        key_orders(&plain),
        key_orders(stream).map(|lines| deltas(&lines)),
    ]
    .concat();
    let request = replayed(Provider::openrouter(), &bodies).json();
    let blocks: Value = serde_json::from_str(blocks).unwrap();
    assert_eq!(request["messages"][1]["reasoning_details"], blocks);
}

#[test]
fn reasoning_text_goes_back_under_its_own_key_where_it_is_wanted() {
    let body = |key| [deltas(&format!(r#"{{"{key}":"SECRET","content":"A"}}"#))];
    let said = |provider, key| replayed(provider, &body(key)).json()["messages"][1][key].clone();
    assert_eq!(said(Provider::deepseek(), "reasoning_content"), "SECRET");
    assert_eq!(said(Provider::vllm(), "reasoning"), "SECRET");
    assert_eq!(said(Provider::groq(), "reasoning"), Value::Null);

    let body = r#"{"message":{"content":"A","thinking":"SECRET"},"done":true}"#;
    let request = replayed(Provider::ollama(), &[body.into()]).json();
    assert_eq!(request["messages"][1]["thinking"], "SECRET");
}

#[test]
fn extra_content_stays_with_its_call() {
    let calls = r#"{"tool_calls":[{"id":"a","function":{"name":"f"}},{"id":"b","function":{"name":"g"},"extra_content":{"google":{"thought_signature":"SECRET x"}}}]}"#;
    let request = replayed(compatible(), &key_orders(calls).map(|line| deltas(&line))).json();
    let calls = &request["messages"][1]["tool_calls"];
    assert_eq!(calls[0]["extra_content"], Value::Null);
    assert_eq!(
        calls[1]["extra_content"]["google"]["thought_signature"],
        "SECRET x"
    );
}
