//! Storing a turn, whether it succeeded or failed.

use super::position::Step;
use super::prepare::message_at;
use super::tools::ResultRecords;
use super::{Effects, Run, write_text};
use crate::Result;
use crate::memory::{FAILURE_NOTE, Turn};
use crate::transcript::Full;
use crate::transcript::record::{HEADER, Records, tag};

const NOT_RUN: &str = "not run";
const NOT_RECORDED: &str = "started, but its result was lost";

const NOTE_SIZE: usize = 2 * HEADER + FAILURE_NOTE.len();

impl Run<'_> {
    #[inline(never)]
    pub(super) fn conclude(&mut self, result: Result<()>) -> Result<()> {
        let Err(error) = result else {
            return self.store();
        };
        let _ = self.audience.withdraw();
        // So that the next turn does not repeat a side effect. The first error tells more than a second.
        if self.effects != Effects::None && self.setup.stores && self.close_failed_turn().is_ok() {
            let _ = self.store();
        }
        Err(error)
    }

    /// Keeps room to close the turn, should it fail now. `pending` is the first unanswered call.
    pub(super) fn reserve_for_closing(
        &mut self,
        pending: Option<(usize, usize)>,
    ) -> Result<(), Full> {
        let Some((message, index)) = pending.filter(|_| self.setup.stores) else {
            let has_run = self.effects != Effects::None && self.setup.stores;
            return self.transcript.reserve(if has_run { NOTE_SIZE } else { 0 });
        };
        let calls = message_at(self.transcript.turn(), message)
            .tool_calls()
            .skip(index);
        let results =
            calls.map(|call| 5 * HEADER + call.id().len() + call.name().len() + NOT_RUN.len());
        self.transcript
            .reserve(results.sum::<usize>() + NOT_RECORDED.len() + NOTE_SIZE)
    }

    fn close_failed_turn(&mut self) -> Result<(), Full> {
        self.transcript.truncate(self.settled);
        self.transcript.reserve(NOTE_SIZE)?;
        match self.position().step {
            Step::Read { message } => self.transcript.truncate(message),
            Step::CallTool { message, index } => {
                // There was no room to reserve for this round, so none of it has run.
                if self.answer_the_rest(message, index).is_err() {
                    self.transcript.truncate(message);
                }
            }
            Step::Ask | Step::Return { .. } => {}
        }
        self.transcript.reserve(0)?;
        write_text(
            &mut self.transcript,
            tag::ASSISTANT,
            format_args!("{FAILURE_NOTE}"),
        )
    }

    fn answer_the_rest(&mut self, message: usize, first: usize) -> Result<(), Full> {
        let mut text = if self.effects == Effects::Unrecorded {
            NOT_RECORDED
        } else {
            NOT_RUN
        };
        self.transcript.split(0, |mut split| {
            for call in message_at(split.turn, message).tool_calls().skip(first) {
                let records = ResultRecords::open(&mut split.out, call)?;
                split
                    .out
                    .push(core::mem::replace(&mut text, NOT_RUN).as_bytes())?;
                records.close(&mut split.out, false);
            }
            Ok(())
        })
    }

    fn store(&mut self) -> Result<()> {
        let (Some(memory), Some(id), true) = (
            self.setup.memory,
            self.setup.scope.memory_id,
            self.setup.stores,
        ) else {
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
        let turn = Turn::trusted(id, self.transcript.turn());
        memory
            .store
            .append_turn(&turn)
            .map_err(|error| match turn.messages().last() {
                Some(answer) => error.with_reply(answer.text()),
                None => error,
            })
    }
}
