//! Places in a turn, as plain data that outlives any borrow of its bytes.

use bespeak_syntax::OrBug;

use super::record::{HEADER, Records};
use crate::text::as_text;

/// Where a record begins in the turn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Offset(pub(crate) usize);

impl Offset {
    /// The record, and all that follows it.
    pub(crate) fn onwards(self, turn: &[u8]) -> &[u8] {
        turn.get(self.0..).or_bug()
    }

    pub(crate) fn body(self, turn: &[u8]) -> Span {
        let record = Records(self.onwards(turn)).next();
        let start = self.0 + HEADER;
        Span::new(start, start + record.map(|found| found.body.len()).or_bug())
    }
}

/// A stretch of the turn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Span {
    pub(crate) const fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub(crate) fn len(self) -> usize {
        self.end - self.start
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }

    #[inline(never)]
    pub(crate) fn bytes(self, turn: &[u8]) -> &[u8] {
        turn.get(self.start..self.end).or_bug()
    }

    pub(crate) fn text(self, turn: &[u8]) -> &str {
        as_text(self.bytes(turn))
    }

    /// What is left of this span after `inner`.
    pub(crate) fn after(self, inner: Self) -> Self {
        Self::new(inner.end, self.end)
    }

    /// The body of the first record with `tag`, in a span of whole records.
    pub(crate) fn find(self, turn: &[u8], tag: u8) -> Option<Self> {
        let mut records = Records(self.bytes(turn));
        let body = records.seek(tag)?;
        let end = self.end - records.0.len();
        Some(Self::new(end - body.len(), end))
    }
}
