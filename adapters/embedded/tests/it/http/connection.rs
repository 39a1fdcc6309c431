//! Keeping, losing and reopening connections.

use bespeak::ErrorKind;
use bespeak_embedded::{Http, Wire};
use bespeak_providers::Provider;
use embedded_io::ErrorKind::{ConnectionReset, TimedOut};
use insta::assert_snapshot;

use super::script::{Act, Script, say};
use super::{ask, ask_at, completion, failure, ok, sized};

/// Answers once, does `then`, and answers the next request that it listens to.
fn second_call_meets(then: impl IntoIterator<Item = Act>) -> (Http<Script>, Script) {
    let acts = [Act::Listen, say(ok("One"))].into_iter().chain(then);
    let script = Script::new(acts.chain([Act::Listen, say(ok("Two"))]));
    let http = Http::new(script.clone());
    assert_eq!(ask(&http).unwrap(), "One");
    (http, script)
}

#[test]
fn a_connection_that_died_while_idle_is_replaced() {
    let farewell = say(sized("HTTP/1.1 408 Request Timeout", ""));
    for death in [Act::HangUp, Act::Fail(ConnectionReset), farewell] {
        let (http, script) = second_call_meets([death, Act::HangUp]);
        assert_eq!(ask(&http).unwrap(), "Two");
        assert_eq!(
            script.log(),
            "open 127.0.0.1:1, post, post, close, open 127.0.0.1:1, post"
        );
    }
}

#[test]
fn a_write_to_a_dead_connection_is_repeated_on_a_new_one() {
    let (http, script) = second_call_meets([Act::HangUp]);
    script.state().breaks_after = Some(10);
    assert_eq!(ask(&http).unwrap(), "Two");
    assert_eq!(
        script.log(),
        "open 127.0.0.1:1, post, close, open 127.0.0.1:1, post"
    );
}

#[test]
fn a_request_that_the_server_may_have_seen_is_not_repeated_and_the_next_starts_clean() {
    let half = say(&ok("Lost")[..60]);
    for trouble in [
        vec![Act::Fail(TimedOut), say(ok("Late"))],
        vec![say("HTTP/1.1 2"), Act::HangUp],
        vec![half, Act::Fail(ConnectionReset)],
        vec![
            say(sized("HTTP/1.1 200 OK", &"{nonsense".repeat(100))),
            Act::HangUp,
        ],
    ] {
        let (http, script) = second_call_meets([Act::Listen].into_iter().chain(trouble));
        ask(&http).unwrap_err();
        assert_eq!(script.log(), "open 127.0.0.1:1, post, post, close");
        assert_eq!(ask(&http).unwrap(), "Two");
    }
}

#[test]
fn a_connection_is_not_kept_against_the_servers_word_or_with_bytes_left_over() {
    for response in [
        sized("HTTP/1.1 200 OK\r\nConnection: close", &completion("One")),
        sized("HTTP/1.0 200 OK", &completion("One")),
        ok("One") + &ok("Unasked"),
    ] {
        let script = Script::answering([response, ok("Two")]);
        let http = Http::new(script.clone());
        assert_eq!(ask(&http).unwrap(), "One");
        assert_eq!(script.log(), "open 127.0.0.1:1, post, close");
        assert_eq!(ask(&http).unwrap(), "Two");
    }
}

#[test]
fn a_refusal_that_comes_before_the_request_is_written_is_read() {
    let script = Script::new([say(sized("HTTP/1.1 401 No", "{}"))]);
    script.state().breaks_after = Some(100);
    let error = ask(&Http::new(script.clone())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Auth);
    assert_eq!(script.log(), "open 127.0.0.1:1, close");
}

#[test]
fn a_failure_names_its_cause() {
    let script = Script::new([]);
    let http = Http::new(script.clone());
    script.state().breaks_after = Some(0);
    assert_snapshot!(failure(&http), @"Connection: the connection failed: BrokenPipe");
    script.state().step = 0;
    assert_snapshot!(failure(&http), @"Connection: the connection closed before the response was complete");
    script.state().refuses = true;
    assert_snapshot!(failure(&http), @"Connection: could not connect to 127.0.0.1:1: ConnectionRefused");
}

#[test]
fn a_key_never_goes_down_another_servers_connection() {
    let script = Script::answering([ok("One"), ok("Two")]);
    let http = Http::new(script.clone());
    ask(&http).unwrap();
    let other = Provider::openai_compatible("http://127.0.0.1:2/v1").with_key("sk-2");
    ask_at(&http, other).unwrap();
    assert_eq!(
        script.log(),
        "open 127.0.0.1:1, post, close, open 127.0.0.1:2, post"
    );
}

#[test]
fn https_needs_a_link_that_encrypts() {
    let secure = || Provider::openai_compatible("https://127.0.0.1:1/v1").with_key("sk-1");
    let script = Script::answering([ok("Hello")]);
    let error = ask_at(&Http::new(script.clone()), secure()).unwrap_err();
    assert_snapshot!(error, @"the URL is https, but the link is not encrypted");
    ask_at(&Http::new(Wire::new(script.clone())), secure()).unwrap_err();
    assert!(script.state().heard.is_empty());

    let http = Http::new(Wire::new(script).encrypted());
    assert_eq!(ask_at(&http, secure()).unwrap(), "Hello");
}

#[test]
fn a_redirect_is_not_followed() {
    let moved = sized("HTTP/1.1 307 Moved\r\nLocation: http://127.0.0.1:2/", "");
    let script = Script::answering([moved]);
    let error = ask(&Http::new(script.clone())).unwrap_err();
    assert_eq!(error.status(), Some(307));
    assert_eq!(script.log(), "open 127.0.0.1:1, post");
}
