//! Where a response's head, chunks and body begin and end. It does no I/O.
//!
//! It takes a line at a time, of any length, where httparse wants the whole head in memory.
//!
//! ```text
//!                ┌─ 1xx ─┐     ┌→ Sized or UntilClose ─────────┐
//!                ↓       │     │                               ↓
//! (Hunting) → Status → Headers ┴→ ChunkSize ───→ Trailers ─→ Done
//!                                  ↑      ↓
//!                            ChunkEnd ← Chunk
//! ```

use bespeak_providers::transport::Head;
use bespeak_syntax::OrBug;

use super::flaw::Flaw;

/// How much of a line is kept. The rest is skipped, so a header may be of any length.
const LINE_BYTES: usize = 128;

const PROTOCOL: &[u8] = b"HTTP/1.";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// No response is expected.
    #[default]
    Done,
    /// The response made no sense, so nothing tells where it ends.
    Broken,
    /// Anything may come before the status line: a modem's greeting, or the remains of a response.
    Hunting,
    Status,
    Headers,
    Sized,
    UntilClose,
    ChunkSize,
    Chunk,
    ChunkEnd,
    Trailers,
}

#[derive(Default)]
#[repr(C)] // The line comes last, so that shorter instructions reach the rest.
pub(super) struct Framing {
    pub(super) phase: Phase,
    /// Whether the server ends the connection after this response.
    pub(super) closes: bool,
    status: u16,
    is_chunked: bool,
    /// What is left of a sized body or a chunk.
    left: Option<u32>,
    line_is_cut: bool,
    line: heapless::Vec<u8, LINE_BYTES, u8>,
}

impl Framing {
    /// Starts on a new response, in the phase `Status` or `Hunting`.
    pub(super) fn expect_response(&mut self, phase: Phase) {
        self.phase = phase;
        self.line.clear();
        self.line_is_cut = false;
    }

    pub(super) fn is_in_head(&self) -> bool {
        matches!(self.phase, Phase::Hunting | Phase::Status | Phase::Headers)
    }

    /// Whether the end of this response can be found by reading on.
    pub(super) fn knows_the_end(&self) -> bool {
        !matches!(self.phase, Phase::Broken | Phase::UntilClose)
    }

    /// How many of the coming bytes are the body's own.
    pub(super) fn body_ahead(&self) -> usize {
        match self.phase {
            Phase::Sized | Phase::Chunk => self.left.or_bug() as usize,
            Phase::UntilClose => usize::MAX,
            _ => 0,
        }
    }

    /// Passes over `count` bytes, at most [`body_ahead`](Self::body_ahead).
    pub(super) fn pass_body(&mut self, count: usize) {
        self.left = self.left.map(|left| left.saturating_sub(count as u32));
        match (self.phase, self.left) {
            (Phase::Sized, Some(0)) => self.phase = Phase::Done,
            (Phase::Chunk, Some(0)) => self.phase = Phase::ChunkEnd,
            _ => {}
        }
    }

    /// Takes a byte that is not the body's own.
    #[inline(never)]
    pub(super) fn push(&mut self, byte: u8, head: &mut Head) -> Result<(), Flaw> {
        if self.phase == Phase::Hunting {
            self.hunt(byte);
            return Ok(());
        }
        if byte != b'\n' {
            self.line_is_cut |= self.line.push(byte).is_err() && byte != b'\r';
            return Ok(());
        }
        let result = self.end_line(head);
        self.line.clear();
        self.line_is_cut = false;
        if result.is_err() {
            self.phase = Phase::Broken;
        }
        result
    }

    fn hunt(&mut self, byte: u8) {
        if PROTOCOL.get(self.line.len()) != Some(&byte) {
            self.line.clear();
        }
        if PROTOCOL.get(self.line.len()) == Some(&byte)
            && self.line.push(byte).is_ok()
            && self.line.len() == PROTOCOL.len()
        {
            self.phase = Phase::Status;
        }
    }

    fn end_line(&mut self, head: &mut Head) -> Result<(), Flaw> {
        if self.line.last() == Some(&b'\r') {
            self.line.pop();
        }
        match (self.phase, self.line.is_empty()) {
            // Some servers add a line break after a body.
            (Phase::Status, true) | (Phase::Trailers, false) => {}
            (Phase::Status, false) => *head = self.status_line().ok_or(Flaw::StatusLine)?,
            (Phase::Headers, false) => self.header(head)?,
            (Phase::Headers, true) => self.phase = self.after_head(),
            (Phase::ChunkEnd, true) => self.phase = Phase::ChunkSize,
            (Phase::ChunkEnd, false) => return Err(Flaw::ChunkEnd),
            (Phase::Trailers, true) => self.phase = Phase::Done,
            _ => self.chunk_size().ok_or(Flaw::ChunkSize)?,
        }
        Ok(())
    }

    fn status_line(&mut self) -> Option<Head> {
        let (&[version @ (b'0' | b'1'), b' ', a, b, c], [] | [b' ', ..]) =
            self.line.strip_prefix(PROTOCOL)?.split_first_chunk()?
        else {
            return None;
        };
        self.status = number(&[a, b, c], 10).filter(|&code| code >= 100)? as u16;
        self.closes = version != b'1';
        (self.phase, self.is_chunked, self.left) = (Phase::Headers, false, None);
        Some(Head::new(self.status))
    }

    fn header(&mut self, head: &mut Head) -> Result<(), Flaw> {
        let name_len = self.line.iter().position(|&byte| !is_in_name(byte));
        let (name, value) = match name_len.and_then(|len| self.line.split_at_checked(len)) {
            Some((name @ [_, ..], [b':', value @ ..])) => (name, value.trim_ascii()),
            None if self.line_is_cut => return Ok(()),
            _ => return Err(Flaw::Header),
        };
        let name = core::str::from_utf8(name).or_bug();
        let is_length = name.eq_ignore_ascii_case("content-length");
        let is_encoding = name.eq_ignore_ascii_case("transfer-encoding");
        if self.line_is_cut && (is_length || is_encoding) {
            return Err(Flaw::LongFramingHeader);
        }
        if is_length {
            // Two lengths that differ could make one response pass for two.
            let len = number(value, 10).filter(|&len| self.left.is_none_or(|first| first == len));
            self.left = Some(len.ok_or(Flaw::ContentLength)?);
        } else if is_encoding {
            if !value.eq_ignore_ascii_case(b"chunked") {
                return Err(Flaw::TransferEncoding);
            }
            self.is_chunked = true;
        } else if name.eq_ignore_ascii_case("connection") {
            self.closes |= self.line_is_cut || !value.eq_ignore_ascii_case(b"keep-alive");
        } else if !self.line_is_cut {
            head.header(name, value);
        }
        Ok(())
    }

    fn after_head(&mut self) -> Phase {
        match (self.status, self.left) {
            (..200, _) => Phase::Status,
            (204 | 304, _) => Phase::Done,
            _ if self.is_chunked => Phase::ChunkSize,
            (_, Some(0)) => Phase::Done,
            (_, Some(_)) => Phase::Sized,
            (_, None) => {
                self.closes = true;
                Phase::UntilClose
            }
        }
    }

    fn chunk_size(&mut self) -> Option<()> {
        let size = self.line.split(|&byte| byte == b';').next()?;
        let size = number(size.trim_ascii_end(), 16)?;
        self.left = Some(size);
        self.phase = match size {
            0 => Phase::Trailers,
            _ => Phase::Chunk,
        };
        Some(())
    }
}

/// Whether `byte` can be part of a header's name.
fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_graphic() && byte != b':'
}

/// Unlike `str::parse`, it refuses a sign.
fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0u32, |number, &digit| {
        let digit = char::from(digit).to_digit(radix)?;
        number.checked_mul(radix)?.checked_add(digit)
    })
}
