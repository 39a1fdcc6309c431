//! What `str`'s patterns do, in one copy. Those are generic, and each use of one takes flash.

use crate::text::{after, between};

/// A `set` is a text of the characters that are wanted.
pub(super) trait Scan {
    fn starts_if(&self, test: fn(char) -> bool) -> bool;
    fn ends_if(&self, test: fn(char) -> bool) -> bool;
    fn skip_if(&self, test: fn(char) -> bool) -> &str;
    fn strip_one_of(&self, set: &str) -> Option<&str>;
    fn starts_with_one_of(&self, set: &str) -> bool;
    fn ends_with_one_of(&self, set: &str) -> bool;
    fn trim_start_of(&self, set: &str) -> &str;
    fn trim_end_of(&self, set: &str) -> &str;
    fn has_byte(&self, byte: u8) -> bool;
}

#[inline(never)]
fn first(text: &str) -> Option<char> {
    text.chars().next()
}

#[inline(never)]
fn last(text: &str) -> Option<char> {
    text.chars().next_back()
}

#[inline(never)]
fn is_in(character: char, set: &str) -> bool {
    match character.is_ascii() {
        true => set.bytes().any(|wanted| wanted == character as u8),
        false => set.chars().any(|wanted| wanted == character),
    }
}

impl Scan for str {
    #[inline(never)]
    fn starts_if(&self, test: fn(char) -> bool) -> bool {
        first(self).is_some_and(test)
    }

    #[inline(never)]
    fn ends_if(&self, test: fn(char) -> bool) -> bool {
        last(self).is_some_and(test)
    }

    #[inline(never)]
    fn skip_if(&self, test: fn(char) -> bool) -> &str {
        self.trim_start_matches(test)
    }

    #[inline(never)]
    fn strip_one_of(&self, set: &str) -> Option<&str> {
        let first = first(self).filter(|&first| is_in(first, set))?;
        Some(after(self, first.len_utf8()))
    }

    fn starts_with_one_of(&self, set: &str) -> bool {
        self.strip_one_of(set).is_some()
    }

    #[inline(never)]
    fn ends_with_one_of(&self, set: &str) -> bool {
        last(self).is_some_and(|last| is_in(last, set))
    }

    #[inline(never)]
    fn trim_start_of(&self, set: &str) -> &str {
        let mut text = self;
        while let Some(rest) = text.strip_one_of(set) {
            text = rest;
        }
        text
    }

    #[inline(never)]
    fn trim_end_of(&self, set: &str) -> &str {
        let mut text = self;
        while let Some(last) = last(text).filter(|&last| is_in(last, set)) {
            text = between(text, 0, text.len() - last.len_utf8());
        }
        text
    }

    #[inline(never)]
    fn has_byte(&self, byte: u8) -> bool {
        crate::text::contains_byte(self.as_bytes(), byte)
    }
}
