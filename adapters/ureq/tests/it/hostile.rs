//! Whatever a server does, a call ends with the right error, valid history and no key in sight.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use bespeak::memory::Memory;
use bespeak::message::{Message, Role};
use bespeak::{Error, ErrorKind, Event, Limits, Listener, Result, service, tools};
use bespeak_ureq::ClientBuilder;
use insta::assert_snapshot;
use serde_json::json;

use crate::server::*;
use crate::{KEY, assert_no_key, quick};

/// A timeout that the honest replies of these tests do not meet, even on a busy machine.
const SOON: Duration = Duration::from_secs(1);
const DRIP: Duration = Duration::from_millis(20);
const PLAIN_HEAD: &str = "HTTP/1.1 200 OK\r\ncontent-length: 100000000\r\n\r\n";
const UNFINISHED: &str = r#"{"choices":[{"message":{"content":"Once upon"#;

#[service]
trait Desk {
    fn chat(&self, #[memory_id] id: u8, message: &str) -> Result<String>;

    fn chat_aloud(
        &self,
        #[memory_id] id: u8,
        message: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<String>;
}

struct Till;

#[tools]
impl Till {
    /// Pays the money back.
    #[tool]
    fn refund(&self) {}
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Plain,
    Streamed,
}

impl Mode {
    fn chat(self, desk: &DeskService, message: &str) -> Result<String> {
        match self {
            Mode::Plain => desk.chat(0, message),
            Mode::Streamed => desk.chat_aloud(0, message, &mut |event: Event| {
                assert_no_key(&format!("{event:?}"));
            }),
        }
    }

    fn answer(self, text: &str) -> Script {
        match self {
            Mode::Plain => answer(text),
            Mode::Streamed => streamed(text),
        }
    }

    fn tool_call(self) -> Script {
        let function = json!({ "name": "refund", "arguments": "{}" });
        let message = json!({ "tool_calls": [{ "index": 0, "id": "c1", "function": function }] });
        let body = |key: &str| json!({ "choices": [{ key: message, "finish_reason": "stop" }] });
        let body = match self {
            Mode::Plain => body("message").to_string(),
            Mode::Streamed => format!("data: {}\n\ndata: [DONE]\n\n", body("delta")),
        };
        // On a reused connection, a server that hangs up would be asked once more.
        respond(200, &["connection: close"], &body)
    }
}

/// Meets `script` in two turns, once at their start and once after a tool ran, and then has a good
/// turn. Returns the error, with the server's address taken out.
fn survive(mode: Mode, client: ClientBuilder, script: Script) -> String {
    let scripts = [
        script.clone(),
        mode.tool_call(),
        script,
        mode.answer("Fine."),
    ];
    let (server, memory) = (Server::new(scripts), Memory::in_process());
    let earlier = [Message::user("Hello"), Message::assistant("Hi")];
    memory.seed(0, &earlier).unwrap();
    let model = server.model(client.retries(0));
    let desk = DeskService::builder(model.map_provider(|it| it.with_max_response_bytes(1 << 18)))
        .limits(Limits::new().with_reply_bytes(1 << 16))
        .tools(Till)
        .memory(memory.clone())
        .build()
        .unwrap();

    let first = fail_in_time(mode, &desk);
    assert_eq!(memory.messages(0).unwrap(), earlier);
    let second = fail_in_time(mode, &desk);
    assert_eq!(first.kind(), second.kind());

    assert_eq!(mode.chat(&desk, "And now?").unwrap(), "Fine.");
    let history = memory.messages(0).unwrap();
    let roles: Vec<_> = history.iter().map(Message::role).collect();
    let turn = [Role::User, Role::Assistant];
    assert_eq!(
        roles,
        [turn, turn, [Role::Tool, Role::Assistant], turn].concat()
    );
    let sent = server.requests().pop().unwrap().body["messages"].take();
    assert_eq!(sent[3]["tool_calls"][0]["id"], "c1");
    assert_eq!(sent[4]["tool_call_id"], "c1");
    assert!(!sent.to_string().contains("Once"), "half a reply in {sent}");

    assert_no_key(&format!("{first:?} {second:?} {history:?} {sent} {desk:?}"));
    format!("{first:?}").replace(&server.address.to_string(), "SERVER")
}

fn fail_in_time(mode: Mode, desk: &DeskService) -> Error {
    let (desk, (tell, result)) = (desk.clone(), mpsc::channel());
    thread::spawn(move || tell.send(mode.chat(&desk, "My money, please.")));
    let result = result.recv_timeout(PATIENCE).expect("the call should end");
    result.unwrap_err()
}

/// One line for each case. They run at once, since most of them only wait.
fn survive_all(client: fn() -> ClientBuilder, cases: Vec<(Mode, Script)>) -> String {
    let start = |(mode, script)| thread::spawn(move || survive(mode, client(), script));
    let threads: Vec<_> = cases.into_iter().map(start).collect();
    let lines: Vec<_> = threads.into_iter().map(|it| it.join().unwrap()).collect();
    lines.join("\n")
}

/// Like [`survive`], for a script that gives the same error plain and streamed.
fn survive_both(script: Script) -> String {
    let plain = survive(Mode::Plain, quick(), script.clone());
    assert_eq!(survive(Mode::Streamed, quick(), script), plain);
    plain
}

#[test]
fn a_server_that_stalls() {
    let cases = vec![
        (Mode::Plain, silence()),
        (Mode::Streamed, silence().send("HTTP/1.1 200 OK\r\nconte")),
        (Mode::Plain, silence().send(PLAIN_HEAD).send(UNFINISHED)),
        (Mode::Streamed, events().text("Once")),
        (
            Mode::Plain,
            silence().send(PLAIN_HEAD.replace("200", "503")),
        ),
    ];
    assert_snapshot!(survive_all(|| quick().silence_timeout(SOON), cases), @r"
    Timeout: no response from SERVER: the silence timeout of 1s passed
    Timeout: no response from SERVER: the silence timeout of 1s passed
    Timeout: the response did not finish: the silence timeout of 1s passed
    Timeout: the response did not finish: the silence timeout of 1s passed
    Overloaded: openai answered 503
    ");
}

#[test]
fn a_server_that_drips() {
    let endless_head = silence().send("HTTP/1.1 200 OK\r\nx: ").repeat("x", DRIP);
    let endless_body = silence()
        .send(PLAIN_HEAD)
        .send(UNFINISHED)
        .repeat("n", DRIP);
    let never_final = silence().repeat("HTTP/1.1 102 Processing\r\n\r\n", DRIP);
    let cases = vec![
        (Mode::Plain, endless_head),
        (Mode::Plain, never_final),
        (Mode::Plain, endless_body),
        (Mode::Streamed, events().repeat(chunk(": ping\n\n"), DRIP)),
        (Mode::Streamed, events().repeat(chunk(&delta("Once")), DRIP)),
    ];
    assert_snapshot!(survive_all(|| quick().timeout(SOON), cases), @r"
    Timeout: no response from SERVER: the overall timeout of 1s passed
    Timeout: no response from SERVER: the overall timeout of 1s passed
    Timeout: the response did not finish: the overall timeout of 1s passed
    Timeout: the response did not finish: the overall timeout of 1s passed
    Timeout: the response did not finish: the overall timeout of 1s passed
    ");
}

#[test]
fn a_server_that_breaks_off() {
    let half = || silence().send(PLAIN_HEAD).send(UNFINISHED).pause(50);
    let unframed = silence().send("HTTP/1.1 200 OK\r\n\r\n");
    let cases = vec![
        (Mode::Plain, silence().close()),
        (Mode::Plain, half().reset()),
        (Mode::Plain, half().close()),
        (Mode::Plain, unframed.clone().send(UNFINISHED).close()),
        (Mode::Streamed, events().text("Once").pause(50).reset()),
        (
            Mode::Streamed,
            events().text("Once").send("4f\r\ndata: {").close(),
        ),
        (Mode::Streamed, events().text("Once").chunk("")),
        (Mode::Streamed, unframed.send(delta("Once")).close()),
    ];
    assert_snapshot!(survive_all(quick, cases), @r"
    Connection: no response from SERVER: the server closed the connection
    Truncated: the response did not finish: the server closed the connection
    Truncated: the response did not finish: the server closed the connection
    Truncated: the response ended before the reply was complete
    Truncated: the response did not finish: the server closed the connection
    Truncated: the response did not finish: the server closed the connection
    Truncated: the response ended before the reply was complete
    Truncated: the response ended before the reply was complete
    ");
}

#[test]
fn a_server_that_never_stops() {
    let flood = |script: Script, bytes: String| script.repeat(bytes.repeat(100), Duration::ZERO);
    let plain = || silence().send(PLAIN_HEAD);
    let cases = vec![
        (
            Mode::Streamed,
            flood(events(), chunk(&delta("Once upon a time"))),
        ),
        (
            Mode::Streamed,
            flood(events(), chunk(&format!(":{:99}\n\n", ""))),
        ),
        (
            Mode::Plain,
            flood(plain().send(UNFINISHED), "on and ".into()),
        ),
        (Mode::Plain, flood(plain(), " ".repeat(99))),
        (
            Mode::Plain,
            flood(silence().send("HTTP/1.1 200 OK\r\nx: "), "x".repeat(99)),
        ),
        (
            Mode::Plain,
            flood(silence().send("HTTP/1.1 500 X\r\n\r\n"), " ".repeat(99)),
        ),
    ];
    assert_snapshot!(survive_all(quick, cases), @r"
    Limit: the reply is longer than 65536 bytes, the reply_bytes limit
    Limit: the response is longer than max_response_bytes allows
    Limit: the reply is longer than 65536 bytes, the reply_bytes limit
    Limit: the response is longer than max_response_bytes allows
    Limit: no response from SERVER: its headers are over 65536 bytes
    Server: openai answered 500
    ");
}

#[test]
fn a_gateways_web_page() {
    let page = "<html><head><title>502 Bad Gateway</title></head>\r\n<body>nginx</body></html>";
    assert_snapshot!(survive_both(respond(502, &["content-type: text/html"], page)), @r"Server: openai answered 502: 502 Bad Gateway nginx");
    assert_snapshot!(survive_both(respond(200, &[], "<html>Sign in to use Wi-Fi</html>")), @r"Malformed: openai answered 200, but not with a reply: Sign in to use Wi-Fi");
}

#[test]
fn a_server_that_does_not_speak_http() {
    assert_snapshot!(survive_both(silence().send("SSH-2.0-OpenSSH\r\n").close()), @r"Malformed: no response from SERVER: what came is not valid HTTP (http parse fail: invalid HTTP version)");
    assert_snapshot!(survive_both(events().send("not a length\r\n").close()), @r"Malformed: the response did not finish: what came is not valid HTTP (chunk length cannot be read as a number)");
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::new([answer("Thank you for the key.")]);
    let location = format!("location: {}/chat/completions?{KEY}", elsewhere.url());
    for status in [301, 302, 303, 307, 308] {
        assert_eq!(
            survive_both(respond(status, &[&location], "")),
            format!("Config: openai answered {status}, and redirects are not followed")
        );
    }
    assert_eq!(elsewhere.connections(), 0);
}

#[test]
fn a_server_that_echoes_the_key() {
    let id = format!("x-request-id: {KEY}");
    let message = format!("{KEY} is wrong, as is {}", &KEY[5..]);
    assert_snapshot!(survive_both(fail(401, &[&id], "invalid_api_key", &message)), @r"Auth: openai answered 401: *********************** is wrong, as is ****************** (request ***********************)");

    let in_a_stream = format!("data: {}\n\n", json!({ "error": { "message": message } }));
    let in_a_header = |name| silence().send(format!("HTTP/1.1 200 OK\r\n{name}: {KEY}\r\n\r\n"));
    let cases = vec![
        (Mode::Streamed, events().text("Once").chunk(&in_a_stream)),
        (Mode::Plain, respond(200, &[], &format!("Bearer {KEY}"))),
        (Mode::Plain, in_a_header("content-length").close()),
        (Mode::Plain, in_a_header("transfer-encoding").close()),
        (
            Mode::Plain,
            silence().send(format!("{KEY}\r\n\r\n")).close(),
        ),
    ];
    assert_snapshot!(survive_all(quick, cases), @r"
    Server: openai answered 200 with an error: *********************** is wrong, as is ******************
    Malformed: the response holds no reply
    Malformed: no response from SERVER: what came is not valid HTTP (content-length header not a number)
    Malformed: the response holds no reply
    Malformed: no response from SERVER: what came is not valid HTTP (http parse fail: invalid HTTP version)
    ");
}

#[test]
fn a_server_that_does_not_read() {
    let address = listen(|_socket| {
        thread::sleep(PATIENCE);
        Ok(())
    });
    let model = crate::model_at(format!("http://{address}"), quick().silence_timeout(DRIP));
    let error = crate::ask(&model, &"x".repeat(16 << 20)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout, "{error}");
}
