//! A request of any length in a small buffer: it is written again for each piece, and only that is kept.

use core::fmt;

use bespeak::{Error, ErrorKind, Result};
use bespeak_providers::transport::Exchange;
use bespeak_syntax::{OrBug, fnv};

use crate::http::request::write_head;

/// How much of a request has been handed out.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Written {
    len: usize,
    /// Of those bytes. Pieces of two different requests must not be joined.
    hash: u32,
}

pub(super) struct Piece {
    pub(super) len: usize,
    pub(super) is_last: bool,
}

/// Fills `room` with what follows `written` in the request, and advances that.
pub(super) fn next_piece(
    exchange: &Exchange<'_>,
    body_len: usize,
    written: &mut Written,
    room: &mut [u8],
) -> Result<Piece> {
    let mut window = Window {
        start: written.len,
        passed: Written::default(),
        room,
        len: 0,
        is_full: false,
    };
    let mut found_body_len = 0;
    let result = match write_head(&mut window, exchange, body_len) {
        Ok(()) => exchange.write_body(&mut |bytes| {
            found_body_len += bytes.len();
            window.push(bytes).map_err(|_| changed())
        }),
        Err(_) => Ok(()),
    };
    let is_last = !window.is_full;
    if is_last {
        result?;
    }
    let has_other_len = found_body_len > body_len || is_last && found_body_len < body_len;
    if window.passed != *written || has_other_len {
        return Err(changed());
    }
    written.len += window.len;
    written.hash = fnv(written.hash, window.room.get(..window.len).or_bug());
    Ok(Piece {
        len: window.len,
        is_last,
    })
}

struct Window<'a> {
    start: usize,
    /// What has come before `start`.
    passed: Written,
    room: &'a mut [u8],
    len: usize,
    /// Whether a byte has come that there is no room for.
    is_full: bool,
}

impl Window<'_> {
    /// Fails once the window is full, which saves writing the rest.
    fn push(&mut self, bytes: &[u8]) -> fmt::Result {
        for &byte in bytes {
            if self.passed.len < self.start {
                self.passed.len += 1;
                self.passed.hash = fnv(self.passed.hash, &[byte]);
            } else if let Some(place) = self.room.get_mut(self.len) {
                *place = byte;
                self.len += 1;
            } else {
                self.is_full = true;
                return Err(fmt::Error);
            }
        }
        Ok(())
    }
}

impl fmt::Write for Window<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes())
    }
}

#[cold]
fn changed() -> Error {
    let message = "the request changed while it was being sent";
    Error::new(ErrorKind::Config, message)
}
