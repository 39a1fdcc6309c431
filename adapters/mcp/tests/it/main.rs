//! The client against scripted and real servers, the server against raw messages, and each against the
//! other.

mod client_http;
mod config;
mod endpoint;
mod eras;
mod failures;
mod framing;
mod handler;
mod left_out;
mod peers;
mod pipe;
#[cfg(unix)]
mod processes;
mod socket;
mod stdio;
mod toolbox;
mod tools;

use std::time::{Duration, Instant};

use bespeak::Result;
use bespeak::message::{Message, ToolCall};
use bespeak::tool::{Dispatch, Tool, Tools};
use bespeak_mcp::Client;

fn names(tools: &dyn Tools) -> Vec<String> {
    let specs = (0..).map_while(|index| tools.spec(index));
    specs.map(|spec| spec.name().into()).collect()
}

fn run(tools: &Vec<Tool>, name: &str, arguments: &str) -> Result<Message> {
    Dispatch::new(tools).call(ToolCall::new("1", name, arguments))
}

/// The text of a call, after `error: ` if the tool failed.
fn call(client: &Client, name: &str, arguments: &str) -> Result<String> {
    let message = run(&client.tools()?, name, arguments)?;
    let is_error = message.tool_result().unwrap().is_error();
    Ok(format!(
        "{}{}",
        if is_error { "error: " } else { "" },
        message.text()
    ))
}

#[track_caller]
fn eventually(mut is_true: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_true() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}
