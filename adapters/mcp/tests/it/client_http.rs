//! The client over Streamable HTTP.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bespeak::cancel::Cancel;
use bespeak::{ErrorKind, Result};
use bespeak_mcp::Client;
use serde_json::json;

use crate::socket::{Seen, Socket, events, response};
use crate::{call, eventually, names};

/// A server that is as usual, except for `method`.
fn except(
    method: &'static str,
    script: impl Fn(&Seen) -> Option<String> + Send + Sync + 'static,
) -> Socket {
    Socket::new(move |seen| {
        if seen.method() == method {
            script(seen)
        } else {
            Some(seen.as_usual())
        }
    })
}

fn work(server: &Socket) -> Result<String> {
    let builder = Client::http(&server.url)
        .bearer("sk-1234567890")
        .max_message_bytes(1000);
    call(&builder.connect()?, "work", "{}")
}

fn done(seen: &Seen) -> String {
    seen.result(json!({"content": [{"type": "text", "text": "done"}]}))
}

#[test]
fn a_session_is_opened_echoed_and_deleted_on_one_connection() {
    let server = except("tools/call", |seen| {
        Some(events(&format!("data: {}\n\n", done(seen)), true))
    });
    assert_eq!(work(&server).unwrap(), "done");
    let lines = server.all().into_iter().map(|seen| {
        let headers = ["mcp-protocol-version", "mcp-session-id", "mcp-method"]
            .map(|name| seen.header(name).unwrap_or("-"));
        format!(
            "{} {} {}\n",
            seen.connection,
            seen.method(),
            headers.join(" ")
        )
    });
    insta::assert_snapshot!(lines.collect::<String>(), @r"
    0 server/discover 2026-07-28 - server/discover
    0 initialize - - -
    0 notifications/initialized 2025-06-18 s1 -
    0 tools/list 2025-06-18 s1 -
    0 tools/call 2025-06-18 s1 -
    0 DELETE 2025-06-18 s1 -
    ");
}

#[test]
fn a_lost_session_is_opened_again_and_the_refused_call_is_sent_there() {
    for status in [404, 400] {
        let is_lost = AtomicBool::new(true);
        let server = except("tools/call", move |seen| {
            Some(if is_lost.swap(false, Relaxed) {
                response(status, "Unknown session")
            } else {
                seen.as_usual()
            })
        });
        assert_eq!(work(&server).unwrap(), "done");
        let openings = server.of("initialize");
        assert_eq!(
            (openings.len(), openings[1].header("mcp-session-id")),
            (2, None)
        );
    }
}

#[test]
fn a_call_that_may_have_run_is_never_sent_twice() {
    type Failure = fn(&Seen) -> Option<String>;
    let failures: [(Failure, ErrorKind); 8] = [
        (|_| None, ErrorKind::Connection),
        (|_| Some(response(500, "Oops")), ErrorKind::Server),
        (|_| Some(response(503, "")), ErrorKind::Overloaded),
        (|_| Some(response(307, "")), ErrorKind::Config),
        (|_| Some(response(200, "<html>")), ErrorKind::Malformed),
        (
            |_| Some(events(": nothing\n\n", true)),
            ErrorKind::Truncated,
        ),
        (|_| Some(response(200, &" ".repeat(1001))), ErrorKind::Limit),
        (
            |_| Some(events(&"data: x\n".repeat(1000), false)),
            ErrorKind::Limit,
        ),
    ];
    for (failure, kind) in failures {
        let server = except("tools/call", failure);
        assert_eq!(work(&server).unwrap_err().kind(), kind);
        assert_eq!(server.of("tools/call").len(), 1, "{kind:?}");
    }
}

#[test]
fn a_server_that_dies_in_a_call_is_not_said_to_have_been_idle() {
    let error = work(&except("tools/call", |_| None))
        .unwrap_err()
        .to_string();
    assert!(
        error.ends_with("the server closed the connection"),
        "{error}"
    );
}

#[test]
fn a_deadline_is_not_blamed_on_the_server() {
    for method in ["server/discover", "initialize", "tools/list", "tools/call"] {
        let server = except(method, |_| Some(events(": working\n\n", false)));
        let error = Cancel::after(Duration::from_millis(100)).run(|| work(&server));
        let error = error.unwrap_err().to_string();
        assert_eq!(error, "the call's deadline has passed", "{method}");
    }
}

#[test]
fn a_stream_may_be_dressed_in_any_way_and_need_not_end() {
    let server = except("tools/call", |seen| {
        let (ping, answer) = (
            json!({"jsonrpc": "2.0", "id": "p", "method": "ping"}),
            done(seen).replacen(',', ",\r\ndata:", 1),
        );
        Some(events(
            &format!(
                "\u{FEFF}id: 1\ndata: \n\n: hi\n\nevent: other\ndata: x\n\ndata: {ping}\n\nevent: message\r\ndata:{answer}\r\n\r\n"
            ),
            false,
        ))
    });
    assert_eq!(work(&server).unwrap(), "done");
    assert_eq!(
        server.of("POST")[0].body,
        json!({"jsonrpc": "2.0", "id": "p", "result": {}})
    );
}

#[test]
fn a_broken_stream_is_resumed_after_its_last_whole_event() {
    let server = Socket::new(|seen| match (seen.method(), seen.header("last-event-id")) {
        ("tools/call", _) => Some(events(
            &format!(
                "id: {}\nretry: 1\ndata:\n\nid: lost\ndata: {{",
                seen.body["id"]
            ),
            true,
        )),
        ("GET", Some(id)) => Some(events(
            &format!("data: {}\n\n", done(seen).replace("null", id)),
            true,
        )),
        _ => Some(seen.as_usual()),
    });
    assert_eq!(work(&server).unwrap(), "done");
    assert_eq!(server.of("tools/call").len(), 1);
}

#[test]
fn a_timeout_reaches_a_handshake_server() {
    let server = except("tools/call", |_| Some(events(": working\n\n", false)));
    let client = Client::http(&server.url)
        .timeout(Duration::from_secs(2))
        .connect()
        .unwrap();
    let error = call(&client, "work", "{}").unwrap_err();
    assert!(
        error
            .to_string()
            .ends_with("did not answer within its timeout of 2s"),
        "{error}"
    );
    eventually(|| !server.of("notifications/cancelled").is_empty());
    assert_eq!(
        server.of("notifications/cancelled")[0].body["params"]["requestId"],
        server.of("tools/call")[0].body["id"]
    );
}

#[test]
fn no_error_holds_the_token_or_the_url_s_path() {
    let server = Socket::new(|seen| {
        Some(response(
            401,
            &format!("Bad {}", seen.header("authorization").unwrap()),
        ))
    });
    let builder = Client::http(format!("{}/sk-path", server.url)).bearer("sk-1234567890");
    let shown = format!("{builder:?}");
    let error = builder.connect().unwrap_err();
    assert_eq!(
        (error.kind(), error.status(), server.all().len()),
        (ErrorKind::Auth, Some(401), 1)
    );
    assert!(
        error
            .to_string()
            .ends_with("status 401, so check the token: Bad Bearer [hidden]"),
        "{error}"
    );
    assert!(!format!("{shown} {error:?}").contains("sk-"));
}

#[test]
fn the_proxy_of_the_http_client_is_used() {
    let (proxy, server) = (
        Socket::new(|_| Some(response(403, ""))),
        Socket::new(|_| None),
    );
    let http = bespeak_ureq::Client::builder()
        .proxy(proxy.url.trim_end_matches("/mcp"))
        .build()
        .unwrap();
    Client::http(&server.url)
        .bearer("sk-1234567890")
        .http_client(http)
        .connect()
        .unwrap_err();
    assert_eq!(
        (
            proxy.of("CONNECT")[0].header("authorization"),
            server.all().len()
        ),
        (None, 0)
    );
}

#[test]
fn marked_arguments_are_repeated_in_headers_and_bad_marks_cost_their_tool() {
    let server = Socket::new(|seen| {
        let marked = |kind: &str, name: &str| json!({"type": kind, "x-mcp-header": name});
        let tool = |name: &str, properties| json!({"name": name, "inputSchema": {"type": "object", "properties": properties}});
        let result = match seen.method() {
            "server/discover" => json!({"supportedVersions": ["2026-07-28"]}),
            "tools/list" => json!({"tools": [
                tool("wörk", json!({"a": marked("string", "A"), "x-mcp-header": {"properties": {"b": marked("integer", "B")}}, "c": marked("boolean", "C")})),
                tool("number", json!({"a": marked("number", "A")})),
                tool("twice", json!({"a": marked("string", "A"), "b": marked("string", "a")})),
                tool("spaced", json!({"a": marked("string", "A: b")})),
                tool("deep", json!({"a": {"anyOf": [marked("string", "A")]}})),
            ]}),
            _ => return Some(seen.as_usual()),
        };
        Some(response(200, &seen.result(result)))
    });
    let client = Client::http(&server.url).connect().unwrap();
    assert_eq!(names(&client.tools().unwrap()), ["wörk"]);
    call(
        &client,
        "wörk",
        r#"{"a": "line1\nline2", "x-mcp-header": {"b": -7}}"#,
    )
    .unwrap();
    let seen = &server.of("tools/call")[0];
    let headers =
        ["mcp-name", "mcp-param-a", "mcp-param-b", "mcp-param-c"].map(|name| seen.header(name));
    assert_eq!(
        headers,
        [
            Some("=?base64?d8O2cms=?="),
            Some("=?base64?bGluZTEKbGluZTI=?="),
            Some("-7"),
            None
        ]
    );
}

#[test]
fn a_result_that_happens_to_hold_the_token_is_left_alone() {
    let result = json!({"content": [{"type": "text", "text": "sk-1234567890"}]});
    let server = except("tools/call", move |seen| {
        Some(response(200, &seen.result(result.clone())))
    });
    assert_eq!(work(&server).unwrap(), "sk-1234567890");
}

#[test]
fn a_server_that_is_upgraded_is_followed_into_the_new_era() {
    let is_upgraded = AtomicBool::new(false);
    let server = Socket::new(move |seen| {
        let is_new = is_upgraded.fetch_or(seen.method() == "tools/call", Relaxed)
            || seen.method() == "tools/call";
        let refusal = json!({"jsonrpc": "2.0", "id": seen.body["id"], "error": {"code": -32022, "message": "No."}});
        Some(match (is_new, seen.header("mcp-method")) {
            (true, None) => response(400, &refusal.to_string()),
            (true, Some("server/discover")) => response(
                200,
                &seen.result(json!({"supportedVersions": ["2026-07-28"]})),
            ),
            _ => seen.as_usual(),
        })
    });
    assert_eq!(work(&server).unwrap(), "done");
    assert_eq!(
        server.of("tools/call")[1].header("mcp-protocol-version"),
        Some("2026-07-28")
    );
}
