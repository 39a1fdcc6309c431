//! Builds a reply from a response: what all formats share of framing, calls and endings.

mod calls;
mod metadata;

use core::task::Poll;

use bespeak::ErrorKind;
pub(crate) use bespeak::model::MetadataField as Field;
use bespeak::model::{Destination, FinishReason, Reply, Slot, Usage};
pub(crate) use calls::{CallName, Name, OpenCall};

use crate::Provider;
use crate::draft::{BOUND, Owner};
use crate::failure::Failure;
use crate::fault::Fault;
use crate::format::{Decoders, Reading};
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
    has_payload: bool,
    pub(crate) provider: &'a Provider,
    pub(crate) fault: &'a Fault,
    pub(crate) failure: &'a mut Failure<'f>,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) so_far: &'a mut SoFar,
}

/// What the objects that have been read say of the reply.
#[derive(Default)]
pub(crate) struct SoFar {
    held_len: usize,
    /// One bit for each metadata field that is written.
    fields: u8,
    has_begun: bool,
    /// Whether a body that ends now was cut off, even if no reply has begun.
    is_awaited: bool,
    has_state: bool,
    /// How much text and how much reasoning the reply has, before any think tags are read.
    pub(crate) text_len: usize,
    pub(crate) reasoning_len: usize,
    pub(crate) counts: Counts,
    pub(crate) finish: Option<FinishReason>,
    /// The format's last object has been read.
    pub(crate) is_over: bool,
    pub(crate) calls: Calls,
}

/// All that is kept from one part of a response to the next.
#[derive(Default)]
pub(crate) struct Decoding {
    /// Whether a part has been read that was not the last.
    pub(crate) is_open: bool,
    decoders: Decoders,
    so_far: SoFar,
}

impl Decoding {
    /// Out of line, so that the stack that building it takes is free again for the reading.
    #[inline(never)]
    fn new() -> Self {
        Self::default()
    }
}

/// Has a format `read` a response into the reply of its call.
pub(crate) fn assemble(
    json: &mut Reader<'_>,
    reading: Reading<'_, '_, '_>,
    read: fn(&mut Reader<'_>, &mut Assembly<'_, '_>, &mut Decoders) -> Poll<()>,
) {
    let (call, plan, provider) = (reading.call, reading.plan, reading.failure.provider);
    // Made even if it is not needed: putting it into an `Option` would take its stack twice.
    let mut own = Decoding::new();
    let kept = reading.kept.unwrap_or(&mut own);
    let is_streamed = call.request().is_streamed();
    let max_tokens = call.request().parameters().max_tokens();
    let reply = if kept.is_open {
        let Some(reply) = json.fault.check(call.continue_reply()) else {
            return;
        };
        reply
    } else {
        kept.so_far.is_awaited = is_streamed;
        let mut reply = call.reply();
        reply.think_tags(provider.quirks.think_tags);
        reply
    };
    let mut assembly = Assembly {
        reply,
        owner: Owner::of(provider, plan.format),
        has_payload: false,
        provider,
        fault: json.fault,
        failure: reading.failure,
        max_tokens,
        so_far: &mut kept.so_far,
    };
    kept.is_open = read(json, &mut assembly, &mut kept.decoders).is_pending();
    if let Some(binding) = plan.binding
        && assembly.so_far.has_state
        && !kept.is_open
    {
        assembly.state(BOUND, binding.as_str());
    }
    assembly.report_totals();
}

impl<'a, 'f> Assembly<'a, 'f> {
    /// Gives each object of the body to `read`, and fails unless they make a complete reply. It is
    /// pending if that depends on a part of the body that is still to come.
    pub(crate) fn read_objects(
        &mut self,
        json: &mut Reader<'_>,
        read: ReadObject<'_, 'a, 'f>,
    ) -> Poll<()> {
        let mut event = Inline::<48>::default();
        while !self.so_far.is_over {
            self.has_payload = false;
            match json.frame(&mut event) {
                Frame::Object => {
                    self.so_far.is_awaited = json.in_event();
                    read(json, &event, self);
                }
                Frame::Error => self.failure.read_instead(json, ErrorKind::Server),
                Frame::Foreign => self.failure.read_instead(json, ErrorKind::Malformed),
                Frame::Done => {
                    (self.so_far.is_over, self.so_far.is_awaited) = (self.so_far.has_begun, false);
                    break;
                }
                Frame::End => break,
            }
            if self.failure.has_happened(self.has_payload) {
                self.failure.raise(self.fault);
                return Poll::Ready(());
            }
            self.so_far.has_begun |= self.has_payload;
        }

        let is_complete = self.so_far.is_over || self.so_far.finish.is_some();
        if is_complete && !json.in_event() {
            json.expect_end();
        }
        // Only an event ends a response before its body ends.
        if json.goes_on && !json.in_event() && !self.fault.is_set() {
            return Poll::Pending;
        }
        match self.so_far.has_begun || self.so_far.is_awaited {
            _ if is_complete => {}
            true => json.cut_off(),
            false => json.stop(ErrorKind::Malformed, "the response holds no reply"),
        }
        Poll::Ready(())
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
                self.so_far.held_len += piece.len();
                write(&mut self.reply, self.fault, target, piece);
            }
            _ => write(&mut self.reply, self.fault, target, piece),
        }
    }

    fn count(&mut self, target: Target, len: usize) {
        match target {
            Target::Text | Target::Refusal => self.so_far.text_len += len,
            Target::Reasoning => self.so_far.reasoning_len += len,
            _ => {}
        }
    }

    pub(crate) fn held_len(&self) -> usize {
        self.so_far.held_len
    }

    /// Sends all that is held to `target`.
    pub(crate) fn release(&mut self, target: Target) {
        self.count(target, self.so_far.held_len);
        if core::mem::take(&mut self.so_far.held_len) == 0 || self.fault.is_set() {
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
        self.so_far.has_state = true;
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

    fn report_totals(&mut self) {
        let count = |count: Option<u32>| count.map_or(0, u64::from);
        let usage = Usage::new(
            count(self.so_far.counts.input),
            count(self.so_far.counts.output),
        )
        .with_cached(count(self.so_far.counts.cached))
        .with_cache_written(count(self.so_far.counts.cache_written))
        .with_reasoning(count(self.so_far.counts.reasoning));
        self.reply.usage(usage);
        self.reply.finish(self.so_far.finish.unwrap_or_default());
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
