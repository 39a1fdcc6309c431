//! The state of each open call of a round. It is a record in the turn, so that it needs no allocator.

use bespeak_syntax::OrBug;

use super::Run;
use crate::pause::closing::RESULT_LOST;
use crate::pause::format::CallState;
use crate::service::run::state::Round;
use crate::transcript::record::tag;
use crate::transcript::{Full, Offset, Span, copy};

/// A call's state, and the start and end of its data.
pub(super) const ROW_LEN: usize = 9;

/// An open call, and where its row of the table is.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) call: Span,
    at: usize,
}

impl Row {
    pub(super) fn state(self, turn: &[u8]) -> CallState {
        CallState::from_number(self.bytes(turn)[0]).or_bug_use(CallState::New)
    }

    /// A parked result's parts, or the text that the application gave.
    pub(super) fn data(self, turn: &[u8]) -> Span {
        let [_, a, b, c, d, end @ ..] = self.bytes(turn);
        let [start, end] = [[a, b, c, d], end].map(u32::from_le_bytes);
        Span::new(start as usize, end as usize)
    }

    fn bytes(self, turn: &[u8]) -> [u8; ROW_LEN] {
        Offset(self.at)
            .onwards(turn)
            .first_chunk()
            .copied()
            .or_bug()
    }
}

/// A walk through the open calls that borrows nothing, so that the turn can change meanwhile.
pub(super) struct Rows {
    unanswered: Span,
    at: usize,
}

impl Rows {
    pub(super) fn of(round: &Round) -> Self {
        Self {
            unanswered: round.unanswered,
            at: round.table.start,
        }
    }

    pub(super) fn next(&mut self, turn: &[u8]) -> Option<Row> {
        let call = self.unanswered.find(turn, tag::CALL)?;
        let row = Row { call, at: self.at };
        self.unanswered = self.unanswered.after(call);
        self.at += ROW_LEN;
        Some(row)
    }
}

impl Run<'_> {
    /// Every call starts out [`CallState::New`].
    pub(super) fn write_table(&mut self) -> Result<(), Full> {
        let mut rows = self.open_rows();
        let count = core::iter::from_fn(|| rows.next(self.transcript.turn())).count();
        // Here any number of calls may end up with the longer of the closing texts.
        self.reserve_more(count * RESULT_LOST.len())?;
        let table = self.transcript.open(tag::CALL_TABLE)?;
        self.transcript.extend(count * ROW_LEN)?.fill(0);
        self.transcript.close(table);
        self.state.round.table = self.transcript.span_since(table.body_start());
        self.state.settled_len = self.transcript.len();
        Ok(())
    }

    pub(super) fn open_rows(&self) -> Rows {
        Rows::of(&self.state.round)
    }

    pub(super) fn is_first_open(&self, row: Row) -> bool {
        row.at == self.state.round.table.start
    }

    pub(super) fn call_state(&self, row: Row) -> CallState {
        row.state(self.transcript.turn())
    }

    pub(super) fn set_call_state(&mut self, row: Row, state: CallState) {
        copy(self.transcript.since_mut(row.at), &[state as u8]);
    }

    pub(super) fn set_call_data(&mut self, row: Row, data: Span) {
        let ends = [data.start, data.end].map(|end| (end as u32).to_le_bytes());
        copy(self.transcript.since_mut(row.at + 1), ends.as_flattened());
    }

    /// Keeps `len` more bytes free, for closing the round should the turn fail.
    pub(super) fn reserve_more(&mut self, len: usize) -> Result<(), Full> {
        let extra_len = self.state.round.extra_closing_len + len;
        self.reserve_for_results(self.state.round.closing_len, extra_len)?;
        self.state.round.extra_closing_len = extra_len;
        Ok(())
    }
}
