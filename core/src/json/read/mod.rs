//! The one deserializer. It is strict: `output::normalize` turns what models write into its input.
//!
//! This file moves through the text, token by token.

mod deserializer;
mod error;

use bespeak_syntax::json::{plain_len, unescape_one};
pub(crate) use error::ReadError;
use error::{Result, Wanted};
use serde::Deserialize;

use super::number_len;
use crate::text::{after, as_text, between, contains_byte};
use crate::transcript::copy;

pub(crate) struct Reader<'de> {
    rest: &'de str,
    /// Where strings with escapes are unescaped, so that they too can be borrowed.
    scratch: &'de mut [u8],
    depth: usize,
    /// Whether the text is unchecked, so that anything the type would pass over is an error.
    is_unchecked: bool,
    /// Whether a map's key comes next, which has quotes even if it is a number.
    at_key: bool,
    /// The text that the empty string in `rest` stands for.
    raw: Option<&'de str>,
}

impl<'de> Reader<'de> {
    /// Reads JSON that was checked against the type's schema.
    pub(crate) fn new(json: &'de str, scratch: &'de mut [u8], depth: usize) -> Self {
        Self {
            rest: json,
            scratch,
            depth,
            is_unchecked: false,
            at_key: false,
            raw: None,
        }
    }

    /// Marks the JSON as unchecked, so that reading fails wherever the schema could know better than
    /// the type.
    pub(crate) fn wary(self) -> Self {
        Self {
            is_unchecked: true,
            ..self
        }
    }

    /// Reads `text` as one string, which has no quotes or escapes.
    pub(crate) fn raw(text: &'de str) -> Self {
        Self {
            raw: Some(text),
            ..Self::new("\"\"", &mut [], 0)
        }
    }

    /// How much scratch space reading `json` can take.
    pub(crate) fn scratch_len(json: &[u8]) -> usize {
        if contains_byte(json, b'\\') {
            json.len()
        } else {
            0
        }
    }

    pub(crate) fn read<T: Deserialize<'de>>(mut self) -> Result<T> {
        let value = T::deserialize(&mut self)?;
        match self.peek() {
            None => Ok(value),
            Some(_) => Err(Wanted::End.into()),
        }
    }

    #[cfg_attr(target_pointer_width = "64", inline)] // Elsewhere one copy saves flash.
    fn peek(&mut self) -> Option<u8> {
        let first = *self.rest.as_bytes().first()?;
        if first > b' ' {
            return Some(first);
        }
        self.rest = self.rest.trim_ascii_start();
        self.rest.as_bytes().first().copied()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        if found {
            self.rest = after(self.rest, 1);
        }
        found
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<(), Wanted> {
        if self.eat(byte) {
            return Ok(());
        }
        Err(Wanted::Shape)
    }

    fn eat_word(&mut self, word: &str) -> bool {
        self.peek();
        let rest = self.rest.strip_prefix(word);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn null(&mut self) -> Result<(), Wanted> {
        self.eat_word("null").then_some(()).ok_or(Wanted::Null)
    }

    #[cfg_attr(not(target_pointer_width = "64"), inline(never))] // One copy saves flash.
    fn number(&mut self) -> Result<&'de str, Wanted> {
        let quoted = self.at_key && self.eat(b'"');
        self.peek();
        let len = number_len(self.rest.as_bytes()).ok_or(Wanted::Number)?;
        let number = between(self.rest, 0, len);
        self.rest = after(self.rest, len);
        if quoted {
            self.expect(b'"')?;
        }
        Ok(number)
    }

    #[cfg_attr(target_pointer_width = "64", inline)]
    #[cfg_attr(not(target_pointer_width = "64"), inline(never))] // One copy saves flash.
    fn string(&mut self) -> Result<&'de str, Wanted> {
        self.expect(b'"')?;
        let len = plain_len(self.rest.as_bytes());
        match self.rest.split_at_checked(len) {
            Some((text, rest)) if rest.starts_with('"') => {
                self.rest = after(rest, 1);
                Ok(self.raw.unwrap_or(text))
            }
            _ => self.unescape().ok_or(Wanted::String),
        }
    }

    fn unescape(&mut self) -> Option<&'de str> {
        let mut len = 0;
        let mut encoded = [0; 4];
        loop {
            let bytes = self.rest.as_bytes();
            let (piece, used) = match bytes.first()? {
                b'"' => break,
                b'\\' => {
                    let (character, used) = unescape_one(bytes)?;
                    (character.encode_utf8(&mut encoded).as_bytes(), used)
                }
                0..0x20 => return None,
                _ => {
                    let plain = plain_len(bytes);
                    (bytes.get(..plain)?, plain)
                }
            };
            copy(self.scratch.get_mut(len..len + piece.len())?, piece);
            len += piece.len();
            self.rest = after(self.rest, used);
        }
        self.rest = after(self.rest, 1);
        Some(as_text(self.scratch.split_off_mut(..len)?))
    }

    #[inline]
    fn enter(&mut self, open: u8) -> Result<(), Wanted> {
        self.expect(open)?;
        self.depth = (self.depth.checked_sub(1)).ok_or(Wanted::LessNesting)?;
        Ok(())
    }

    #[inline]
    fn leave(&mut self, close: u8) -> Result<(), Wanted> {
        self.depth += 1;
        self.expect(close)
    }

    fn require_checked(&self) -> Result<(), Wanted> {
        match self.is_unchecked {
            true => Err(Wanted::CheckedValue),
            false => Ok(()),
        }
    }
}
