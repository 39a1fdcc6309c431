//! A message to an MCP server, as a line and over HTTP, in a buffer of any size. Whatever it is, the
//! response is JSON-RPC, and a request with an id gets that id back.

#![no_main]

use bespeak::tool::Invocation;
use bespeak::{Result, tools};
use bespeak_mcp::server::{Request, Response, Server};
use serde_json::Value;

struct Toolbox;

#[tools]
impl Toolbox {
    #[tool]
    fn echo(
        &self,
        text: &str,
        sizes: Option<Vec<f32>>,
        #[call] call: &mut Invocation<'_>,
    ) -> Result<String> {
        for size in sizes.into_iter().flatten() {
            call.report(size.into(), None, text)?;
        }
        Ok(text.into())
    }
}

fn respond(request: Request<'_>, buffer_len: usize) -> (u16, String) {
    let mut response = Response::new();
    // A tool's panic would be caught, and hide one of ours.
    let server = Server::new("fuzz", "1", Toolbox)
        .on_error(|error| assert!(!error.to_string().contains("panicked")));
    server
        .handle_in(&mut vec![0; buffer_len], request, &mut response)
        .unwrap();
    (
        response.status(),
        String::from_utf8(response.into_body()).unwrap(),
    )
}

fn assert_json(line: &str) {
    serde_json::from_str::<serde::de::IgnoredAny>(line).unwrap();
    assert!(
        line.trim_start_matches('[')
            .starts_with(r#"{"jsonrpc":"2.0","#)
    );
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The body, and then a header on each line.
    let mut lines = bytes.split(|&byte| byte == b'\n');
    let body = lines.next().unwrap();
    let buffer_len = bytes.len() * 7 % 600;

    let (_, response) = respond(Request::line(body), buffer_len);
    response.lines().for_each(assert_json);
    if let Ok(request) = serde_json::from_slice::<Value>(body)
        && request["id"].is_string()
        && request["method"].is_string()
        // Of a repeated key, serde_json takes the last.
        && request.to_string().len() == body.len()
    {
        let last: Value = serde_json::from_str(response.lines().last().unwrap()).unwrap();
        assert!(last["id"] == request["id"] || last["error"]["code"] == -32700);
    }

    let headers = lines.filter_map(|line| str::from_utf8(line).ok()?.split_once(':'));
    let headers: Vec<_> = headers
        .map(|(name, value)| (name, value.as_bytes()))
        .collect();
    let (status, response) = respond(Request::http("POST", &headers, body), buffer_len);
    assert_eq!(status == 202, response.is_empty());
    let messages = response.lines().filter(|line| !line.is_empty());
    messages.for_each(|line| assert_json(line.trim_start_matches("data: ")));
});
