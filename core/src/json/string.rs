//! Escaping and unescaping of JSON strings.

use core::fmt::{self, Write};

use crate::text::{SCANS_WORDS, after, as_text, between};

pub(crate) fn write_quoted(out: &mut dyn Write, text: fmt::Arguments<'_>) -> fmt::Result {
    out.write_str("\"")?;
    Escape(out).write_fmt(text)?;
    out.write_str("\"")
}

/// A byte, and what stands for it after a backslash.
const SHORT_ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\n', b'n'),
    (b'\\', b'\\'),
    (b'\t', b't'),
    (b'\r', b'r'),
    (b'/', b'/'),
    (8, b'b'),
    (12, b'f'),
];

/// Escapes what is written to it.
pub(crate) struct Escape<'a>(pub(crate) &'a mut dyn Write);

impl Write for Escape<'_> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        loop {
            let plain = plain_len(text.as_bytes());
            if plain > 0 {
                self.0.write_str(between(text, 0, plain))?;
            }
            let Some(&byte) = text.as_bytes().get(plain) else {
                return Ok(());
            };
            let hex = |digit: u8| digit + if digit < 10 { b'0' } else { b'a' - 10 };
            let mut escape = [b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)];
            let short = SHORT_ESCAPES.iter().find(|pair| pair.0 == byte);
            let len = short.map_or(escape.len(), |pair| {
                escape[1] = pair.1;
                2
            });
            self.0
                .write_str(as_text(escape.get(..len).unwrap_or_default()))?;
            text = after(text, plain + 1);
        }
    }
}

/// The characters that a string stands for.
#[derive(Clone, Copy)]
pub(crate) struct Chars<'a> {
    rest: &'a str,
    has_escapes: bool,
}

impl<'a> Chars<'a> {
    /// Of a valid JSON string.
    pub(crate) fn quoted(json: &'a str) -> Self {
        Self {
            rest: between(json, 1, json.len().saturating_sub(1)),
            has_escapes: true,
        }
    }

    pub(crate) fn bare(rest: &'a str) -> Self {
        Self {
            rest,
            has_escapes: false,
        }
    }

    /// Without quotes, and with any escapes left in.
    pub(crate) fn as_written(self) -> &'a str {
        self.rest
    }

    pub(crate) fn spell(self, text: &str) -> bool {
        self.eq(Chars::bare(text))
    }
}

impl Iterator for Chars<'_> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let (character, len) = match self.rest.chars().next()? {
            '\\' if self.has_escapes => unescape_one(self.rest.as_bytes())?,
            plain => (plain, plain.len_utf8()),
        };
        self.rest = after(self.rest, len);
        Some(character)
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline]
pub(super) fn plain_len(bytes: &[u8]) -> usize {
    const ONES: usize = usize::MAX / 255;
    let has_below = |word: usize, limit: usize| word.wrapping_sub(ONES * limit) & !word;

    let mut len = 0;
    for chunk in if SCANS_WORDS {
        bytes.as_chunks().0
    } else {
        &[]
    } {
        let word = usize::from_le_bytes(*chunk);
        let special = has_below(word, 0x20)
            | has_below(word ^ (ONES * b'"' as usize), 1)
            | has_below(word ^ (ONES * b'\\' as usize), 1);
        let special = special & (ONES * 0x80);
        if special != 0 {
            return len + special.trailing_zeros() as usize / 8;
        }
        len += chunk.len();
    }
    let is_plain = |byte: &&u8| !matches!(byte, 0..0x20 | b'"' | b'\\');
    len + bytes.iter().skip(len).take_while(is_plain).count()
}

/// The character of the escape that `bytes` starts with, and the escape's length.
pub(crate) fn unescape_one(bytes: &[u8]) -> Option<(char, usize)> {
    let letter = *bytes.get(1)?;
    if let Some(&(byte, _)) = SHORT_ESCAPES.iter().find(|pair| pair.1 == letter) {
        return Some((byte.into(), 2));
    }
    let first = code_unit(bytes)?;
    if !(0xd800..0xdc00).contains(&first) {
        return Some((char::from_u32(first)?, 6));
    }
    let low = code_unit(bytes.get(6..)?)?.checked_sub(0xdc00)?;
    let code = 0x1_0000 + ((first - 0xd800) << 10) + low;
    Some((char::from_u32(code).filter(|_| low < 0x400)?, 12))
}

fn code_unit(bytes: &[u8]) -> Option<u32> {
    let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| {
        Some(unit * 16 + char::from(digit).to_digit(16)?)
    })
}
