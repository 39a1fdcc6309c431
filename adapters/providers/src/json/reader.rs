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

use bespeak_syntax::OrBug;
use bespeak_syntax::json::plain_len;

use super::Reader;
use crate::token::{Inline, Token};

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
}

impl Members {
    /// The members that follow one whose key has been taken.
    pub(super) fn resumed() -> Self {
        Members {
            progress: Progress::AfterFirst,
            key: Inline::default(),
        }
    }

    #[inline]
    pub(crate) fn next(&mut self, json: &mut Reader<'_>) -> Option<&str> {
        if !json.member(&mut self.progress, &mut self.key) {
            return None;
        }
        let key = match self.key.is_cut() {
            true => Ok(""),
            false => str::from_utf8(self.key.as_bytes()),
        };
        // Before the colon, as when the key arrives in pieces.
        if key.is_err() {
            json.not_utf8();
        }
        key.ok().filter(|_| json.expect(b':'))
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
        Members {
            progress: self.open(b'{'),
            key: Inline::default(),
        }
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

    #[inline]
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

    /// Reads up to the end of the next key.
    fn member(&mut self, progress: &mut Progress, key: &mut Token) -> bool {
        if !self.advance(progress, b'}') {
            return false;
        }
        if self.peek() != Some(b'"') {
            self.unexpected();
            return false;
        }
        if !(cfg!(feature = "std") && self.plain_key(key)) {
            self.token(key);
        }
        true
    }

    /// The quick way to read a key that has arrived whole and has no escapes.
    #[inline]
    fn plain_key(&mut self, key: &mut Token) -> bool {
        let inside = self.unread().get(1..).or_bug();
        let Some((name, [b'"', ..])) = inside.split_at_checked(plain_len(inside)) else {
            return false;
        };
        if name.len() > KEY {
            return false;
        }
        key.clear();
        key.push(name);
        self.start += name.len() + 2;
        true
    }
}

/// The number that the digits at the start of `text` spell, if there are any and it fits.
pub(crate) fn whole_part(text: &[u8]) -> Option<u32> {
    let mut digits = text.iter().map_while(|&byte| char::from(byte).to_digit(10));
    let first = digits.next()?;
    digits.try_fold(first, |sum, digit| sum.checked_mul(10)?.checked_add(digit))
}
