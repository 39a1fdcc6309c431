//! The one buffer that a call works in.
//!
//! ```text
//! [ this turn → | gap | oldest … newest history ]
//! ```
//!
//! The turn grows to the right. History is loaded newest first, so it grows to the left, and
//! shedding its oldest turn moves one index.

mod buffer;
#[cfg(feature = "std")]
mod pinned;
pub(crate) mod record;
mod span;
mod split;

#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::fmt;
use core::ops::Range;

use bespeak_syntax::OrBug;
pub(crate) use buffer::Lend;
pub use buffer::{Buffer, Heap, Stack};
use record::{HEADER, Record, Records, header, tag};
pub(crate) use span::{Offset, Span};
pub(crate) use split::Split;

use crate::Error;
use crate::error::error;

/// A handle with one lifetime, so that the contexts that hold it show only one.
pub(crate) struct Transcript<'a> {
    bytes: Bytes<'a>,
    marks: &'a mut Marks,
}

/// Where a transcript lives.
#[derive(Debug)]
pub enum Bytes<'a> {
    Fixed(&'a mut [u8]),
    #[cfg(feature = "alloc")]
    Growing(&'a mut Vec<u8>),
}

pub(crate) struct Marks {
    /// Where the first byte will be in the whole turn. It is not zero in the `out` of a [`Split`].
    origin: usize,
    turn_len: usize,
    history_len: usize,
    /// Room in the gap that ordinary writes must leave.
    reserved: usize,
    /// The most that turn, reserve and history may take together.
    capacity: usize,
    /// The error that names the size that the user chose.
    full: Full,
    /// The least room that there has been for history.
    #[cfg(feature = "alloc")]
    least_room: usize,
    /// Whether the oldest turn of history is shed last.
    #[cfg(feature = "std")]
    is_pinned: bool,
}

impl Marks {
    pub(crate) fn new(bytes: &Bytes<'_>, limit: usize) -> Self {
        let capacity = match bytes {
            Bytes::Fixed(bytes) => bytes.len(),
            #[cfg(feature = "alloc")]
            Bytes::Growing(_) => u32::MAX as usize,
        };
        let capacity = capacity.min(limit).min(u32::MAX as usize);
        Self {
            origin: 0,
            turn_len: 0,
            history_len: 0,
            reserved: 0,
            capacity,
            full: Full(
                #[cfg(not(bespeak_terse_errors))]
                capacity,
            ),
            #[cfg(feature = "alloc")]
            least_room: usize::MAX,
            #[cfg(feature = "std")]
            is_pinned: false,
        }
    }
}

/// The turn does not fit in this many bytes. Terse errors, which have no text, leave the number out.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Full(#[cfg(not(bespeak_terse_errors))] usize);

#[diagnostic::do_not_recommend]
impl From<Full> for Error {
    #[cfg(bespeak_terse_errors)]
    fn from(_: Full) -> Self {
        error!(BufferFull, "")
    }

    #[cfg(not(bespeak_terse_errors))]
    fn from(Full(size): Full) -> Self {
        error!(
            BufferFull,
            "this turn does not fit in {size} bytes: enlarge the buffer or the transcript_bytes limit"
        )
    }
}

/// A record that is being written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Open(usize);

impl Open {
    pub(crate) fn at(start: usize) -> Self {
        Self(start)
    }

    pub(crate) fn of_body(body: Span) -> Self {
        Self(body.start - HEADER)
    }

    pub(crate) fn offset(self) -> Offset {
        Offset(self.0)
    }

    pub(crate) fn start(self) -> usize {
        self.0
    }

    pub(crate) fn body_start(self) -> usize {
        self.0 + HEADER
    }
}

impl<'a> Transcript<'a> {
    pub(crate) fn new(bytes: Bytes<'a>, marks: &'a mut Marks) -> Self {
        Self { bytes, marks }
    }

    pub(crate) fn reborrow(&mut self) -> Transcript<'_> {
        let bytes = match &mut self.bytes {
            Bytes::Fixed(bytes) => Bytes::Fixed(bytes),
            #[cfg(feature = "alloc")]
            Bytes::Growing(bytes) => Bytes::Growing(bytes),
        };
        Transcript::new(bytes, self.marks)
    }

    pub(crate) fn len(&self) -> usize {
        self.marks.turn_len
    }

    #[cfg_attr(not(feature = "alloc"), inline(never))] // One copy saves flash.
    pub(crate) fn turn(&self) -> &[u8] {
        self.all().get(..self.len()).or_bug()
    }

    /// The turn from `start` on.
    pub(crate) fn since(&self, start: usize) -> &[u8] {
        self.turn().get(start..).or_bug()
    }

    pub(crate) fn since_mut(&mut self, start: usize) -> &mut [u8] {
        let end = self.len();
        self.all_mut().get_mut(start..end).or_bug()
    }

    /// What was written from `start` on. The span still holds after a [`Split`] is joined.
    #[cfg_attr(not(feature = "alloc"), inline(never))] // One copy saves flash.
    pub(crate) fn span_since(&self, start: usize) -> Span {
        let origin = self.marks.origin;
        Span::new(origin + start, origin + self.len())
    }

    #[cfg(feature = "std")]
    pub(crate) fn is_on_heap(&self) -> bool {
        matches!(self.bytes, Bytes::Growing(_))
    }

    /// `TURN` records, oldest first.
    pub(crate) fn history(&self) -> &[u8] {
        self.all().get(self.history_start()..).or_bug()
    }

    pub(crate) fn history_mut(&mut self) -> &mut [u8] {
        let start = self.history_start();
        self.all_mut().get_mut(start..).or_bug()
    }

    pub(crate) fn full(&self) -> Full {
        self.marks.full
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) -> Result<(), Full> {
        copy(self.extend(bytes.len())?, bytes);
        Ok(())
    }

    pub(crate) fn push_fmt(&mut self, text: fmt::Arguments<'_>) -> Result<(), Full> {
        fmt::Write::write_fmt(self, text).map_err(|_| self.full())
    }

    /// Adds `len` bytes to the turn, whose content is arbitrary.
    pub(crate) fn extend(&mut self, len: usize) -> Result<&mut [u8], Full> {
        self.make_room(len)?;
        let start = self.len();
        self.marks.turn_len += len;
        Ok(self.since_mut(start))
    }

    pub(crate) fn open(&mut self, tag: u8) -> Result<Open, Full> {
        let start = self.len();
        self.push(&header(tag, 0))?;
        Ok(Open(start))
    }

    /// Makes the record end where the turn ends. It can be closed again after more is written.
    pub(crate) fn close(&mut self, open: Open) {
        let record = self.since_mut(open.0);
        let body_len = record.len().saturating_sub(HEADER);
        debug_assert!(record.len() >= HEADER);
        if let Some(start) = record.first_chunk_mut() {
            *start = header(start[0], body_len);
        }
    }

    pub(crate) fn retag(&mut self, record: Offset, tag: u8) {
        copy(self.since_mut(record.0), &[tag]);
    }

    pub(crate) fn record(&mut self, tag: u8, body: &[u8]) -> Result<(), Full> {
        let record = self.extend(HEADER + body.len())?;
        copy(record, &header(tag, body.len()));
        copy(record.get_mut(HEADER..).or_bug(), body);
        Ok(())
    }

    /// Writes a record made of `FIELD` records.
    pub(crate) fn fields(&mut self, tag: u8, fields: &[&[u8]]) -> Result<(), Full> {
        let open = self.open(tag)?;
        for field in fields {
            self.record(tag::FIELD, field)?;
        }
        self.close(open);
        Ok(())
    }

    #[cfg_attr(not(feature = "alloc"), inline(never))] // One copy saves flash.
    pub(crate) fn truncate(&mut self, len: usize) {
        debug_assert!(len <= self.len());
        self.marks.turn_len = self.len().min(len);
    }

    /// Runs `work`, which must write nothing new, as if the turn ended at `len`.
    pub(crate) fn with_len<R>(&mut self, len: usize, work: impl FnOnce(&mut Self) -> R) -> R {
        let whole_len = self.len();
        self.truncate(len);
        let result = work(self);
        self.marks.turn_len = whole_len;
        result
    }

    /// Cuts `range` out of the turn and moves what follows it down.
    pub(crate) fn remove(&mut self, range: Range<usize>) {
        debug_assert!(range.start <= range.end && range.end <= self.len());
        let removed = range.len();
        move_down(self.since_mut(range.start), removed);
        self.truncate(self.len().saturating_sub(removed).max(range.start));
    }

    /// Keeps `len` bytes free of ordinary writes, in place of any earlier reserve.
    pub(crate) fn reserve(&mut self, len: usize) -> Result<(), Full> {
        self.make_room(len.saturating_sub(self.marks.reserved))?;
        self.marks.reserved = len;
        Ok(())
    }

    /// Adds room for a turn that is older than all others, if there is any without shedding.
    pub(crate) fn prepend_history(&mut self, len: usize) -> Option<&mut [u8]> {
        let size = len.checked_add(HEADER)?;
        if size > self.spare().saturating_sub(self.marks.history_len) {
            return None;
        }
        self.make_room(size).ok()?;
        self.marks.history_len += size;
        let start = self.history_start();
        let record = self.all_mut().get_mut(start..start + size)?;
        let (head, body) = record.split_first_chunk_mut()?;
        *head = header(tag::TURN, len);
        Some(body)
    }

    /// Gives each turn of history, oldest first, the tag that `choose` returns for it, if any.
    pub(crate) fn mark_turns(&mut self, choose: &mut dyn FnMut(Record<'_>) -> Option<u8>) {
        let mut rest = self.history_mut();
        while let Some(turn) = Records(rest).next() {
            let (size, tag) = (turn.size(), choose(turn).unwrap_or(turn.tag));
            copy(rest.split_off_mut(..size).or_bug(), &[tag]);
        }
    }

    /// Frees the room that history takes.
    pub(crate) fn forget_history(&mut self) {
        self.marks.history_len = 0;
    }

    pub(crate) fn shed_oldest(&mut self) {
        #[cfg(feature = "std")]
        self.swap_pinned_with_next();
        let oldest = Records(self.history()).next();
        self.marks.history_len -= oldest.map_or(self.marks.history_len, |turn| turn.size());
    }

    fn shed_down_to(&mut self, room: usize) {
        while self.marks.history_len > room {
            self.shed_oldest();
        }
        #[cfg(feature = "alloc")]
        {
            self.marks.least_room = self.marks.least_room.min(room);
        }
    }

    /// What the turn could still take if all history were shed.
    fn spare(&self) -> usize {
        let used = self.len() + self.marks.reserved;
        self.marks.capacity.saturating_sub(used)
    }

    fn make_room(&mut self, len: usize) -> Result<(), Full> {
        let for_history = self.spare().checked_sub(len).ok_or(self.full())?;
        self.shed_down_to(for_history);
        #[cfg(feature = "alloc")]
        if let Bytes::Growing(bytes) = &mut self.bytes {
            let needed = self.marks.turn_len + len + self.marks.history_len;
            if needed > bytes.len() {
                grow(bytes, needed, self.marks);
            }
        }
        Ok(())
    }

    fn history_start(&self) -> usize {
        self.all().len().saturating_sub(self.marks.history_len)
    }

    fn all(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Fixed(bytes) => bytes,
            #[cfg(feature = "alloc")]
            Bytes::Growing(bytes) => bytes,
        }
    }

    fn all_mut(&mut self) -> &mut [u8] {
        match &mut self.bytes {
            Bytes::Fixed(bytes) => bytes,
            #[cfg(feature = "alloc")]
            Bytes::Growing(bytes) => bytes,
        }
    }
}

impl fmt::Write for Transcript<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

#[cfg(feature = "alloc")]
#[cold]
fn grow(bytes: &mut Vec<u8>, needed: usize, marks: &Marks) {
    let old_len = bytes.len();
    let new_len = old_len.saturating_mul(2).max(needed).max(256);
    let new_len = new_len.min(marks.capacity).max(needed);
    bytes.reserve_exact(new_len - old_len);
    bytes.resize(new_len, 0);
    let history = old_len - marks.history_len..old_len;
    bytes.copy_within(history, new_len - marks.history_len);
}

/// Copies `from` to the start of `to`. Unlike `copy_from_slice`, it links no panic.
pub(crate) fn copy(to: &mut [u8], from: &[u8]) {
    debug_assert!(from.len() <= to.len());
    let len = to.len().min(from.len());
    if let (Some(to), Some(from)) = (to.get_mut(..len), from.get(..len)) {
        to.copy_from_slice(from);
    }
}

/// Like the slice's own method, but a release build links no panic.
pub(crate) fn split_at(bytes: &[u8], at: usize) -> (&[u8], &[u8]) {
    debug_assert!(at <= bytes.len());
    bytes
        .split_at_checked(at.min(bytes.len()))
        .unwrap_or((&[], &[]))
}

/// See [`split_at`].
pub(crate) fn split_at_mut(bytes: &mut [u8], at: usize) -> (&mut [u8], &mut [u8]) {
    debug_assert!(at <= bytes.len());
    bytes
        .split_at_mut_checked(at.min(bytes.len()))
        .unwrap_or((&mut [], &mut []))
}

/// Moves everything after the first `by` bytes to the start. What is left behind is arbitrary.
///
/// Pieces of `by` bytes never overlap, so this needs no `memmove`, which takes 1.6 KB of flash.
pub(crate) fn move_down(bytes: &mut [u8], by: usize) {
    if by > 0 {
        bytes.chunks_mut(by).reduce(|to, from| {
            copy(to, from);
            from
        });
    }
}

/// Like [`move_down`], but moves everything before the last `by` bytes to the end.
pub(crate) fn move_up(bytes: &mut [u8], by: usize) {
    if by > 0 {
        bytes.rchunks_mut(by).reduce(|to, from| {
            copy(to.get_mut(by - from.len()..).or_bug(), from);
            from
        });
    }
}
