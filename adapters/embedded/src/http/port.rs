//! A stream under a deadline, whose errors are bespeak's.

use core::fmt::Display;

use bespeak::{Error, ErrorKind, Result};
use bespeak_syntax::OrBug;
use embedded_io::{Read, Write};

#[derive(Clone, Copy)]
pub(super) struct Deadline<'a> {
    clock: &'a dyn Fn() -> u32,
    start: u32,
    limit_ms: u32,
}

impl<'a> Deadline<'a> {
    pub(super) fn after(limit_ms: u32, clock: &'a dyn Fn() -> u32) -> Self {
        Self {
            clock,
            start: clock(),
            limit_ms,
        }
    }

    fn has_passed(self) -> bool {
        (self.clock)().wrapping_sub(self.start) >= self.limit_ms
    }
}

pub(super) struct Port<'a, S> {
    stream: S,
    deadline: Option<Deadline<'a>>,
    /// Whether a byte has been read.
    pub(super) has_heard: bool,
    /// Whether a read has failed, so that another would only repeat the wait.
    pub(super) has_failed: bool,
}

impl<'a, S: Read + Write> Port<'a, S> {
    pub(super) fn new(stream: S, deadline: Option<Deadline<'a>>) -> Self {
        Self {
            stream,
            deadline,
            has_heard: false,
            has_failed: false,
        }
    }

    /// Waits for at least one byte, or returns 0 at the end of the stream.
    pub(super) fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        self.has_failed = true;
        if self.deadline.is_some_and(Deadline::has_passed) {
            let message = "the request's deadline has passed";
            return Err(Error::new(ErrorKind::Timeout, message));
        }
        let count = self.stream.read(buffer).map_err(broken)?;
        self.has_failed = count == 0;
        self.has_heard |= count > 0;
        Ok(count.min(buffer.len()))
    }

    /// `Write::write_all` panics on a stream that takes nothing.
    pub(super) fn write_all(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            match self.stream.write(bytes).map_err(broken)? {
                0 => return Err(closed()),
                count => bytes = bytes.get(count..).or_bug(),
            }
        }
        Ok(())
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.stream.flush().map_err(broken)
    }
}

#[cold]
pub(super) fn closed() -> Error {
    let message = "the connection closed before the response was complete";
    Error::new(ErrorKind::Connection, message)
}

#[cold]
pub(super) fn broken(error: impl embedded_io::Error) -> Error {
    io_error(&"the connection failed", error.kind(), &error)
}

#[cold]
pub(super) fn unreachable(authority: &str, error: impl embedded_io::Error) -> Error {
    let what = format_args!("could not connect to {authority}");
    io_error(&what, error.kind(), &error)
}

fn io_error(what: &dyn Display, kind: embedded_io::ErrorKind, cause: &dyn Display) -> Error {
    let kind = match kind {
        embedded_io::ErrorKind::TimedOut => ErrorKind::Timeout,
        _ => ErrorKind::Connection,
    };
    Error::new(kind, format_args!("{what}: {cause}"))
}
