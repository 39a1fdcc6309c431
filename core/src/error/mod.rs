//! One opaque error for every tier.

#[cfg_attr(
    all(feature = "alloc", not(bespeak_terse_errors)),
    path = "details_boxed.rs"
)]
#[cfg_attr(
    any(not(feature = "alloc"), bespeak_terse_errors),
    path = "details_inline.rs"
)]
mod details;
mod kind;
#[cfg(not(bespeak_terse_errors))]
mod summary;
#[cfg(bespeak_terse_errors)]
mod terse;

use core::fmt::{self, Debug, Display};
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;

use details::Details;
pub use kind::ErrorKind;
#[cfg(not(bespeak_terse_errors))]
use summary::Summary;
#[cfg(not(bespeak_terse_errors))]
pub(crate) use summary::WordTag;
#[cfg(bespeak_terse_errors)]
use terse::Summary;
#[cfg(bespeak_terse_errors)]
pub(crate) use terse::{NoText as Reason, WordTag};

use crate::model::Usage;
/// The text of an error, in at most `N` bytes.
#[cfg(not(bespeak_terse_errors))]
pub(crate) use crate::text::Short as Reason;

/// A result whose error is bespeak's [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong: a [`kind`](Self::kind) to match on, and a message for people.
///
/// Without an allocator the message is kept inline, and ends in `…` where it was cut. A build
/// with `--cfg bespeak_terse_errors` saves flash by keeping no message: it displays the kind and any
/// HTTP status.
#[cfg_attr(not(bespeak_terse_errors), repr(C))]
pub struct Error {
    summary: Summary,
    details: Details,
}

impl Error {
    /// An error of `kind`, for use in your own model, store or retriever.
    #[inline]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self::from_arguments(kind, format_args!("{message}"))
    }

    #[cold]
    #[cfg_attr(not(bespeak_terse_errors), inline(never))]
    #[cfg_attr(bespeak_terse_errors, inline(always))]
    pub(crate) fn from_arguments(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self {
            summary: Summary::new(kind),
            details: Details::new(message),
        }
    }

    /// Adds the HTTP status.
    #[must_use]
    #[cfg_attr(not(bespeak_terse_errors), inline(never))]
    pub fn with_status(mut self, status: u16) -> Self {
        self.summary.set_status(status);
        self
    }

    /// Adds how long the provider asks us to wait.
    #[must_use]
    #[cfg_attr(not(bespeak_terse_errors), inline(never))]
    pub fn with_retry_after(mut self, wait: Duration) -> Self {
        self.summary.set_retry_after(wait);
        self
    }

    /// Adds the provider's id for the request. It is kept only with an allocator.
    #[must_use]
    pub fn with_request_id(mut self, id: &str) -> Self {
        self.details.set_request_id(id);
        self
    }

    /// Adds the cause. It is kept only with an allocator.
    #[must_use]
    pub fn with_source(mut self, source: impl core::error::Error + Send + Sync + 'static) -> Self {
        self.details.set_source(source);
        self
    }

    pub(crate) fn with_reply(mut self, reply: &str) -> Self {
        self.details.set_reply(reply);
        self
    }

    pub(crate) fn with_usage(mut self, usage: Usage) -> Self {
        self.details.set_usage(usage);
        self
    }

    /// Notes whether a tool had run in the call that failed.
    #[cfg(feature = "alloc")]
    pub(crate) fn after_tool(mut self, has_run_tool: bool) -> Self {
        if has_run_tool {
            self.details.set_after_tool();
        }
        self
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn is_after_tool(&self) -> bool {
        self.details.is_after_tool()
    }

    /// Puts `preface` before the message, where it survives if the message is cut.
    pub(crate) fn with_preface(mut self, preface: impl Display) -> Self {
        self.details.add_preface(format_args!("{preface}"));
        self
    }

    /// Says that a tool ran in this failed turn, and that storing the turn then failed with `unstored`.
    #[inline(never)]
    pub(crate) fn with_lost_record(mut self, unstored: &Self) -> Self {
        self.summary.set_record_lost();
        self.details
            .set_lost_record(Some(unstored.details.message()));
        self.with_preface(format_args!(
            "a tool ran, but that could not be stored ({unstored})"
        ))
    }

    /// Says that this is the error of storing a turn in which a tool ran.
    pub(crate) fn into_lost_record(mut self) -> Self {
        self.summary.set_record_lost();
        self.details.set_lost_record(None);
        self.with_preface("a tool ran, but that could not be stored")
    }

    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.summary.kind()
    }

    /// The HTTP status, if a server answered.
    pub fn status(&self) -> Option<u16> {
        Some(self.summary.status()).filter(|&status| status != 0)
    }

    /// How long the provider asked us to wait before trying again.
    pub fn retry_after(&self) -> Option<Duration> {
        self.summary.retry_after()
    }

    /// The provider's id for the request, to quote to its support.
    pub fn request_id(&self) -> Option<&str> {
        self.details.request_id()
    }

    /// The model's last reply, when that could not be read, was refused, or could not be stored.
    /// It is kept only with an allocator; without one, a [`Listener`](crate::Listener) sees it.
    pub fn reply(&self) -> Option<&str> {
        self.details.reply()
    }

    /// The tokens that a call had used when it failed, with what an interrupted reply had reported.
    /// They are kept only with an allocator.
    pub fn usage(&self) -> Usage {
        self.details.usage()
    }

    /// Why the turn could not be stored, if a tool ran in it. **Do not simply try such a call again**,
    /// whatever its kind: history does not show the tool's work, so the model may repeat it.
    ///
    /// Without an allocator this is the whole message, which begins with the reason.
    pub fn lost_record(&self) -> Option<&str> {
        self.summary
            .is_record_lost()
            .then(|| self.details.lost_record())
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !cfg!(bespeak_terse_errors) {
            return f.write_str(self.details.message());
        }
        Debug::fmt(&self.kind(), f)?;
        if let Some(status) = self.status() {
            // Each integer type that is displayed links its own code, and `usize` is there already.
            write!(f, " (HTTP {})", usize::from(status))?;
        }
        if self.summary.is_record_lost() {
            f.write_str(": a tool ran, but that could not be stored")?;
        }
        Ok(())
    }
}

impl Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if cfg!(bespeak_terse_errors) {
            return Display::fmt(self, f);
        }
        // `main` prints this when it returns an error, so it reads as a sentence.
        write!(f, "{:?}: {self}", self.kind())?;
        if let Some(id) = self.request_id() {
            write!(f, " (request {id})")?;
        }
        match self.details.source() {
            Some(source) => write!(f, " (caused by: {source})"),
            None => Ok(()),
        }
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        self.details.source()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Error {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{}: {=str}", self.kind(), self.details.message());
    }
}

// The source is only ever read, so a panic cannot leave it half changed.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

/// Builds an [`Error`] from a kind's name and a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::from_arguments($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}
pub(crate) use error;
