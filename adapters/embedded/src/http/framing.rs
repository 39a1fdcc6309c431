//! Where a response's head, chunks and body begin and end. It does no I/O.
//!
//! ```text
//!                ┌─ 1xx ─┐     ┌→ Sized or UntilClose ─────────┐
//!                ↓       │     │                               ↓
//! (Hunting) → Status → Headers ┴→ ChunkSize ───→ Trailers ─→ Done
//!                                  ↑      ↓
//!                            ChunkEnd ← Chunk
//! ```

use bespeak_providers::transport::Head;
use httparse::{Error::HeaderName, Status};

/// How much of a line is kept. The rest is skipped, so a header may be of any length.
const LINE_BYTES: usize = 128;

const PROTOCOL: &[u8] = b"HTTP/1.";

/// What is wrong with a response, in words that follow "the response has".
pub(super) type Flaw = &'static str;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Phase {
    /// No response is expected.
    #[default]
    Done,
    /// The response made no sense, so nothing tells where it ends.
    Broken,
    /// The remains of an earlier response may come before the status line.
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
pub(super) struct Framing {
    pub(super) phase: Phase,
    /// Whether the server ends the connection after this response.
    pub(super) closes: bool,
    status: u16,
    is_chunked: bool,
    /// What is left of a sized body or a chunk.
    left: Option<u32>,
    line: heapless::Vec<u8, LINE_BYTES, u8>,
    line_is_cut: bool,
}

impl Framing {
    /// Starts on a new response.
    pub(super) fn expect_response(&mut self) {
        self.phase = match self.phase {
            Phase::Done => Phase::Status,
            _ => Phase::Hunting,
        };
        self.line.clear();
        self.line_is_cut = false;
    }

    pub(super) fn is_in_head(&self) -> bool {
        matches!(self.phase, Phase::Hunting | Phase::Status | Phase::Headers)
    }

    /// How many of the coming bytes are the body's own.
    pub(super) fn body_ahead(&self) -> usize {
        match self.phase {
            Phase::Sized | Phase::Chunk => self.left.unwrap_or(0) as usize,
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
    pub(super) fn push(&mut self, byte: u8, head: &mut Head) -> Result<(), Flaw> {
        if self.phase == Phase::Hunting {
            self.hunt(byte);
            return Ok(());
        }
        if byte != b'\n' {
            // Leaves room for the line ends that httparse wants to see.
            let fits = self.line.len() < LINE_BYTES - 2 && self.line.push(byte).is_ok();
            self.line_is_cut |= !fits;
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
            (Phase::Status, false) => *head = self.status_line().ok_or("no HTTP status line")?,
            (Phase::Headers, false) => self.header(head)?,
            (Phase::Headers, true) => self.phase = self.after_head(),
            (Phase::ChunkEnd, true) => self.phase = Phase::ChunkSize,
            (Phase::ChunkEnd, false) => return Err("a chunk longer than its size"),
            (Phase::Trailers, true) => self.phase = Phase::Done,
            _ => self.chunk_size().ok_or("a bad chunk size")?,
        }
        Ok(())
    }

    fn status_line(&mut self) -> Option<Head> {
        // httparse would do this too, for half a kilobyte of flash.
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
        const BAD: Flaw = "a bad header";
        self.line.extend_from_slice(b"\n\n").map_err(|_| BAD)?;
        let mut parsed = [httparse::EMPTY_HEADER];
        let (name, value) = match httparse::parse_headers(&self.line, &mut parsed) {
            Ok(Status::Complete((_, [header]))) => (header.name, header.value),
            Err(HeaderName) if self.line_is_cut => return Ok(()),
            _ => return Err(BAD),
        };
        // A value that was cut is not understood, whatever it begins with.
        let value = if self.line_is_cut { b"?" } else { value };
        if name.eq_ignore_ascii_case("content-length") {
            // Two lengths that differ could make one response pass for two.
            let len = number(value, 10).filter(|&len| self.left.is_none_or(|first| first == len));
            self.left = Some(len.ok_or("a bad content-length")?);
        } else if name.eq_ignore_ascii_case("transfer-encoding") {
            if !value.eq_ignore_ascii_case(b"chunked") {
                return Err("a transfer-encoding other than chunked");
            }
            self.is_chunked = true;
        } else if name.eq_ignore_ascii_case("connection") {
            self.closes |= !value.eq_ignore_ascii_case(b"keep-alive");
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

/// Unlike `str::parse`, it refuses a sign.
fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0u32, |number, &digit| {
        let digit = char::from(digit).to_digit(radix)?;
        number.checked_mul(radix)?.checked_add(digit)
    })
}
