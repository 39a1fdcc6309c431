//! Whoever misses a tool can find out why, on either side.

use std::sync::{Arc, Mutex};

use bespeak::Result;
use bespeak::tools;
use bespeak_mcp::Client;
use bespeak_mcp::client::ClientBuilder;
use bespeak_mcp::server::{Request, Response, Server};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::handler::request;
use crate::pipe::scripted;
use crate::socket::{Socket, response};
use crate::toolbox::User;

fn log_of<T>(builder: ClientBuilder, ask: impl FnOnce(&Client) -> Result<T>) -> String {
    let log = Arc::new(Mutex::new(Vec::new()));
    let lines = log.clone();
    let builder = builder.on_log(move |line| lines.lock().unwrap().push(line.to_owned()));
    ask(&builder.connect().unwrap()).unwrap();
    log.lock().unwrap().join("\n")
}

#[test]
fn the_client_logs_why_it_leaves_a_tool_out() {
    let server = Socket::new(|seen| {
        let marked = json!({"properties": {"a": {"type": "number", "x-mcp-header": "A"}}});
        let result = json!({"supportedVersions": ["2026-07-28"], "tools": [
            {"name": "work"},
            {"name": "work"},
            {"name": ""},
            {"name": "rest"},
            {"name": "marked", "inputSchema": marked},
        ]});
        Some(response(200, &seen.result(result)))
    });
    let builder = Client::http(&server.url).allow(["work", "marked", "wrok"]);
    assert_snapshot!(log_of(builder, Client::tools), @r"
    the tool `work` is left out: an earlier one has that name
    a tool is left out: it has no name
    the tool `rest` is left out: `allow` does not name it
    the tool `marked` is left out: its x-mcp-header is not on a string, an integer or a boolean
    the tool `wrok` is allowed, but the server does not list it
    ");
}

#[test]
fn the_client_logs_why_a_list_is_short() {
    let (builder, _) = scripted(|turn| match &*turn.method() {
        "initialize" => turn.result(json!({"protocolVersion": "2025-11-25"})),
        "tools/list" => turn.error(-32603, Value::Null),
        "prompts/list" => turn.result(json!({"prompts": [{}]})),
        "resources/list" => turn.result(json!({"resources": [{"name": "a"}]})),
        "resources/templates/list" => turn.result(json!({})),
        _ => turn.as_usual(),
    });
    let log = log_of(builder, |client| {
        client.tools()?;
        client.prompts()?;
        client.resources()?;
        client.resource_templates()
    });
    assert_snapshot!(log, @r"
    the server declares no tools, and refused `tools/list`: No.
    a prompt is left out: it has no name
    a resource is left out: it has no uri
    the server answered `resources/templates/list` with no list of `resourceTemplates`
    ");
}

struct Personal;

#[tools]
impl Personal {
    #[tool]
    fn whoami(&self, #[context] user: &User) -> String {
        user.0.clone()
    }

    #[tool]
    fn session(&self, #[memory_id] id: &str) -> String {
        id.into()
    }
}

#[test]
fn the_server_tells_its_owner_and_not_the_client_why_a_tool_is_hidden() {
    static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let server = Server::new("test", "1", Personal)
        .on_error(|error| LOG.lock().unwrap().push(error.to_string()));
    let (user, list) = (User("Ada".into()), request("tools/list", json!({})));
    let call = request("tools/call", json!({"name": "whoami"}));
    let (list, call) = (
        Request::line(list.as_bytes()),
        Request::line(call.as_bytes()),
    );
    let supplied = list.with_context(&user).with_memory_id("ada");
    for request in [list, call.with_context(&7), supplied] {
        let mut response = Response::new();
        server.handle(request, &mut response).unwrap();
        let body = String::from_utf8(response.into_body()).unwrap();
        assert!(!body.contains("needs"), "{body}");
    }
    assert_snapshot!(LOG.lock().unwrap().join("\n"), @r"
    the tool `whoami` is left out: it needs a context, and the request has none
    the tool `session` is left out: it needs a memory id, and neither the server nor the request has one
    the tool `whoami` is left out: it needs a context of another type than the request's
    ");
}
