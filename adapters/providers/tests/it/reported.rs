//! Replies and errors in the shapes that particular providers are reported to send.

use bespeak::ErrorKind::{self, *};
use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak_providers::{ChatModel, Provider};
use serde_json::json;

use crate::support::{
    KEY, Server, compatible, deltas, events, failure, key_orders, local, reply, sent,
};

#[test]
fn each_error_has_the_kind_that_says_who_must_act() {
    let cases: &[(u16, &str, &str, ErrorKind)] = &[
        (
            400,
            "",
            "The total length of all messages is too long.",
            ContextTooLong,
        ),
        (
            400,
            "",
            "Input is too long for requested model.",
            ContextTooLong,
        ),
        (
            400,
            "",
            "Please reduce the length of the messages or completion.",
            ContextTooLong,
        ),
        (
            400,
            "",
            "This model's maximum prompt length is 131072.",
            ContextTooLong,
        ),
        (
            400,
            "",
            "Prompt contains 40000 tokens, too large for model with 32768",
            ContextTooLong,
        ),
        (
            400,
            "",
            "The input token count (9) exceeds the limit (8).",
            ContextTooLong,
        ),
        (
            400,
            "",
            "prompt is too long: 210000 tokens > 200000 maximum",
            ContextTooLong,
        ),
        (
            400,
            "",
            "Range of input length should be [1, 30720]",
            ContextTooLong,
        ),
        (
            400,
            "exceed_context_size_error",
            "request (2009 tokens) exceeds",
            ContextTooLong,
        ),
        (
            500,
            "server_error",
            "Context size has been exceeded.",
            ContextTooLong,
        ),
        (
            413,
            "rate_limit_exceeded",
            "Request too large for model on tokens per minute",
            ContextTooLong,
        ),
        (
            429,
            "rate_limit_exceeded",
            "Rate limit reached on tokens per minute",
            RateLimit,
        ),
        (
            400,
            "string_above_max_length",
            "Invalid 'tools[0].name': string too long.",
            BadRequest,
        ),
        (
            429,
            "insufficient_quota",
            "Quota exceeded. See error-code#token-limit",
            RateLimit,
        ),
        (
            429,
            "insufficient_quota",
            "Free allocated quota exceeded.",
            Quota,
        ),
        (
            403,
            "403",
            "It requires moderation. Your input was flagged for \"hate\"",
            ContentFilter,
        ),
        (403, "403", "Forbidden", Auth),
        (200, "bio_policy", "no", ContentFilter),
        (403, "misalignment_policy_violation", "no", ContentFilter),
        (200, "image_content_policy_violation", "no", ContentFilter),
        (200, "failed_to_download_image", "no", BadRequest),
        (
            400,
            "invalid_image_url",
            "Timeout while downloading",
            BadRequest,
        ),
        (
            500,
            "server_error",
            "image input is not supported",
            BadRequest,
        ),
        (
            500,
            "server_error",
            "error: cannot make GET request",
            BadRequest,
        ),
    ];
    let mut names = vec!["groq", "openai-responses", "anthropic", "gemini"];
    // Without `std`, the presets for a device's own server leave these wordings out, to save flash.
    if cfg!(feature = "std") {
        names.extend(["llama-cpp", "ollama"]);
    }
    for &(status, code, message, kind) in cases {
        let body = json!({ "error": { "code": code, "message": message } }).to_string();
        for name in &names {
            let error = failure(&local(Provider::named(name).unwrap()), status, &body);
            assert_eq!(error.kind(), kind, "{error}");
        }
    }
}

#[test]
fn what_the_model_wrote_neither_decides_the_kind_nor_shows_the_key() {
    let wrote = format!("overloaded, context length, {KEY}");
    let error = json!({ "failed_generation": wrote, "code": "tool_use_failed", "message": "No." });
    let body = json!({ "error": error }).to_string();
    let error = failure(&local(Provider::groq()), 400, body);
    assert_eq!(error.kind(), Unreadable);
    insta::assert_snapshot!(error, @"groq answered 400: No. (the model wrote: overloaded, context length, ************************)");
}

#[test]
fn geminis_malformed_call_goes_back_to_the_model() {
    let server = Server::new([
        r#"{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}"#,
        r#"{"candidates":[{"content":{"parts":[{"text":"Yes."}]},"finishReason":"STOP"}]}"#,
    ]);
    let (messages, nothing) = ([Message::user("Hi")], JsonSchema::object());
    let tools = [ToolSpec::new("ping", "", (&nothing).into())];
    let model = ChatModel::new(&server, local(Provider::gemini()), "toy");
    let answer = Chat::new(&messages)
        .with_tools(&tools)
        .send(&model)
        .unwrap();
    assert_eq!(answer.message().text(), "Yes.");
    assert!(
        server.requests.take()[1]
            .body
            .contains("MALFORMED_FUNCTION_CALL")
    );
}

#[test]
fn a_reply_of_no_tokens_from_a_local_server_is_an_overflow() {
    let stream = |output: u8| {
        events(&format!(
            r#"{{"choices":[{{"delta":{{"role":"assistant"}},"finish_reason":"stop"}}]}}
            {{"choices":[],"usage":{{"prompt_tokens":36000,"completion_tokens":{output}}}}}
            [DONE]"#
        ))
    };
    assert_eq!(
        failure(&compatible(), 200, stream(0)).kind(),
        ContextTooLong
    );
    assert_eq!(reply(&compatible(), stream(1)).message().text(), "");
    assert_eq!(
        reply(&local(Provider::openai()), stream(0))
            .message()
            .text(),
        ""
    );
}

#[test]
fn a_comment_may_come_as_data() {
    let body = format!("data: : keep-alive\n\n{}", deltas(r#"{"content":"A"}"#));
    assert_eq!(reply(&compatible(), body).message().text(), "A");
}

#[test]
fn geminis_own_tools_count_as_input() {
    let body = r#"{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":30,"toolUsePromptTokenCount":4000}}"#;
    for body in key_orders(body) {
        assert_eq!(
            reply(&local(Provider::gemini()), body).usage().input(),
            4030
        );
    }
}

#[test]
fn an_interrupted_stream_counts_what_it_had_reported() {
    let start = r#"{"type":"message_start","message":{"usage":{"input_tokens":7,"cache_read_input_tokens":3,"output_tokens":1}}}"#;
    let error = failure(&local(Provider::anthropic()), 200, events(start));
    assert_eq!((error.kind(), error.usage().input()), (Truncated, 10));
}

#[test]
fn commentary_is_not_the_answer_in_any_order_of_keys() {
    let provider = local(Provider::openai_responses());
    let message =
        |phase, text| json!({ "type": "message", "phase": phase, "content": [{ "text": text }] });
    let output = [
        message("commentary", "Pay $40?"),
        message("commentary", "Né."),
        message("final_answer", "Pay $40?"),
    ];
    let plain = json!({ "status": "completed", "output": output });
    let done = |item| json!({ "type": "response.output_item.done", "item": item }).to_string();
    let end = json!({ "type": "response.completed", "response": plain });
    let stream = format!("{}\n{end}", output.clone().map(done).join("\n"));

    let streams = key_orders(&stream).map(|lines| events(&lines));
    for body in [key_orders(&plain.to_string()), streams].concat() {
        let answer = reply(&provider, body).into_message();
        assert_eq!(
            (answer.text(), answer.reasoning()),
            ("Pay $40?", Some("Pay $40?Né."))
        );
        let next = sent(&provider, Chat::new(&[answer])).unwrap().json();
        let items = next["input"].as_array().unwrap().iter();
        let items = Vec::from_iter(items.map(|it| format!("{} {}", it["phase"], it["content"])));
        let expected = [
            r#""commentary" "Pay $40?""#,
            r#""commentary" "Né.""#,
            r#""final_answer" "Pay $40?""#,
        ];
        assert_eq!(items, expected);
    }

    let alone = json!({ "status": "completed", "output": [output[0]] });
    assert_eq!(failure(&provider, 200, alone.to_string()).kind(), Truncated);
}
