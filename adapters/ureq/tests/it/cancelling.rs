//! A call that is stopped from another thread, wherever it is waiting.
//!
//! None of these waits would end by itself. With `--nocapture`, each test prints how long it took
//! from the cancellation until the call had returned and the server had seen the connection close.

use std::io::{self, Read};
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use bespeak::ErrorKind;
use bespeak::cancel::Cancel;
use bespeak_ureq::{ChatModel, ClientBuilder};
use serde_json::json;

use crate::server::*;
use crate::{ask, model_at, quick, stream};

fn patient() -> ClientBuilder {
    let client = quick().connect_timeout(Duration::MAX);
    client.silence_timeout(Duration::MAX).timeout(Duration::MAX)
}

/// Makes the call, cancels it soon after `until_waiting` returns, and then runs `until_closed`.
fn stop(
    name: &str,
    call: impl FnOnce() -> bespeak::Result<String> + Send + 'static,
    until_waiting: impl FnOnce(),
    until_closed: impl FnOnce(),
) {
    let (cancel, (sender, outcome)) = (Cancel::new(), mpsc::channel());
    let handle = cancel.clone();
    thread::spawn(move || sender.send(handle.run(call)));
    until_waiting();
    thread::sleep(Duration::from_millis(110));

    let cancelled = Instant::now();
    cancel.cancel();
    let error = outcome.recv_timeout(PATIENCE).expect(name).unwrap_err();
    until_closed();
    println!("{name}: {:?}", cancelled.elapsed());
    assert_eq!(error.kind(), ErrorKind::Cancelled, "{name}: {error}");
    assert_eq!(error.to_string(), "the call was cancelled");
}

/// Stops the second request on a connection that was made without a `Cancel`.
pub(crate) fn stop_answer(name: &str, server: &Server, model: ChatModel) {
    ask(&model, "?").unwrap();
    let kept = model.clone();
    let until_asked = || server.wait_for_requests(2);
    let until_closed = || server.wait_until_all_are_closed();
    stop(
        name,
        move || stream(&model, "?").0,
        until_asked,
        until_closed,
    );
    assert_eq!((server.connections(), server.requests().len()), (1, 2));
    drop(kept);
}

#[test]
fn while_the_server_is_answering() {
    let arguments = |text: &str| {
        let call =
            json!({ "index": 0, "id": "1", "function": { "name": "pay", "arguments": text } });
        format!(
            "data: {}\n\n",
            json!({ "choices": [{ "delta": { "tool_calls": [call] } }] })
        )
    };
    let often = Duration::from_millis(5);
    for (name, script) in [
        ("silence", silence()),
        ("half a head", silence().send("HTTP/1.1 200 OK\r\nx: ")),
        ("silence in a stream", events().text("Once")),
        ("keep-alives", events().repeat(chunk(": ping\n\n"), often)),
        (
            "a tool call",
            events().repeat(chunk(&arguments(" ")), often),
        ),
        (
            "a body that ends with its connection",
            silence().send("HTTP/1.1 200 OK\r\n\r\n"),
        ),
    ] {
        let server = Server::new([answer("Hi"), script]);
        stop_answer(name, &server, server.model(patient()));
    }
}

#[test]
fn while_waiting_to_retry() {
    let server = Server::new([fail(429, &["retry-after: 3000"], "", "")]);
    let model = server.model(patient().max_retry_after(Duration::MAX));
    let until_asked = || server.wait_for_requests(1);
    stop("a retry", move || ask(&model, "?"), until_asked, || ());
    assert_eq!(server.requests().len(), 1);
}

/// Stops a call to a server that takes the first byte, and reads on only once the call has returned.
fn stop_unread(name: &str, model: impl FnOnce(SocketAddr) -> ChatModel, question_len: usize) {
    let (sender, sockets) = mpsc::channel::<TcpStream>();
    let model = model(listen(move |mut socket| {
        socket.read_exact(&mut [0])?;
        sender.send(socket).map_err(io::Error::other)
    }));
    let socket = std::cell::OnceCell::new();
    let until_connected = || socket.set(sockets.recv().unwrap()).unwrap();
    let until_closed = || {
        let mut socket = socket.get().unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        io::copy(&mut socket, &mut io::sink()).unwrap();
    };
    let call = move || ask(&model, &"x".repeat(question_len));
    stop(name, call, until_connected, until_closed);
}

#[test]
fn while_sending() {
    stop_unread(
        "sending",
        |at| model_at(format!("http://{at}"), patient()),
        16 << 20,
    );
}

#[test]
fn while_connecting() {
    for scheme in ["http", "socks5"] {
        let through = |at| {
            model_at(
                format!("http://{at}"),
                patient().proxy(&format!("{scheme}://{at}")),
            )
        };
        stop_unread(&format!("a proxy by {scheme}"), through, 1);
    }
    #[cfg(feature = "tls")]
    stop_unread(
        "a TLS handshake",
        |at| model_at(format!("https://{at}"), patient()),
        1,
    );
}

#[test]
fn a_deadline_is_a_timeout_that_is_not_retried() {
    let server = Server::new([silence()]);
    let model = server.model(patient());
    let deadline = Cancel::after(Duration::from_millis(200));
    let error = deadline.run(|| ask(&model, "?")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_eq!(error.to_string(), "the call's deadline has passed");

    let connections = server.connections();
    assert!(connections <= 1 && deadline.run(|| ask(&model, "?")).is_err());
    assert_eq!(server.connections(), connections);
}

#[test]
fn a_call_that_could_be_stopped_is_otherwise_like_any() {
    let slow = events()
        .text("Once")
        .pause(120)
        .text(" more")
        .done()
        .chunk("");
    let server = Server::new([answer("Hi"), slow, silence()]);
    let model = server.model(quick());
    Cancel::new().run(|| {
        assert_eq!(ask(&model, &"long ".repeat(100_000)).unwrap(), "Hi");
        assert_eq!(stream(&model, "?").0.unwrap(), "Once more");
        assert_eq!(server.connections(), 1);

        let hasty = server.model(quick().silence_timeout(Duration::from_millis(80)));
        let error = ask(&hasty, "?").unwrap_err().to_string();
        assert!(
            error.ends_with("the silence timeout of 80ms passed"),
            "{error}"
        );
    });
}
