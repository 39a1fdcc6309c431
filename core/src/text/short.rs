use core::fmt::{self, Write};

use bespeak_syntax::OrBug;

use super::{as_text, prefix};

const CUT_MARK: &str = "…";

/// Inline text of at most `N` bytes (`N` is below 256), which shows where it was cut.
#[derive(Clone, Copy)]
pub(crate) struct Short<const N: usize> {
    bytes: [u8; N],
    len: u8,
}

impl<const N: usize> Short<N> {
    pub(crate) const EMPTY: Self = Self {
        bytes: [0; N],
        len: 0,
    };

    pub(crate) fn of(text: fmt::Arguments<'_>) -> Self {
        let mut short = Self::EMPTY;
        short.len = fill(&mut short.bytes, text) as u8;
        short
    }

    pub(crate) fn as_str(&self) -> &str {
        filled(&self.bytes, self.len.into())
    }
}

impl<const N: usize> fmt::Display for Short<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl<const N: usize> fmt::Debug for Short<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

/// Not generic, so that every `N` shares one copy.
fn fill(bytes: &mut [u8], text: fmt::Arguments<'_>) -> usize {
    let mut filler = Filler { bytes, len: 0 };
    if filler.write_fmt(text).is_err() {
        let room = filler.bytes.len().saturating_sub(CUT_MARK.len());
        let written = filled(filler.bytes, filler.len);
        filler.len = prefix(written, room).len();
        let _ = filler.write_str(CUT_MARK);
    }
    filler.len
}

fn filled(bytes: &[u8], len: usize) -> &str {
    as_text(bytes.get(..len).or_bug())
}

struct Filler<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl Write for Filler<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let free = self.bytes.get_mut(self.len..).or_bug();
        let fits = prefix(text, free.len());
        for (slot, byte) in free.iter_mut().zip(fits.bytes()) {
            *slot = byte;
        }
        self.len += fits.len();
        if fits.len() == text.len() {
            Ok(())
        } else {
            Err(fmt::Error)
        }
    }
}
