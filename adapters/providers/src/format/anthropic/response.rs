//! Reads a message, or the events that build one.

use core::task::{Poll, ready};

use bespeak::ErrorKind;
use bespeak::model::FinishReason;

use super::{REDACTED, SIGNATURE, THINKING};
use crate::assembly::{Assembly, CallName, Field, Target};
use crate::format::Decoders;
use crate::json::Reader;
use crate::token::Inline;

pub(super) fn read(
    json: &mut Reader<'_>,
    reply: &mut Assembly<'_, '_>,
    decoders: &mut Decoders,
) -> Poll<()> {
    let decoder = &mut decoders.anthropic;
    ready!(reply.read_objects(json, &mut |json, _, reply| decoder.event(json, reply)));

    // Anthropic counts cached input apart from the rest.
    let counts = &mut reply.so_far.counts;
    let cached = [counts.cached, counts.cache_written].into_iter().flatten();
    counts.input = counts
        .input
        .map(|fresh| cached.fold(fresh, u32::saturating_add));
    Poll::Ready(())
}

#[derive(Default)]
pub(in crate::format) struct Decoder {
    /// The states for the text and the signature of the thinking block under way.
    thinking: Option<[Target; 2]>,
}

/// What is known of a block once its object is over. Its `input` is held.
#[derive(Default)]
struct Block {
    kind: Inline<24>,
    called: CallName,
}

impl Decoder {
    fn event(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
        let (mut kind, mut index, mut block) = (Inline::<24>::default(), None, Block::default());
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "type" => json.token(&mut kind),
                "index" => index = json.count(),
                "delta" => self.block(json, reply, &mut block),
                "content_block" => {
                    self.thinking = None;
                    self.block(json, reply, &mut block);
                }
                "message" if json.peek() == Some(b'{') => {
                    let mut message = json.object();
                    while let Some(key) = message.next(json) {
                        self.message_member(json, key, reply);
                    }
                }
                _ => self.message_member(json, key, reply),
            }
        }
        match kind.as_str() {
            "message_stop" => reply.so_far.is_over = true,
            "error" => reply.failure.report(ErrorKind::Server, ""),
            _ => settle(&block, index, reply),
        }
    }

    fn message_member(&mut self, json: &mut Reader<'_>, key: &str, reply: &mut Assembly<'_, '_>) {
        match key {
            "content" => {
                reply.saw_payload();
                reply.so_far.is_over |= !json.in_event() && json.peek() == Some(b'[');
                let mut blocks = json.array();
                while blocks.next(json) {
                    let mut block = Block::default();
                    self.thinking = None;
                    self.block(json, reply, &mut block);
                    settle(&block, None, reply);
                }
            }
            "stop_reason" => stop_reason(json, reply),
            "usage" => usage(json, reply),
            "id" => reply.metadata(json, Field::Id),
            "model" => reply.metadata(json, Field::Model),
            _ => reply.failure.member(json, key),
        }
    }

    /// Reads a block or a delta. Only `input` needs the type; the other keys speak for themselves.
    fn block(&mut self, json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, block: &mut Block) {
        reply.saw_payload();
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "type" => json.token(&mut block.kind),
                "text" => reply.pipe(json, Target::Text),
                "partial_json" => reply.pipe(json, Target::Held),
                "input" => json.text_or_json(&mut |piece| reply.push(Target::Held, piece)),
                "id" => json.token(&mut block.called.id),
                "name" => json.token(&mut block.called.name),
                "thinking" | "signature" => {
                    while let Some(piece) = json.piece() {
                        let start = || [THINKING, SIGNATURE].map(|kind| reply.start_state(kind));
                        let [text, signature] = *self.thinking.get_or_insert_with(start);
                        if key == "signature" {
                            reply.push(signature, piece);
                        } else {
                            reply.push(text, piece);
                            reply.push(Target::Reasoning, piece);
                        }
                    }
                }
                "data" if json.peek() == Some(b'"') => {
                    let state = reply.start_state(REDACTED);
                    reply.pipe(json, state);
                }
                "stop_reason" => stop_reason(json, reply),
                _ => json.skip(),
            }
        }
    }
}

/// Gives held input to its call. That of a tool which the server runs itself has none.
fn settle(block: &Block, index: Option<u32>, reply: &mut Assembly<'_, '_>) {
    let call = match block.kind.as_str() {
        "tool_use" => {
            // A stream opens each call with `{}`, and sends the real input afterwards.
            if reply.held_len() == "{}".len() {
                reply.release(Target::Nowhere);
            }
            reply.start_call(index)
        }
        "input_json_delta" => reply.so_far.calls.find(index, 0),
        _ => None,
    };
    match call {
        Some(call) => reply.fill_call(call, &block.called),
        None => reply.release(Target::Nowhere),
    }
}

fn stop_reason(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    let mut word = Inline::<32>::default();
    json.token(&mut word);
    let word = word.as_str();
    reply.so_far.finish = Some(match word {
        "" => return,
        "end_turn" | "stop_sequence" => FinishReason::Stop,
        "tool_use" => FinishReason::ToolCalls,
        "max_tokens" | "model_context_window_exceeded" => FinishReason::Length,
        "refusal" => FinishReason::ContentFilter,
        "pause_turn" => return reply.failure.report(ErrorKind::Truncated, word),
        "schema_enforcement_failed" => return reply.failure.report(ErrorKind::Server, word),
        _ => FinishReason::Other,
    });
}

fn usage(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>) {
    let mut object = json.object();
    while let Some(key) = object.next(json) {
        let counts = &mut reply.so_far.counts;
        match key {
            "input_tokens" => json.update(&mut counts.input),
            "output_tokens" => json.update(&mut counts.output),
            "cache_read_input_tokens" => json.update(&mut counts.cached),
            "cache_creation_input_tokens" => json.update(&mut counts.cache_written),
            "output_tokens_details" => {
                json.only("thinking_tokens", |json| json.update(&mut counts.reasoning));
            }
            "service_tier" => reply.metadata(json, Field::ServiceTier),
            _ => json.skip(),
        }
    }
}
