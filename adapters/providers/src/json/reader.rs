//! Objects, arrays and scalars. A null stands for an empty value of any type.
//!
//! ```text
//! let mut object = json.object();
//! while let Some(key) = object.next(json) {
//!     match key {
//!         "count" => count = json.count(),
//!         _ => json.skip(),
//!     }
//! }
//! ```

use super::Reader;
use crate::token::Inline;

/// Longer than every key that a codec knows.
const KEY: usize = 32;

/// How far the members of an object or the items of an array have been read.
#[derive(Clone, Copy, PartialEq)]
enum Progress {
    AtFirst,
    AfterFirst,
    Closed,
}

/// The members of an object. The caller reads or skips the value of each.
pub(crate) struct Members {
    progress: Progress,
    key: Inline<KEY>,
    #[cfg(feature = "std")]
    block: Block,
}

/// A key and whatever follows it. A whole aligned block is quicker to copy and to check for UTF-8
/// than the few bytes of the key.
#[cfg(feature = "std")]
#[repr(align(16))]
struct Block([u8; KEY]);

impl Members {
    /// The members that follow one whose key has been taken.
    pub(super) fn resumed() -> Self {
        Self::new(Progress::AfterFirst)
    }

    fn new(progress: Progress) -> Self {
        Members {
            progress,
            key: Inline::default(),
            #[cfg(feature = "std")]
            block: Block([0; KEY]),
        }
    }

    pub(crate) fn next(&mut self, json: &mut Reader<'_>) -> Option<&str> {
        if !json.advance(&mut self.progress, b'}') {
            return None;
        }
        if json.peek() != Some(b'"') {
            json.unexpected();
            return None;
        }
        let key = self.read_key(json);
        // Before the colon, as when the key arrives in pieces.
        if key.is_none() {
            json.not_utf8();
        }
        key.filter(|_| json.expect(b':'))
    }

    /// `None` if the key is not UTF-8. One that is too long to be known reads as empty.
    #[inline]
    fn read_key(&mut self, json: &mut Reader<'_>) -> Option<&str> {
        #[cfg(feature = "std")]
        if let Some(len) = json.plain_key(&mut self.block) {
            return crate::token::valid_prefix(&self.block.0).get(..len);
        }
        json.token(&mut self.key);
        match self.key.is_cut() {
            true => Some(""),
            false => str::from_utf8(self.key.as_bytes()).ok(),
        }
    }
}

/// The items of an array. The caller reads or skips each.
pub(crate) struct Items(Progress);

impl Items {
    pub(crate) fn next(&mut self, json: &mut Reader<'_>) -> bool {
        json.advance(&mut self.0, b']')
    }
}

impl Reader<'_> {
    pub(crate) fn object(&mut self) -> Members {
        Members::new(self.open(b'{'))
    }

    pub(crate) fn array(&mut self) -> Items {
        Items(self.open(b'['))
    }

    /// Passes over an object's other members and calls `read` for the value of `wanted`.
    pub(crate) fn only(&mut self, wanted: &str, mut read: impl FnMut(&mut Self)) {
        let mut object = self.object();
        while let Some(key) = object.next(self) {
            if key == wanted {
                read(self);
            } else {
                self.skip();
            }
        }
    }

    /// Calls `read` for an array's first item, and passes over the others.
    pub(crate) fn first(&mut self, read: &mut dyn FnMut(&mut Self)) {
        let (mut items, mut is_first) = (self.array(), true);
        while items.next(self) {
            if core::mem::take(&mut is_first) {
                read(self);
            } else {
                self.skip();
            }
        }
    }

    /// The whole part of a number that is not negative, quoted or not.
    pub(crate) fn count(&mut self) -> Option<u32> {
        let mut digits = Inline::<12>::default();
        self.token(&mut digits);
        whole_part(digits.as_bytes())
    }

    /// Replaces `count`, if the value is one.
    pub(crate) fn update(&mut self, count: &mut Option<u32>) {
        *count = self.count().or(*count);
    }

    /// Whether the value is `true`.
    pub(crate) fn flag(&mut self) -> bool {
        let is_true = self.peek() == Some(b't');
        self.skip();
        is_true
    }

    /// Takes the opening `byte` of a value, or a whole null.
    #[inline]
    pub(super) fn enter(&mut self, byte: u8) -> bool {
        let found = self.eat(byte);
        if !found {
            self.literal("null");
        }
        found
    }

    fn open(&mut self, bracket: u8) -> Progress {
        if self.enter(bracket) {
            Progress::AtFirst
        } else {
            Progress::Closed
        }
    }

    #[cfg_attr(feature = "std", inline(always))]
    fn advance(&mut self, progress: &mut Progress, closer: u8) -> bool {
        let has_more = match *progress {
            Progress::AtFirst => !self.eat(closer) && !self.fault.is_set(),
            Progress::AfterFirst if self.eat(b',') => true,
            Progress::AfterFirst => {
                self.expect(closer);
                false
            }
            Progress::Closed => false,
        };
        *progress = if has_more {
            Progress::AfterFirst
        } else {
            Progress::Closed
        };
        has_more
    }

    /// The quick way to read a key that has arrived whole and has no escapes. Returns its length.
    #[cfg(feature = "std")]
    #[inline]
    fn plain_key(&mut self, block: &mut Block) -> Option<usize> {
        let inside = self.unread().get(1..)?;
        let len = bespeak_syntax::json::plain_len(inside);
        if len > KEY || inside.get(len) != Some(&b'"') {
            return None;
        }
        block.0 = *self.buffer.get(self.start + 1..)?.first_chunk()?;
        self.start += len + 2;
        Some(len)
    }
}

/// The number that the digits at the start of `text` spell, if there are any and it fits.
pub(crate) fn whole_part(text: &[u8]) -> Option<u32> {
    let mut digits = text.iter().map_while(|&byte| char::from(byte).to_digit(10));
    let first = digits.next()?;
    digits.try_fold(first, |sum, digit| sum.checked_mul(10)?.checked_add(digit))
}
