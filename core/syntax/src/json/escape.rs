//! Writing text as the inside of a JSON string.

use core::fmt::{self, Write};

use super::{FAVOURS_SPEED, plain_len};
use crate::OrBug;

/// A byte, and the letter that stands for it after a backslash.
pub(super) const SHORT_ESCAPES: [(u8, u8); 8] = [
    (b'"', b'"'),
    (b'\n', b'n'),
    (b'\\', b'\\'),
    (b'\t', b't'),
    (b'\r', b'r'),
    (8, b'b'),
    (12, b'f'),
    (b'/', b'/'),
];

/// Which control characters get a letter, as in `\t`, and which a number, as in `\u0009`.
///
/// Both read the same. But prompts have always had the one style and request bodies the other,
/// and users' snapshots and recordings hold those bytes.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_enums, reason = "users pin this exact version")]
pub enum EscapeStyle {
    /// Every character that has a letter gets it.
    Short,
    /// Of the control characters, only the line feed gets its letter.
    Numeric,
}

/// Writes `text` with its quotes, backslashes and control characters escaped.
pub fn write_escaped<W>(out: &mut W, mut text: &str, style: EscapeStyle) -> fmt::Result
where
    W: Write + ?Sized,
{
    loop {
        let (plain, rest) = text.split_at_checked(plain_len(text.as_bytes())).or_bug();
        if !plain.is_empty() {
            out.write_str(plain)?;
        }
        match rest.as_bytes().first() {
            None => return Ok(()),
            // Nearly all escapes are these two.
            Some(b'"') if FAVOURS_SPEED => out.write_str("\\\"")?,
            Some(b'\n') if FAVOURS_SPEED => out.write_str("\\n")?,
            Some(&byte) => write_escape(out, byte, style)?,
        }
        text = rest.get(1..).or_bug();
    }
}

fn write_escape<W: Write + ?Sized>(out: &mut W, byte: u8, style: EscapeStyle) -> fmt::Result {
    let short_escapes = match style {
        EscapeStyle::Short => &SHORT_ESCAPES[..],
        EscapeStyle::Numeric => &SHORT_ESCAPES[..3],
    };
    let hex = |digit: u8| digit + if digit < 10 { b'0' } else { b'a' - 10 };
    let escape: &[u8] = match short_escapes.iter().find(|pair| pair.0 == byte) {
        Some(&(_, letter)) => &[b'\\', letter],
        None => &[b'\\', b'u', b'0', b'0', hex(byte >> 4), hex(byte & 15)],
    };
    out.write_str(str::from_utf8(escape).or_bug())
}

/// Escapes what is written to it, in the [`Short`](EscapeStyle::Short) style.
#[expect(clippy::exhaustive_structs, reason = "users pin this exact version")]
#[expect(missing_debug_implementations, reason = "a sink has nothing to show")]
pub struct Escape<'a>(pub &'a mut dyn Write);

impl Write for Escape<'_> {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        write_escaped(self.0, text, EscapeStyle::Short)
    }
}
