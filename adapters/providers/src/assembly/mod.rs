//! Builds a reply from a response: what all formats share of framing, calls and endings.

mod calls;
mod metadata;

use bespeak::ErrorKind;
pub(crate) use bespeak::model::MetadataField as Field;
use bespeak::model::{Call, Destination, FinishReason, Reply, Slot, Usage};
pub(crate) use calls::{CallName, Name, OpenCall};

use crate::Provider;
use crate::draft::{BOUND, Owner, Plan};
use crate::failure::Failure;
use crate::fault::Fault;
use crate::json::{Frame, Reader};
use crate::token::{Inline, Token};
use calls::Calls;

/// Where a piece of text goes.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    Text,
    Reasoning,
    Refusal,
    Arguments(Slot),
    State(Slot),
    /// It waits for a later key to say what it is. See [`Assembly::release`].
    Held,
    Nowhere,
}

/// Tokens, as last reported. Streams report running totals.
#[derive(Default)]
pub(crate) struct Counts {
    pub(crate) input: Option<u32>,
    pub(crate) output: Option<u32>,
    pub(crate) cached: Option<u32>,
    pub(crate) cache_written: Option<u32>,
    pub(crate) reasoning: Option<u32>,
}

/// Reads one object of a response, given the name of its event.
type ReadObject<'r, 'a, 'f> = &'r mut dyn FnMut(&mut Reader<'_>, &Token, &mut Assembly<'a, 'f>);

/// A reply under way. After a fault it takes nothing more.
pub(crate) struct Assembly<'a, 'f> {
    reply: Reply<'a>,
    /// Who the reply's states are for.
    owner: Owner,
    is_streamed: bool,
    held_len: usize,
    /// One bit for each metadata field that is written.
    fields: u8,
    has_payload: bool,
    has_state: bool,
    /// How much text and how much reasoning the reply has so far, before any think tags are read.
    pub(crate) text_len: usize,
    pub(crate) reasoning_len: usize,
    pub(crate) provider: &'a Provider,
    pub(crate) fault: &'a Fault,
    pub(crate) failure: &'a mut Failure<'f>,
    pub(crate) calls: Calls,
    pub(crate) counts: Counts,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) finish: Option<FinishReason>,
    /// The format's last object has been read.
    pub(crate) is_over: bool,
}

/// Has a format `read` a response into the reply of `call`.
pub(crate) fn assemble(
    json: &mut Reader<'_>,
    call: &mut Call<'_>,
    plan: &Plan,
    failure: &mut Failure<'_>,
    read: fn(&mut Reader<'_>, &mut Assembly<'_, '_>),
) {
    let provider = failure.provider;
    let mut assembly = Assembly {
        is_streamed: call.request().is_streamed(),
        max_tokens: call.request().parameters().max_tokens(),
        reply: call.reply(),
        owner: Owner::of(provider, plan.format),
        held_len: 0,
        fields: 0,
        has_payload: false,
        has_state: false,
        text_len: 0,
        reasoning_len: 0,
        provider,
        fault: json.fault,
        failure,
        calls: Calls::new(),
        counts: Counts::default(),
        finish: None,
        is_over: false,
    };
    assembly.reply.think_tags(provider.quirks.think_tags);
    read(json, &mut assembly);
    if let Some(binding) = plan.binding.filter(|_| assembly.has_state) {
        assembly.state(BOUND, binding.as_str());
    }
    assembly.end();
}

impl<'a, 'f> Assembly<'a, 'f> {
    /// Gives each object of the body to `read`, and fails unless they make a complete reply.
    pub(crate) fn read_objects(&mut self, json: &mut Reader<'_>, read: ReadObject<'_, 'a, 'f>) {
        let (mut has_begun, mut is_awaited) = (false, self.is_streamed);
        let mut event = Inline::<48>::default();
        while !self.is_over {
            self.has_payload = false;
            match json.frame(&mut event) {
                Frame::Object => {
                    is_awaited = json.in_event();
                    read(json, &event, self);
                }
                Frame::Error => self.failure.read_instead(json, ErrorKind::Server),
                Frame::Foreign => self.failure.read_instead(json, ErrorKind::Malformed),
                Frame::Done => {
                    (self.is_over, is_awaited) = (has_begun, false);
                    break;
                }
                Frame::End => break,
            }
            if self.failure.has_happened(self.has_payload) {
                return self.failure.raise(self.fault);
            }
            has_begun |= self.has_payload;
        }

        if self.is_over || self.finish.is_some() {
            if !json.in_event() {
                json.expect_end();
            }
        } else if has_begun || is_awaited {
            json.cut_off();
        } else {
            json.stop(ErrorKind::Malformed, "the response holds no reply");
        }
    }

    /// Notes that the current object is part of a reply, whatever else it holds.
    pub(crate) fn saw_payload(&mut self) {
        self.has_payload = true;
    }

    /// Sends a string to `target`.
    pub(crate) fn pipe(&mut self, json: &mut Reader<'_>, target: Target) {
        while let Some(piece) = json.piece() {
            self.push(target, piece);
        }
    }

    pub(crate) fn push(&mut self, target: Target, piece: &str) {
        self.count(target, piece.len());
        match target {
            Target::Held => {
                self.held_len += piece.len();
                write(&mut self.reply, self.fault, target, piece);
            }
            _ => write(&mut self.reply, self.fault, target, piece),
        }
    }

    fn count(&mut self, target: Target, len: usize) {
        match target {
            Target::Text | Target::Refusal => self.text_len += len,
            Target::Reasoning => self.reasoning_len += len,
            _ => {}
        }
    }

    pub(crate) fn held_len(&self) -> usize {
        self.held_len
    }

    /// Sends all that is held to `target`.
    pub(crate) fn release(&mut self, target: Target) {
        self.count(target, self.held_len);
        if core::mem::take(&mut self.held_len) == 0 || self.fault.is_set() {
            return;
        }
        self.fault.check(self.reply.release(match target {
            Target::Text => Destination::Text,
            Target::Reasoning => Destination::Reasoning,
            Target::Refusal => Destination::Refusal,
            Target::Arguments(slot) => Destination::Arguments(slot),
            Target::State(slot) => Destination::State(slot),
            Target::Held | Target::Nowhere => Destination::Nowhere,
        }));
    }

    /// Begins a state, whose data starts with its `kind`.
    pub(crate) fn start_state(&mut self, kind: &str) -> Target {
        self.has_state = true;
        let slot = self
            .fault
            .check(self.reply.start_state(self.owner.as_str()));
        let state = slot.map_or(Target::Nowhere, Target::State);
        self.push(state, kind);
        state
    }

    pub(crate) fn state(&mut self, kind: &str, data: &str) {
        let state = self.start_state(kind);
        self.push(state, data);
    }

    fn end(&mut self) {
        let count = |count: Option<u32>| count.map_or(0, u64::from);
        let usage = Usage::new(count(self.counts.input), count(self.counts.output))
            .with_cached(count(self.counts.cached))
            .with_cache_written(count(self.counts.cache_written))
            .with_reasoning(count(self.counts.reasoning));
        self.reply.usage(usage);
        self.reply.finish(self.finish.unwrap_or_default());
    }
}

fn write(reply: &mut Reply<'_>, fault: &Fault, target: Target, piece: &str) {
    if fault.is_set() {
        return;
    }
    fault.check(match target {
        Target::Text => reply.text(piece),
        Target::Reasoning => reply.reasoning(piece),
        Target::Refusal => reply.refusal(piece),
        Target::Arguments(slot) => reply.call_arguments(slot, piece),
        Target::State(slot) => reply.state(slot, piece),
        Target::Held => reply.hold(piece),
        Target::Nowhere => Ok(()),
    });
}
