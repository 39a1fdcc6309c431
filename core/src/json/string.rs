//! Escaping and unescaping of JSON strings.

use core::fmt::{self, Write};

use crate::text::{after, between};

pub(crate) fn write_quoted(out: &mut dyn Write, text: fmt::Arguments<'_>) -> fmt::Result {
    out.write_str("\"")?;
    Escape(out).write_fmt(text)?;
    out.write_str("\"")
}

/// Escapes what is written to it.
pub(crate) struct Escape<'a>(pub(crate) &'a mut dyn Write);

impl Write for Escape<'_> {
    fn write_str(&mut self, mut text: &str) -> fmt::Result {
        loop {
            let plain = plain_len(text.as_bytes());
            if plain > 0 {
                self.0.write_str(between(text, 0, plain))?;
            }
            match text.as_bytes().get(plain) {
                None => return Ok(()),
                Some(b'"') => self.0.write_str("\\\"")?,
                Some(b'\\') => self.0.write_str("\\\\")?,
                Some(b'\n') => self.0.write_str("\\n")?,
                Some(b'\r') => self.0.write_str("\\r")?,
                Some(b'\t') => self.0.write_str("\\t")?,
                Some(8) => self.0.write_str("\\b")?,
                Some(12) => self.0.write_str("\\f")?,
                Some(&control) => {
                    let hex = |digit: u8| char::from_digit(digit.into(), 16).unwrap_or('0');
                    self.0.write_str("\\u00")?;
                    self.0.write_char(hex(control >> 4))?;
                    self.0.write_char(hex(control & 15))?;
                }
            }
            text = after(text, plain + 1);
        }
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline]
pub(super) fn plain_len(bytes: &[u8]) -> usize {
    const ONES: usize = usize::MAX / 255;
    let has_below = |word: usize, limit: usize| word.wrapping_sub(ONES * limit) & !word;

    let mut len = 0;
    for chunk in bytes.as_chunks().0 {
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
    let simple = match bytes.get(1)? {
        b'"' => '"',
        b'\\' => '\\',
        b'/' => '/',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => {
            let first = code_unit(bytes)?;
            if !(0xd800..0xdc00).contains(&first) {
                return Some((char::from_u32(first)?, 6));
            }
            let low = code_unit(bytes.get(6..)?)?.checked_sub(0xdc00)?;
            let code = 0x1_0000 + ((first - 0xd800) << 10) + low;
            return Some((char::from_u32(code).filter(|_| low < 0x400)?, 12));
        }
    };
    Some((simple, 2))
}

fn code_unit(bytes: &[u8]) -> Option<u32> {
    let digits = bytes.strip_prefix(b"\\u")?.get(..4)?;
    digits.iter().try_fold(0, |unit, &digit| {
        Some(unit * 16 + char::from(digit).to_digit(16)?)
    })
}
