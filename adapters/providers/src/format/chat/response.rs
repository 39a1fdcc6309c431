//! Reads a completion, or the chunks of one: they differ only in `message` and `delta`.

use core::task::{Poll, ready};

use bespeak::ErrorKind;
use bespeak::model::FinishReason;

use super::calls::{Fragment, Latest};
use super::finish;
use crate::assembly::{Assembly, Field, Target};
use crate::format::Decoders;
use crate::json::{Preamble, Reader};
use crate::token::Inline;

/// Reads the value of `reasoning_details`.
pub(super) type Details<'a> = &'a mut dyn FnMut(&mut Reader<'_>, &mut Assembly<'_, '_>);

pub(super) fn read(
    json: &mut Reader<'_>,
    reply: &mut Assembly<'_, '_>,
    decoders: &mut Decoders,
) -> Poll<()> {
    read_with(json, reply, &mut decoders.chat, &mut |json, _| json.skip())
}

pub(super) fn read_with(
    json: &mut Reader<'_>,
    reply: &mut Assembly<'_, '_>,
    earlier: &mut Decoder,
    details: Details<'_>,
) -> Poll<()> {
    let mut chunks = Chunks { details, earlier };
    ready!(reply.read_objects(json, &mut |json, _, reply| chunks.envelope(json, reply)));
    // Its servers run on desktops, so a device spares the flash.
    if cfg!(feature = "alloc") && is_silent_overflow(reply) {
        let message = "the server read the request but wrote not one token, \
            as LM Studio does when a request is longer than the context";
        reply.fault.raise(ErrorKind::ContextTooLong, message);
    }
    Poll::Ready(())
}

/// A model that chooses to say nothing still spends a token on ending its reply.
fn is_silent_overflow(reply: &Assembly<'_, '_>) -> bool {
    let is_empty = reply.so_far.text_len == 0
        && reply.so_far.reasoning_len == 0
        && reply.so_far.calls.is_empty();
    is_empty
        && !reply.provider.needs_key()
        && matches!(reply.so_far.finish, None | Some(FinishReason::Stop))
        && matches!(
            (reply.so_far.counts.input, reply.so_far.counts.output),
            (Some(1..), Some(0))
        )
}

/// What earlier chunks have shown.
#[derive(Default)]
pub(in crate::format) struct Decoder {
    preamble: Preamble,
    latest_call: Latest,
    /// Some servers send the same reasoning under two keys. The first to have any is followed.
    reasoning_key: &'static str,
    has_deltas: bool,
}

struct Chunks<'a> {
    details: Details<'a>,
    earlier: &'a mut Decoder,
}

impl Chunks<'_> {
    fn envelope(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
        let (mut object, is_at_choices) = self.earlier.preamble.enter(json);
        if is_at_choices {
            self.choices(json, reply);
        }
        let mut has_choices = is_at_choices;
        while let Some(key) = object.next(json) {
            match key {
                "choices" => {
                    if !core::mem::replace(&mut has_choices, true) {
                        self.earlier.preamble.remember(json);
                    }
                    self.choices(json, reply);
                }
                "id" => reply.metadata(json, Field::Id),
                "model" => reply.metadata(json, Field::Model),
                "created" => reply.created(json),
                "service_tier" => reply.metadata(json, Field::ServiceTier),
                "system_fingerprint" => reply.metadata(json, Field::Fingerprint),
                "usage" | "x_groq" => usage(json, reply, 2),
                _ => reply.failure.member(json, key),
            }
        }
    }

    fn choices(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
        let (mut choices, mut is_first) = (json.array(), true);
        while choices.next(json) {
            self.choice(json, reply, is_first);
            is_first = false;
        }
    }

    fn choice(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, is_first: bool) {
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "delta" if json.peek() == Some(b'{') => {
                    reply.release(Target::Nowhere);
                    self.earlier.has_deltas = true;
                    self.message(json, reply, is_first, true);
                }
                "message" if !self.earlier.has_deltas && json.peek() == Some(b'{') => {
                    self.message(json, reply, is_first, false);
                    reply.so_far.is_over |= !json.in_event();
                }
                "finish_reason" if json.peek() == Some(b'"') => {
                    reply.so_far.finish = finish::read(json, reply.failure).or(reply.so_far.finish);
                }
                "error" => reply.failure.member(json, key),
                _ => json.skip(),
            }
        }
        reply.release(Target::Text);
    }

    fn message(
        &mut self,
        json: &mut Reader<'_>,
        reply: &mut Assembly<'_, '_>,
        is_first: bool,
        is_delta: bool,
    ) {
        reply.saw_payload();
        // A chunk may have a `message` that only repeats the `delta` after it.
        let text = match json.in_event() && !is_delta {
            true => Target::Held,
            false => Target::Text,
        };
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "tool_calls" => {
                    let mut calls = json.array();
                    while calls.next(json) {
                        reply.release(Target::Text);
                        Fragment::read(json, reply, &mut self.earlier.latest_call, is_delta);
                    }
                }
                // One answer was asked for, but some gateways give each call a choice of its own.
                _ if !is_first => json.skip(),
                "content" => content(json, reply, text, 2),
                "function_call" if json.peek() == Some(b'{') => {
                    reply.release(Target::Text);
                    Fragment::read(json, reply, &mut self.earlier.latest_call, is_delta);
                }
                "refusal" => reply.pipe(json, Target::Refusal),
                "reasoning_content" => self.reasoning(json, reply, "reasoning_content"),
                "reasoning" => self.reasoning(json, reply, "reasoning"),
                "reasoning_details" => (self.details)(json, reply),
                _ => json.skip(),
            }
        }
    }

    fn reasoning(
        &mut self,
        json: &mut Reader<'_>,
        reply: &mut Assembly<'_, '_>,
        key: &'static str,
    ) {
        let is_followed =
            self.earlier.reasoning_key.is_empty() || self.earlier.reasoning_key == key;
        if !is_followed || json.peek() != Some(b'"') {
            return json.skip();
        }
        while let Some(piece) = json.piece() {
            if self.earlier.reasoning_key.is_empty() && reply.provider.preset.replays_reasoning {
                reply.state(super::REASONING_KEY, key);
            }
            self.earlier.reasoning_key = key;
            reply.push(Target::Reasoning, piece);
        }
    }
}

/// Reads a string, or a list of typed parts that may nest `levels` deep.
fn content(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, target: Target, levels: u8) {
    if json.peek() != Some(b'[') || levels == 0 {
        return reply.pipe(json, target);
    }
    let mut parts = json.array();
    while parts.next(json) {
        reply.release(Target::Text);
        let mut kind = Inline::<16>::default();
        let mut part = json.object();
        while let Some(key) = part.next(json) {
            match key {
                "type" => json.token(&mut kind),
                "text" => reply.pipe(json, Target::Held),
                "thinking" | "summary" => content(json, reply, Target::Reasoning, levels - 1),
                "refusal" => reply.pipe(json, Target::Refusal),
                _ => json.skip(),
            }
        }
        reply.release(match kind.as_str() {
            _ if levels == 1 => Target::Reasoning,
            "" | "text" | "output_text" => Target::Text,
            "thinking" | "reasoning" => Target::Reasoning,
            _ => Target::Nowhere,
        });
    }
}

/// Reads the counts of both OpenAI formats, from objects that may nest `levels` deep.
pub(in crate::format) fn usage(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, levels: u8) {
    if json.peek() != Some(b'{') {
        return json.skip();
    }
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        let counts = &mut reply.so_far.counts;
        let count = match key {
            "prompt_tokens" | "input_tokens" => &mut counts.input,
            "completion_tokens" | "output_tokens" => &mut counts.output,
            "cached_tokens" | "prompt_cache_hit_tokens" => &mut counts.cached,
            "cache_write_tokens" => &mut counts.cache_written,
            "reasoning_tokens" => &mut counts.reasoning,
            _ if levels > 0 && (key == "usage" || key.ends_with("tokens_details")) => {
                usage(json, reply, levels - 1);
                continue;
            }
            _ => {
                json.skip();
                continue;
            }
        };
        json.update(count);
    }
}
