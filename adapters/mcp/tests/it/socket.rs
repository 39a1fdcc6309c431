//! A scripted HTTP server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    head: String,
    pub(crate) body: Value,
    /// Which connection it came on.
    pub(crate) connection: usize,
}

impl Seen {
    /// The JSON-RPC method, or else that of HTTP.
    pub(crate) fn method(&self) -> &str {
        self.body["method"]
            .as_str()
            .or(self.head.split(' ').next())
            .unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers
            .find(|header| header.0.eq_ignore_ascii_case(name))
            .map(|header| header.1)
    }

    pub(crate) fn result(&self, result: Value) -> String {
        json!({"jsonrpc": "2.0", "id": self.body["id"], "result": result}).to_string()
    }

    /// What a handshake server with sessions and the one tool `work` answers.
    pub(crate) fn as_usual(&self) -> String {
        let result = match self.method() {
            "server/discover" => {
                return response(
                    400,
                    r#"{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"No session"}}"#,
                );
            }
            "initialize" => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}}),
            "tools/list" => json!({"tools": [{"name": "work"}]}),
            "tools/call" => json!({"content": [{"type": "text", "text": "done"}]}),
            _ => return response(202, ""),
        };
        response(200, &self.result(result)).replacen("\r\n", "\r\nMcp-Session-Id: s1\r\n", 1)
    }
}

pub(crate) fn response(status: u16, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} X\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// A stream, which stays open unless it `ends`.
pub(crate) fn events(text: &str, ends: bool) -> String {
    let head = "HTTP/1.1 200 OK\r\ncontent-type: Text/Event-Stream; charset=utf-8\r\ntransfer-encoding: chunked";
    format!(
        "{head}\r\n\r\n{:x}\r\n{text}\r\n{}",
        text.len(),
        if ends { "0\r\n\r\n" } else { "" }
    )
}

pub(crate) struct Socket {
    pub(crate) url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Socket {
    /// `script` gives the bytes of each response, or `None` to hang up.
    pub(crate) fn new(script: impl Fn(&Seen) -> Option<String> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap());
        let (script, seen) = (Arc::new(script), Arc::<Mutex<Vec<Seen>>>::default());
        let log = seen.clone();
        thread::spawn(move || {
            for (connection, stream) in listener.incoming().enumerate() {
                let (script, log, mut stream) =
                    (script.clone(), log.clone(), BufReader::new(stream.unwrap()));
                thread::spawn(move || -> Option<()> {
                    loop {
                        let request = read(&mut stream, connection)?;
                        log.lock().unwrap().push(request.clone());
                        stream
                            .get_mut()
                            .write_all(script(&request)?.as_bytes())
                            .ok()?;
                    }
                });
            }
        });
        Self { url, seen }
    }

    pub(crate) fn all(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn of(&self, method: &str) -> Vec<Seen> {
        self.all()
            .into_iter()
            .filter(|seen| seen.method() == method)
            .collect()
    }
}

fn read(stream: &mut BufReader<TcpStream>, connection: usize) -> Option<Seen> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).ok().filter(|&len| len > 0)?;
    }
    let mut seen = Seen {
        head,
        body: Value::Null,
        connection,
    };
    if let Some(len) = seen.header("content-length").filter(|&len| len != "0") {
        seen.body = serde_json::from_reader(stream.take(len.parse().unwrap())).ok()?;
    }
    Some(seen)
}
