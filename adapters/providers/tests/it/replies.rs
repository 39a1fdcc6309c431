//! One reply in each format, plain and streamed, with its keys in any order.

use bespeak::message::Message;
use bespeak::model::{Chat, FinishReason, Response, Usage};
use bespeak::{ErrorKind, Parameters};
use bespeak_providers::{ChatModel, Provider, WireFormat};
use serde_json::{Value, json};

use crate::support::{Server, compatible, deltas, events, failure, key_orders, local, reply};

const USAGE: Usage = Usage::new(30, 12).with_cached(20).with_reasoning(5);

fn assert_usual(reply: &Response, usage: Usage) {
    let message = reply.message();
    assert_eq!(message.text(), "One \"é\" 📦.");
    assert_eq!(message.reasoning(), Some("Weigh it."));
    let calls: Vec<_> = message.tool_calls().collect();
    let arguments = |n: usize| serde_json::from_str::<Value>(calls[n].arguments()).unwrap();
    assert_eq!(
        calls.iter().map(|c| c.name()).collect::<Vec<_>>(),
        ["weigh", "ping"]
    );
    assert_eq!(
        (arguments(0), arguments(1)),
        (json!({"bin": "A4"}), json!({}))
    );
    assert_eq!(reply.usage(), usage);
    assert_eq!(reply.finish_reason(), FinishReason::ToolCalls);
    assert_eq!(reply.metadata().model(), Some("toy-1"));
}

/// Checks both forms, and that a stream which stops before its `ending` is an error.
fn check(provider: Provider, plain: &str, stream: &str, ending: &str, usage: Usage) -> Response {
    let provider = local(provider);
    for body in key_orders(plain) {
        assert_usual(&reply(&provider, body), usage);
    }
    for lines in key_orders(stream) {
        assert_usual(&reply(&provider, events(&lines)), usage);
    }
    let stream = events(stream);
    for (whole, end) in [
        (plain, plain.len()),
        (&stream, stream.find(ending).unwrap()),
    ] {
        for cut in (1..end).step_by(11) {
            let kind = failure(&provider, 200, &whole.as_bytes()[..cut]).kind();
            assert!(
                matches!(kind, ErrorKind::Truncated | ErrorKind::Malformed),
                "{cut}"
            );
        }
    }
    reply(&provider, plain)
}

const CHAT: &str = r#"{"id":"r1","created":1700000000,"model":"toy-1","service_tier":"flex","system_fingerprint":"fp",
    "choices":[{"message":{"content":"One \"\u00e9\" \ud83d\udce6.","reasoning_content":"Weigh it.","reasoning":"Weigh it.",
        "tool_calls":[{"id":"a","function":{"name":"weigh","arguments":"{\"bin\":\"A4\"}"}},
                      {"id":"b","function":{"name":"ping","arguments":""}}]},"finish_reason":"stop"}],
    "usage":{"prompt_tokens":30,"completion_tokens":12,"prompt_tokens_details":{"cached_tokens":20},
             "completion_tokens_details":{"reasoning_tokens":5}}}"#;

#[test]
fn chat_completions() {
    let stream = r#"
        {"id":"","model":"","created":0,"choices":[]}
        {"id":"r1","model":"toy-1","choices":[{"delta":{"reasoning":"Weigh it.","reasoning_content":"Weigh it."}}]}
        {"id":"r1","model":"toy-1","choices":[{"delta":{"content":"One \"é\""},"finish_reason":null}]}
        {"id":"r1","model":"toy-1","choices":[{"message":{"content":"One \"é\" 📦."},"delta":{"content":" 📦."}}]}
        {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"weigh","arguments":"{\"bin\""}}]}}]}
        {"choices":[{"delta":{"tool_calls":[{"index":1,"id":"b","function":{"name":"ping"}},{"index":0,"function":{"arguments":":\"A4\"}"}}]}}]}
        {"choices":[{"delta":{},"finish_reason":"tool_calls"}]}
        {"choices":[],"usage":{"prompt_tokens":30,"completion_tokens":12,"prompt_cache_hit_tokens":20,"completion_tokens_details":{"reasoning_tokens":5}}}"#;
    let reply = check(
        Provider::openai(),
        CHAT,
        stream,
        r#"n":"tool_calls""#,
        USAGE,
    );
    let labels = reply.metadata();
    assert_eq!(
        (labels.id(), labels.created()),
        (Some("r1"), Some(1_700_000_000))
    );
    assert_eq!(
        (labels.service_tier(), labels.fingerprint()),
        (Some("flex"), Some("fp"))
    );
}

#[test]
fn the_basic_preset_reads_text_calls_and_counts() {
    let basic = local(Provider::openai_basic(""));
    let full = reply(&compatible(), CHAT);
    for body in key_orders(CHAT) {
        let reply = reply(&basic, body + "\n");
        assert_eq!(reply.message().text(), full.message().text());
        assert!(reply.message().tool_calls().eq(full.message().tool_calls()));
        assert_eq!(reply.usage(), Usage::new(30, 12));
    }
    let ending = |reason| CHAT.replace("\"stop\"", reason);
    assert_eq!(
        reply(&basic, ending("\"length\"")).finish_reason(),
        FinishReason::Length
    );
    assert_eq!(
        failure(&basic, 200, ending("\"error\"")).kind(),
        ErrorKind::Server
    );
    assert_eq!(
        failure(&basic, 200, r#"{"choices":[]}"#).kind(),
        ErrorKind::Malformed
    );
    let quota = r#"{"error":{"code":"insufficient_quota"}}"#;
    assert_eq!(failure(&basic, 200, quota).kind(), ErrorKind::Quota);
}

#[test]
fn responses() {
    let plain = r#"{"id":"r1","model":"toy-1","status":"completed","error":null,"service_tier":"flex","output":[
        {"type":"reasoning","id":"rs","summary":[{"type":"summary_text","text":"Weigh it."}]},
        {"type":"mcp_call","name":"theirs","arguments":"{\"a\":1}"},
        {"type":"message","content":[{"type":"output_text","text":"One \"é\" 📦."}]},
        {"type":"function_call","call_id":"a","name":"weigh","arguments":"{\"bin\":\"A4\"}"},
        {"type":"function_call","call_id":"b","name":"ping","arguments":"{}"}],
        "usage":{"input_tokens":30,"output_tokens":12,"input_tokens_details":{"cached_tokens":20},"output_tokens_details":{"reasoning_tokens":5}}}"#;
    let last = format!(
        r#"{{"type":"response.completed","response":{}}}"#,
        plain.replace('\n', "")
    );
    let stream = r#"
        {"type":"response.created","response":{"model":"toy-1","status":"in_progress","service_tier":"auto","output":[]}}
        {"type":"response.reasoning_summary_text.delta","output_index":0,"delta":"Weigh it."}
        {"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","summary":[{"text":"Weigh it."}]}}
        {"type":"response.mcp_call_arguments.delta","output_index":1,"delta":"{\"a\":1}"}
        {"type":"response.output_text.delta","output_index":2,"delta":"One \"é\" 📦."}
        {"type":"response.output_item.done","output_index":2,"item":{"type":"message","content":[{"text":"One \"é\" 📦."}]}}
        {"type":"response.output_item.added","item":{"type":"function_call","call_id":"a","name":"weigh","arguments":""}}
        {"type":"response.function_call_arguments.delta","item_id":"a","delta":"{\"bin\":\"A4\"}"}
        {"type":"response.output_item.done","item":{"type":"function_call","call_id":"a","name":"weigh","arguments":"{\"bin\":\"A4\"}"}}
        {"type":"response.output_item.done","item":{"type":"function_call","call_id":"b","name":"ping","arguments":"{}"}}
    "#;
    let stream = format!("{stream}{last}");
    check(
        Provider::openai_responses(),
        plain,
        &stream,
        "response.completed",
        USAGE,
    );

    let provider = local(Provider::openai_responses());
    assert_usual(&reply(&provider, events(&last)), USAGE);
    assert_eq!(
        reply(&provider, events(&stream)).metadata().service_tier(),
        Some("flex")
    );
}

#[test]
fn anthropic() {
    let plain = r#"{"type":"message","model":"toy-1","stop_reason":"tool_use","content":[
        {"type":"thinking","thinking":"Weigh it.","signature":"s"},
        {"type":"server_tool_use","id":"x","name":"theirs","input":{"a":1}},
        {"type":"text","text":"One \"é\" 📦."},
        {"type":"tool_use","id":"a","name":"weigh","input":{ "bin" : "A4" }},
        {"type":"tool_use","id":"b","name":"ping","input":{}}],
        "usage":{"input_tokens":7,"cache_read_input_tokens":20,"cache_creation_input_tokens":3,"output_tokens":12,"output_tokens_details":{"thinking_tokens":5}}}"#;
    let stream = r#"
        {"type":"message_start","message":{"model":"toy-1","content":[],"usage":{"input_tokens":7,"cache_read_input_tokens":20,"cache_creation_input_tokens":3,"output_tokens":1}}}
        {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}
        {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Weigh it."}}
        {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"One \"é\" 📦."}}
        {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"a","name":"weigh","input":{}}}
        {"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"bin\":\"A4\"}"}}
        {"type":"content_block_start","index":3,"content_block":{"type":"server_tool_use","id":"x","name":"theirs","input":{}}}
        {"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":"{\"a\":1}"}}
        {"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"b","name":"ping","input":{}}}
        {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":12,"output_tokens_details":{"thinking_tokens":5}}}
        {"type":"message_stop"}"#;
    check(
        Provider::anthropic(),
        plain,
        stream,
        "stop_reason",
        USAGE.with_cache_written(3),
    );
}

#[test]
fn gemini() {
    let plain = r#"{"modelVersion":"toy-1","candidates":[{"finishReason":"STOP","content":{"parts":[
        {"text":"Weigh it.","thought":true},{"text":"One \"é\" 📦."},
        {"functionCall":{"name":"weigh","args":{"bin":"A4"}}},{"functionCall":{"name":"ping"}}]}}],
        "usageMetadata":{"promptTokenCount":30,"cachedContentTokenCount":20,"candidatesTokenCount":7,"thoughtsTokenCount":5}}"#;
    let stream = r#"
        {"modelVersion":"toy-1","candidates":[{"content":{"parts":[{"text":"Weigh it.","thought":true},{"text":"One "}]}}]}
        {"candidates":[{"content":{"parts":[{"text":"\"é\" 📦.","thought":false},{"functionCall":{"name":"weigh","args":{"bin":"A4"}}}]}}]}
        {"candidates":[{"content":{"parts":[{"functionCall":{"name":"ping","args":null}}]},"finishReason":"STOP"}]}
        {"usageMetadata":{"promptTokenCount":30,"cachedContentTokenCount":20,"candidatesTokenCount":7,"thoughtsTokenCount":5}}"#;
    check(Provider::gemini(), plain, stream, "STOP", USAGE);
}

#[test]
fn ollama() {
    let plain = r#"{"model":"toy-1","created_at":"2024-02-29T13:30:05.123456-08:00","message":{"content":"One \"é\" 📦.","thinking":"Weigh it.",
        "tool_calls":[{"function":{"name":"weigh","arguments":{"bin":"A4"}}},{"function":{"name":"ping","arguments":{}}}]},
        "done":true,"done_reason":"stop","prompt_eval_count":30,"eval_count":12}"#;
    let lines = r#"
        {"model":"toy-1","created_at":"2023-11-14T22:13:20Z","message":{"thinking":"Weigh it."},"done":false}
        {"message":{"content":"One \"é\" 📦.","tool_calls":[{"function":{"name":"weigh","arguments":{"bin":"A4"}}}]},"done":false}
        {"message":{"tool_calls":[{"function":{"name":"ping","arguments":{}}}]},"done":false}
        {"done":true,"done_reason":"stop","prompt_eval_count":30,"eval_count":12}"#;
    let whole = check(
        Provider::ollama(),
        plain,
        lines,
        ":true",
        Usage::new(30, 12),
    );
    assert_eq!(whole.metadata().created(), Some(1_709_242_205));

    let streamed = reply(&local(Provider::ollama()), format!("{lines}\n"));
    assert_usual(&streamed, Usage::new(30, 12));
    assert_eq!(streamed.metadata().created(), Some(1_700_000_000));
}

#[test]
fn endings_are_told_apart() {
    use FinishReason::{ContentFilter, Length, Refusal};
    let (openai, responses) = (Provider::openai, Provider::openai_responses);
    let cases = [
        (
            openai(),
            r#"{"choices":[{"message":{},"finish_reason":"length"}]}"#,
            Length,
        ),
        (
            openai(),
            r#"{"choices":[{"finish_reason":"content_filter"}]}"#,
            ContentFilter,
        ),
        (
            openai(),
            r#"{"choices":[{"message":{"refusal":"No."}}]}"#,
            Refusal,
        ),
        (
            responses(),
            r#"{"status":"incomplete","output":[]}"#,
            Length,
        ),
        (
            responses(),
            r#"{"status":"incomplete","incomplete_details":{"reason":"content_filter"}}"#,
            ContentFilter,
        ),
        (
            responses(),
            r#"{"output":[{"type":"message","content":[{"refusal":"No."}]}]}"#,
            Refusal,
        ),
        (
            Provider::anthropic(),
            r#"{"content":[],"stop_reason":"max_tokens"}"#,
            Length,
        ),
        (
            Provider::anthropic(),
            r#"{"content":[],"stop_reason":"refusal"}"#,
            ContentFilter,
        ),
        (
            Provider::gemini(),
            r#"{"candidates":[{"finishReason":"IMAGE_SAFETY"}]}"#,
            ContentFilter,
        ),
        (
            Provider::ollama(),
            r#"{"message":{},"done":true,"done_reason":"length"}"#,
            Length,
        ),
    ];
    for (provider, body, reason) in cases {
        assert_eq!(
            reply(&local(provider), body).finish_reason(),
            reason,
            "{body}"
        );
    }
}

#[test]
fn events_are_framed_in_every_legal_way() {
    let body = "\u{FEFF}: hello\r\nretry: 5\r\nid: 1\r\ndata:\r\n\r\n\
        data:{\"choices\":[{\"delta\":\r\ndata: {\"content\":\"A\"}}]}\r\n\r\n\
        event: chunk\rdata:  {\"choices\":[{\"delta\":{\"content\":\"B\"}}]}\r\r\
        data: [DONE]\n\nanything at all\n";
    assert_eq!(reply(&compatible(), body).message().text(), "AB");
}

#[test]
fn a_stream_may_answer_a_plain_request() {
    let body = deltas(r#"{"content":"A"}"#);
    assert_eq!(reply(&compatible(), body.trim()).message().text(), "A");
}

#[test]
fn think_tags_count_only_at_the_front() {
    let cases = [
        (
            "<think>a < b </th</think>\n\nYes",
            Some("a < b </th"),
            "Yes",
        ),
        ("\n<think>é</think>", Some("é"), ""),
        ("<think>cut</thi", Some("cut</thi"), ""),
        (" <thing>", None, " <thing>"),
        ("<thi", None, "<thi"),
        ("Use <think> tags", None, "Use <think> tags"),
    ];
    for (content, reasoning, text) in cases {
        let body = deltas(&json!({ "content": content }).to_string());
        let message = reply(&compatible(), &body).into_message();
        assert_eq!((message.reasoning(), message.text()), (reasoning, text));
        assert_eq!(
            reply(&local(Provider::openai()), body).message().text(),
            content
        );
    }
}

#[test]
fn content_may_be_a_list_of_parts() {
    let body = r#"{"choices":[{"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},
        {"type":"caption","text":"no"},{"type":"text","text":"Yes"}]}}]}"#;
    for body in key_orders(body) {
        let message = reply(&compatible(), body).into_message();
        assert_eq!((message.reasoning(), message.text()), (Some("Hm."), "Yes"));
    }
}

#[test]
fn a_local_response_that_used_every_token_was_cut() {
    let ending = |provider: Provider, max_tokens| {
        let server =
            Server::new([r#"{"status":"completed","output":[],"usage":{"output_tokens":8}}"#]);
        let provider = local(provider.with_format(WireFormat::OPENAI_RESPONSES));
        let messages = [Message::user("Hi")];
        let chat =
            Chat::new(&messages).with_parameters(Parameters::new().with_max_tokens(max_tokens));
        chat.send(&ChatModel::new(server, provider, "toy"))
            .unwrap()
            .finish_reason()
    };
    assert_eq!(ending(Provider::llama_cpp(), 8), FinishReason::Length);
    assert_eq!(ending(Provider::llama_cpp(), 9), FinishReason::Stop);
    assert_eq!(ending(Provider::openai(), 8), FinishReason::Stop);
}

#[test]
fn a_form_feed_is_no_white_space_however_the_body_arrives() {
    let body = format!("\u{C}{}", deltas(r#"{"content":"Hi"}"#));
    let error = failure(&compatible(), 200, body);
    assert_eq!(error.kind(), bespeak::ErrorKind::Malformed);
}
