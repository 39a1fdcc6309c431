//! Skips the start of an object that is the same, byte for byte, as that of the one before.
//!
//! More than half of a streamed chunk is labels that never change. Comparing them costs far less
//! than reading them again.

use super::Reader;
use super::reader::Members;
use crate::token::Inline;

/// It only saves time, so a small device does without it.
const CAPACITY: usize = if cfg!(feature = "std") { 256 } else { 0 };

/// An object's text, from its brace to the colon of one member.
#[derive(Default)]
pub(crate) struct Preamble {
    text: Inline<CAPACITY>,
    /// Where the current object began, and the buffer's revision at that time.
    start: (usize, usize),
}

impl Preamble {
    /// Enters an object. If it opens with the remembered text, that is passed over and the flag is
    /// true: the value of the remembered member comes next.
    pub(crate) fn enter(&mut self, json: &mut Reader<'_>) -> (Members, bool) {
        let text = self.text.as_bytes();
        self.start = (json.start, json.revision);
        if CAPACITY != 0 && !text.is_empty() && json.unread().starts_with(text) {
            json.start += text.len();
            return (Members::resumed(), true);
        }
        (json.object(), false)
    }

    /// Remembers the current object up to here. Reading that again must change nothing.
    pub(crate) fn remember(&mut self, json: &Reader<'_>) {
        let (start, revision) = self.start;
        if CAPACITY != 0
            && revision == json.revision
            && let Some(text) = json.buffer.get(start..json.start)
        {
            self.text.clear();
            self.text.push(text);
            if self.text.is_cut() {
                self.text.clear();
            }
        }
    }
}
