//! Records: a tag, a little-endian `u32` length, and that many bytes, which may be records again.
//!
//! The tags below [`tag::FIRST_PRIVATE`] are the stored format that `docs/memory.md` specifies.

use bespeak_syntax::OrBug;

use crate::text::as_text;

pub(crate) const HEADER: usize = 5;

/// The first byte of an encoded turn.
pub(crate) const VERSION: u8 = 1;

pub(crate) mod tag {
    /// One of the values that make up a part, known by its position.
    pub(crate) const FIELD: u8 = 0;

    pub(crate) const SYSTEM: u8 = 1;
    pub(crate) const USER: u8 = 2;
    pub(crate) const ASSISTANT: u8 = 3;
    pub(crate) const TOOL: u8 = 4;

    pub(crate) const NAME: u8 = 16;
    pub(crate) const TEXT: u8 = 17;
    pub(crate) const REASONING: u8 = 18;
    pub(crate) const MEDIA: u8 = 19;
    pub(crate) const CALL: u8 = 20;
    pub(crate) const RESULT: u8 = 21;
    pub(crate) const FAILURE: u8 = 22;
    pub(crate) const STATE: u8 = 23;

    pub(crate) const FIRST_PRIVATE: u8 = 64;
    /// A piece of a reply that is still arriving.
    pub(crate) const FRAGMENT: u8 = 65;
    /// The provider's labels for the reply before it.
    pub(crate) const METADATA: u8 = 66;
    /// A retrieved passage.
    pub(crate) const PASSAGE: u8 = 67;
    /// The parts of the system message, which is sent first and never stored.
    pub(crate) const SENT_SYSTEM: u8 = 68;
    /// Text that is sent in place of the user's own.
    pub(crate) const SENT_TEXT: u8 = 69;
    /// The messages of worked examples.
    pub(crate) const EXAMPLES: u8 = 70;
    /// The state of each call of a round that is under the scheduler.
    pub(crate) const CALL_TABLE: u8 = 71;
    /// What will become a call's result, once the calls before it have theirs.
    pub(crate) const PARKED: u8 = 72;

    /// A whole turn of history.
    pub(crate) const TURN: u8 = 96;
    /// A turn of history whose media the model has refused.
    pub(crate) const TURN_WITHOUT_MEDIA: u8 = 97;
    /// A turn of history that is not sent, since the model's context is full.
    pub(crate) const TURN_WITHOUT_ROOM: u8 = 98;
    /// A turn of history that is not sent, since the provider refuses it.
    #[cfg(feature = "std")]
    pub(crate) const TURN_REFUSED: u8 = 99;
    /// A turn of history that is not sent, since the moderator flags it.
    pub(crate) const TURN_FLAGGED: u8 = 100;

    /// Set on a message that is sent to the model and never stored.
    pub(crate) const TRANSIENT: u8 = 128;
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(crate) tag: u8,
    pub(crate) body: &'a [u8],
}

impl Record<'_> {
    pub(crate) fn size(self) -> usize {
        HEADER + self.body.len()
    }
}

pub(crate) fn header(tag: u8, len: usize) -> [u8; HEADER] {
    let [a, b, c, d] = (len as u32).to_le_bytes();
    [tag, a, b, c, d]
}

/// Iterates over whole records, and stops before one that is cut off.
#[derive(Clone)]
pub(crate) struct Records<'a>(pub(crate) &'a [u8]);

impl<'a> Records<'a> {
    /// The body of the next record, or nothing: the bytes may not have been checked yet.
    pub(crate) fn next_bytes(&mut self) -> &'a [u8] {
        self.next().map_or(&[], |record| record.body)
    }

    /// The next field of a part that has been checked.
    pub(crate) fn next_text(&mut self) -> &'a str {
        as_text(self.next().map(|record| record.body).or_bug())
    }

    /// The body of the next record that has `tag`.
    pub(crate) fn seek(&mut self, tag: u8) -> Option<&'a [u8]> {
        self.find(|record| record.tag == tag)
            .map(|record| record.body)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let (&[tag, a, b, c, d], rest) = self.0.split_first_chunk()?;
        let len = u32::from_le_bytes([a, b, c, d]) as usize;
        let (body, rest) = rest.split_at_checked(len)?;
        self.0 = rest;
        Some(Record { tag, body })
    }
}
