//! The server's handler, message by message.

use bespeak::tool::Tool;
use bespeak::{Error, ErrorKind};
use bespeak_mcp::server::{Request, Response, Server};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::toolbox::{User, server};

fn respond(request: Request<'_>) -> (u16, String) {
    let (mut response, mut fixed) = (Response::new(), Response::new());
    server().handle(request, &mut response).unwrap();
    server()
        .handle_in(&mut [0; 4096], request, &mut fixed)
        .unwrap();
    let (status, body) = (response.status(), response.into_body());
    assert_eq!(body, fixed.into_body());
    (status, String::from_utf8(body).unwrap())
}

fn answer(line: &str) -> String {
    respond(Request::line(line.as_bytes())).1
}

pub(crate) fn request(method: &str, params: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()
}

fn stateless(method: &str, mut params: Value) -> String {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    request(method, params)
}

fn calling(name: &str, arguments: Value) -> String {
    request("tools/call", json!({"name": name, "arguments": arguments}))
}

#[test]
fn both_eras_are_answered() {
    let lines = [
        request("initialize", json!({"protocolVersion": "2024-11-05"})),
        request("initialize", json!({"protocolVersion": "2099-01-01"})),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
        request("ping", json!({})),
        request("tools/list", Value::Null),
        calling("add", json!({"a": 2, "b": 3})),
        stateless("server/discover", json!({})),
        stateless(
            "tools/call",
            json!({"name": "draw", "_meta": {"progressToken": "t"}}),
        ),
    ];
    insta::assert_snapshot!(lines.map(|line| answer(&line)).concat());
}

#[test]
fn bad_arguments_and_panics_are_tool_errors_that_keep_secrets() {
    let lines = [
        calling("add", json!({"a": "two", "b": 3})),
        calling("add", Value::Null),
        calling("add", json!([2, 3])),
        calling("add", json!({"a": i32::MAX, "b": 1})),
        calling("echo", json!({"text": "fail"})),
        calling("echo", json!({"text": "abort"})),
    ];
    let answers = lines.map(|line| answer(&line));
    assert!(
        answers
            .iter()
            .all(|answer| answer.contains(r#""isError":true"#) && !answer.contains("secret")),
        "{answers:#?}"
    );
    insta::assert_snapshot!(answers.concat());
}

#[test]
fn junk_is_a_protocol_error() {
    let lines = [
        "hello".into(),
        "[".repeat(100_000),
        "[]".into(),
        r#"{"id":"a","method":"ping"}"#.into(),
        r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#.into(),
        r#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.into(),
        r#"{"jsonrpc":"2.0","id":18446744073709551616,"method":"a\"b"}"#.into(),
        request("tools/call", json!(7)),
        calling("whoami", json!({})),
        request("tools/list", json!({"cursor": "x"})),
        request("server/discover", json!({})),
        stateless("ping", json!({})),
        stateless("tools/list", json!({})).replace("2026-07-28", "2031-01-01"),
    ];
    insta::assert_snapshot!(lines.map(|line| answer(&line)).concat());
    assert!(respond(Request::line(b"\xff")).1.contains("-32700"));
    assert_eq!(answer(" \r\n"), "");
}

#[test]
fn a_batch_is_answered_as_one() {
    let note = r#"{"jsonrpc":"2.0","method":"x"}"#;
    let draw = request(
        "tools/call",
        json!({"name": "draw", "_meta": {"progressToken": 1}}),
    );
    let answers: Value = serde_json::from_str(&answer(&format!("[{note},{draw}, 7]"))).unwrap();
    assert_eq!(
        (
            &answers[0]["result"]["isError"],
            &answers[1]["error"]["code"]
        ),
        (&json!(false), &json!(-32600))
    );
    assert_eq!(answer(&format!("[{note}]")), "");
}

#[test]
fn a_context_decides_what_is_listed_and_run() {
    let (user, list) = (User("ada".into()), request("tools/list", json!({})));
    let as_ada = |line: &str| respond(Request::line(line.as_bytes()).with_context(&user)).1;
    assert!(as_ada(&list).contains("whoami") && !answer(&list).contains("whoami"));
    assert!(as_ada(&calling("whoami", json!({}))).contains(r#""text":"ada""#));
}

#[test]
fn a_buffer_of_any_size_gives_the_result_or_a_tool_error() {
    let line = calling("echo", json!({"text": "é\n".repeat(10)}));
    let texts = (0..250).map(|size| {
        let mut response = Response::new();
        server()
            .handle_in(
                &mut vec![0; size],
                Request::line(line.as_bytes()),
                &mut response,
            )
            .unwrap();
        let result =
            serde_json::from_slice::<Value>(&response.into_body()).unwrap()["result"].take();
        (result["isError"] == false).then(|| result["content"][0]["text"].clone())
    });
    let mut texts: Vec<_> = texts.collect();
    texts.dedup();
    assert_eq!(texts, [None, Some("é\n".repeat(10).into())]);
}

#[test]
fn a_failure_of_the_sink_is_returned() {
    let line = request("tools/list", json!({}));
    let mut sink = |_: &[u8]| Err(Error::new(ErrorKind::Connection, "unplugged"));
    assert_eq!(
        server()
            .handle(Request::line(line.as_bytes()), &mut sink)
            .unwrap_err()
            .to_string(),
        "unplugged"
    );
}

fn over_http(method: &str, headers: &[(&str, &str)], body: &str) -> (u16, Value) {
    let headers: Vec<_> = headers
        .iter()
        .map(|(name, value)| (*name, value.as_bytes()))
        .collect();
    let request = Request::http(method, &headers, body.as_bytes());
    let (status, body) = respond(request.with_origins(&["https://app.example.com"]));
    (
        status,
        serde_json::from_str::<Value>(&body)
            .map_or(body.into(), |json| json["error"]["code"].clone()),
    )
}

#[test]
fn only_pages_on_this_machine_and_allowed_ones_are_served() {
    let status = |origin| over_http("POST", &[("Origin", origin)], &request("ping", json!({}))).0;
    for origin in [
        "http://localhost",
        "http://127.0.0.1:6274",
        "https://[::1]:80",
        "http://[::1]",
        "https://APP.example.com",
    ] {
        assert_eq!(status(origin), 200, "{origin}");
    }
    for origin in [
        "null",
        "",
        "http://localhost.example.com",
        "http://127.0.0.1.example.com:80",
        "http://localhost:80@example.com",
        "http://app.example.com",
    ] {
        assert_eq!(status(origin), 403, "{origin}");
    }
}

#[test]
fn headers_must_repeat_the_body() {
    let body = stateless(
        "tools/call",
        json!({"name": "echo", "arguments": {"text": "hi"}}),
    );
    let (version, method) = (
        ("MCP-Protocol-Version", "2026-07-28"),
        ("mcp-method", "tools/call"),
    );
    let named = |name| over_http("POST", &[version, method, ("Mcp-Name", name)], &body);
    let (served, mismatch) = ((200, Value::Null), (400, json!(-32020)));
    assert_eq!(
        [named(" echo "), named("=?base64?ZWNobw==?=")],
        [served.clone(), served]
    );
    for name in [
        "ECHO",
        "ech",
        "=?base64?ZWNobw?=",
        "=?base64?ZWNo?=",
        "=?BASE64?ZWNobw==?=",
    ] {
        assert_eq!(named(name), mismatch, "{name}");
    }
    let name = ("mcp-name", "echo");
    for headers in [
        &[version, method][..],
        &[version, name],
        &[method, name],
        &[version, method, name, name],
    ] {
        assert_eq!(over_http("POST", headers, &body), mismatch);
    }
}

#[test]
fn statuses_follow_the_era() {
    let (version, method) = (("mcp-protocol-version", "2026-07-28"), ("mcp-method", "x"));
    assert_eq!(
        over_http("POST", &[version, method], &stateless("x", json!({}))),
        (404, json!(-32601))
    );
    assert_eq!(
        over_http("POST", &[], &request("x", json!({}))),
        (200, json!(-32601))
    );
    assert_eq!(
        over_http("POST", &[version, method], &request("x", json!({}))),
        (400, json!(-32602))
    );
    assert_eq!(
        over_http(
            "POST",
            &[("mcp-protocol-version", "1")],
            &request("ping", json!({}))
        )
        .0,
        400
    );
    assert_eq!(
        over_http("POST", &[], r#"{"jsonrpc":"2.0","method":"x"}"#),
        (202, json!(""))
    );
    assert_eq!(over_http("POST", &[], ""), (400, json!(-32700)));
    assert_eq!(over_http("GET", &[], "").0, 405);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_and_id_come_back_whole_on_one_line(text in "(?s).{1,40}", id in "(?s).{0,9}") {
        let params = json!({"name": "echo", "arguments": {"text": text}});
        let line = answer(&format!("{:#}", json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})));
        prop_assert_eq!(line.matches('\n').count(), 1);
        let json: Value = serde_json::from_str(&line).unwrap();
        prop_assert_eq!((&json["id"], &json["result"]["content"][0]["text"]), (&json!(id), &json!(text)));
    }
}

#[test]
fn a_run_time_schema_is_listed_as_written_and_its_marked_arguments_are_compared() {
    let schema = r#"{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}},"if":{"required":["n"]}}"#;
    let tools = [("marked", schema), ("bare", "{}")]
        .map(|(name, schema)| Tool::new(name, "", schema.parse().unwrap(), |_| Ok(())));
    let server = Server::new("test", "1", Vec::from(tools));
    let respond = |request: Request<'_>| {
        let mut response = Response::new();
        server.handle(request, &mut response).unwrap();
        (
            response.status(),
            String::from_utf8(response.into_body()).unwrap(),
        )
    };
    let (_, list) = respond(Request::line(request("tools/list", json!({})).as_bytes()));
    assert!(
        list.contains(schema) && list.matches(r#""inputSchema":{"type":"object""#).count() == 2,
        "{list}"
    );

    let status = |arguments: Value, name: &str, value: &str| {
        let headers = [
            ("mcp-protocol-version", "2026-07-28"),
            ("mcp-method", "tools/call"),
            ("mcp-name", "marked"),
            (name, value),
        ];
        let body = stateless(
            "tools/call",
            json!({"name": "marked", "arguments": arguments}),
        );
        respond(Request::http(
            "POST",
            &headers.map(|(name, value)| (name, value.as_bytes())),
            body.as_bytes(),
        ))
        .0
    };
    assert_eq!(
        [
            status(json!({"n": 7}), "Mcp-Param-N", "7"),
            status(json!({}), "other", "7")
        ],
        [200; 2]
    );
    assert_eq!(
        [
            status(json!({"n": 7}), "mcp-param-n", "8"),
            status(json!({"n": 7}), "other", "7"),
            status(json!({}), "mcp-param-n", "7")
        ],
        [400; 3]
    );
}
