//! What an MCP server says, a line for each request. The client neither panics nor hangs, and sends
//! nothing but JSON. An input that opens with a colon, as a comment does, is a stream of [`events`].

#![no_main]

mod events;

use std::io::{self, PipeWriter, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::vec::IntoIter;

use bespeak::message::ToolCall;
use bespeak::tool::Dispatch;
use bespeak::{ErrorKind, Result};
use bespeak_mcp::Client;
use serde::Deserialize;

/// The writer that the client is given.
struct Server {
    lines: Arc<Mutex<IntoIter<Vec<u8>>>>,
    output: PipeWriter,
}

#[derive(Deserialize)]
struct Request {
    id: u64,
    #[serde(rename = "method")]
    _method: String,
}

impl Write for Server {
    fn write(&mut self, message: &[u8]) -> io::Result<usize> {
        serde_json::from_slice::<serde::de::IgnoredAny>(message).unwrap();
        if let Ok(Request { id, .. }) = serde_json::from_slice(message) {
            let line = self.lines.lock().unwrap().next().unwrap_or_default();
            // If the line was no answer, this one is, so that no time goes to waiting.
            let refusal = format!("\n{{\"jsonrpc\":\"2.0\",\"id\":{id},\"error\":{{}}}}\n");
            self.output
                .write_all(&[&line, refusal.as_bytes()].concat())?;
        }
        Ok(message.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn converse(client: &Client) -> Result<()> {
    let tools = client.tools()?;
    let names: Vec<_> = Dispatch::new(&tools)
        .specs()
        .map(|spec| spec.name().to_owned())
        .collect();
    for name in names.iter().take(3) {
        Dispatch::new(&tools).call(ToolCall::new("1", name, "{}"))?;
    }
    for resource in client.resources()?.iter().take(1) {
        client.read(resource.uri())?;
    }
    for prompt in client.prompts()?.iter().take(1) {
        client.prompt(prompt.name(), &[])?;
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if bytes.starts_with(b":") {
        return events::check(bytes);
    }
    let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').map(Vec::from).collect();
    let lines = Arc::new(Mutex::new(lines.into_iter()));
    let builder = Client::streams("fuzz", move || {
        let ((input, output), lines) = (io::pipe()?, lines.clone());
        Ok((input, Server { lines, output }))
    });
    let outcome = builder
        .timeout(Duration::from_secs(10))
        .connect()
        .and_then(|client| converse(&client));
    assert_ne!(
        outcome.err().map(|error| error.kind()),
        Some(ErrorKind::Timeout)
    );
});
