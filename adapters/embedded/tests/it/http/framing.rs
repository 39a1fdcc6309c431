//! The bytes of requests and responses.

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{ErrorKind, Event};
use bespeak_embedded::Http;
use bespeak_providers::ChatModel;
use insta::assert_snapshot;

use super::script::{Act, Script, say};
use super::{
    CHUNKED, ask, ask_at, chunk, chunked, completion, events, failure, ok, provider, sized,
};

const STEPS: [usize; 6] = [1, 2, 3, 7, 255, usize::MAX];

#[test]
fn a_request_is_the_same_whatever_the_size_of_a_write() {
    let requests = STEPS.map(|step| {
        let script = Script::answering([ok("Hello")]);
        script.state().step = step;
        ask_at(&Http::new(script.clone()), provider().with_key("sk-1")).unwrap();
        String::from_utf8(script.state().heard.clone()).unwrap()
    });
    assert!(requests.iter().all(|request| *request == requests[0]));
    let request = requests[0].replace(env!("CARGO_PKG_VERSION"), "VERSION");
    assert_snapshot!(request.replace("\r\n", "⏎\n"), @r#"
    POST /v1/chat/completions HTTP/1.1⏎
    host: 127.0.0.1:1⏎
    content-type: application/json⏎
    authorization: Bearer sk-1⏎
    user-agent: bespeak/VERSION⏎
    content-length: 60⏎
    ⏎
    {"model":"smol","messages":[{"role":"user","content":"Hi"}]}
    "#);
}

#[test]
fn every_framing_is_read_to_its_very_end_whatever_the_size_of_a_read() {
    let body = completion("Hello");
    let (first, second) = body.split_at(26);
    let long = "x".repeat(5000);
    let responses = [
        ok("Hello"),
        sized("HTTP/1.1 200", &body).replace("\r\n", "\n"),
        sized("HTTP/1.1 200 OK\r\nconnection: Keep-Alive", &body),
        sized(
            &format!("HTTP/1.1 200 {long}\r\nCookie: {long}\r\n{long}: 1"),
            &body,
        ),
        sized(
            "HTTP/1.1 200 OK",
            &format!(r#"{{"{long}":["{long}"],{}"#, &body[1..]),
        ),
        format!(
            "\r\nHTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nLink: x\r\n\r\n{}",
            ok("Hello")
        ),
        chunked(&body.chars().map(String::from).collect::<Vec<_>>()),
        format!(
            "{CHUNKED}001a;x={long}\r\n{first}\r\n{}0\r\nTrailer: 1\r\n\r\n",
            chunk(second)
        ),
    ];
    for (response, step) in responses
        .iter()
        .flat_map(|one| STEPS.map(|step| (one, step)))
    {
        let script = Script::answering([response.clone(), ok("Again")]);
        script.state().step = step;
        let http = Http::new(script.clone());
        assert_eq!(ask(&http).unwrap(), "Hello", "{response}");
        assert_eq!(ask(&http).unwrap(), "Again");
        assert_eq!(script.log(), "open 127.0.0.1:1, post, post");
    }
}

#[test]
fn a_body_without_a_length_ends_with_its_connection() {
    let script = Script::answering([format!("HTTP/1.1 200 OK\r\n\r\n{}", completion("Hello"))]);
    assert_eq!(ask(&Http::new(script.clone())).unwrap(), "Hello");
    assert_eq!(script.log(), "open 127.0.0.1:1, post, close");
}

#[test]
fn streamed_text_is_delivered_before_the_next_chunk_is_awaited() {
    let start = format!("{CHUNKED}{}", chunk(&events(&["Good"])[0]));
    let http = Http::new(Script::new([Act::Listen, say(start), Act::Listen]));
    let mut heard = String::new();
    let mut listener = |event: Event<'_>| {
        if let Event::Text(text) = event {
            heard += text;
        }
    };
    let result = Chat::new(&[Message::user("Hi")])
        .with_stream(&mut listener)
        .send(&ChatModel::new(http, provider(), "smol"));
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(heard, "Good");
}

#[test]
fn the_status_and_its_headers_reach_the_error() {
    let head = "HTTP/1.1 429 Slow\r\nRetry-After: 7\r\nX-Request-Id: req_1";
    let response = sized(head, r#"{"error":{"message":"Easy now"}}"#);
    let error = ask(&Http::new(Script::answering([response]))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::RateLimit);
    assert_eq!(error.retry_after().unwrap().as_secs(), 7);
    assert_eq!(error.request_id(), Some("req_1"));
    assert!(error.to_string().contains("Easy now"));
}

#[test]
fn a_flaw_is_named() {
    let head = |header: &str| format!("HTTP/1.1 200 OK\r\n{header}\r\n\r\n");
    let responses = [
        "SSH-2.0-OpenSSH\r\n".into(),
        "HTTP/1.1 099 Odd\r\n\r\n".into(),
        head("no colon"),
        head("Content-Length: +5"),
        head("Content-Length: 5\r\nContent-Length: 6"),
        head("Content-Length: 4294967296"),
        head(&format!("Content-Length: {}5", "0".repeat(200))),
        head("Transfer-Encoding: gzip, chunked"),
        format!("{CHUNKED}\r\n"),
        format!("{CHUNKED}100000000\r\n"),
        format!("{CHUNKED}1\r\n{{}}\r\n"),
    ];
    let errors = responses.map(|response| failure(&Http::new(Script::answering([response]))));
    assert_snapshot!(errors.join("\n"), @r"
    Malformed: the response has no HTTP status line
    Malformed: the response has no HTTP status line
    Malformed: the response has a bad header
    Malformed: the response has a bad content-length
    Malformed: the response has a bad content-length
    Malformed: the response has a bad content-length
    Limit: the response has a content-length or transfer-encoding header of over 128 bytes
    Malformed: the response has a transfer-encoding other than chunked
    Malformed: the response has a bad chunk size
    Malformed: the response has a bad chunk size
    Malformed: the response has a chunk longer than its size
    ");
}

#[test]
fn a_response_cut_anywhere_before_its_last_brace_is_an_error() {
    for response in [ok("Hello"), chunked(&[completion("Hello")])] {
        for len in 1..response.rfind('}').unwrap() {
            assert_eq!(
                failure(&Http::new(Script::answering([&response[..len]]))),
                "Connection: the connection closed before the response was complete"
            );
        }
    }
}

#[test]
fn headers_may_be_many_up_to_a_named_limit() {
    let with_headers = |count| {
        let head = format!(
            "HTTP/1.1 200 OK{}",
            "\r\nX-Filler: 0123456789".repeat(count)
        );
        Http::new(Script::answering([sized(&head, &completion("Hello"))]))
    };
    for count in [129, 40_000] {
        assert_eq!(ask(&with_headers(count)).unwrap(), "Hello");
    }
    assert_snapshot!(failure(&with_headers(50_000)), @"Limit: the response has over 1 MiB of headers");
}

#[test]
fn endless_heads_end() {
    for (start, again) in [
        ("HTTP/1.1 200 OK\r\n", "A: b\r\n"),
        ("HTTP/1.1 200 OK\r\nA: ", "bbbbbbbb"),
        ("\r\n", "HTTP/1.1 100 Continue\r\n\r\n"),
    ] {
        let http = Http::new(Script::new([say(start), Act::Repeat(again)]));
        assert_eq!(
            failure(&http),
            "Limit: the response has over 1 MiB of headers"
        );
    }
}
