//! A round whose calls need not end in their order: they may wait, run side by side, or be saved.
//!
//! Each call is still prepared, executed and recorded as in `round`. A result that comes before its
//! turn is parked, and recorded once all earlier ones are, so history never shows the difference.
//! Tools always start in the order of their calls: none runs while an earlier one waits for approval.

#[cfg(feature = "std")]
mod checkpoint;
mod given;
#[cfg(feature = "std")]
mod parallel;
mod restore;
mod save;
mod table;

#[cfg(feature = "std")]
pub(in crate::service) use checkpoint::Claim;
pub(in crate::service) use restore::{continue_round, restore_turn};
use table::Row;

use super::round::Approved;
use super::state::Step;
use super::{PendingEvent, Run, Toolset};
use crate::Result;
use crate::message::ToolCall;
use crate::pause::closing::write_last_word;
use crate::pause::format::CallState;
use crate::tool::{Catalog, Executed, Prepared};
use crate::transcript::record::{HEADER, tag};
use crate::transcript::{Full, Offset, Span};

/// Takes every open call of the round as far as it can go, and pauses the turn if some must wait.
pub(in crate::service) fn schedule_calls(run: &mut Run<'_>, tools: &Toolset<'_>) -> Result<Step> {
    if run.state.round.table.is_empty() {
        run.write_table()?;
    }
    #[cfg(feature = "std")]
    let mut batch = parallel::Batch::new(run, tools);
    let mut is_held_up = false;
    let mut rows = run.open_rows();
    while let Some(row) = rows.next(run.transcript.turn()) {
        run.check_between_steps()?;
        match run.prepare_row(tools, row, is_held_up)? {
            #[cfg(feature = "std")]
            Some(Prepared::Ready { tool, arguments }) if let Some(batch) = &mut batch => {
                batch.add(run, row, tool, arguments)
            }
            Some(prepared) => run.execute_row(tools, row, &prepared)?,
            None => {}
        }
        run.transcript.truncate(run.state.settled_len);
        is_held_up |= matches!(
            run.call_state(row),
            CallState::AwaitsApproval | CallState::Started
        );
        run.record_finished(tools)?;
    }
    #[cfg(feature = "std")]
    if let Some(batch) = batch {
        let ran = batch.run(run, tools);
        ran.and(run.record_finished(tools))?;
    }
    run.claim()?;
    match run.state.round.next_step(run.transcript.turn()) {
        Step::CallTool { .. } => run.pause(tools).map(|()| Step::Paused),
        next => Ok(next),
    }
}

/// Answers every open call of a turn that has failed.
pub(in crate::service) fn close_round(run: &mut Run<'_>) -> Result<(), Full> {
    if run.state.round.table.is_empty() {
        return Ok(());
    }
    let mut rows = run.open_rows();
    while let Some(row) = rows.next(run.transcript.turn()) {
        let (state, data) = (run.call_state(row), row.data(run.transcript.turn()));
        run.transcript.split(0, |mut split| {
            let call = ToolCall::decode(row.call.bytes(split.turn));
            write_last_word(&mut split.out, call, state, data.bytes(split.turn))
        })?;
    }
    run.state.round.unanswered = Span::default();
    Ok(())
}

impl<'a> Run<'a> {
    /// `None` if there is nothing to execute for the call now.
    fn prepare_row<'t>(
        &mut self,
        tools: &'t Toolset<'_>,
        row: Row,
        is_held_up: bool,
    ) -> Result<Option<Prepared<'t>>>
    where
        'a: 't,
    {
        let (call, state) = (row.call, self.call_state(row));
        match state {
            CallState::New => {
                self.set_call_state(row, CallState::Held);
                self.emit(PendingEvent::ToolCall { tools, call })?;
            }
            CallState::Held | CallState::Approved | CallState::Retried => {}
            CallState::Succeeded | CallState::Failed => {
                return self.give_result(tools, row).map(|()| None);
            }
            _ => return Ok(None),
        }
        let approved = match state {
            CallState::Approved | CallState::Retried => Approved::Already,
            _ => Approved::NotYet,
        };
        let mut prepared = self
            .setup
            .caller(tools)
            .prepare(&mut self.transcript, call)?;
        if !self.ask_approvers(call, &mut prepared, approved)? {
            self.set_call_state(row, CallState::AwaitsApproval);
            return Ok(None);
        }
        let must_wait = is_held_up && matches!(prepared, Prepared::Ready { .. });
        Ok((!must_wait).then_some(prepared))
    }

    fn execute_row(&mut self, tools: &Toolset<'_>, row: Row, prepared: &Prepared) -> Result<()> {
        let before = self.call_state(row);
        if matches!(prepared, Prepared::Ready { .. }) {
            self.start_row(tools, row)?;
        }
        let executed = self.execute(tools, row.call, prepared);
        self.end_row(tools, row, before, executed)
    }

    /// Saves that a tool is about to start. If that fails, it must not.
    fn start_row(&mut self, tools: &Toolset<'_>, row: Row) -> Result<()> {
        self.claim()?;
        let before = self.call_state(row);
        self.set_call_state(row, CallState::Started);
        let saved = self.checkpoint(tools);
        saved.inspect_err(|_| self.set_call_state(row, before))
    }

    /// `before` is the state that the call goes back to if its tool turns out not to have started.
    fn end_row(
        &mut self,
        tools: &Toolset<'_>,
        row: Row,
        before: CallState,
        executed: Result<Executed>,
    ) -> Result<()> {
        let was_started = self.call_state(row) == CallState::Started;
        let executed = executed.inspect_err(|_| {
            if was_started && !self.state.round.has_lost_result {
                self.set_call_state(row, before);
            }
        })?;
        if executed.is_deferred {
            self.transcript.truncate(self.state.settled_len);
            self.set_call_state(row, CallState::AwaitsResult);
        } else if self.is_first_open(row) {
            self.record_row(tools, row, executed)?;
        } else {
            self.park(row, executed.result)?;
        }
        match was_started {
            true => self.checkpoint(tools),
            false => Ok(()),
        }
    }

    /// Keeps a result that must not be a message of the turn yet.
    fn park(&mut self, row: Row, result: Offset) -> Result<(), Full> {
        let parked = Offset(self.state.settled_len);
        self.transcript.remove(parked.0..result.0);
        let parts = parked.body(self.transcript.turn());
        self.reserve_more(HEADER + parts.len())?;
        self.transcript.retag(parked, tag::PARKED);
        self.state.settled_len = self.transcript.len();
        self.set_call_state(row, CallState::Finished);
        self.set_call_data(row, parts);
        Ok(())
    }

    /// Records the parked results that no open call comes before.
    fn record_finished(&mut self, tools: &Toolset<'_>) -> Result<()> {
        while let Some(row) = self.open_rows().next(self.transcript.turn())
            && self.call_state(row) == CallState::Finished
        {
            let (parts, result) = (
                row.data(self.transcript.turn()),
                Offset(self.state.settled_len),
            );
            self.transcript.truncate(result.0);
            self.state.round.extra_closing_len -= HEADER + parts.len();
            self.reserve_for_closing()?;
            self.transcript.split(0, |mut split| {
                split.out.record(tag::TOOL, parts.bytes(split.turn))
            })?;
            let message = self.message(result).tool_result();
            let call = ToolCall::decode(row.call.bytes(self.transcript.turn()));
            let executed = Executed {
                result,
                succeeded: message.is_some_and(|result| !result.is_error()),
                is_direct: <dyn Catalog>::is_direct(tools, call),
                ..Executed::default()
            };
            self.record_row(tools, row, executed)?;
        }
        Ok(())
    }

    fn record_row(&mut self, tools: &Toolset<'_>, row: Row, executed: Executed) -> Result<()> {
        // A walk that began earlier may still come to this row.
        self.set_call_state(row, CallState::Finished);
        self.state.round.table.start += table::ROW_LEN;
        self.record_result(tools, row.call, executed).map(drop)
    }

    #[cfg(not(feature = "std"))]
    fn checkpoint(&mut self, _: &Toolset<'_>) -> Result<()> {
        Ok(())
    }
}
