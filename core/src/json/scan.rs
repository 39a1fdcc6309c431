//! Finding where strict JSON ends, without reading it into anything.

use super::string::{plain_len, unescape_one};
use crate::text::{after, between};

/// The length of the valid JSON value that `text` starts with, if it nests at most `depth` deep.
pub(crate) fn value_len(text: &str, depth: usize) -> Option<usize> {
    let rest = skip_value(text.as_bytes(), depth)?;
    Some(text.len() - rest.len())
}

/// What stands in the brackets of the valid `json`: items, or keys and values in turn.
pub(crate) fn children(json: &str) -> Children<'_> {
    Children(json)
}

/// The keys, with their quotes, and the values of the valid `json`, if it is an object.
pub(crate) fn entries(json: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut children = children(if json.starts_with('{') { json } else { "" });
    core::iter::from_fn(move || Some((children.next()?, children.next()?)))
}

/// Its text starts at the bracket, comma or colon before the next value.
pub(crate) struct Children<'a>(&'a str);

impl<'a> Iterator for Children<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = after(self.0.trim_ascii_start(), 1).trim_ascii_start();
        let len = value_len(text, usize::MAX)?;
        self.0 = after(text, len);
        Some(between(text, 0, len))
    }
}

/// The length of the valid JSON number that `bytes` starts with.
pub(crate) fn number_len(bytes: &[u8]) -> Option<usize> {
    let unsigned = bytes.strip_prefix(b"-").unwrap_or(bytes);
    let mut rest = match unsigned {
        [b'0', rest @ ..] => rest,
        _ => skip_digits(unsigned)?,
    };
    if let [b'.', fraction @ ..] = rest {
        rest = skip_digits(fraction)?;
    }
    if let [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] = rest {
        rest = skip_digits(exponent)?;
    }
    Some(bytes.len() - rest.len())
}

fn skip_digits(bytes: &[u8]) -> Option<&[u8]> {
    let count = bytes.iter().take_while(|b| b.is_ascii_digit()).count();
    bytes.get(count..).filter(|_| count > 0)
}

fn skip_value(bytes: &[u8], depth: usize) -> Option<&[u8]> {
    let (close, mut rest) = match bytes {
        [b'"', ..] => return skip_string(bytes),
        [b't', b'r', b'u', b'e', rest @ ..]
        | [b'f', b'a', b'l', b's', b'e', rest @ ..]
        | [b'n', b'u', b'l', b'l', rest @ ..] => return Some(rest),
        [b'[', rest @ ..] => (b']', rest.trim_ascii_start()),
        [b'{', rest @ ..] => (b'}', rest.trim_ascii_start()),
        _ => return bytes.get(number_len(bytes)?..),
    };
    let depth = depth.checked_sub(1)?;
    if let Some(after) = rest.strip_prefix(&[close]) {
        return Some(after);
    }
    loop {
        if close == b'}' {
            rest = skip_string(rest)?.trim_ascii_start();
            rest = rest.strip_prefix(b":")?.trim_ascii_start();
        }
        match skip_value(rest, depth)?.trim_ascii_start() {
            [b',', more @ ..] => rest = more.trim_ascii_start(),
            other => return other.strip_prefix(&[close]),
        }
    }
}

fn skip_string(bytes: &[u8]) -> Option<&[u8]> {
    let mut rest = bytes.strip_prefix(b"\"")?;
    loop {
        rest = rest.get(plain_len(rest)..)?;
        match rest {
            [b'"', after @ ..] => return Some(after),
            [b'\\', ..] => rest = rest.get(unescape_one(rest)?.1..)?,
            _ => return None,
        }
    }
}
