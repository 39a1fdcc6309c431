//! Our server on two streams, alone and with our client.

use std::io::{self, BufReader};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use bespeak::cancel::Cancel;
use bespeak::tool::Tools;
use bespeak::{ErrorKind, Event};
use bespeak_mcp::{Client, Server};
use serde_json::json;

use crate::handler::request;
use crate::toolbox::{Toolbox, User, server};
use crate::tools::{Agent, AgentService, calling};
use crate::{call, eventually, run};

/// What must hold between our client and our server, on any transport.
pub(crate) fn check_all(client: &Client, toolbox: &Toolbox) {
    assert_eq!(client.protocol_version().unwrap(), "2026-07-28");
    assert_eq!(call(client, "whoami", "{}").unwrap(), "ada");
    assert_eq!(
        call(client, "echo", r#"{"text": "fail"}"#).unwrap(),
        "error: It failed."
    );
    assert_eq!(
        (client.resources().unwrap(), client.prompts().unwrap()),
        (vec![], vec![])
    );
    let tools = client.tools().unwrap();
    assert_eq!(
        tools.spec(0).unwrap().hints(),
        toolbox.spec(0).unwrap().hints()
    );
    assert_eq!(run(&tools, "draw", "{}").unwrap().view().media().count(), 1);

    let agent = AgentService::builder(calling("draw", "{}"))
        .tools(tools.clone())
        .build()
        .unwrap();
    let mut steps = Vec::new();
    let mut listener = |event: Event| {
        if let Event::ToolProgress(step) = event {
            steps.push(step.message().to_owned());
        }
    };
    agent.act("Draw.", &mut listener).unwrap();
    assert_eq!(steps, ["Half"]);

    let cancel = Cancel::new();
    thread::scope(|scope| {
        let waits = [(); 3].map(|()| scope.spawn(|| cancel.run(|| run(&tools, "wait", "{}"))));
        eventually(|| toolbox.waiting.load(Relaxed) == 3);
        assert_eq!(call(client, "add", r#"{"a": 2, "b": 3}"#).unwrap(), "5");
        cancel.cancel();
        for wait in waits {
            assert_eq!(
                wait.join().unwrap().unwrap_err().kind(),
                ErrorKind::Cancelled
            );
        }
    });
    eventually(|| toolbox.stopped.load(Relaxed) == 3);
    assert_eq!(call(client, "add", r#"{"a": 4, "b": 3}"#).unwrap(), "7");
}

#[test]
fn our_client_and_our_server_work_together() {
    let toolbox = Arc::new(Toolbox::default());
    let served = toolbox.clone();
    let builder = Client::streams("ours", move || {
        let ((input, to_server), (from_server, output)) = (io::pipe()?, io::pipe()?);
        let server = Server::new("test", "1", served.clone());
        thread::spawn(move || {
            server.serve_streams(BufReader::new(input), output, &User("ada".into()))
        });
        Ok((from_server, to_server))
    });
    check_all(&builder.connect().unwrap(), &toolbox);
}

#[test]
fn serving_goes_on_after_junk_and_answers_all_that_came_before_the_end() {
    let add = request(
        "tools/call",
        json!({"name": "add", "arguments": {"a": 2, "b": 3}}),
    );
    let input = format!(
        "\u{FEFF}{add}\r\njunk\n{}\n\n{}{add}",
        "x".repeat(1000),
        format!("{add}\n").repeat(500)
    );
    let mut output = Vec::new();
    server()
        .with_max_message_bytes(200)
        .serve_streams(input.as_bytes(), &mut output, &())
        .unwrap();
    let output = String::from_utf8(output).unwrap();
    let count = |text: &str| output.lines().filter(|line| line.contains(text)).count();
    assert_eq!(
        (
            count(r#""text":"5""#),
            count("not JSON"),
            count("too long"),
            count("")
        ),
        (502, 1, 1, 504)
    );
}

#[test]
fn a_cancelled_call_gets_no_answer() {
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
    let input = format!(
        "{}\n{cancel}\n",
        request("tools/call", json!({"name": "wait"}))
    );
    let mut output = Vec::new();
    server()
        .serve_streams(input.as_bytes(), &mut output, &())
        .unwrap();
    assert_eq!(output, b"");
}
