//! Reading a response from a stream that is awaited.

use core::ops::Range;

use bespeak::Result;
use bespeak_providers::transport::Head;
use bespeak_syntax::OrBug;
use embedded_io_async::Read;

use crate::http::client::SKIP_TO_REUSE;
use crate::http::flaw::Flaw;
use crate::http::framing::{Framing, Phase};
use crate::http::port::{broken, closed};
use crate::http::response::{BUFFER_BYTES, FRAMING_BYTES};

/// How far a response has been read. It outlives a call, which may end before its response does.
pub(super) struct Incoming {
    pub(super) framing: Framing,
    pub(super) head: Head,
    /// Whether a byte of the response has come.
    pub(super) has_heard: bool,
    /// How many bytes in a row were not body.
    framing_len: usize,
    unread: Range<usize>,
    buffer: [u8; BUFFER_BYTES],
}

impl Incoming {
    pub(super) fn new() -> Self {
        Self {
            framing: Framing::default(),
            head: Head::new(0),
            has_heard: false,
            framing_len: 0,
            unread: 0..0,
            buffer: [0; BUFFER_BYTES],
        }
    }

    pub(super) fn restart(&mut self) {
        self.framing.expect_response(Phase::Status);
        (self.has_heard, self.framing_len, self.unread) = (false, 0, 0..0);
    }

    pub(super) fn has_ended(&self) -> bool {
        self.framing.phase == Phase::Done
    }

    /// Waits for the next bytes, and moves those of the body to `room`. There may be none.
    pub(super) async fn read(&mut self, stream: &mut impl Read, room: &mut [u8]) -> Result<usize> {
        if self.unread.is_empty() {
            let count = stream.read(&mut self.buffer).await.map_err(broken)?;
            self.unread = 0..count.min(BUFFER_BYTES);
            match (count, self.framing.phase) {
                (0, Phase::UntilClose) => self.framing.phase = Phase::Done,
                (0, _) => return Err(closed()),
                _ => self.has_heard = true,
            }
        }
        self.sort(room)
    }

    /// Drops the rest of the response, and tells whether another request may follow it.
    pub(super) async fn finish(&mut self, stream: &mut impl Read) -> bool {
        let mut left = SKIP_TO_REUSE;
        while !self.has_ended() && !self.framing.closes && left > 0 {
            match self.read(stream, &mut [0; 32]).await {
                Ok(count) => left = left.saturating_sub(count),
                Err(_) => return false,
            }
        }
        self.has_ended() && !self.framing.closes && self.unread.is_empty()
    }

    fn sort(&mut self, room: &mut [u8]) -> Result<usize> {
        let mut len = 0;
        for &byte in self.buffer.get(self.unread.clone()).or_bug() {
            if self.framing.body_ahead() > 0 {
                let Some(place) = room.get_mut(len) else {
                    break;
                };
                (*place, self.framing_len) = (byte, 0);
                self.framing.pass_body(1);
                len += 1;
            } else if self.framing.phase == Phase::Done {
                break;
            } else if self.framing_len == FRAMING_BYTES {
                return Err(Flaw::EndlessHeaders.into_error());
            } else {
                let pushed = self.framing.push(byte, &mut self.head);
                pushed.map_err(Flaw::into_error)?;
                self.framing_len += 1;
            }
            self.unread.start += 1;
        }
        Ok(len)
    }
}
