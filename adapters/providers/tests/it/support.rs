use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use bespeak::message::Message;
use bespeak::model::{Chat, Response};
use bespeak::stream::WithToolCallDeltas;
use bespeak::{Error, Event, Result};
use bespeak_providers::transport::{Body, Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};
use serde_json::Value;

pub(crate) const KEY: &str = "sk-test-0123456789abcdef";

/// A provider at a loopback address, with a key.
pub(crate) fn local(provider: Provider) -> Provider {
    provider.with_base_url("http://127.0.0.1:9").with_key(KEY)
}

pub(crate) fn compatible() -> Provider {
    local(Provider::openai_compatible(""))
}

/// Answers requests from a script, and keeps them.
pub(crate) struct Server {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(&'static str, &'static str)>,
    pub(crate) piece: usize,
    pub(crate) bodies: RefCell<VecDeque<Vec<u8>>>,
    pub(crate) requests: RefCell<Vec<Sent>>,
}

impl Server {
    pub(crate) fn new<B: AsRef<[u8]>>(bodies: impl IntoIterator<Item = B>) -> Self {
        Server {
            status: 200,
            headers: Vec::new(),
            piece: usize::MAX,
            bodies: RefCell::new(bodies.into_iter().map(|b| b.as_ref().to_vec()).collect()),
            requests: RefCell::default(),
        }
    }
}

impl Transport for Server {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let mut body = Vec::new();
        exchange.write_body(&mut |piece| {
            body.extend_from_slice(piece);
            Ok(())
        })?;
        assert_eq!(exchange.body_len()?, body.len());
        let headers = exchange.headers();
        self.requests.borrow_mut().push(Sent {
            url: exchange.url().to_string(),
            headers: headers
                .map(|h| format!("{}: {}", h.name(), h.value()))
                .collect(),
            body: String::from_utf8(body).unwrap(),
        });

        let mut head = Head::new(self.status);
        for (name, value) in &self.headers {
            head.header(name, value.as_bytes());
        }
        let body = self.bodies.borrow_mut().pop_front().unwrap_or_default();
        exchange.receive(&head, &mut Pieces(&body, self.piece))
    }
}

struct Pieces<'a>(&'a [u8], usize);

impl Body for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let room = buffer.len().min(self.1);
        self.0.read(&mut buffer[..room])
    }
}

pub(crate) struct Sent {
    pub(crate) url: String,
    pub(crate) headers: Vec<String>,
    pub(crate) body: String,
}

impl Sent {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error}: {}", self.body))
    }
}

/// The body keeps its own bytes, with a line for each field and for each item of a field.
impl fmt::Display for Sent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json();
        writeln!(f, "POST {}\n{}\n", self.url, self.headers.join("\n"))?;
        let (mut open, mut in_string, mut is_escaped) = (String::new(), false, false);
        for letter in self.body.chars() {
            write!(f, "{letter}")?;
            match letter {
                _ if is_escaped => is_escaped = false,
                '\\' => is_escaped = true,
                '"' => in_string = !in_string,
                _ if in_string => {}
                '{' | '[' => open.push(letter),
                '}' | ']' => drop(open.pop()),
                _ => {}
            }
            if !in_string && "[,".contains(letter) && matches!(&*open, "{" | "{[") {
                write!(f, "\n{:1$}", "", open.len())?;
            }
        }
        Ok(())
    }
}

/// What `chat` sends to `provider`, or why it sends nothing.
pub(crate) fn sent(provider: &Provider, chat: Chat<'_>) -> Result<Sent> {
    let server = Server::new([""]);
    let result = chat.send(&ChatModel::new(&server, provider.clone(), "toy"));
    server
        .requests
        .take()
        .pop()
        .ok_or_else(|| result.unwrap_err())
}

pub(crate) fn ask(provider: &Provider, server: &Server, is_streamed: bool) -> Result<Response> {
    let messages = [Message::user("Hello")];
    let mut heard = String::new();
    let mut arguments = BTreeMap::<usize, String>::new();
    let mut listener = |event: Event<'_>| match event {
        Event::Text(text) => heard.push_str(text),
        Event::ToolCallDelta(delta) => {
            *arguments.entry(delta.index()).or_default() += delta.arguments()
        }
        _ => {}
    };
    let mut listener = WithToolCallDeltas::new(&mut listener);
    let mut chat = Chat::new(&messages);
    if is_streamed {
        chat = chat.with_stream(&mut listener);
    }
    let reply = chat.send(&ChatModel::new(server, provider.clone(), "toy"))?;
    if is_streamed && reply.finish_reason() != bespeak::model::FinishReason::Refusal {
        assert_eq!(heard, reply.message().text());
        for (index, call) in reply.message().tool_calls().enumerate() {
            let streamed = arguments
                .remove(&index)
                .filter(|text| !text.trim().is_empty());
            assert_eq!(streamed.as_deref().unwrap_or("{}"), call.arguments());
        }
        assert!(arguments.is_empty(), "deltas of no call: {arguments:?}");
    }
    Ok(reply)
}

/// Decodes `body` in pieces of several sizes, blocking and polled, which must all give the same result.
pub(crate) fn decode(provider: &Provider, status: u16, body: impl AsRef<[u8]>) -> Result<Response> {
    let body = body.as_ref();
    let is_streamed = body.ends_with(b"\n");
    for piece in [1 + body.len() / 200, 61 + body.len() / 20] {
        crate::in_parts::check(provider, status, body, is_streamed, piece);
    }
    let [whole, others @ ..] = [usize::MAX, 1, 2, 7, 61].map(|piece| {
        let server = Server {
            status,
            piece,
            ..Server::new([body])
        };
        ask(provider, &server, is_streamed)
    });
    for other in others {
        assert_eq!(format!("{whole:?}"), format!("{other:?}"));
    }
    whole
}

pub(crate) fn reply(provider: &Provider, body: impl AsRef<[u8]>) -> Response {
    decode(provider, 200, body).unwrap()
}

pub(crate) fn failure(provider: &Provider, status: u16, body: impl AsRef<[u8]>) -> Error {
    decode(provider, status, body).unwrap_err()
}

/// One server-sent event for each line.
pub(crate) fn events(lines: &str) -> String {
    let lines = lines.trim().lines();
    lines
        .map(|line| format!("data: {}\n\n", line.trim()))
        .collect()
}

/// A stream of chat completions with one delta for each line.
pub(crate) fn deltas(lines: &str) -> String {
    let chunk = |delta| format!(r#"{{"id":"c1","choices":[{{"delta":{delta}}}]}}"#) + "\n";
    events(&(lines.trim().lines().map(chunk).collect::<String>() + "[DONE]"))
}

/// The same JSON documents, one a line, with the keys of every object in reverse order.
fn reversed(lines: &str) -> String {
    fn write(value: &Value) -> String {
        match value {
            Value::Object(members) => {
                let member = |(key, value): (&String, _)| format!("{key:?}:{}", write(value));
                let members: Vec<_> = members.iter().rev().map(member).collect();
                format!("{{{}}}", members.join(","))
            }
            Value::Array(items) => {
                format!(
                    "[{}]",
                    items.iter().map(write).collect::<Vec<_>>().join(",")
                )
            }
            scalar => scalar.to_string(),
        }
    }
    let documents = serde_json::Deserializer::from_str(lines).into_iter();
    let documents: Vec<_> = documents.map(|value| write(&value.unwrap())).collect();
    documents.join("\n")
}

/// The documents as written, with their keys sorted, and with their keys reversed.
pub(crate) fn key_orders(lines: &str) -> [String; 3] {
    let documents = serde_json::Deserializer::from_str(lines).into_iter::<Value>();
    let sorted: Vec<_> = documents.map(|value| value.unwrap().to_string()).collect();
    [lines.to_owned(), sorted.join("\n"), reversed(lines)]
}
