//! The sink that a model writes to.
//!
//! Pieces of several calls may arrive interleaved, and inserting each in its place would take
//! quadratic time. So every piece is logged under a key, and `gather` sorts the log once.

use core::fmt;

use bespeak_syntax::OrBug;

use super::think_tags::ThinkTags;
use super::{FinishReason, Summary, ToolCallDelta, Usage};
use crate::error::error;
use crate::event::tell;
use crate::message::ToolCall;
use crate::text::as_text;
use crate::transcript::record::{HEADER, Records, tag};
use crate::transcript::{Open, Transcript};
use crate::{Event, Limits, Listener, Result};

/// What each piece of the log belongs to. Gathering sorts by key, so this is also their order:
/// the text, the reasoning, four labels of metadata, and then `PER_SLOT` keys for each slot.
pub(super) mod key {
    pub(in crate::model) const TEXT: u16 = 0;
    pub(in crate::model) const REASONING: u16 = 1;
    pub(in crate::model) const METADATA: u16 = 2;
    pub(in crate::model) const FIRST_SLOT: u16 = 6;
    pub(in crate::model) const PER_SLOT: u16 = 4;

    // Offsets from a slot's first key.
    pub(in crate::model) const ID: u16 = 0;
    pub(in crate::model) const NAME: u16 = 1;
    /// A call's arguments, or a state's data.
    pub(in crate::model) const BODY: u16 = 2;
    /// The provider that a state belongs to. A slot without one is a tool call.
    pub(super) const PROVIDER: u16 = 3;

    // Above every slot's keys, so that gathering passes over them.
    pub(super) const HELD: u16 = u16::MAX;
    pub(super) const DISCARDED: u16 = u16::MAX - 1;
}

/// Where a model writes its reply. Every method that takes text appends, so a reply can be written
/// whole or as it arrives. Pass any error on: it is how a call is cancelled and a limit holds.
pub struct Reply<'a> {
    pub(super) transcript: Transcript<'a>,
    pub(super) progress: &'a mut Progress,
    pub(super) listener: &'a mut dyn Listener,
    pub(super) limits: &'a Limits,
    #[cfg(feature = "std")]
    pub(super) cancel: Option<&'a crate::cancel::Cancel>,
}

/// How far a reply has been written. It outlives each `Reply`, which only borrows it.
#[derive(Default)]
pub(super) struct Progress {
    /// Where the log begins.
    pub(super) start: usize,
    /// The last piece, which the next one joins if it has the same key.
    pub(super) last: Option<(Open, u16)>,
    /// The first piece that waits for `release` to say what it is.
    held: Option<Open>,
    pub(super) slots: u16,
    pub(super) calls: u16,
    /// The length of all the pieces' text, which the `reply_bytes` limit bounds.
    pub(super) bytes: usize,
    pub(super) summary: Summary,
    pub(super) refused: bool,
    /// Whether the listener was given any of the reply.
    pub(super) told: bool,
    pub(super) is_started: bool,
    /// Whether the log has been replaced by the message.
    pub(super) is_settled: bool,
    pub(super) think_tags: ThinkTags,
}

impl Progress {
    pub(super) fn at(start: usize) -> Self {
        Self {
            start,
            ..Self::default()
        }
    }
}

/// A tool call or a piece of provider state that is being written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(Places);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Places {
    /// Among the reply's calls and states.
    number: u16,
    /// Among the calls alone.
    call_index: u16,
}

impl Slot {
    fn delta(self, field: u16, text: &str) -> Event<'_> {
        let index = self.0.call_index;
        Event::ToolCallDelta(ToolCallDelta { index, field, text })
    }
}

/// One of the labels of [`Metadata`](super::Metadata).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MetadataField {
    /// The reply's id.
    Id,
    /// The model that answered.
    Model,
    /// The tier of service.
    ServiceTier,
    /// What identifies the provider's configuration.
    Fingerprint,
}

/// What [held](Reply::hold) text turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// More of the text.
    Text,
    /// More of the reasoning.
    Reasoning,
    /// More of the reason for declining.
    Refusal,
    /// More of a call's arguments.
    Arguments(Slot),
    /// More of a state's data.
    State(Slot),
    /// Nothing that is wanted.
    Nowhere,
}

impl Reply<'_> {
    /// Adds to the text.
    pub fn text(&mut self, text: &str) -> Result<()> {
        match self.progress.think_tags.sort_text {
            Some(sort_text) => sort_text(self, Some(text)),
            None => self.log_and_emit(key::TEXT, text),
        }
    }

    /// Adds to the reasoning.
    pub fn reasoning(&mut self, text: &str) -> Result<()> {
        self.log_and_emit(key::REASONING, text)
    }

    /// Adds to the model's reason for declining. Any such text makes the reply a refusal.
    pub fn refusal(&mut self, text: &str) -> Result<()> {
        self.progress.refused |= !text.is_empty();
        self.log(key::TEXT, text)
    }

    /// Adds a whole tool call.
    pub fn tool_call(&mut self, call: ToolCall<'_>) -> Result<()> {
        let slot = self.start_call()?;
        self.call_id(slot, call.id())?;
        self.call_name(slot, call.name())?;
        self.call_arguments(slot, call.arguments())
    }

    /// Begins a tool call. Calls run in the order in which they began.
    pub fn start_call(&mut self) -> Result<Slot> {
        let limit = self.limits.tool_calls();
        if usize::from(self.progress.calls) >= limit {
            return Err(error!(
                Limit,
                "the reply has more than {limit} tool calls, the tool_calls limit"
            ));
        }
        let slot = self.start_slot()?;
        self.progress.calls += 1;
        Ok(slot)
    }

    /// Adds to a call's id. An id that is missing, or that the conversation already has, is replaced.
    pub fn call_id(&mut self, slot: Slot, text: &str) -> Result<()> {
        self.add_to_call(slot, key::ID, text)
    }

    /// Adds to the name of a call's tool.
    pub fn call_name(&mut self, slot: Slot, text: &str) -> Result<()> {
        self.add_to_call(slot, key::NAME, text)
    }

    /// Adds to a call's arguments. None at all mean `{}`.
    pub fn call_arguments(&mut self, slot: Slot, text: &str) -> Result<()> {
        self.add_to_call(slot, key::BODY, text)
    }

    /// Begins state that `provider`, which must not be empty, needs to see again. It keeps its place
    /// among the tool calls. State that stays empty is dropped.
    pub fn start_state(&mut self, provider: &str) -> Result<Slot> {
        let slot = self.start_slot()?;
        let provider = crate::text::non_empty(provider).unwrap_or("unknown");
        self.log_in(slot, key::PROVIDER, provider)?;
        Ok(slot)
    }

    /// Adds to a state's data.
    pub fn state(&mut self, slot: Slot, text: &str) -> Result<()> {
        self.log_in(slot, key::BODY, text)
    }

    /// Keeps text whose meaning is not known yet, as when a JSON value comes before the key that
    /// explains it. Other methods may be called before it is released.
    pub fn hold(&mut self, text: &str) -> Result<()> {
        self.log(key::HELD, text)?;
        let piece = self.progress.last.filter(|last| last.1 == key::HELD);
        self.progress.held = self.progress.held.or(piece.map(|last| last.0));
        Ok(())
    }

    /// Says what all the text that is held is.
    pub fn release(&mut self, destination: Destination) -> Result<()> {
        let Some(first) = self.progress.held.take() else {
            return Ok(());
        };
        let key = match destination {
            Destination::Text | Destination::Refusal => key::TEXT,
            Destination::Reasoning => key::REASONING,
            Destination::Arguments(slot) | Destination::State(slot) => {
                self.key_in(slot, key::BODY)?
            }
            Destination::Nowhere => key::DISCARDED,
        };
        let is_only_piece = self
            .progress
            .last
            .take()
            .is_some_and(|last| last.0 == first);
        if key == key::DISCARDED && is_only_piece {
            self.progress.bytes -= self.transcript.since(first.body_start() + 2).len();
            self.transcript.truncate(first.start());
        }
        self.progress.refused |= destination == Destination::Refusal;

        self.move_pieces(first.start(), key::HELD, key, destination)
    }

    /// Gives the key `new`, which is that of `destination`, to each piece from `start` on that has the
    /// key `old`, and tells the listener of them.
    pub(super) fn move_pieces(
        &mut self,
        start: usize,
        old: u16,
        new: u16,
        destination: Destination,
    ) -> Result<()> {
        let mut log = self.transcript.since_mut(start);
        while let Some(size) = Records(log).next().map(|piece| piece.size()) {
            let piece = log.split_off_mut(..size).or_bug();
            let body = piece.get_mut(HEADER..).or_bug();
            if let Some((key, text)) = body.split_first_chunk_mut()
                && *key == old.to_le_bytes()
            {
                *key = new.to_le_bytes();
                let event = match destination {
                    Destination::Text => Event::Text(as_text(text)),
                    Destination::Reasoning => Event::Reasoning(as_text(text)),
                    Destination::Arguments(slot) if self.listener.wants_tool_call_deltas() => {
                        slot.delta(key::BODY, as_text(text))
                    }
                    _ => continue,
                };
                self.progress.told = true;
                tell(self.listener, event)?;
            }
        }
        Ok(())
    }

    /// Adds to a label. Streams repeat their labels, so write each only the first time.
    pub fn metadata(&mut self, field: MetadataField, text: &str) -> Result<()> {
        self.log(key::METADATA + field as u16, text)
    }

    /// Sets when the reply was made, in seconds since 1970.
    pub fn created(&mut self, seconds: u64) {
        self.progress.summary.created = Some(seconds);
    }

    /// Sets the tokens used.
    pub fn usage(&mut self, usage: Usage) {
        self.progress.summary.usage = usage;
    }

    /// Sets why the model stopped. `Stop` becomes `ToolCalls` by itself when there are calls.
    pub fn finish(&mut self, reason: FinishReason) {
        self.progress.summary.finish_reason = reason;
    }

    pub(super) fn log_and_emit(&mut self, key: u16, text: &str) -> Result<()> {
        if text.is_empty() {
            return Ok(());
        }
        self.log(key, text)?;
        self.progress.told = true;
        let event = match key {
            key::TEXT => Event::Text(text),
            _ => Event::Reasoning(text),
        };
        tell(self.listener, event)
    }

    fn add_to_call(&mut self, slot: Slot, field: u16, text: &str) -> Result<()> {
        self.log_in(slot, field, text)?;
        if text.is_empty() || !self.listener.wants_tool_call_deltas() {
            return Ok(());
        }
        self.progress.told = true;
        tell(self.listener, slot.delta(field, text))
    }

    fn start_slot(&mut self) -> Result<Slot> {
        const MAX_SLOTS: u16 = 16_000;
        if self.progress.slots == MAX_SLOTS {
            let limit = usize::from(MAX_SLOTS);
            return Err(error!(Limit, "the reply has more than {limit} parts"));
        }
        self.progress.slots += 1;
        Ok(Slot(Places {
            number: self.progress.slots - 1,
            call_index: self.progress.calls,
        }))
    }

    fn key_in(&self, slot: Slot, field: u16) -> Result<u16> {
        if slot.0.number >= self.progress.slots {
            return Err(error!(
                Malformed,
                "the model used a slot of an earlier reply"
            ));
        }
        Ok(key::FIRST_SLOT + slot.0.number * key::PER_SLOT + field)
    }

    fn log_in(&mut self, slot: Slot, field: u16, text: &str) -> Result<()> {
        self.log(self.key_in(slot, field)?, text)
    }

    fn log(&mut self, key: u16, text: &str) -> Result<()> {
        #[cfg(feature = "std")]
        if let Some(cancel) = self.cancel {
            cancel.check()?;
        }
        if text.is_empty() {
            return Ok(());
        }
        if text.len() > self.limits.reply_bytes() - self.progress.bytes {
            return Err(self.limits.reply_too_long());
        }
        let open = match self.progress.last {
            Some((open, last_key)) if last_key == key => open,
            _ => self.start_piece(key)?,
        };
        self.transcript.push(text.as_bytes())?;
        self.transcript.close(open);
        self.progress.bytes += text.len();
        Ok(())
    }

    fn start_piece(&mut self, key: u16) -> Result<Open> {
        let start = self.transcript.len();
        self.transcript.record(tag::FRAGMENT, &key.to_le_bytes())?;
        let open = Open::at(start);
        self.progress.last = Some((open, key));
        Ok(open)
    }
}

impl fmt::Debug for Reply<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reply").finish_non_exhaustive()
    }
}
