use bespeak::ErrorKind;
use bespeak::model::Fallback;
use bespeak_ureq::Provider;
use insta::assert_snapshot;

use crate::server::*;
use crate::{ask, assert_no_key, model_at, quick, stream};

#[test]
fn another_provider_answers_once_the_retries_are_used_up() {
    let first = Server::new([fail(503, &[], "", "Busy.")]);
    let reply = r#"{"message":{"content":"Hi"},"done":true,"done_reason":"stop"}"#;
    let second = Server::new([respond(200, &[], reply)]);
    let ollama = Provider::ollama().with_base_url(format!("http://{}", second.address));
    let ollama = quick().build().unwrap().model_of(ollama, "smol").unwrap();

    let model = Fallback::new(first.model(quick()), ollama);
    assert_eq!(ask(&model, "Hello").unwrap(), "Hi");
    assert_eq!(first.requests().len(), 3);
    let request = second.requests().remove(0);
    assert!(request.head.starts_with("POST /api/chat "));
    assert_eq!(request.body["messages"][0]["content"], "Hello");
    assert_no_key(&request.head);
}

#[test]
fn the_key_of_an_unreachable_provider_does_not_go_to_the_next() {
    let (_reserved, address) = closed_port();
    let server = Server::new([answer("Hi")]);
    let keyless = Provider::openai_compatible(server.url());
    let model = Fallback::new(
        model_at(format!("http://{address}/v1"), quick()),
        quick().build().unwrap().model_of(keyless, "smol").unwrap(),
    );
    assert_eq!(ask(&model, "?").unwrap(), "Hi");
    assert_no_key(&server.requests()[0].head);
}

#[test]
fn a_broken_stream_is_withdrawn_and_replaced() {
    let first = Server::new([events().text("Hel").close()]);
    let second = Server::new([streamed("Hi")]);
    let model = Fallback::new(first.model(quick()), second.model(quick()));
    let (result, seen) = stream(&model, "?");
    assert_eq!((&*result.unwrap(), &*seen), ("Hi", "Hel<withdrawn>Hi"));
}

#[test]
fn two_failures_make_one_error() {
    let first = Server::new([fail(429, &[], "insufficient_quota", "Pay up.")]);
    let second = Server::new([fail(401, &["x-request-id: req_2"], "", "Who are you?")]);
    let model = Fallback::new(first.model(quick()), second.model(quick()));
    assert_snapshot!(format!("{:?}", ask(&model, "?").unwrap_err()), @r"Auth: openai answered 401: Who are you? (the first model: openai answered 429: Pay up.) (request req_2)");
}

#[test]
fn filtered_input_goes_to_no_other_provider() {
    let first = Server::new([fail(400, &[], "content_filter", "No.")]);
    let second = Server::new([answer("Hi")]);
    let model = Fallback::new(first.model(quick()), second.model(quick()));
    let error = ask(&model, "?").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::ContentFilter);
    assert_eq!(second.connections(), 0);
}
