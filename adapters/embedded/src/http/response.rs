//! Reading a response from a stream, without ever holding all of it.

use core::ops::Range;

use bespeak::Result;
use bespeak_providers::transport::{Body, Head};
use bespeak_syntax::OrBug;
use embedded_io::{Read, Write};

use super::flaw::Flaw;
use super::framing::{Framing, Phase};
use super::port::{Port, closed};

/// The size of one read from the stream, and of one write to it.
pub(super) const BUFFER_BYTES: usize = 256;

/// The most bytes in a row that are not body, so that endless headers end in an error.
pub(super) const FRAMING_BYTES: usize = 1 << 20;

/// How many broken responses in a row are passed over, so that endless ones cannot hold up a call.
const MOST_FALSE_STARTS: usize = 16;

/// How far a response has been read. It outlives a call, since a late response must be skipped.
#[repr(C)] // The buffer comes last, so that shorter instructions reach the rest.
pub(super) struct Progress {
    unread: Range<usize>,
    pub(super) framing: Framing,
    buffer: [u8; BUFFER_BYTES],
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
    pub(super) fn restart(&mut self, phase: Phase) -> &mut [u8] {
        self.framing.expect_response(phase);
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
            && self.progress.framing.knows_the_end()
            && let Ok(count @ 1..) = self.read(&mut [0; 32])
        {
            limit = limit.saturating_sub(count);
        }
    }

    /// Drops the response that an earlier call left unread, waiting for it if need be.
    ///
    /// Where the framing was lost, what was read may have been the remains of something older, and
    /// the real response is still to come. So the search goes on, until the stream is silent.
    pub(super) fn skip_owed(&mut self, limit: usize) {
        for _ in 0..MOST_FALSE_STARTS {
            if !self.progress.framing.knows_the_end() {
                self.progress.framing.expect_response(Phase::Hunting);
            }
            self.skip(limit);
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
            let pushed = self.progress.framing.push(byte[0], head);
            pushed.map_err(Flaw::into_error)?;
        }
        Err(Flaw::EndlessHeaders.into_error())
    }

    /// Moves bytes to `room`, waiting for the stream only when there are none.
    fn take(&mut self, room: &mut [u8]) -> Result<usize> {
        let Progress { buffer, unread, .. } = &mut *self.progress;
        if unread.start == unread.end {
            *unread = 0..self.port.read(buffer)?;
        }
        let bytes = buffer.get(unread.clone()).or_bug();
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
