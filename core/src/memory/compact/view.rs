//! One conversation, as one call sees it: its summary, and the turns after its mark.

use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::mark::Mark;
use super::turns::Turns;
use super::{Purpose, Summariser};
use crate::Result;
use crate::error::error;
use crate::memory::window::Meter;
use crate::memory::{MemoryRef, Policy, Store, Turn, Window, turn};
use crate::message::{Message, MessageRef, Role, Shortening};
use crate::transcript::record::VERSION;
use crate::transcript::{Bytes, Marks, Transcript, copy};

const SUMMARY_HEADING: &str = "A summary of our conversation so far:";
/// The summary is sent as a turn, since every provider takes that and none gives it a system
/// message's authority.
const SUMMARY_REPLY: &str = "Understood.";

pub(super) struct View<'a> {
    store: &'a dyn Store,
    policy: &'a Policy,
    conversation: &'a str,
    window: Window,
    turns: Turns<'a>,
    /// Where this memory keeps the conversation's marks, if it keeps any.
    mark_id: Option<String>,
    /// The mark, and how many turns come after it.
    marked: Option<(Mark, usize)>,
}

/// How many of the turns after the mark a window holds.
struct Fit {
    count: usize,
    is_all: bool,
}

impl<'a> View<'a> {
    pub(super) fn open(memory: MemoryRef<'a>, conversation: &'a str) -> Result<Self> {
        let (store, policy) = (memory.store.as_store(), memory.policy);
        policy.compaction.check_id(conversation)?;
        let prefix = policy.compaction.mark_prefix();
        let mark_id = prefix.map(|prefix| [prefix, conversation].concat());
        // The mark is read before the turns, so the turn that it names is among them unless it is gone.
        let mark = mark_id
            .as_ref()
            .map_or(Ok(None), |id| Mark::read(store, id))?;
        let mut turns = Turns::new(store, conversation);
        let marked = match mark {
            Some(mark) => mark.turns_after(&mut turns)?.map(|count| (mark, count)),
            None => None,
        };
        Ok(Self {
            store,
            policy,
            conversation,
            window: policy.window_of(conversation),
            turns,
            mark_id,
            marked,
        })
    }

    pub(super) fn summary(&self) -> Option<&str> {
        let summary = self.marked.as_ref().map(|(mark, _)| mark.summary.as_str());
        summary.filter(|text| !text.is_empty())
    }

    /// Moves the mark over the older half of a window that has overflowed.
    pub(super) fn step(&mut self, purpose: Purpose) -> Result<()> {
        let Some(kept) = self.kept_by_a_step()? else {
            return Ok(());
        };
        self.marked = Mark::new(&mut self.turns, kept, String::new())?.map(|mark| (mark, kept));
        if purpose == Purpose::Call {
            // A mark that is lost costs only a cache miss, which is no reason to fail the call.
            let _ = self.save_mark();
        }
        Ok(())
    }

    /// Like [`step`](Self::step), but the mark only moves over turns that are in the summary.
    pub(super) fn summarise(
        &mut self,
        summariser: &Summariser,
        max_summaries: usize,
    ) -> Result<()> {
        let Some(goal) = self.kept_by_a_step()? else {
            return Ok(());
        };
        if max_summaries == 0 {
            return Err(error!(
                Limit,
                "the call's requests limit leaves none for a summary"
            ));
        }
        for _ in 0..max_summaries {
            let earlier = self.summary().map(String::from);
            let mut due = self.turns.newest(self.after_mark())?;
            due.reverse();
            due.truncate(due.len().saturating_sub(goal));
            if due.is_empty() {
                break;
            }
            let (summary, folded) = summariser.fold(earlier.as_deref(), &due)?;
            let kept = goal + due.len() - folded;
            self.marked = Mark::new(&mut self.turns, kept, summary)?.map(|mark| (mark, kept));
            if !self.save_mark()? {
                break;
            }
        }
        Ok(())
    }

    /// Makes the summary and the window the history of `transcript`, as far as they fit in it.
    pub(super) fn load_into(mut self, mut transcript: Transcript<'_>) -> Result<()> {
        let max_result_bytes = self.max_result_bytes()?;
        let count = self.fit(self.window, max_result_bytes)?.count;
        for (index, turn) in self.turns.newest(count)?.into_iter().enumerate() {
            let encoded = as_sent(turn, index, max_result_bytes)?;
            let Some(room) = transcript.prepend_history(encoded.len()) else {
                break;
            };
            copy(room, &encoded);
        }
        if let Some(summary) = self.summary() {
            let summary = Message::user(format!("{SUMMARY_HEADING}\n\n{summary}"));
            let turn = turn::encode(&[summary, Message::assistant(SUMMARY_REPLY)]);
            transcript.prepend_pinned(&turn);
        }
        Ok(())
    }

    fn after_mark(&self) -> usize {
        self.marked.as_ref().map_or(usize::MAX, |(_, count)| *count)
    }

    /// `None` while the window still holds every turn after the mark.
    fn kept_by_a_step(&mut self) -> Result<Option<usize>> {
        let max_result_bytes = self.max_result_bytes()?;
        if self.fit(self.window, max_result_bytes)?.is_all {
            return Ok(None);
        }
        let half = match self.window {
            Window::Messages(count) => Window::Messages(count / 2),
            Window::Tokens(count) => Window::Tokens(count / 2),
        };
        Ok(Some(self.fit(half, max_result_bytes)?.count))
    }

    /// Results stay short after a step has made room, since restoring them would spoil the cache.
    fn max_result_bytes(&mut self) -> Result<Option<usize>> {
        let Some(bytes) = self.policy.compaction.max_result_bytes else {
            return Ok(None);
        };
        let is_outgrown = self.marked.is_some() || !self.fit(self.window, None)?.is_all;
        Ok(is_outgrown.then_some(bytes))
    }

    fn fit(&mut self, window: Window, max_result_bytes: Option<usize>) -> Result<Fit> {
        let (policy, after_mark) = (self.policy, self.after_mark());
        let weigh = |message: MessageRef<'_>| policy.tokens(message);
        let mut meter = Meter::new(window, &weigh);
        let counts_rounds = max_result_bytes.is_none() || matches!(window, Window::Tokens(_));
        let mut count = 0;
        while count < after_mark
            && let Some(turn) = self.turns.get(count)?
        {
            let encoded = as_sent(turn, count, max_result_bytes)?;
            let messages = Turn::trusted(self.conversation, &encoded).messages();
            if !meter.admit(messages.filter(|it| counts_rounds || !is_of_a_round(*it))) {
                return Ok(Fit {
                    count,
                    is_all: false,
                });
            }
            count += 1;
        }
        Ok(Fit {
            count,
            is_all: true,
        })
    }

    /// Tells whether the conversation is still there. If it was cleared while the mark was being
    /// made, the mark must not stay behind.
    fn save_mark(&self) -> Result<bool> {
        let (Some((mark, _)), Some(id)) = (&self.marked, &self.mark_id) else {
            return Ok(false);
        };
        mark.write(self.store, id)?;
        let mut now = Turns::new(self.store, self.conversation);
        let is_there = mark.turns_after(&mut now)?.is_some();
        if !is_there {
            self.store.clear(id)?;
        }
        Ok(is_there)
    }
}

/// The encoded turn. The newest keeps its results whole, since the user's next message is likely to
/// be about them.
fn as_sent(turn: Turn<'_>, index: usize, max_result_bytes: Option<usize>) -> Result<Cow<'_, [u8]>> {
    let Some(max_result_bytes) = max_result_bytes.filter(|_| index > 0) else {
        return Ok(turn.encoded().into());
    };
    let shortening = Shortening {
        max_result_bytes,
        keeps_media: true,
    };
    let mut buffer = Vec::new();
    let bytes = Bytes::Growing(&mut buffer);
    let mut marks = Marks::new(&bytes, usize::MAX);
    let mut out = Transcript::new(bytes, &mut marks);
    out.push(&[VERSION])?;
    turn.messages()
        .try_for_each(|message| shortening.write(message, &mut out))?;
    Ok(out.turn().to_vec().into())
}

fn is_of_a_round(message: MessageRef<'_>) -> bool {
    message.role() == Role::Tool || message.has_tool_calls()
}
