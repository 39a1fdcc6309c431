//! Reading a response from a stream, without ever holding all of it.

use core::ops::Range;

use bespeak::{Error, ErrorKind, Result};
use bespeak_providers::transport::{Body, Head};
use embedded_io::{Read, Write};

use super::framing::{Framing, Phase};
use super::port::{Port, closed};

/// The size of one read from the stream, and of one write to it.
const BUFFER_BYTES: usize = 256;

/// The most bytes in a row that are not body, so that endless headers end in an error.
const FRAMING_BYTES: usize = 1 << 20;

/// How far a response has been read. It outlives a call, since a late response must be skipped.
pub(super) struct Progress {
    pub(super) framing: Framing,
    buffer: [u8; BUFFER_BYTES],
    unread: Range<usize>,
}

impl Progress {
    pub(super) fn new() -> Self {
        Self {
            framing: Framing::default(),
            buffer: [0; BUFFER_BYTES],
            unread: 0..0,
        }
    }

    /// Starts on a new response, and lends the buffer for writing its request.
    pub(super) fn restart(&mut self) -> &mut [u8] {
        self.framing.expect_response();
        self.unread = 0..0;
        &mut self.buffer
    }

    /// Whether another request may follow on the same connection.
    pub(super) fn is_reusable(&self) -> bool {
        self.framing.phase == Phase::Done && !self.framing.closes && self.unread.is_empty()
    }
}

pub(super) struct Response<'a, 'p, S> {
    port: &'a mut Port<'p, S>,
    progress: &'a mut Progress,
}

impl<'a, 'p, S: Read + Write> Response<'a, 'p, S> {
    pub(super) fn new(port: &'a mut Port<'p, S>, progress: &'a mut Progress) -> Self {
        Self { port, progress }
    }

    /// Reads the final head, passing over interim ones.
    pub(super) fn head(&mut self) -> Result<Head> {
        let mut head = Head::new(0);
        self.read_framing(&mut head, Framing::is_in_head)?;
        Ok(head)
    }

    /// Drops the rest of the response, or gives up after about `limit` bytes or at an error.
    pub(super) fn skip(&mut self, mut limit: usize) {
        while limit > 0
            && !self.port.has_failed
            && !matches!(
                self.progress.framing.phase,
                Phase::Broken | Phase::UntilClose
            )
            && let Ok(count @ 1..) = self.read(&mut [0; 32])
        {
            limit = limit.saturating_sub(count);
        }
    }

    fn read_framing(&mut self, head: &mut Head, goes_on: fn(&Framing) -> bool) -> Result<()> {
        for _ in 0..FRAMING_BYTES {
            if !goes_on(&self.progress.framing) {
                return Ok(());
            }
            let mut byte = [0];
            if self.take(&mut byte)? == 0 {
                return Err(closed());
            }
            if let Err(flaw) = self.progress.framing.push(byte[0], head) {
                return Err(flawed(ErrorKind::Malformed, flaw));
            }
        }
        Err(flawed(ErrorKind::Limit, "over 1 MiB of headers"))
    }

    /// Moves bytes to `room`, waiting for the stream only when there are none.
    fn take(&mut self, room: &mut [u8]) -> Result<usize> {
        let Progress { buffer, unread, .. } = &mut *self.progress;
        if unread.start == unread.end {
            *unread = 0..self.port.read(buffer)?;
        }
        let bytes = buffer.get(unread.clone()).unwrap_or_default();
        let count = bytes.len().min(room.len());
        room[..count].copy_from_slice(&bytes[..count]);
        unread.start += count;
        Ok(count)
    }
}

impl<S: Read + Write> Body for Response<'_, '_, S> {
    fn read(&mut self, room: &mut [u8]) -> Result<usize> {
        self.read_framing(&mut Head::new(0), |framing| {
            framing.body_ahead() == 0 && framing.phase != Phase::Done
        })?;
        let wanted = room.len().min(self.progress.framing.body_ahead());
        if wanted == 0 {
            return Ok(0);
        }
        let count = self.take(&mut room[..wanted])?;
        let framing = &mut self.progress.framing;
        match (count, framing.phase) {
            (0, Phase::UntilClose) => framing.phase = Phase::Done,
            (0, _) => return Err(closed()),
            _ => framing.pass_body(count),
        }
        Ok(count)
    }
}

#[cold]
fn flawed(kind: ErrorKind, flaw: &str) -> Error {
    Error::new(kind, format_args!("the response has {flaw}"))
}
