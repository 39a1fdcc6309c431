//! A model that borrows its settings behaves as one that owns them.

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{Error, Model};
use bespeak_providers::{ChatModel, ChatModelRef, Provider};
use insta::assert_snapshot;

use crate::support::{KEY, Server};

fn failure(model: &impl Model) -> Error {
    Chat::new(&[Message::user("Hi")]).send(model).unwrap_err()
}

/// Refuses every request, and repeats the key as it does so.
fn server() -> Server {
    let mut server = Server::new([format!(r#"{{"error":{{"message":"Bad key {KEY}"}}}}"#)]);
    (server.status, server.headers) = (401, vec![("x-request-id", KEY)]);
    server
}

#[test]
fn it_sends_the_same_request_and_hides_the_key() {
    let providers = [
        Provider::openai_basic(""),
        Provider::openai(),
        Provider::anthropic(),
        Provider::gemini(),
        Provider::ollama(),
        Provider::azure().with_api_version("2024-10-21"),
        Provider::llama_cpp().with_headers(&[("authorization", "Basic b3du")]),
    ];
    for provider in providers {
        for url in ["http://127.0.0.1:9", "http://127.0.0.1:9/v1/"] {
            let (owned, borrowed) = (server(), server());
            let settled = provider.clone().with_base_url(url).with_key(KEY);
            let expected = failure(&ChatModel::new(&owned, settled, "smol"));

            let [url, key, name] = [url, &format!("{KEY}\n"), "smol"].map(String::from);
            let model = ChatModelRef::new(&borrowed, provider.clone(), &name);
            let model = model.with_base_url(&url).with_key(&key);
            let error = format!("{:?}", failure(&model));
            assert_eq!(error, format!("{expected:?}"));
            assert!(!format!("{error} {model:?}").contains("0123456789"));
            let sent = |server: &Server| server.requests.borrow()[0].to_string();
            assert_eq!(sent(&borrowed), sent(&owned));
        }
    }
}

#[test]
fn bad_settings_are_refused_before_anything_is_sent() {
    let server = server();
    let settings = [
        ("", KEY),
        ("http://me:secret@127.0.0.1:9", KEY),
        ("http://127.0.0.1:9", "sk-1\r\nhost: other"),
        ("https://api.openai.com/v1/", " "),
    ];
    let errors = settings.map(|(url, key)| {
        let model = ChatModelRef::new(&server, Provider::openai(), "smol");
        format!("{:?}", failure(&model.with_base_url(url).with_key(key)))
    });
    assert_snapshot!(errors.join("\n"), @r"
    Config: openai: the base URL must be http(s)://host/path, with no user, query or space
    Config: openai: the base URL must be http(s)://host/path, with no user, query or space
    Config: openai: the key has a character that HTTP does not allow there
    Config: openai: the key is missing
    ");
    assert!(server.requests.borrow().is_empty());
}
