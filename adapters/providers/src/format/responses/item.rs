//! The items of a response's output: messages, reasoning and calls.

use core::fmt::Write;

use bespeak_syntax::fnv;

use super::{CALL, COMMENTARY, ENCRYPTED, FINAL_ANSWER, MESSAGE, REASONING};
use crate::assembly::{Assembly, CallName, Target};
use crate::json::Reader;
use crate::token::Inline;

/// What has been passed on already, and so must not be passed on again.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    pub(super) text: bool,
    pub(super) refusal: bool,
    pub(super) reasoning: bool,
    pub(super) calls: bool,
    pub(super) commentary: bool,
    pub(super) final_answer: bool,
    /// Where in the reasoning the commentary starts that is being streamed.
    pub(super) open_commentary: Option<usize>,
    /// Encrypted reasoning, which is replayed with the ids of the items that follow it.
    pub(super) encrypted: bool,
}

/// An item whose text or arguments are held.
#[derive(Default)]
pub(super) struct Item {
    kind: Inline<16>,
    id: Inline<128>,
    phase: Inline<16>,
    called: CallName,
    is_encrypted: bool,
}

impl Item {
    pub(super) fn read(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, repeats: Seen) -> Self {
        reply.saw_payload();
        let mut item = Item::default();
        let mut object = json.object();
        while let Some(key) = object.next(json) {
            match key {
                "type" => json.token(&mut item.kind),
                "id" => json.token(&mut item.id),
                "phase" => json.token(&mut item.phase),
                "call_id" => json.token(&mut item.called.id),
                "name" => json.token(&mut item.called.name),
                "arguments" => json.text_or_json(&mut |piece| reply.push(Target::Held, piece)),
                "content" | "summary" if json.peek() == Some(b'[') => parts(json, reply, repeats),
                "encrypted_content" if !repeats.encrypted && json.peek() == Some(b'"') => {
                    let mut state = None;
                    while let Some(piece) = json.piece() {
                        let state = *state.get_or_insert_with(|| reply.start_state(ENCRYPTED));
                        reply.push(state, piece);
                    }
                    item.is_encrypted = state.is_some();
                }
                _ => json.skip(),
            }
        }
        if item.id.is_cut() {
            item.id.clear();
        }
        item
    }

    pub(super) fn is_call(&self) -> bool {
        self.kind.as_str() == "function_call"
    }

    fn is_commentary(&self) -> bool {
        self.phase.as_str() == "commentary"
    }

    /// What deltas call the item by. llama.cpp gives no index, and no id but the call's.
    pub(super) fn key(&self, index: Option<u32>) -> Option<u32> {
        let id = match self.id.as_str() {
            "" => self.called.id.as_str(),
            id => id,
        };
        index.or(Some(fnv(0, id.as_bytes())))
    }

    /// Takes an item that deltas will fill.
    pub(super) fn begin(&self, reply: &mut Assembly<'_, '_>, index: Option<u32>, seen: &mut Seen) {
        // Whatever it holds already comes again, in deltas or when it is done.
        reply.release(Target::Nowhere);
        seen.open_commentary = self.is_commentary().then_some(reply.so_far.reasoning_len);
        if self.is_call()
            && let Some(call) = reply.start_call(self.key(index))
        {
            seen.calls = true;
            reply.fill_call(call, &self.called);
        }
    }

    /// Takes a whole item, but for the kinds of content that it `repeats`. An item of a response's
    /// `output` has no `key`.
    pub(super) fn finish(
        &self,
        reply: &mut Assembly<'_, '_>,
        key: Option<u32>,
        repeats: Seen,
        seen: &mut Seen,
    ) {
        let is_replayed = seen.encrypted && !repeats.encrypted;
        match self.kind.as_str() {
            "message" if self.is_commentary() && key.is_none() && repeats.commentary => {}
            // If the stream did not announce the phase, the words have gone out as text already.
            "message"
                if self.is_commentary() && (seen.open_commentary.is_some() || !repeats.text) =>
            {
                self.finish_commentary(reply, seen, is_replayed);
            }
            "message" => {
                if self.phase.as_str() == "final_answer" && !seen.final_answer {
                    seen.final_answer = true;
                    reply.state(FINAL_ANSWER, "");
                }
                if !repeats.text {
                    seen.text |= reply.held_len() > 0;
                    reply.release(Target::Text);
                }
                if is_replayed {
                    reply.state(MESSAGE, self.id.as_str());
                }
            }
            "reasoning" => {
                if !repeats.reasoning {
                    seen.reasoning |= reply.held_len() > 0;
                    reply.release(Target::Reasoning);
                }
                if self.is_encrypted {
                    seen.encrypted = true;
                    reply.state(REASONING, self.id.as_str());
                }
            }
            _ if self.is_call() => {
                self.finish_call(reply, key, repeats.calls);
                seen.calls = true;
                if is_replayed {
                    reply.state(CALL, self.id.as_str());
                }
            }
            _ => {}
        }
        reply.release(Target::Nowhere);
    }

    fn finish_commentary(&self, reply: &mut Assembly<'_, '_>, seen: &mut Seen, keeps_id: bool) {
        let start = seen
            .open_commentary
            .take()
            .unwrap_or(reply.so_far.reasoning_len);
        if start == reply.so_far.reasoning_len {
            reply.release(Target::Reasoning);
        }
        seen.commentary = true;
        let id = if keeps_id { self.id.as_str() } else { "" };
        let mut data = Inline::<176>::default();
        let _ = write!(data, "{start} {} {id}", reply.so_far.reasoning_len);
        reply.state(COMMENTARY, data.as_str());
    }

    fn finish_call(&self, reply: &mut Assembly<'_, '_>, key: Option<u32>, may_repeat: bool) {
        let (id, _) = self.called.fingerprints();
        let calls = &reply.so_far.calls;
        let by_id = || calls.find(None, id).filter(|_| id != 0);
        let by_key = |id| key.and_then(|_| calls.find(key, id));
        let known = by_key(id).or_else(by_id).or(by_key(0));
        let call = match known.filter(|_| may_repeat) {
            Some(call) => Some(call),
            // Some gateways change every id between a stream and its summary.
            None if may_repeat && key.is_none() => None,
            None => reply.start_call(key),
        };
        if let Some(call) = call {
            if call.has_arguments {
                reply.release(Target::Nowhere);
            }
            reply.fill_call(call, &self.called);
        }
    }
}

fn parts(json: &mut Reader<'_>, reply: &mut Assembly<'_, '_>, repeats: Seen) {
    let mut parts = json.array();
    while parts.next(json) {
        let mut part = json.object();
        while let Some(key) = part.next(json) {
            match key {
                "text" => reply.pipe(json, Target::Held),
                "refusal" if !repeats.refusal => reply.pipe(json, Target::Refusal),
                _ => json.skip(),
            }
        }
    }
}
