//! Our endpoint, with our client and with bare sockets.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Mutex;
use std::thread;

use bespeak::ErrorKind;
use bespeak::Limits;
use bespeak::cancel::Cancel;
use bespeak::message::ToolCall;
use bespeak::tool::Dispatch;
use bespeak::tool::Tools;
use bespeak_mcp::server::{Endpoint, Request};
use bespeak_mcp::{Client, Server};

use crate::call;
use crate::toolbox::{Toolbox, User, server};

/// Serves while `test` runs. A token of three letters is its user's name.
pub(crate) fn listening(server: &Server<impl Tools + Sync>, test: impl FnOnce(&str)) {
    let (endpoint, stop) = (Endpoint::bind(0).unwrap(), Cancel::new());
    let authorize = |request: &Request<'_>| {
        let token = request
            .bearer()
            .inspect(|&token| assert_ne!(token, "panic"));
        token
            .filter(|token| token.len() == 3)
            .map(|name| User(name.into()))
    };
    thread::scope(|scope| {
        scope.spawn(|| stop.run(|| endpoint.serve_with(server, authorize)).unwrap());
        let outcome = catch_unwind(AssertUnwindSafe(|| test(&endpoint.url())));
        stop.cancel();
        outcome.unwrap_or_else(|panic| resume_unwind(panic));
    });
}

/// The status of each response to `bytes`, up to the end of the connection.
fn statuses(url: &str, bytes: &str) -> Vec<u16> {
    let mut stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    stream.write_all(bytes.as_bytes()).unwrap();
    let mut responses = String::new();
    stream.read_to_string(&mut responses).unwrap();
    let heads = responses.split("HTTP/1.1 ").skip(1);
    heads.map(|head| head[..3].parse().unwrap()).collect()
}

#[test]
fn our_client_and_our_listener_work_together() {
    let toolbox = Toolbox::default();
    listening(&Server::new("test", "1", &toolbox), |url| {
        assert!(url.starts_with("http://127.0.0.1:"));
        crate::stdio::check_all(
            &Client::http(url).bearer("ada\n").connect().unwrap(),
            &toolbox,
        );
    });
}

#[test]
fn a_result_that_both_sides_cut_still_says_how_much_is_missing() {
    listening(&server(), |url| {
        let tools = Client::http(url)
            .bearer("ada")
            .connect()
            .unwrap()
            .tools()
            .unwrap();
        let arguments = format!(r#"{{"text":"{}"}}"#, "é".repeat(400_000));
        let echo = |limits| {
            let mut dispatch = Dispatch::new(&tools).with_limits(limits);
            let result = dispatch.call(ToolCall::new("1", "echo", &arguments));
            result.unwrap().text().to_owned()
        };
        let text = echo(Limits::new());
        let missing = 800_000 - 2 * text.matches('é').count();
        assert_eq!(
            text.replace('é', ""),
            format!("[the start of 800000 bytes]\n\n[cut: {missing} more bytes]")
        );
        let text = echo(Limits::new().with_tool_result_bytes(100));
        assert!(text.starts_with("[the start of 800000 bytes]\né"), "{text}");
    });
}

#[test]
fn each_request_has_its_own_token_and_context() {
    static TOKEN: Mutex<&str> = Mutex::new("ada");
    listening(&server(), |url| {
        let builder = Client::http(url).bearer_from(|| Ok(TOKEN.lock().unwrap().to_string()));
        let client = builder.connect().unwrap();
        let as_user = |token| {
            *TOKEN.lock().unwrap() = token;
            call(&client, "whoami", "{}").map_err(|error| error.kind())
        };
        assert_eq!(as_user("expired"), Err(ErrorKind::Auth));
        assert_eq!(as_user("a\r\nx: y"), Err(ErrorKind::Config));
        assert_eq!(as_user("panic"), Err(ErrorKind::Connection));
        assert_eq!(as_user("bob"), Ok("bob".into()));
    });
}

#[test]
fn any_framing_is_read_and_a_bad_one_is_refused() {
    let ping = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
    let post = |headers: &str, body: &str| {
        format!("POST /mcp?a=b HTTP/1.1\r\nauthorization: bearer ada\r\n{headers}\r\n\r\n{body}")
    };
    let sized = |headers: &str| post(&format!("{headers}Content-Length: {}", ping.len()), ping);
    let chunks = format!(
        "5;a=b\r\n{}\r\n{:X}\r\n{}\r\n0\r\nx: y\r\n\r\n",
        &ping[..5],
        ping.len() - 5,
        &ping[5..]
    );
    let last = sized("Connection: Close\r\n");
    listening(&server().with_max_message_bytes(100), |url| {
        let pipelined = [
            sized(""),
            post("Transfer-Encoding: chunked", &chunks),
            sized("Expect: 100-continue\r\n"),
            sized("Origin: http://example.com\r\n"),
            sized("").replace("/mcp", "/other"),
            sized("").replace("POST", "DELETE"),
            sized("").replace("ada", "nobody"),
            last.clone(),
        ];
        assert_eq!(
            statuses(url, &pipelined.concat()),
            [200, 200, 100, 200, 403, 404, 405, 401, 200]
        );
        assert_eq!(
            statuses(url, &sized("").replace("HTTP/1.1", "HTTP/1.0")),
            [200]
        );
        assert_eq!(statuses(url, &post("Content-Length: 101", "")), [413]);
        assert_eq!(
            statuses(url, &post("Transfer-Encoding: chunked", "ffff\r\n")),
            [413]
        );
        assert_eq!(
            statuses(url, &sized("Transfer-Encoding: chunked\r\n")),
            [400]
        );
        assert_eq!(
            statuses(url, &sized(&format!("x: {}\r\n", "y".repeat(70_000)))),
            [431]
        );
        assert_eq!(statuses(url, "hello\r\n\r\n"), [400]);
        assert_eq!(statuses(url, &last), [200]);
    });
}
