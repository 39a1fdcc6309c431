use std::time::{Duration, Instant};

use bespeak::ErrorKind::{self, Auth, BadRequest, Connection, ContentFilter, ContextTooLong};
use bespeak::ErrorKind::{Malformed, Overloaded, Quota, RateLimit, Timeout, Truncated};

use crate::server::*;
use crate::{ask, quick, stream};

fn status(status: u16, headers: &[&str]) -> Script {
    fail(status, headers, "", "Sorry.")
}

#[test]
fn what_may_pass_is_tried_twice_more() {
    let cut = silence().send("HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\n{\"choi");
    let cases: [(Script, ErrorKind); 9] = [
        (status(408, &[]), Timeout),
        (status(409, &[]), ErrorKind::Server),
        (status(429, &[]), RateLimit),
        (status(500, &[]), ErrorKind::Server),
        (status(529, &[]), Overloaded),
        (status(400, &["x-should-retry: true"]), BadRequest),
        (fail(200, &[], "overloaded_error", "Busy."), Overloaded),
        (silence().close(), Connection),
        (cut.close(), Truncated),
    ];
    for (script, kind) in cases {
        let server = Server::new([script.clone(), script.clone(), answer("Hi")]);
        assert_eq!(ask(&server.model(quick()), "?").unwrap(), "Hi", "{kind:?}");
        let requests = server.requests();
        assert_eq!(requests[0].head, requests[2].head);
        assert_eq!(requests[0].body, requests[2].body);

        let server = Server::new([script]);
        assert_eq!(ask(&server.model(quick()), "?").unwrap_err().kind(), kind);
        assert_eq!(server.requests().len(), 3, "{kind:?}");
    }
}

#[test]
fn what_is_permanent_is_sent_once() {
    let no_credit = |headers| fail(429, headers, "insufficient_quota", "Pay up.");
    let cases = [
        (status(400, &[]), BadRequest),
        (status(401, &[]), Auth),
        (status(501, &[]), ErrorKind::Server),
        (status(503, &["x-should-retry: false"]), Overloaded),
        (no_credit(&[]), Quota),
        (
            no_credit(&["x-should-retry: true", "retry-after: 0"]),
            Quota,
        ),
        (
            fail(400, &[], "context_length_exceeded", ""),
            ContextTooLong,
        ),
        (
            fail(500, &[], "", "input is too large to process"),
            ContextTooLong,
        ),
        (fail(400, &[], "content_filter", ""), ContentFilter),
        (respond(200, &[], "{]"), Malformed),
    ];
    for (script, kind) in cases {
        let server = Server::new([script, answer("Hi")]);
        assert_eq!(ask(&server.model(quick()), "?").unwrap_err().kind(), kind);
        assert_eq!(server.requests().len(), 1, "{kind:?}");
    }
}

#[test]
fn the_servers_delay_is_kept() {
    let dates = [
        "date: Tue, 01 Jan 2030 00:00:00 GMT",
        "retry-after: Tue, 01 Jan 2030 00:00:01 GMT",
    ];
    let cases: [(&[&str], u128); 3] = [
        (&["retry-after: 1"], 1000),
        (&["retry-after: 600", "retry-after-ms: 150"], 150),
        (&dates, 1000),
    ];
    for (headers, millis) in cases {
        let server = Server::new([status(429, headers), answer("Hi")]);
        let start = Instant::now();
        assert_eq!(ask(&server.model(quick()), "?").unwrap(), "Hi");
        assert!(start.elapsed().as_millis() >= millis, "{headers:?}");
    }
}

#[test]
fn a_delay_that_is_too_long_is_left_to_the_caller() {
    let (delay, shorter) = (Duration::from_secs(50), Duration::from_secs(40));
    for client in [quick().max_retry_after(shorter), quick().timeout(shorter)] {
        let headers = ["retry-after: 50", "x-request-id: req_7"];
        let server = Server::new([status(429, &headers), answer("Hi")]);
        let error = ask(&server.model(client), "?").unwrap_err();
        assert_eq!((error.kind(), error.status()), (RateLimit, Some(429)));
        assert_eq!(error.retry_after(), Some(delay));
        assert_eq!(error.request_id(), Some("req_7"));
        assert_eq!(error.to_string(), "openai answered 429: Sorry.");
    }
}

#[test]
fn the_overall_timeout_counts_from_the_first_try() {
    // Each try alone is in time.
    let scripts = [
        status(429, &["retry-after: 1"]),
        events().pause(1500).text("Hi").done(),
    ];
    let server = Server::new(scripts);
    let model = server.model(quick().timeout(Duration::from_secs(2)));
    assert_eq!(stream(&model, "?").0.unwrap_err().kind(), Timeout);
}

#[test]
fn a_stream_is_retried_only_until_it_has_delivered() {
    let server = Server::new([events().text("").close(), streamed("Hi")]);
    let (result, seen) = stream(&server.model(quick()), "?");
    assert_eq!((&*result.unwrap(), &*seen), ("Hi", "Hi"));

    let server = Server::new([events().text("Hel").close(), streamed("Hi")]);
    let (result, seen) = stream(&server.model(quick()), "?");
    assert_eq!(result.unwrap_err().kind(), Truncated);
    assert_eq!(seen, "Hel<withdrawn>");
    assert_eq!(server.requests().len(), 1);
}
