//! URLs as people paste them, and keys that expire.

use std::sync::atomic::{AtomicUsize, Ordering};

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{Error, ErrorKind, Result};
use bespeak_ureq::Provider;
use hosted_tests::StandIn;
use hosted_tests::models::*;

use crate::desk::{PAID, plain_desk, say};

fn ask(server: &StandIn, change: impl FnOnce(Provider) -> Provider) -> Result<()> {
    let client = server.client("ours").map_provider(change);
    Chat::new(&[Message::user("Hi")]).send(&client).map(drop)
}

#[test]
fn a_whole_endpoint_works_as_the_base_url() {
    for (model, path) in [
        (GPT_4O_MINI, "/v1/chat/completions"),
        (GPT_4O_MINI, "/v1/responses/"),
        (GROQ, "/openai/v1/chat/completions"),
        (AZURE_GPT_4O_MINI, "/openai/v1/chat/completions"),
        (
            AZURE_GPT_4O_MINI,
            "/openai/responses?api-version=2025-04-01-preview",
        ),
        (OPUS_5_5, "/v1/messages"),
        (
            GEMINI_3_7,
            "/v1beta/models/gemini-3.7-flash:streamGenerateContent?alt=sse",
        ),
    ] {
        let server = StandIn::start(model);
        ask(&server, |it| it.with_base_url(server.url() + path)).expect(path);
    }
}

#[test]
fn a_deployments_url_names_the_deployment_also_for_responses() {
    let server = StandIn::start(AZURE_GPT_5_6);
    let path = "/openai/deployments/desk-7/chat/completions?api-version=2025-04-01-preview";
    let client =
        (server.client("whatever")).map_provider(|it| it.with_base_url(server.url() + path));
    assert_eq!(say(&*plain_desk(client), "#fee"), PAID);
    let requests = server.requests();
    assert_eq!(requests[0].target, path);
    assert_eq!(
        requests[1].target,
        "/openai/responses?api-version=2025-04-01-preview"
    );
    assert_eq!(requests[1].body["model"], "desk-7");
}

#[test]
fn a_404_shows_the_url_that_was_asked() {
    let server = StandIn::start(GPT_4O_MINI);
    let error = ask(&server, |it| it.with_base_url(server.url())).unwrap_err();
    let url = server.url();
    let expected = format!("openai answered 404: Not found. (asked at {url}/chat/completions)");
    assert_eq!(error.to_string(), expected);
}

#[test]
fn each_request_gets_a_fresh_key() {
    let server = StandIn::start(AZURE_GPT_4O_MINI);
    let issued = AtomicUsize::new(0);
    let client = server.client("ours").map_provider(|provider| {
        provider
            .with_key_header("authorization")
            .with_key_from(move || {
                Ok(format!(
                    "token-{}\n",
                    issued.fetch_add(1, Ordering::Relaxed)
                ))
            })
    });
    assert_eq!(say(&*plain_desk(client), "#fee"), PAID);
    for (serial, request) in server.requests().iter().enumerate() {
        let header = format!("authorization: Bearer token-{serial}\r\n");
        assert!(request.headers.contains(&header), "{}", request.headers);
    }
}

#[test]
fn nothing_is_sent_without_a_sound_key() {
    let server = StandIn::start(GPT_4O_MINI);
    let kind =
        |key: fn() -> Result<String>| ask(&server, |it| it.with_key_from(key)).unwrap_err().kind();
    assert_eq!(
        kind(|| Err(Error::new(ErrorKind::Timeout, "slow"))),
        ErrorKind::Timeout
    );
    assert_eq!(kind(|| Ok(" ".into())), ErrorKind::Auth);
    assert_eq!(kind(|| Ok("a\r\nhost: b".into())), ErrorKind::Config);
    assert!(server.requests().is_empty());
}
