//! Reading the escapes of a JSON string.

use super::escape::SHORT_ESCAPES;
use crate::OrBug;

/// Why an escape could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "users pin this exact version")]
pub enum BadEscape {
    /// The bytes end inside it, so more of them may complete it.
    Incomplete,
    /// Nothing that follows can make it valid.
    Invalid,
}

/// The character of the escape that `bytes` starts with, and the escape's length. A surrogate pair
/// counts as one escape.
pub fn read_escape(bytes: &[u8]) -> Result<(char, usize), BadEscape> {
    let (mut code, mut len) = read_code_unit(bytes)?;
    if (0xD800..0xDC00).contains(&code) {
        let (low, _) = read_code_unit(bytes.get(len..).or_bug())?;
        if !(0xDC00..0xE000).contains(&low) {
            return Err(BadEscape::Invalid);
        }
        code = 0x1_0000 + ((code - 0xD800) << 10) + (low - 0xDC00);
        len *= 2;
    }
    Ok((char::from_u32(code).ok_or(BadEscape::Invalid)?, len))
}

/// [`read_escape`] for text that is all there, where an incomplete escape is an invalid one.
#[inline]
pub fn unescape_one(bytes: &[u8]) -> Option<(char, usize)> {
    read_escape(bytes).ok()
}

/// The UTF-16 code unit of the escape that `bytes` starts with, and the escape's length.
pub fn read_code_unit(bytes: &[u8]) -> Result<(u32, usize), BadEscape> {
    match bytes {
        [] | [b'\\'] => Err(BadEscape::Incomplete),
        [b'\\', b'u', digits @ ..] => {
            let mut code = 0;
            for position in 0..4 {
                let digit = *digits.get(position).ok_or(BadEscape::Incomplete)?;
                code = code * 16 + char::from(digit).to_digit(16).ok_or(BadEscape::Invalid)?;
            }
            Ok((code, 6))
        }
        [b'\\', letter, ..] => {
            let found = SHORT_ESCAPES.iter().find(|pair| pair.1 == *letter);
            Ok((found.ok_or(BadEscape::Invalid)?.0.into(), 2))
        }
        _ => Err(BadEscape::Invalid),
    }
}

/// The characters that a string stands for.
#[derive(Clone, Copy, Debug)]
pub struct Chars<'a> {
    rest: &'a str,
    has_escapes: bool,
}

impl<'a> Chars<'a> {
    /// The characters of a valid JSON string, given with its quotes.
    #[cfg_attr(target_pointer_width = "64", inline)] // Elsewhere one copy saves flash.
    pub fn quoted(json: &'a str) -> Self {
        Self {
            rest: json.get(1..json.len().saturating_sub(1)).or_bug(),
            has_escapes: true,
        }
    }

    /// The characters of plain text, in which a backslash is a backslash.
    #[inline]
    pub fn bare(rest: &'a str) -> Self {
        Self {
            rest,
            has_escapes: false,
        }
    }

    /// The text without its quotes, and with any escapes left in.
    #[inline]
    pub fn as_written(self) -> &'a str {
        self.rest
    }

    /// Whether the characters are those of `text`.
    pub fn eq_str(self, text: &str) -> bool {
        self.eq(Chars::bare(text))
    }
}

impl Iterator for Chars<'_> {
    type Item = char;

    #[cfg_attr(target_pointer_width = "64", inline)] // Elsewhere one copy saves flash.
    fn next(&mut self) -> Option<char> {
        let (character, len) = match self.rest.chars().next()? {
            '\\' if self.has_escapes => unescape_one(self.rest.as_bytes())?,
            plain => (plain, plain.len_utf8()),
        };
        self.rest = self.rest.get(len..).or_bug();
        Some(character)
    }
}
