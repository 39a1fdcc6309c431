use core::fmt;
use core::time::Duration;

use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write, WriteReady};

/// A stream that gives up when the one inside it stays silent, or takes no bytes, for too long.
///
/// It polls the stream and the clock in turn, so the clock may also sleep until the next interrupt
/// or feed a watchdog. Put it beneath TLS, where it covers the handshake too.
pub struct Timed<S, C> {
    stream: S,
    clock: C,
    silence_ms: u32,
}

impl<S, C: Fn() -> u32> Timed<S, C> {
    /// Allows 300 seconds of silence. `clock` counts milliseconds from any moment, and may wrap.
    pub const fn new(stream: S, clock: C) -> Self {
        Self {
            stream,
            clock,
            silence_ms: 300_000,
        }
    }

    /// Sets the longest wait for a byte, up to 24 days.
    #[must_use]
    #[inline]
    pub const fn with_silence(mut self, limit: Duration) -> Self {
        self.silence_ms = millis(limit);
        self
    }

    /// Gives the stream back.
    pub fn into_inner(self) -> S {
        self.stream
    }

    fn wait<E>(&mut self, is_ready: fn(&mut S) -> Result<bool, E>) -> Result<(), TimedError<E>> {
        let start = (self.clock)();
        while !is_ready(&mut self.stream).map_err(TimedError::of)? {
            if (self.clock)().wrapping_sub(start) >= self.silence_ms {
                return Err(TimedError(None));
            }
        }
        Ok(())
    }
}

/// Stops at half the clock's range, where an elapsed time is still told from a wrapped one.
#[inline]
pub(crate) const fn millis(duration: Duration) -> u32 {
    const LONGEST: u32 = u32::MAX / 2;
    match duration.as_millis() {
        millis if millis < LONGEST as u128 => millis as u32,
        _ => LONGEST,
    }
}

impl<S: ErrorType, C> ErrorType for Timed<S, C> {
    type Error = TimedError<S::Error>;
}

impl<S: Read + ReadReady, C: Fn() -> u32> Read for Timed<S, C> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Self::Error> {
        if !buffer.is_empty() {
            self.wait(S::read_ready)?;
        }
        self.stream.read(buffer).map_err(TimedError::of)
    }
}

impl<S: ReadReady, C> ReadReady for Timed<S, C> {
    fn read_ready(&mut self) -> Result<bool, Self::Error> {
        self.stream.read_ready().map_err(TimedError::of)
    }
}

impl<S: Write + WriteReady, C: Fn() -> u32> Write for Timed<S, C> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        if !bytes.is_empty() {
            self.wait(S::write_ready)?;
        }
        self.stream.write(bytes).map_err(TimedError::of)
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        self.stream.flush().map_err(TimedError::of)
    }
}

impl<S, C> fmt::Debug for Timed<S, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Timed")
            .field("silence_ms", &self.silence_ms)
            .finish_non_exhaustive()
    }
}

/// The error of a [`Timed`] stream: that of the stream inside, or one of kind `TimedOut`.
#[derive(Debug)]
pub struct TimedError<E>(Option<E>);

impl<E> TimedError<E> {
    fn of(error: E) -> Self {
        Self(Some(error))
    }
}

// By hand, because thiserror would change the bounds that these were released with.
impl<E: fmt::Display> fmt::Display for TimedError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(error) => error.fmt(f),
            None => f.write_str("the silence limit was reached"),
        }
    }
}

impl<E: core::error::Error> core::error::Error for TimedError<E> {}

impl<E: embedded_io::Error> embedded_io::Error for TimedError<E> {
    fn kind(&self) -> ErrorKind {
        self.0.as_ref().map_or(ErrorKind::TimedOut, E::kind)
    }
}
