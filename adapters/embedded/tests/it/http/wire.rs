//! A stream that cannot be reopened must get back in step by itself.

use std::ops::ControlFlow;

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{ErrorKind, Event};
use bespeak_embedded::{Http, Wire};
use bespeak_providers::ChatModel;
use embedded_io::ErrorKind::TimedOut;

use super::script::{Act, Script, say};
use super::{CHUNKED, ask, chunked, completion, events, ok, provider, sized};

/// The first call meets `trouble` and fails; the two after it get their own answers.
fn recovers_from(trouble: impl IntoIterator<Item = Act>) {
    let later = [Act::Listen, say(ok("Two")), Act::Listen, say(ok("Three"))];
    let acts: Vec<_> = [Act::Listen]
        .into_iter()
        .chain(trouble)
        .chain(later)
        .collect();
    let http = Http::new(Wire::new(Script::new(acts.clone())));
    ask(&http).unwrap_err();
    assert_eq!(ask(&http).unwrap(), "Two", "{acts:?}");
    assert_eq!(ask(&http).unwrap(), "Three");
}

#[test]
fn a_late_response_is_never_taken_for_the_next() {
    for late in [ok("Late"), chunked(&[completion("Late")])] {
        for len in 0..late.rfind('}').unwrap() {
            let early = (len > 0).then(|| say(&late[..len]));
            recovers_from(
                early
                    .into_iter()
                    .chain([Act::Fail(TimedOut), say(&late[len..])]),
            );
        }
    }
}

#[test]
fn the_rest_of_a_response_may_never_come() {
    recovers_from([]);
    let response = ok("Lost");
    for len in 1..response.len() {
        recovers_from([say(&response[..len])]);
    }
}

#[test]
fn the_rest_of_a_body_that_was_refused_is_skipped() {
    // Were it not skipped by its length, this would pass for a response.
    let body = format!("{}{}", "{nonsense".repeat(2000), ok("Smuggled"));
    recovers_from([say(sized("HTTP/1.1 200 OK", &body))]);
}

#[test]
fn the_remains_of_broken_framing_are_skipped() {
    let remains = "HHTTP/ noise\r\n".repeat(100) + "HTTP";
    recovers_from([say(format!("{CHUNKED}zz\r\n{remains}"))]);
    recovers_from([say(format!("modem ready\r\n{remains}"))]);
}

#[test]
fn a_cancelled_stream_is_read_to_its_end() {
    let script = Script::answering([chunked(&events(&["word"; 200])), ok("Two")]);
    let http = Http::new(Wire::new(script));
    let mut listener = |event: Event<'_>| match event {
        Event::Text(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let result = Chat::new(&[Message::user("Hi")])
        .with_stream(&mut listener)
        .send(&ChatModel::new(&http, provider(), "smol"));
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(ask(&http).unwrap(), "Two");
}
