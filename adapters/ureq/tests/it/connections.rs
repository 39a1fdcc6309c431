use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{ErrorKind, Event};
use bespeak_ureq::{ChatModel, Client, EmbeddingModel, ModerationModel, Provider};
use insta::assert_snapshot;

use crate::server::*;
use crate::{ask, assert_no_key, model_at, quick, stream};

#[test]
fn models_can_be_cloned_and_shared() {
    fn check<T: Clone + Send + Sync + std::fmt::Debug + 'static>() {}
    check::<(Client, ChatModel, EmbeddingModel, ModerationModel)>();

    let server = Server::new([answer("Hi")]);
    let model = server.model(quick());
    std::thread::scope(|threads| {
        for _ in 0..8 {
            threads.spawn(|| (0..20).for_each(|_| assert_eq!(ask(&model, "?").unwrap(), "Hi")));
        }
    });
    assert_eq!(server.requests().len(), 160);
    assert!(server.connections() <= 8);
    assert_no_key(&format!("{model:?}"));
}

#[test]
fn the_head_of_a_request() {
    let server = Server::new([answer("Hi")]);
    let model = server.model(quick()).map_provider(|provider| {
        let provider = provider.with_header("X-Team", "desk");
        let provider = provider.with_header("Accept", "application/json");
        provider.with_header("X-Gateway-Token", "t0ken")
    });
    ask(&model, "Hello").unwrap();
    let head = server.requests().remove(0).head;
    let head = head.replace(&server.address.to_string(), "SERVER");
    let mut lines: Vec<_> = head.lines().collect();
    lines.retain(|line| !line.starts_with("content-length: "));
    assert_snapshot!(lines.join("\n").replace(env!("CARGO_PKG_VERSION"), "VERSION"), @r"
    POST /v1/chat/completions HTTP/1.1
    host: SERVER
    content-type: application/json
    authorization: Bearer sk-Zq81xPw7Lm40TtYb93Ke
    X-Team: desk
    Accept: application/json
    X-Gateway-Token: t0ken
    user-agent: bespeak/VERSION
    accept-encoding: identity
    ");
}

#[test]
fn a_large_request_arrives_whole() {
    let server = Server::new([answer("Hi")]);
    let question: String = (0..200_000).map(|n| format!("{n} ")).collect();
    ask(&server.model(quick()), &question).unwrap();
    assert!(server.requests()[0].body["messages"][0]["content"] == question);
}

#[test]
fn one_connection_serves_answers_streams_errors_and_clones() {
    let refusal = fail(400, &[], "", "No.");
    let late_end = events().text("three").done().pause(1).chunk("");
    let server = Server::new([
        answer("one"),
        streamed("two"),
        refusal,
        late_end,
        answer("four"),
    ]);
    let model = server.model(quick());
    assert_eq!(ask(&model, "?").unwrap(), "one");
    assert_eq!(stream(&model, "?").0.unwrap(), "two");
    assert_eq!(ask(&model, "?").unwrap_err().kind(), ErrorKind::BadRequest);
    assert_eq!(stream(&model.clone(), "?").0.unwrap(), "three");
    assert_eq!(ask(&model, "?").unwrap(), "four");
    // A busy machine may keep a stream's end from arriving in time, but hardly twice.
    assert!(server.connections() <= 2);
}

#[test]
fn a_connection_is_reused_only_after_a_response_that_allows_it() {
    let body = r#"{"choices":[{"message":{"content":"one"},"finish_reason":"stop"}]}"#;
    let sized = format!("content-length: {}\r\n\r\n{body}", body.len());
    let chunked = format!("transfer-encoding: chunked\r\n\r\n{}0\r\n", chunk(body));
    let ok = |rest: &str| silence().send(format!("HTTP/1.1 200 OK\r\n{rest}"));
    let hints = "HTTP/1.1 103 Early Hints\r\nlink: </a>\r\n\r\n";
    let cases = [
        (ok(&sized), 1),
        (ok(&format!("{chunked}x-trailer: 1\r\n\r\n")), 1),
        (
            silence().send(format!("{hints}HTTP/1.1 200 OK\r\n{sized}")),
            1,
        ),
        (ok(&format!("connection: close\r\n{sized}")), 2),
        (silence().send(format!("HTTP/1.0 200 OK\r\n{sized}")), 2),
        (ok(&format!("{sized}HTTP/1.1 408 Timeout\r\n\r\n")), 2),
        (ok(&format!("\r\n{body}")).close(), 2),
        (ok(&chunked).close(), 2),
    ];
    for (index, (first, connections)) in cases.into_iter().enumerate() {
        let server = Server::new([first, answer("two")]);
        let model = server.model(quick().retries(0));
        assert_eq!(ask(&model, "?").unwrap(), "one", "case {index}");
        assert_eq!(ask(&model, "?").unwrap(), "two", "case {index}");
        assert_eq!(server.connections(), connections, "case {index}");
    }
}

#[test]
fn one_client_keeps_a_connection_to_each_server() {
    let client = quick().build().unwrap();
    let servers = ["one", "two"].map(|text| (Server::new([answer(text)]), text));
    for (server, text) in servers.iter().chain(&servers) {
        let provider = Provider::openai_compatible(server.url());
        let model = client.model_of(provider, "smol").unwrap();
        assert_eq!(ask(&model, "?").unwrap(), *text);
        assert_eq!(server.connections(), 1);
    }
}

#[test]
fn a_connection_that_the_server_dropped_is_replaced() {
    let server = Server::new([answer("one").pause(20).close(), answer("two")]);
    let model = server.model(quick().retries(0));
    assert_eq!(ask(&model, "?").unwrap(), "one");
    server.wait_until_all_are_closed();
    assert_eq!(ask(&model, "?").unwrap(), "two");
}

#[test]
fn a_connection_that_closes_as_it_is_reused_costs_no_retry() {
    for hang_up in [silence().close(), silence().reset()] {
        let server = Server::new([answer("one"), hang_up.clone(), answer("two"), hang_up]);
        let model = server.model(quick().retries(0));
        assert_eq!(ask(&model, "?").unwrap(), "one");
        assert_eq!(ask(&model, "?").unwrap(), "two");
        // This time the new connection fails as well, and that counts.
        assert_eq!(ask(&model, "?").unwrap_err().kind(), ErrorKind::Connection);
        assert_eq!((server.connections(), server.requests().len()), (3, 5));
    }
}

#[test]
fn a_complete_stream_does_not_wait_for_its_body_to_end() {
    let server = Server::new([events().text("Hi").done()]);
    let (model, start) = (
        server.model(quick().silence_timeout(PATIENCE)),
        Instant::now(),
    );
    assert_eq!(stream(&model, "?").0.unwrap(), "Hi");
    assert!(start.elapsed() < PATIENCE);
    server.wait_until_all_are_closed();
}

#[test]
fn text_is_delivered_as_it_comes_and_cancelling_closes_the_connection() {
    let server = Server::new([events().text("Once")]);
    let model = server.model(quick().silence_timeout(PATIENCE));
    let mut impatient = |event: Event| match event {
        Event::Text(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let messages = [Message::user("A story, please.")];
    let result = Chat::new(&messages)
        .with_stream(&mut impatient)
        .send(&model);
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    server.wait_until_all_are_closed();
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_refused_connection_names_the_server() {
    let (_reserved, address) = closed_port();
    let error = ask(&model_at(format!("http://{address}/v1"), quick()), "?").unwrap_err();
    assert_eq!(
        format!("{error:?}"),
        format!("Connection: no response from {address}: the connection was refused")
    );
}

#[test]
fn no_key_is_logged_at_any_level() {
    struct Keep(Mutex<Vec<String>>);
    impl log::Log for Keep {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }
        fn log(&self, record: &log::Record<'_>) {
            self.0.lock().unwrap().push(record.args().to_string());
        }
        fn flush(&self) {}
    }
    static LOG: Keep = Keep(Mutex::new(Vec::new()));

    crate::with_variables(&[], || {
        log::set_logger(&LOG).unwrap();
        log::set_max_level(log::LevelFilter::Trace);
        ask(&Server::new([answer("Hi")]).model(quick()), "?").unwrap();
        let log = LOG.0.lock().unwrap().join("\n");
        assert!(log.contains("HTTP/1.1.200"), "no wire dump in {log}");
        assert_no_key(&log);
    });
}

#[test]
fn mistakes_in_the_setup_fail_before_any_call() {
    let (_reserved, address) = closed_port();
    let url = format!("http://{address}/v1");
    let errors = [
        bespeak_ureq::openai_compatible("127.0.0.1:8080", "smol").err(),
        bespeak_ureq::openai_compatible("http://127.0.0.1:80800/v1", "smol").err(),
        bespeak_ureq::openai_compatible("http://[::1/v1", "smol").err(),
        bespeak_ureq::openai_compatible(&url, " ").err(),
        bespeak_ureq::model("gpt-4o-mini").err(),
        Client::new().model_of(Provider::groq(), "smol").err(),
        quick().timeout(Duration::ZERO).build().err(),
        quick().proxy("ftp://user:password@127.0.0.1").build().err(),
    ];
    assert_snapshot!(errors.map(|error| format!("{:?}", error.unwrap())).join("\n"), @r#"
    Config: openai-compatible: the base URL must be http(s)://host/path, with no user, query or space
    Config: the URL's port is not a number up to 65535
    Config: the URL is not valid: invalid authority
    Config: the model's name is empty
    Config: "gpt-4o-mini" is not of the form provider:model, such as "openai:gpt-4o-mini"
    Config: groq needs a key: give it one with `with_key`, or pass it through `from_env`
    Config: a timeout of zero would fail every request; use `Duration::MAX` for none
    Config: the proxy is not a URL such as http://host:3128 or socks5h://host:1080
    "#);
}

#[test]
fn the_longest_duration_means_no_timeout() {
    let server = Server::new([fail(500, &[], "", "Oops."), answer("Hi")]);
    let client = quick()
        .timeout(Duration::MAX)
        .connect_timeout(Duration::MAX);
    let model = server.model(client.silence_timeout(Duration::MAX));
    assert_eq!(ask(&model, "?").unwrap(), "Hi");
}

#[test]
#[cfg(not(feature = "tls"))]
fn https_names_the_missing_feature() {
    let error = bespeak_ureq::openai_compatible("https://127.0.0.1/v1", "smol").unwrap_err();
    assert_snapshot!(error, @"an https URL needs the `tls` feature of bespeak-ureq");
}
