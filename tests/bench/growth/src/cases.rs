//! Each case makes its input, and returns the work to measure.

use std::collections::BTreeMap;

use bespeak::message::Message;
use bespeak::model::{self, Chat, Model, Reply};
use bespeak::{Describe, Event, Prompt, Result, Service, output, template};
use bespeak_providers::transport::{Body, Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) type Work = Box<dyn Fn() -> Result<()>>;
type Fields = BTreeMap<String, String>;
pub(crate) type Sized = fn(usize) -> Work;

pub(crate) const AWKWARD: [(&str, Sized); 21] = [
    ("all `{`", |size| read::<Fields>("Here ", "{", "", size)),
    ("all `[`", |size| read::<Value>("", "[", "", size)),
    ("unclosed brackets in prose", |size| {
        read::<Vec<u8>>("See ", "[a ", "", size)
    }),
    ("unclosed comments", |size| {
        read::<Fields>("See ", "{a/*", "", size)
    }),
    ("all quotes", |size| {
        read::<Fields>("{\"a\": \"x", "\"", "}", size)
    }),
    ("bare inner quotes", |size| {
        read::<Fields>("{\"a\": \"", "x \"y\", ", "z\"}", size)
    }),
    ("code fences", |size| {
        read::<Vec<String>>("", "```\n", "", size)
    }),
    ("equal rival objects", |size| {
        read::<Fields>("", "{\"a\": \"b\"} ", "", size)
    }),
    ("equal rival numbers", |size| {
        read::<u8>("", "so 7 and ", "", size)
    }),
    ("equal labelled answers", |size| {
        read::<u8>("", "Answer: 7\n", "", size)
    }),
    ("lines of keys and values", |size| {
        read::<Fields>("", "a: b\n", "", size)
    }),
    ("closing think tags", |size| {
        read::<String>("a", "\n</think> ", "", size)
    }),
    ("one endless number", |size| {
        read::<f64>("0.", "3", "", size)
    }),
    ("one endless bare value", |size| {
        read::<Fields>("{a: ", "word, ", "end}", size)
    }),
    ("bulleted lines", |size| {
        read::<Vec<u8>>("", "- 1\n", "", size)
    }),
    ("one endless line of items", |size| {
        read::<Vec<u8>>("", "1, ", "", size)
    }),
    ("a template of braces", braces),
    ("one-byte interleaved call fragments", fragments),
    ("a plain reply in one-byte chunks", |size| {
        wire(
            false,
            r#"{"choices":[{"message":{"content":""#,
            "word ",
            r#""},"finish_reason":"stop"}]}"#,
            size,
        )
    }),
    ("a stream in one-byte chunks", |size| {
        wire(
            true,
            "",
            "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n",
            "data: [DONE]\n\n",
            size,
        )
    }),
    ("one endless line of a stream", |size| {
        wire(true, ": ", "x", "", size)
    }),
];

pub(crate) type Endless = (&'static str, fn() -> Work);

pub(crate) const ENDLESS: [Endless; 4] = [
    ("endless text", || {
        endless(|reply| reply.text("sixteen letters."))
    }),
    ("endless calls", || {
        endless(|reply| reply.start_call().map(drop))
    }),
    ("endless one-byte fragments", || {
        endless(|reply| reply.text("a").and_then(|()| reply.reasoning("b")))
    }),
    ("a message of 100 MB", huge_message),
];

pub(crate) fn input(head: &str, unit: &str, tail: &str, size: usize) -> String {
    [head, &unit.repeat(size / unit.len()), tail].concat()
}

fn read<T: DeserializeOwned + Describe>(head: &str, unit: &str, tail: &str, size: usize) -> Work {
    let text = input(head, unit, tail, size);
    Box::new(move || output::read::<T>(&text).map(drop))
}

fn braces(size: usize) -> Work {
    let text = input("", "{{a ", "", size);
    Box::new(move || template::render(&text, &()).map(drop))
}

fn send(model: &dyn Model, is_streamed: bool) -> Result<()> {
    let (messages, mut listener) = ([Message::user("Go")], |_: Event<'_>| ());
    let chat =
        Chat::new(&messages).with_limits(bespeak::Limits::new().with_transcript_bytes(256 << 20));
    if is_streamed {
        chat.with_stream(&mut listener)
    } else {
        chat
    }
    .send(model)
    .map(drop)
}

fn fragments(size: usize) -> Work {
    let model = model::from_fn(move |call| {
        let mut reply = call.reply();
        let slots = (0..128)
            .map(|_| reply.start_call())
            .collect::<Result<Vec<_>>>()?;
        slots
            .iter()
            .cycle()
            .take(size)
            .try_for_each(|slot| reply.call_arguments(*slot, "x"))
    });
    Box::new(move || send(&model, false))
}

fn wire(is_streamed: bool, head: &str, unit: &str, tail: &str, size: usize) -> Work {
    let provider = Provider::openai_compatible("http://127.0.0.1");
    let model = ChatModel::new(Drip(input(head, unit, tail, size)), provider, "any");
    Box::new(move || send(&model, is_streamed))
}

/// Answers with its text, a byte at a time. It opens no connection.
struct Drip<T>(T);

impl Transport for Drip<String> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        exchange.receive(&Head::new(200), &mut Drip(self.0.as_bytes()))
    }
}

impl Body for Drip<&[u8]> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.0.read(&mut buffer[..1])
    }
}

fn endless(step: fn(&mut Reply<'_>) -> Result<()>) -> Work {
    let model = model::from_fn(move |call| {
        let mut reply = call.reply();
        loop {
            step(&mut reply)?;
        }
    });
    Box::new(move || Service::builder(model).build()?.ask(Prompt::text("Go")))
}

fn huge_message() -> Work {
    let text = "x".repeat(100_000_000);
    Box::new(move || {
        Service::builder(model::from_fn(|_| Ok(())))
            .build()?
            .ask(Prompt::text(&text))
    })
}
