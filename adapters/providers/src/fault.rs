use core::cell::OnceCell;

use bespeak::{Error, ErrorKind, Result};

/// The first error of one walk over a request or a response.
///
/// Readers and writers share a fault and do nothing once it is set. Codecs therefore read as
/// straight-line code, and no large error value travels through every call.
#[derive(Default)]
pub(crate) struct Fault(OnceCell<Error>);

impl Fault {
    pub(crate) fn is_set(&self) -> bool {
        self.0.get().is_some()
    }

    pub(crate) fn kind(&self) -> Option<ErrorKind> {
        self.0.get().map(Error::kind)
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn set(&self, error: Error) {
        let _ = self.0.set(error);
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn raise(&self, kind: ErrorKind, message: &str) {
        if !self.is_set() {
            self.set(Error::new(kind, message));
        }
    }

    /// Keeps the error of `result`, if it has one.
    #[inline]
    pub(crate) fn check<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.set(error)).ok()
    }

    pub(crate) fn into_result(self) -> Result<()> {
        self.0.into_inner().map_or(Ok(()), Err)
    }
}
