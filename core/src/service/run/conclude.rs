//! Ending a turn: storing it, whether it succeeded or failed, and telling the listeners.

use super::state::Ending;
use super::{PendingEvent, Run};
use crate::Result;
use crate::memory::{FAILURE_NOTE, Turn};
use crate::message::{ResultRecords, ToolCall, write_text};
use crate::pause::closing::{NOT_RUN, RESULT_LOST};
use crate::transcript::Full;
use crate::transcript::record::{HEADER, Records, tag};

const NOTE_LEN: usize = 2 * HEADER + FAILURE_NOTE.len();

/// The size of the message that says that `call` was not run.
pub(super) fn not_run_len(call: ToolCall<'_>) -> usize {
    ResultRecords::len(call) + NOT_RUN.len()
}

impl Run<'_> {
    #[inline(never)]
    pub(super) fn conclude(&mut self, result: Result<Ending>) -> Result<()> {
        self.close_accounts();
        let is_paused = matches!(result, Ok(Ending::Paused));
        let result = match result {
            Ok(Ending::Paused | Ending::Waiting) => Ok(()),
            Ok(Ending::Answered) => self.store().map_err(|error| match self.state.has_run_tool {
                true => error.into_lost_record(),
                false => error,
            }),
            Err(error) => {
                let stored = self.store_failed_turn();
                let _ = self.listeners.withdraw();
                Err(match stored {
                    Ok(()) => error,
                    Err(unstored) => error.with_lost_record(&unstored),
                })
            }
        };
        let result = result.map_err(|error| error.with_usage(self.state.spent.usage));
        #[cfg(feature = "alloc")]
        let result = result.map_err(|error| error.after_tool(self.state.has_run_tool));
        // It is too late to cancel.
        let _ = self.emit(match &result {
            Ok(()) => PendingEvent::Ended { is_paused },
            Err(error) => PendingEvent::Failed(error),
        });
        result
    }

    /// No listener is told, since it may be one that panicked.
    pub(super) fn conclude_after_panic(&mut self) {
        self.close_accounts();
        let _ = self.store_failed_turn();
    }

    /// Counts what the calls inside this one have spent, and passes the sum to the call around it.
    fn close_accounts(&mut self) {
        #[cfg(feature = "std")]
        {
            self.nested.settle(&mut self.state.spent);
            self.nested.hand_up(self.state.spent);
        }
    }

    /// The next turn must know that a tool ran, or it may repeat the side effect.
    fn store_failed_turn(&mut self) -> Result<()> {
        #[cfg(feature = "alloc")]
        if let Some(flow) = self.setup.flow() {
            if self.state.is_input_unchecked {
                flow.refuse_input();
            }
            if self.state.has_run_tool {
                flow.fail_after_tool();
            }
        }
        if !self.state.has_run_tool || self.state.is_unclaimed || self.setup.stores_in().is_none() {
            #[cfg(feature = "std")]
            let _ = self.claim.finish(self.setup.journal(), &mut || Ok(()));
            return Ok(());
        }
        self.close_failed_turn()?;
        self.store()
    }

    /// Keeps room to close the turn, should it fail now.
    pub(super) fn reserve_for_closing(&mut self) -> Result<(), Full> {
        let round = &self.state.round;
        self.reserve_for_results(round.closing_len, round.extra_closing_len)
    }

    /// The same with these lengths for the round, which may not have begun yet. With no call left to
    /// answer only the note needs room, and only if a tool has run.
    pub(super) fn reserve_for_results(&mut self, len: usize, extra_len: usize) -> Result<(), Full> {
        self.transcript.reserve(match len {
            _ if self.setup.stores_in().is_none() => 0,
            0 if self.state.has_run_tool => NOTE_LEN,
            0 => 0,
            _ => len + extra_len + RESULT_LOST.len() + NOTE_LEN,
        })
    }

    /// Answers the calls that are left and adds a note, so that the turn is valid history.
    fn close_failed_turn(&mut self) -> Result<(), Full> {
        // After a panic in a split, history may have been overwritten.
        self.transcript.forget_history();
        self.transcript.truncate(self.state.settled_len);
        self.transcript.reserve(0)?;
        if let Some(hooks) = self.setup.scheduler() {
            (hooks.close_round)(self)?;
        }
        let round = &self.state.round;
        self.transcript.split(0, |mut split| {
            let mut text = match round.has_lost_result {
                true => RESULT_LOST,
                false => NOT_RUN,
            };
            let mut parts = Records(round.unanswered.bytes(split.turn));
            while let Some(call) = parts.seek(tag::CALL) {
                let records = ResultRecords::open(&mut split.out, ToolCall::decode(call))?;
                split.out.push(text.as_bytes())?;
                records.close(&mut split.out, false);
                text = NOT_RUN;
            }
            let note = format_args!("{FAILURE_NOTE}");
            write_text(&mut split.out, tag::ASSISTANT, note)
        })
    }

    fn store(&mut self) -> Result<()> {
        let Some(conversation) = self.setup.stores_in() else {
            return Ok(());
        };
        // After the version byte, keep only what was said.
        let mut offset = 1;
        while let Some(record) = Records(self.transcript.since(offset)).next() {
            match record.tag < tag::FIRST_PRIVATE {
                true => offset += record.size(),
                false => self.transcript.remove(offset..offset + record.size()),
            }
        }
        #[cfg(feature = "std")]
        let journal = self.setup.journal();
        let turn = Turn::trusted(conversation.id, self.transcript.turn());
        debug_assert!(Turn::decode(conversation.id, turn.encoded()).is_ok());
        let append = || conversation.memory.store.append_turn(&turn);
        #[cfg(feature = "std")]
        let stored = self.claim.finish(journal, &mut { append });
        #[cfg(not(feature = "std"))]
        let stored = append();
        #[cfg(feature = "alloc")]
        let stored = stored.map_err(|error| match turn.messages().last() {
            Some(answer) => error.with_reply(answer.text()),
            None => error,
        });
        stored
    }
}
