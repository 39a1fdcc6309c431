//! The part of an error that a program acts on.

use core::time::Duration;

use super::ErrorKind;

#[repr(C)]
pub(super) struct Summary {
    tag: WordTag,
    kind: ErrorKind,
    is_record_lost: bool,
    /// Zero if no server answered.
    status: u16,
    retry_after_ms: u32,
}

/// Gives a `Result` a whole word in which to tell `Ok` from `Err`. It would otherwise use a
/// byte, and each `?` would move the rest in odd pieces, which takes much more code.
#[derive(Debug)]
#[repr(u32)]
pub(crate) enum WordTag {
    Error = 1,
}

const NO_RETRY_HINT: u32 = u32::MAX;

impl Summary {
    pub(super) fn new(kind: ErrorKind) -> Self {
        Self {
            tag: WordTag::Error,
            kind,
            is_record_lost: false,
            status: 0,
            retry_after_ms: NO_RETRY_HINT,
        }
    }

    pub(super) fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(super) fn status(&self) -> u16 {
        self.status
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        let millis = self.retry_after_ms;
        (millis != NO_RETRY_HINT).then(|| Duration::from_millis(millis.into()))
    }

    pub(super) fn is_record_lost(&self) -> bool {
        self.is_record_lost
    }

    pub(super) fn set_record_lost(&mut self) {
        self.is_record_lost = true;
    }

    pub(super) fn set_status(&mut self, status: u16) {
        self.status = status;
    }

    pub(super) fn set_retry_after(&mut self, wait: Duration) {
        let seconds = u32::try_from(wait.as_secs()).unwrap_or(u32::MAX);
        let millis = seconds.saturating_mul(1000);
        let millis = millis.saturating_add(wait.subsec_millis());
        self.retry_after_ms = millis.min(NO_RETRY_HINT - 1);
    }
}
