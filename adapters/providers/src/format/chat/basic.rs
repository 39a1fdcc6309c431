//! The part of chat completions that a small device needs: text, tools and schemas, not streamed.

use bespeak::ErrorKind;
use bespeak::message::{MessageRef, Role};
use bespeak::model::{Reply, Slot, Usage};

use super::finish;
use super::request::{self, open_function};
use crate::draft::Draft;
use crate::failure::Failure;
use crate::format::Reading;
use crate::json::{Reader, Writer};

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.field("model", draft.model).key("messages").array();
    for each in draft.request.messages() {
        out.object().field("role", request::role(draft, each));
        message(out, each);
        out.end_object();
    }
    out.end_array();
    request::tools(out, draft);
    request::settings(out, draft);
}

#[inline(never)]
fn message(out: &mut Writer<'_>, message: MessageRef<'_>) {
    if message.media().next().is_some() {
        out.unsupported("media");
    }
    if let Some(result) = message.tool_result() {
        out.field("tool_call_id", result.id());
    }
    let has_calls = message.role() == Role::Assistant && message.tool_calls().next().is_some();
    match message.text() {
        "" if has_calls => out.key("content").raw("null"),
        text => out.key("content").text_with_speaker(message.name(), text),
    };
    if has_calls {
        out.key("tool_calls").array();
        for call in message.tool_calls() {
            open_function(out).key("name").name(call.name());
            out.key("arguments").arguments_string(call).end_object();
            out.field("id", call.id()).end_object();
        }
        out.end_array();
    }
}

pub(super) fn read(json: &mut Reader<'_>, reading: Reading<'_, '_, '_>) {
    let mut decoder = Decoder {
        reply: reading.call.reply(),
        failure: reading.failure,
        slot: None,
        has_message: false,
        counts: [0; 2],
    };
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        match key {
            "choices" => json.first(&mut |json| decoder.members(json, 0)),
            "usage" => decoder.members(json, 0),
            _ => decoder.failure.member(json, key),
        }
    }
    if decoder.failure.has_happened(decoder.has_message) {
        decoder.failure.raise(json.fault);
    } else if !decoder.has_message {
        json.stop(ErrorKind::Malformed, "the response holds no reply");
    }
    json.expect_end();
    let [input, output] = decoder.counts.map(u64::from);
    decoder.reply.usage(Usage::new(input, output));
}

struct Decoder<'a, 'f> {
    reply: Reply<'a>,
    failure: &'a mut Failure<'f>,
    /// The call that is being read.
    slot: Option<Slot>,
    has_message: bool,
    counts: [u32; 2],
}

impl Decoder<'_, '_> {
    /// Reads a choice, its message, a call, its function, or the usage. They share no keys.
    fn members(&mut self, json: &mut Reader<'_>, depth: u8) {
        let fault = json.fault;
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match (key, depth) {
                ("message", 0) | ("function", 2) => {
                    self.has_message |= json.peek() == Some(b'{');
                    self.members(json, depth + 1);
                }
                ("tool_calls", 1) => {
                    let mut calls = json.array();
                    while calls.next(json) {
                        self.slot = fault.check(self.reply.start_call());
                        self.members(json, 2);
                    }
                }
                ("content" | "refusal", 1) | ("id", 2) | ("name" | "arguments", 3) => {
                    if json.peek() == Some(b'[') {
                        json.stop(ErrorKind::Malformed, "the reply's content is not text");
                    }
                    json.text_or_json(&mut |piece| {
                        fault.check(self.push(key, piece));
                    });
                }
                ("finish_reason", 0) => {
                    if let Some(reason) = finish::read(json, self.failure) {
                        self.reply.finish(reason);
                    }
                }
                ("error", 0) => self.failure.member(json, key),
                ("prompt_tokens", 0) => self.counts[0] = json.count().unwrap_or(0),
                ("completion_tokens", 0) => self.counts[1] = json.count().unwrap_or(0),
                _ => json.skip(),
            }
        }
    }

    fn push(&mut self, key: &str, piece: &str) -> bespeak::Result<()> {
        match (key, self.slot) {
            ("content", _) => self.reply.text(piece),
            ("refusal", _) => self.reply.refusal(piece),
            ("id", Some(slot)) => self.reply.call_id(slot, piece),
            ("name", Some(slot)) => self.reply.call_name(slot, piece),
            (_, Some(slot)) => self.reply.call_arguments(slot, piece),
            (_, None) => Ok(()),
        }
    }
}
