use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Duration;

use bespeak::ErrorKind::{self, *};
use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{Error, Event, Result};
use bespeak_providers::transport::{Body, Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};
use insta::assert_snapshot;

use crate::support::{
    self, KEY, ask, compatible, deltas, events, failure, key_orders, local, reply,
};

#[test]
fn kinds_come_from_codes_then_status_then_wording() {
    let cases: [(u16, &str, ErrorKind); 16] = [
        (
            429,
            r#"{"error":{"type":"requests","code":"rate_limit_exceeded","message":"See billing"}}"#,
            RateLimit,
        ),
        (
            429,
            r#"{"error":{"type":"insufficient_quota","code":null}}"#,
            Quota,
        ),
        (
            429,
            r#"{"error":{"type":"rate_limit","code":"api_key_spend_limit_exceeded"}}"#,
            Quota,
        ),
        (
            429,
            r#"{"error":{"status":"RESOURCE_EXHAUSTED","details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}"#,
            Quota,
        ),
        (
            400,
            r#"{"error":{"message":"Your credit balance is too low"}}"#,
            Quota,
        ),
        (
            400,
            r#"{"error":{"code":400,"details":[{"reason":"API_KEY_INVALID"}]}}"#,
            Auth,
        ),
        (
            400,
            r#"{"error":{"code":"context_length_exceeded"}}"#,
            ContextTooLong,
        ),
        (
            400,
            r#"{"error":{"type":"invalid_request_error","message":"prompt is too long"}}"#,
            ContextTooLong,
        ),
        (
            500,
            r#"{"error":{"message":"input is too large to process"}}"#,
            ContextTooLong,
        ),
        (400, r#"{"error":{"code":"content_filter"}}"#, ContentFilter),
        (
            500,
            r#"{"error":{"message":"tools param requires --jinja flag"}}"#,
            BadRequest,
        ),
        (404, r#"{"error":"no such model"}"#, BadRequest),
        (529, "{}", Overloaded),
        (
            200,
            r#"{"error":{"code":429,"message":"slow down"}}"#,
            RateLimit,
        ),
        (
            200,
            r#"{"object":"error","type":"invalid_model","message":"which?"}"#,
            BadRequest,
        ),
        (
            200,
            r#"{"choices":[{"message":{"content":"A"},"error":{"message":"gone"}}]}"#,
            Server,
        ),
    ];
    for (status, body, kind) in cases {
        for body in key_orders(body) {
            let error = failure(&compatible(), status, &body);
            assert_eq!(
                (error.kind(), error.status()),
                (kind, Some(status)),
                "{body}"
            );
        }
    }
}

#[test]
fn messages_say_what_the_server_said() {
    let page = "<html>\n<head><title>502 Bad Gateway</title></head>\n<body>proxy</body></html>";
    let start = events(r#"{"choices":[{"delta":{"content":"A"}}]}"#);
    let cases = [
        (
            401,
            r#"{"error":{"message":"Wrong\nkey","code":"invalid_api_key"}}"#.into(),
        ),
        (
            422,
            r#"{"detail":[{"loc":["body"],"msg":"missing"}]}"#.into(),
        ),
        (
            400,
            r#"[{"error":{"details":[{"message":"the same"}],"message":"in a list"}}]"#.into(),
        ),
        (
            400,
            r#"{"error":{"message":"Provider error","metadata":{"raw":"upstream"}}}"#.into(),
        ),
        (
            400,
            "event: error\ndata: {\"message\":\"as an event\"}\n\n".into(),
        ),
        (500, r#"{"error":{"message":"cut sh"#.into()),
        (503, "event loop is busy".into()),
        (502, page.into()),
        (307, String::new()),
        (200, page.into()),
        (200, String::new()),
        (200, r#"{"choices":[]}"#.into()),
        (200, r#"{"choices":[{"message":{}}]} {"choices":[]}"#.into()),
        (200, r#"{"choices":[{"message":{"content":5}}]}"#.into()),
        (200, "data: [DONE]\n\n".into()),
        (200, start.clone()),
        (
            200,
            start.clone() + "error: {\"code\":400,\"message\":\"midway\"}\n\n",
        ),
        (
            200,
            start.clone() + "event: error\ndata: in plain words\n\n",
        ),
        (200, start + "data: {\"choices\":[\n\ndata: [DONE]\n\n"),
    ];
    let errors = cases.map(|(status, body)| format!("{:?}", failure(&compatible(), status, body)));
    assert_snapshot!(errors.join("\n"));
}

#[test]
fn each_format_has_failures_of_its_own() {
    let cases = [
        (
            Provider::openai(),
            r#"{"choices":[{"finish_reason":"insufficient_system_resource"}]}"#,
            Overloaded,
        ),
        (
            Provider::openai_responses(),
            r#"{"code":"rate_limit_exceeded","message":"a","type":"error"}"#,
            RateLimit,
        ),
        (
            Provider::openai_responses(),
            r#"{"type":"response.failed","response":{"error":null}}"#,
            Server,
        ),
        (
            Provider::anthropic(),
            r#"{"type":"error","error":{"type":"overloaded_error"}}"#,
            Overloaded,
        ),
        (
            Provider::anthropic(),
            r#"{"delta":{"stop_reason":"schema_enforcement_failed"}}"#,
            Server,
        ),
        (
            Provider::anthropic(),
            r#"{"delta":{"stop_reason":"pause_turn"}}"#,
            Truncated,
        ),
        (
            Provider::gemini(),
            r#"{"promptFeedback":{"blockReason":"OTHER"}}"#,
            ContentFilter,
        ),
        (
            Provider::gemini(),
            r#"{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}"#,
            Server,
        ),
        (
            Provider::ollama(),
            r#"{"error":"the runner stopped"}"#,
            Server,
        ),
    ];
    for (provider, event, kind) in cases {
        assert_eq!(
            failure(&local(provider), 200, events(event)).kind(),
            kind,
            "{event}"
        );
    }
}

#[test]
fn a_success_may_have_an_empty_error_and_a_message() {
    for extra in [
        r#""error":null"#,
        r#""error":{}"#,
        r#""error":"""#,
        r#""code":0,"message":"ok""#,
    ] {
        let body = format!(r#"{{{extra},"choices":[{{"message":{{"content":"A"}}}}]}}"#);
        assert_eq!(reply(&compatible(), body).message().text(), "A");
    }
}

#[test]
fn delays_and_request_ids_are_kept() {
    let error = |headers: &[_], body| {
        let server = support::Server {
            status: 429,
            headers: headers.to_vec(),
            ..support::Server::new([body])
        };
        ask(&compatible(), &server, false).unwrap_err()
    };
    let hinted = error(&[("Retry-After", " 2"), ("X-Request-Id", "req_7")], "");
    assert_eq!(hinted.retry_after(), Some(Duration::from_secs(2)));
    assert_eq!(hinted.request_id(), Some("req_7"));
    let exact = error(&[("retry-after-ms", "1500.5"), ("retry-after", "2")], "");
    assert_eq!(exact.retry_after(), Some(Duration::from_millis(1500)));
    let google = error(&[], r#"{"error":{"details":[{"retryDelay":"6.4s"}]}}"#);
    assert_eq!(google.retry_after(), Some(Duration::from_secs(7)));
}

#[test]
fn an_echoed_key_is_hidden_wherever_the_message_is_cut() {
    let provider = compatible().with_header("Helicone-Auth", "Bearer second-secret");
    for padding in (0..3).chain(2020..2050) {
        let said = format!(
            "{} {KEY} {} second-secret",
            "-".repeat(padding),
            &KEY[4..16]
        );
        let escaped = said.replace('0', "\\u0030");
        for body in [format!(r#"{{"error":"{escaped}"}}"#), said] {
            let server = support::Server {
                status: 401,
                headers: vec![("request-id", KEY)],
                ..support::Server::new([body])
            };
            let shown = format!("{:?}", ask(&provider, &server, false).unwrap_err());
            for part in ["sk-test-", "01234567", "second-s"] {
                assert!(!shown.contains(part), "{shown}");
            }
        }
    }
    let placeholder = failure(&compatible().with_key("x"), 401, "x expired");
    assert_eq!(
        placeholder.to_string(),
        "openai-compatible answered 401: * expired"
    );
}

/// Sends `start`, and then `filler` for ever.
struct Endless(&'static str, &'static str);

impl Body for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        if self.0.is_empty() {
            self.0 = self.1;
        }
        let count = self.0.as_bytes().read(buffer)?;
        self.0 = &self.0[count..];
        Ok(count)
    }
}

struct Custom<F>(F);

impl<F: Fn(&mut Exchange<'_>) -> Result<()>> Transport for Custom<F> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        self.0(exchange)
    }
}

fn custom(send: impl Fn(&mut Exchange<'_>) -> Result<()>) -> impl bespeak::Model {
    ChatModel::new(
        Custom(send),
        compatible().with_max_response_bytes(10_000),
        "toy",
    )
}

#[test]
fn no_endless_response_is_read_for_ever() {
    let cases = [
        (200, "", ": ping\n\n", Limit),
        (200, "", " ", Limit),
        (200, "", "no line ever ends ", Limit),
        (200, "{\"unknown\":\"", "text", Limit),
        (200, "{\"unknown\":", "[", Limit),
        (200, "{\"created\":", "9", Limit),
        (
            200,
            "",
            "data: {\"choices\":[{\"delta\":{\"content\":\"A\"}}]}\n\n",
            Limit,
        ),
        (500, "{\"error\":\"", "text", Server),
        (500, "", "{\"error\":", Server),
        (502, "<", "endless tag", Server),
    ];
    for (status, start, filler, kind) in cases {
        let model =
            custom(|exchange| exchange.receive(&Head::new(status), &mut Endless(start, filler)));
        let error = Chat::new(&[Message::user("Hi")]).send(&model).unwrap_err();
        assert_eq!(error.kind(), kind, "{start}{filler}");
    }
}

#[test]
fn an_exchange_can_be_sent_again_until_it_has_delivered() {
    let has_delivered = Cell::new(false);
    let model = custom(|exchange| {
        let mut receive = |body: &str| exchange.receive(&Head::new(200), &mut body.as_bytes());
        let call = r#"{"choices":[{"delta":{"tool_calls":[{"function":{"name":"f"}}]}}]}"#;
        assert_eq!(receive(&events(call)).unwrap_err().kind(), Truncated);
        assert!(!exchange.has_delivered());
        let body = deltas(r#"{"content":"A"}"#);
        exchange.receive(&Head::new(200), &mut body.as_bytes())?;
        has_delivered.set(exchange.has_delivered());
        Ok(())
    });
    let (messages, mut listener) = ([Message::user("Hi")], |_: Event<'_>| ());
    let reply = Chat::new(&messages).with_stream(&mut listener).send(&model);
    assert_eq!(reply.unwrap().into_message(), Message::assistant("A"));
    assert!(has_delivered.get());
}

#[test]
fn errors_of_the_transport_and_the_listener_come_back_unchanged() {
    let messages = [Message::user("Hi")];
    let model = custom(|exchange| exchange.write_body(&mut |_| Err(Error::new(Timeout, "slow"))));
    let error = Chat::new(&messages).send(&model).unwrap_err();
    assert_eq!(format!("{error:?}"), "Timeout: slow");

    let chunk = "data: {\"choices\":[{\"delta\":{\"content\":\"A\"}}]}\n\n";
    let model = custom(|exchange| exchange.receive(&Head::new(200), &mut Endless("", chunk)));
    let mut texts = 0;
    let mut listener = |event: Event<'_>| match event {
        Event::Text(_) => {
            texts += 1;
            ControlFlow::Break(())
        }
        _ => ControlFlow::Continue(()),
    };
    let error = Chat::new(&messages).with_stream(&mut listener).send(&model);
    assert_eq!((error.unwrap_err().kind(), texts), (Cancelled, 1));
}
