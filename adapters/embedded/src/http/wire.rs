use core::convert::Infallible;

use bespeak_providers::transport::Url;
use embedded_io::{Read, ReadReady, Write};

use super::Link;

/// How many bytes are skipped on a wire before they count as endless.
pub(super) const MOST_SKIPPED: usize = 16 << 20;

/// A [`Link`] over a stream that is always there, such as a UART with a bridge to the server at
/// its other end.
///
/// It cannot hang up, and HTTP has only their order to match responses to requests. So every
/// response is read to its end, even after an error or a cancellation, and whatever comes before a
/// status line is passed over. After a timeout or broken framing, the next call first waits for the
/// response that may still come, and drops it. If that wait times out too, the response counts as
/// lost; so allow a silence longer than the server's slowest reply.
///
/// ```
/// use bespeak_embedded::{Link, Timed, Wire};
/// use embedded_io::{Read, ReadReady, Write, WriteReady};
///
/// fn link(uart: impl Read + Write + ReadReady + WriteReady, millis: fn() -> u32, is_cold_start: bool) -> impl Link {
///     let wire = Wire::new(Timed::new(uart, millis)).draining();
///     if is_cold_start { wire } else { wire.after_reset() }
/// }
/// ```
#[derive(Debug)]
pub struct Wire<S> {
    stream: S,
    is_encrypted: bool,
    /// The stream's [`ReadReady`], if it was asked for. [`Wire::new`] does not require it.
    has_input: Option<fn(&mut S) -> bool>,
    /// Whether a request from before the reset may still be answered.
    awaits_silence: bool,
}

impl<S: Read + Write> Wire<S> {
    /// Sends every request down `stream`, whatever its URL. Unless the stream has timeouts of its
    /// own, wrap it in [`Timed`](crate::Timed).
    pub const fn new(stream: S) -> Self {
        Self {
            stream,
            is_encrypted: false,
            has_input: None,
            awaits_silence: false,
        }
    }

    /// Drops whatever has already arrived before each request, since it cannot be the response.
    /// Use this wherever the stream can tell.
    #[must_use]
    pub const fn draining(mut self) -> Self
    where
        S: ReadReady,
    {
        self.has_input = Some(|stream| stream.read_ready().unwrap_or(false));
        self
    }

    /// Rules out the response to a request that was sent before the board was reset: the first call
    /// drops everything until a read times out, and only then sends its request.
    ///
    /// That takes one whole silence limit, so leave it out where the bridge has been reset as well,
    /// as it has after a loss of power. The stream must have a timeout.
    #[must_use]
    pub const fn after_reset(mut self) -> Self {
        self.awaits_silence = true;
        self
    }

    /// Declares that the stream, or the bridge, speaks TLS to the server. This allows `https` URLs.
    #[must_use]
    pub const fn encrypted(mut self) -> Self {
        self.is_encrypted = true;
        self
    }

    /// Gives the stream back.
    pub fn into_inner(self) -> S {
        self.stream
    }
}

impl<S: Read + Write> Link for Wire<S> {
    type Stream<'a>
        = &'a mut S
    where
        S: 'a;

    type Error = Infallible;

    const RECONNECTS: bool = false;

    fn open(&mut self, _: Url<'_>) -> Result<&mut S, Infallible> {
        Ok(&mut self.stream)
    }

    fn discard_input(&mut self) {
        let awaits_silence = core::mem::take(&mut self.awaits_silence);
        let mut left = MOST_SKIPPED;
        while left > 0
            && (awaits_silence || self.has_input.is_some_and(|test| test(&mut self.stream)))
            && let Ok(count @ 1..) = self.stream.read(&mut [0; 32])
        {
            left = left.saturating_sub(count);
        }
    }

    fn is_encrypted(&self) -> bool {
        self.is_encrypted
    }
}
