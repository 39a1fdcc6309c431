//! An error of one word, for builds with `--cfg bespeak_terse_errors`.
//!
//! No message is ever formatted, so the texts and the code that fills them in are not linked. And a
//! `Result<()>` comes back in a register, which makes every call and every `?` shorter.
//!
//! It is a compiler flag and not a Cargo feature, because it takes behaviour away. Any dependency can
//! turn a feature on for the whole program, but only the program's own build can pass a flag.

use core::fmt;
use core::num::NonZero;
use core::time::Duration;

use bespeak_syntax::OrBug;

use super::ErrorKind;

pub(super) struct Summary(NonZero<u32>);

/// Where a number lies in a [`Summary`]. In each, zero means none.
#[derive(Clone, Copy)]
struct Bits {
    shift: u32,
    max: u32,
}

/// One more than the kind's index.
const KIND: Bits = Bits { shift: 0, max: 63 };
const STATUS: Bits = Bits {
    shift: 6,
    max: 1023,
};
const RECORD_LOST: Bits = Bits { shift: 16, max: 1 };
/// One more than the seconds to wait.
const RETRY_AFTER: Bits = Bits {
    shift: 17,
    max: 32_767,
};

impl Summary {
    pub(super) fn new(kind: ErrorKind) -> Self {
        Self(NonZero::<u32>::MIN.saturating_add(kind as u32))
    }

    pub(super) fn kind(&self) -> ErrorKind {
        let kind = ErrorKind::ALL.get(self.get(KIND) as usize - 1);
        kind.copied().or_bug_use(ErrorKind::Other)
    }

    pub(super) fn status(&self) -> u16 {
        self.get(STATUS) as u16
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        let seconds = self.get(RETRY_AFTER).checked_sub(1)?;
        Some(Duration::from_secs(seconds.into()))
    }

    pub(super) fn is_record_lost(&self) -> bool {
        self.get(RECORD_LOST) != 0
    }

    pub(super) fn set_record_lost(&mut self) {
        self.set(RECORD_LOST, 1);
    }

    pub(super) fn set_status(&mut self, status: u16) {
        self.set(STATUS, status.into());
    }

    /// Rounds up to whole seconds, and stops at nine hours.
    pub(super) fn set_retry_after(&mut self, wait: Duration) {
        let seconds = u32::try_from(wait.as_secs()).unwrap_or(u32::MAX);
        let rounding = u32::from(wait.subsec_nanos() > 0);
        self.set(RETRY_AFTER, seconds.saturating_add(rounding + 1));
    }

    fn get(&self, bits: Bits) -> u32 {
        (self.0.get() >> bits.shift) & bits.max
    }

    fn set(&mut self, bits: Bits, value: u32) {
        let others = self.0.get() & !(bits.max << bits.shift);
        self.0 = NonZero::new(others | (value.min(bits.max) << bits.shift)).or_bug_use(self.0);
    }
}

/// An error of one word needs no room for a tag.
#[derive(Debug)]
pub(crate) enum WordTag {
    Error,
}

/// Takes the place of an error's text.
#[derive(Debug)]
pub(crate) struct NoText<const N: usize>;

impl<const N: usize> NoText<N> {
    pub(crate) fn of(_: fmt::Arguments<'_>) -> Self {
        Self
    }

    pub(crate) fn as_str(&self) -> &str {
        ""
    }
}

impl<const N: usize> fmt::Display for NoText<N> {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}
