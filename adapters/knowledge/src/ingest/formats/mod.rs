//! The built-in readers. Each turns its format into Markdown, which is then split like any other.

#[cfg(feature = "docx")]
pub(super) mod docx;
#[cfg(feature = "html")]
pub(super) mod html;
#[cfg(feature = "pdf")]
pub(super) mod pdf;

mod block;
#[cfg(any(feature = "docx", feature = "html"))]
mod flow;

use std::cell::Cell;
use std::time::Instant;

use super::read::{Contents, Fault, Limits};

/// What reading one file may still cost. A small file can describe an enormous text, so whatever is
/// unpacked or repeated is paid for here.
struct Budget {
    bytes: Cell<usize>,
    started: Instant,
    limits: Limits,
}

impl Budget {
    const SPENT: Fault = Fault::TooLarge("what it unpacks to");

    fn new(file: &Contents) -> Self {
        Self {
            bytes: Cell::new(file.limits.max_bytes),
            started: Instant::now(),
            limits: file.limits,
        }
    }

    #[cfg(any(feature = "docx", feature = "pdf"))]
    fn left(&self) -> usize {
        self.bytes.get()
    }

    fn spend(&self, bytes: usize) -> Result<(), Fault> {
        if self.started.elapsed() > self.limits.timeout {
            return Err(Fault::TooSlow(self.limits.timeout));
        }
        let left = self.bytes.get().checked_sub(bytes);
        self.bytes.set(left.ok_or(Self::SPENT)?);
        Ok(())
    }
}
