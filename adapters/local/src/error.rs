//! The errors that several modules raise.

use std::fmt::Display;
use std::path::Path;

use bespeak::{Error, ErrorKind, Result};

/// The model, as it was named or stored, cannot be run.
pub(crate) fn unusable(reason: impl Display) -> Error {
    Error::new(ErrorKind::Config, reason)
}

pub(crate) fn unreadable(path: &Path, cause: impl Display) -> Error {
    unusable(format_args!("cannot read {}: {cause}", path.display()))
}

pub(crate) fn unwritable(path: &Path, cause: impl Display) -> Error {
    unusable(format_args!("cannot write {}: {cause}", path.display()))
}

/// Converts a failure of candle, the tokenizer or the grammar engine.
pub(crate) trait Computed<T> {
    fn computed(self) -> Result<T>;
}

impl<T, E: Display> Computed<T> for Result<T, E> {
    fn computed(self) -> Result<T> {
        self.map_err(|cause| {
            Error::new(
                ErrorKind::Server,
                format_args!("the local model failed: {cause}"),
            )
        })
    }
}
