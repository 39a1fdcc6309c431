use serde_json::json;
use tempfile::tempdir;

use crate::eventually;
use crate::provider::Provider;
use crate::server::Server;

#[test]
fn a_reply_is_streamed_as_it_is_written() {
    let (provider, folder) = (Provider::start(), tempdir().unwrap());
    let server = Server::start(&provider, folder.path());

    let mut events = server.chat("ada", "Hello");
    let request = provider.request();
    request.write("Good\n");
    assert_eq!(
        events.next(),
        Some(json!({"type": "text", "text": "Good\n"}))
    );
    assert_eq!(server.get("/health"), "ok");
    request.finish("day.");
    let rest = [
        json!({"type": "text", "text": "day."}),
        json!({"type": "answer", "text": "Good\nday."}),
    ];
    assert_eq!(Vec::from_iter(events), rest);
}

#[test]
fn each_customers_history_outlasts_the_process() {
    let (provider, folder) = (Provider::start(), tempdir().unwrap());
    let server = Server::start(&provider, folder.path());
    let events = server.chat("ada", "I am Ada.");
    provider.request().finish("Hello, Ada.");
    events.for_each(drop);

    drop(server);
    let server = Server::start(&provider, folder.path());
    assert_eq!(server.history("ada").len(), 2);
    assert_eq!(server.history("bob").len(), 0);
    let _events = server.chat("ada", "Who am I?");
    let request = provider.request();
    let messages = request.body["messages"].as_array().unwrap();
    let said = Vec::from_iter(messages[1..].iter().map(|message| &message["content"]));
    assert_eq!(said, ["I am Ada.", "Hello, Ada.", "Who am I?"]);
}

#[test]
fn a_disconnect_closes_the_request_to_a_model_that_is_silent() {
    let (provider, folder) = (Provider::start(), tempdir().unwrap());
    let server = Server::start(&provider, folder.path());
    for has_begun in [false, true] {
        let mut events = server.chat("ada", "Tell me a story.");
        let request = provider.request();
        if has_begun {
            request.write("Once");
            events.next().unwrap();
        }
        assert!(!request.is_closed());
        drop(events);
        eventually(|| request.is_closed());
    }
    assert_eq!(server.history("ada").len(), 0);
}

#[test]
fn a_reply_that_breaks_off_is_withdrawn_and_ends_in_an_error() {
    let (provider, folder) = (Provider::start(), tempdir().unwrap());
    let server = Server::start(&provider, folder.path());
    let events = server.chat("ada", "Tell me a story.");
    provider.request().write("Once");
    let expected = [
        json!({"type": "text", "text": "Once"}),
        json!({"type": "withdrawn"}),
        json!({"type": "error", "message": "the model failed"}),
    ];
    assert_eq!(Vec::from_iter(events), expected);
}

#[test]
fn an_empty_or_overlong_message_is_refused() {
    let (provider, folder) = (Provider::start(), tempdir().unwrap());
    let server = Server::start(&provider, folder.path());
    assert_eq!(server.post("/chats/ada", " ").status(), 400);
    assert_eq!(server.post("/chats/ada", &"a".repeat(17_000)).status(), 413);
}
