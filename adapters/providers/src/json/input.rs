//! The window of bytes that the reader looks through.

use bespeak::ErrorKind;
use bespeak_syntax::OrBug;

use crate::{fault::Fault, transport::Body};

/// How much of a response is in memory at a time. The size changes speed only.
pub(crate) const BUFFER: usize = if cfg!(feature = "std") { 4096 } else { 64 };

pub(super) const NOT_UTF8: &str = "the response is not UTF-8";

/// Reads JSON values from a body as its bytes arrive.
///
/// After a fault the input appears to have ended, so every loop over it stops.
pub(crate) struct Reader<'a> {
    body: &'a mut dyn Body,
    pub(super) buffer: &'a mut [u8],
    /// The unread bytes are `buffer[start..end]`.
    pub(super) start: usize,
    pub(super) end: usize,
    /// Changes whenever bytes that were read are moved or overwritten.
    pub(super) revision: usize,
    /// How many more bytes the body may have.
    allowance: usize,
    has_ended: bool,
    /// The current value is the data of a server-sent event.
    pub(super) in_event: bool,
    /// The last piece did not reach the closing quote.
    pub(super) in_string: bool,
    /// The body is only a part of the response, and ends between two frames.
    pub(crate) goes_on: bool,
    pub(crate) fault: &'a Fault,
}

impl<'a> Reader<'a> {
    /// `buffer` must hold the longest escape, which has 12 bytes.
    pub(crate) fn new(
        body: &'a mut dyn Body,
        buffer: &'a mut [u8],
        allowance: usize,
        fault: &'a Fault,
    ) -> Self {
        Reader {
            body,
            buffer,
            start: 0,
            end: 0,
            revision: 0,
            allowance,
            has_ended: false,
            in_event: false,
            in_string: false,
            goes_on: false,
            fault,
        }
    }

    #[inline]
    pub(super) fn unread(&self) -> &[u8] {
        self.buffer.get(self.start..self.end).or_bug()
    }

    /// Adds to the unread bytes. Returns false when no more will come.
    #[inline(never)]
    pub(super) fn refill(&mut self) -> bool {
        if self.has_ended || self.fault.is_set() {
            return false;
        }
        self.revise();
        let kept = self.unread().len();
        self.shift(self.start, 0, kept);
        (self.start, self.end) = (0, kept);

        let room = self.buffer.get_mut(kept..).or_bug();
        let count = self.fault.check(self.body.read(room)).unwrap_or(0);
        let count = count.min(room.len());
        let Some(allowance) = self.allowance.checked_sub(count) else {
            self.stop(
                ErrorKind::Limit,
                "the response is longer than max_response_bytes allows",
            );
            return false;
        };
        self.allowance = allowance;
        self.end += count;
        self.has_ended = count == 0;
        !self.has_ended
    }

    /// How much of its allowance the body has left beyond what has been read.
    pub(super) fn allowance_left(&self) -> usize {
        self.allowance + self.unread().len()
    }

    pub(super) fn revise(&mut self) {
        self.revision = self.revision.wrapping_add(1);
    }

    /// Moves `count` bytes towards the front of the buffer.
    pub(super) fn shift(&mut self, from: usize, to: usize, count: usize) {
        if cfg!(feature = "std") {
            self.buffer.copy_within(from..from + count, to);
        } else {
            // A few bytes at most, and `memmove` is a kilobyte of flash.
            for offset in 0..count {
                self.buffer.swap(from + offset, to + offset);
            }
        }
    }

    /// The next byte, whatever it is.
    #[inline]
    pub(super) fn peek_byte(&mut self) -> Option<u8> {
        if self.start >= self.end && !self.refill() {
            return None;
        }
        self.buffer.get(self.start).copied()
    }

    pub(crate) fn next_byte(&mut self) -> Option<u8> {
        let byte = self.peek_byte()?;
        self.start += 1;
        Some(byte)
    }

    /// The first byte of the next token.
    #[inline]
    pub(crate) fn peek(&mut self) -> Option<u8> {
        match self.buffer.get(self.start) {
            Some(&byte) if byte > b' ' && self.start < self.end => Some(byte),
            _ => self.peek_past_space(),
        }
    }

    #[inline(never)]
    fn peek_past_space(&mut self) -> Option<u8> {
        let mut at_line_start = false;
        loop {
            match self.peek_byte()? {
                b' ' | b'\t' | b'\r' => {}
                b'\n' if at_line_start && self.in_event => {
                    self.stop(ErrorKind::Malformed, "an event ends inside its JSON");
                    return None;
                }
                b'\n' => at_line_start = true,
                // An event's data may go on in another line. No JSON token starts with `d`.
                b'd' if at_line_start && self.in_event => {
                    self.literal("data:");
                    at_line_start = false;
                    continue;
                }
                byte => return Some(byte),
            }
            self.start += 1;
        }
    }

    /// Takes the next token if it is `byte`.
    #[inline]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.start += usize::from(found);
        found
    }

    #[inline]
    pub(super) fn expect(&mut self, byte: u8) -> bool {
        let found = self.eat(byte);
        if !found {
            self.unexpected();
        }
        found
    }

    pub(super) fn literal(&mut self, word: &str) {
        for byte in word.bytes() {
            if self.peek_byte() != Some(byte) {
                return self.unexpected();
            }
            self.start += 1;
        }
    }

    /// Fails because of the next byte, or the lack of one.
    #[cold]
    pub(super) fn unexpected(&mut self) {
        match self.peek_byte() {
            Some(_) => self.invalid(),
            None => self.cut_off(),
        }
    }

    #[cold]
    pub(super) fn invalid(&mut self) {
        self.stop(
            ErrorKind::Malformed,
            "the response is not JSON of the expected shape",
        );
    }

    #[cold]
    pub(super) fn not_utf8(&mut self) {
        self.stop(ErrorKind::Malformed, NOT_UTF8);
    }

    #[cold]
    pub(crate) fn cut_off(&mut self) {
        self.stop(
            ErrorKind::Truncated,
            "the response ended before the reply was complete",
        );
    }

    #[cold]
    pub(crate) fn stop(&mut self, kind: ErrorKind, message: &str) {
        self.fault.raise(kind, message);
        self.start = self.end;
    }
}
