//! A scripted server at the other end of two pipes.

use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::sync::{Arc, Mutex};
use std::thread;

use bespeak_mcp::Client;
use bespeak_mcp::client::ClientBuilder;
use serde_json::{Value, json};

/// One message to the server, which its script may answer in any way.
pub(crate) struct Turn<'a> {
    pub(crate) message: &'a Value,
    /// How often the server had been started before.
    pub(crate) restarts: usize,
    output: &'a mut Option<PipeWriter>,
}

impl Turn<'_> {
    pub(crate) fn method(&self) -> String {
        self.message["method"].as_str().unwrap_or("").into()
    }

    pub(crate) fn line(&mut self, line: impl std::fmt::Display) {
        if let Some(output) = self.output {
            let _ = output.write_all(format!("{line}\n").as_bytes());
        }
    }

    pub(crate) fn result(&mut self, result: Value) {
        self.line(json!({"jsonrpc": "2.0", "id": self.message["id"], "result": result}));
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.result(json!({"content": [{"type": "text", "text": text}]}));
    }

    pub(crate) fn error(&mut self, code: i32, data: Value) {
        let error = json!({"code": code, "message": "No.", "data": data});
        self.line(json!({"jsonrpc": "2.0", "id": self.message["id"], "error": error}));
    }

    pub(crate) fn die(&mut self) {
        *self.output = None;
    }

    /// What a handshake server with the one tool `work` does.
    pub(crate) fn as_usual(&mut self) {
        match &*self.method() {
            "initialize" => {
                self.result(json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}}))
            }
            "tools/list" => {
                self.result(json!({"tools": [{"name": "work", "inputSchema": {"type": "object"}}]}))
            }
            "tools/call" => self.text("done"),
            "ping" => self.result(json!({})),
            method if method.is_empty() || self.message["id"].is_null() => {}
            _ => self.error(-32601, Value::Null),
        }
    }
}

/// All that the server was sent.
#[derive(Clone, Default)]
pub(crate) struct Heard(Arc<Mutex<Vec<Value>>>);

impl Heard {
    pub(crate) fn all(&self) -> Vec<Value> {
        self.0.lock().unwrap().clone()
    }

    pub(crate) fn of(&self, method: &str) -> Vec<Value> {
        self.all()
            .into_iter()
            .filter(|message| message["method"] == method)
            .collect()
    }
}

pub(crate) fn scripted(
    script: impl Fn(&mut Turn<'_>) + Send + Sync + 'static,
) -> (ClientBuilder, Heard) {
    let (script, heard, starts) = (Arc::new(script), Heard::default(), Mutex::new(0..));
    let log = heard.clone();
    let builder = Client::streams("fake", move || {
        let ((input, to_server), (from_server, output)) = (io::pipe()?, io::pipe()?);
        let (script, log, restarts) = (
            script.clone(),
            log.clone(),
            starts.lock().unwrap().next().unwrap(),
        );
        thread::spawn(move || {
            let mut output = Some(output);
            for line in BufReader::new(input).lines() {
                let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
                log.0.lock().unwrap().push(message.clone());
                script(&mut Turn {
                    message: &message,
                    restarts,
                    output: &mut output,
                });
            }
        });
        Ok((from_server, to_server))
    });
    (builder, heard)
}

/// A server that is as usual, except for `method`.
pub(crate) fn except(
    method: &'static str,
    script: impl Fn(&mut Turn<'_>) + Send + Sync + 'static,
) -> (ClientBuilder, Heard) {
    scripted(move |turn| {
        if turn.method() == method {
            script(turn)
        } else {
            turn.as_usual()
        }
    })
}
