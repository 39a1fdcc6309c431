//! Reads typed events. A plain response passes for an event with no type.

use core::task::{Poll, ready};

use bespeak::ErrorKind;
use bespeak::model::FinishReason;
use bespeak_syntax::fnv;

use super::item::{Item, Seen};
use super::response::Ending;
use crate::assembly::{Assembly, CallName, Target};
use crate::format::Decoders;
use crate::json::Reader;
use crate::token::{Inline, Token};

pub(super) fn read(
    json: &mut Reader<'_>,
    reply: &mut Assembly<'_, '_>,
    decoders: &mut Decoders,
) -> Poll<()> {
    let decoder = &mut decoders.responses;
    ready!(reply.read_objects(json, &mut |json, name, reply| {
        decoder.event(json, name, reply);
    }));

    let has_only_commentary =
        decoder.seen.commentary && reply.so_far.text_len == 0 && reply.so_far.calls.is_empty();
    if has_only_commentary && reply.so_far.finish == Some(FinishReason::Stop) {
        let message = "the model stopped after its commentary, with no answer and no call";
        reply.fault.raise(ErrorKind::Truncated, message);
    }

    // llama.cpp and Ollama say `completed` even of a reply that the token limit cut.
    let is_local = !reply.provider.needs_key();
    let is_at_limit = reply.max_tokens.is_some() && reply.so_far.counts.output >= reply.max_tokens;
    if is_local && is_at_limit && reply.so_far.finish == Some(FinishReason::Stop) {
        reply.so_far.finish = Some(FinishReason::Length);
    }
    Poll::Ready(())
}

#[derive(Default)]
pub(in crate::format) struct Decoder {
    seen: Seen,
    /// What came in pieces, and is repeated when its item is done.
    deltas: Seen,
}

impl Decoder {
    fn event(&mut self, json: &mut Reader<'_>, name: &Token, reply: &mut Assembly<'_, '_>) {
        let mut kind = Inline::<48>::default();
        kind.push(name.as_bytes());
        let (mut index, mut item_id, mut item) = (None, None, None);
        let mut ending = Ending::default();
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "type" => json.token(&mut kind),
                "output_index" => index = json.count(),
                "item_id" => {
                    let mut id = Inline::<128>::default();
                    json.token(&mut id);
                    item_id = Some(fnv(0, id.as_bytes()));
                }
                "delta" | "arguments" if json.peek() == Some(b'"') => {
                    reply.saw_payload();
                    let target = self.target(&kind).unwrap_or(Target::Held);
                    reply.pipe(json, target);
                }
                "item" => {
                    let is_added = kind.as_str() == "response.output_item.added";
                    let repeats = Seen {
                        encrypted: is_added,
                        ..self.deltas
                    };
                    item = Some(Item::read(json, reply, repeats));
                }
                "response" => {
                    reply.saw_payload();
                    let mut response = json.object();
                    while let Some(key) = response.next(json) {
                        ending.member(json, key, reply, &mut self.seen);
                    }
                }
                _ => ending.member(json, key, reply, &mut self.seen),
            }
        }

        match (short(&kind), &item) {
            ("output_item.added", Some(item)) => {
                self.deltas.calls |= item.is_call();
                item.begin(reply, index, &mut self.seen);
            }
            ("output_item.done", Some(item)) => {
                item.finish(reply, item.key(index), self.deltas, &mut self.seen)
            }
            ("function_call_arguments.delta", _) => arguments(reply, index.or(item_id), false),
            ("function_call_arguments.done", _) => arguments(reply, index.or(item_id), true),
            ("error", _) => reply.failure.report(ErrorKind::Server, ""),
            (status @ ("completed" | "incomplete" | "failed"), _) => {
                if ending.status.is_empty() {
                    ending.status.push(status.as_bytes());
                }
                ending.apply(reply, true);
            }
            ("" | "done", _) => ending.apply(reply, json.in_event()),
            _ => {
                if let Some(target) = self.target(&kind) {
                    reply.release(target);
                }
            }
        }
        reply.release(Target::Nowhere);
    }

    /// Where the delta of an event of this `kind` goes, if that depends on nothing else.
    fn target(&mut self, kind: &Token) -> Option<Target> {
        let (seen, deltas) = (&mut self.seen, &mut self.deltas);
        match short(kind) {
            "output_text.delta" if seen.open_commentary.is_some() => Some(Target::Reasoning),
            "output_text.delta" => {
                (seen.text, deltas.text) = (true, true);
                Some(Target::Text)
            }
            "refusal.delta" => {
                (seen.refusal, deltas.refusal) = (true, true);
                Some(Target::Refusal)
            }
            "reasoning_summary_text.delta" | "reasoning_text.delta" | "reasoning.delta" => {
                (seen.reasoning, deltas.reasoning) = (true, true);
                Some(Target::Reasoning)
            }
            _ => None,
        }
    }
}

fn short(kind: &Token) -> &str {
    let kind = kind.as_str();
    kind.strip_prefix("response.").unwrap_or(kind)
}

/// Gives held arguments to their call. Arguments that are `whole` repeat any deltas.
fn arguments(reply: &mut Assembly<'_, '_>, key: Option<u32>, whole: bool) {
    // A call that was never announced brings its arguments again when it is done.
    if let Some(call) = reply.so_far.calls.find(key, 0)
        && !(whole && call.has_arguments)
    {
        reply.fill_call(call, &CallName::default());
    }
}
