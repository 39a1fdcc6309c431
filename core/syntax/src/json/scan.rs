//! Finding where strict JSON ends, without reading it into anything.

use super::{number_len, plain_len, unescape_one};
use crate::OrBug;

/// How deep [`is_valid`] lets a value nest, since it takes stack for each level.
const MAX_DEPTH: usize = 128;

/// Whether `text` is exactly one valid value, so that it can be placed in other JSON as it is.
pub fn is_valid(text: &str) -> bool {
    let rest = skip_value(skip_space(text.as_bytes()), MAX_DEPTH);
    rest.is_some_and(|rest| skip_space(rest).is_empty())
}

/// Whether `text` [is valid](is_valid), and an object.
pub fn is_object(text: &str) -> bool {
    matches!(skip_space(text.as_bytes()), [b'{', ..]) && is_valid(text)
}

/// The length of the valid JSON value that `text` starts with, if it nests at most `depth` deep.
pub fn value_len(text: &str, depth: usize) -> Option<usize> {
    let rest = skip_value(text.as_bytes(), depth)?;
    Some(text.len() - rest.len())
}

/// What stands in the brackets of the valid `json`: items, or keys and values in turn.
#[inline]
pub fn children(json: &str) -> Children<'_> {
    Children(json)
}

/// The keys, with their quotes, and the values of the valid `json`, if it is an object.
pub fn entries(json: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut children = children(if json.starts_with('{') { json } else { "" });
    core::iter::from_fn(move || Some((children.next()?, children.next()?)))
}

/// The iterator of [`children`]. Its text starts at the bracket, comma or colon before the next
/// value.
#[derive(Clone, Debug)]
pub struct Children<'a>(&'a str);

impl<'a> Iterator for Children<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.0.trim_ascii_start().get(1..)?.trim_ascii_start();
        let len = value_len(text, usize::MAX)?;
        let (child, rest) = text.split_at_checked(len).or_bug();
        self.0 = rest;
        Some(child)
    }
}

fn skip_value(bytes: &[u8], depth: usize) -> Option<&[u8]> {
    let (close, inside) = match bytes {
        [b'"', ..] => return skip_string(bytes),
        [b't', b'r', b'u', b'e', rest @ ..]
        | [b'f', b'a', b'l', b's', b'e', rest @ ..]
        | [b'n', b'u', b'l', b'l', rest @ ..] => return Some(rest),
        [b'[', rest @ ..] => (b']', rest),
        [b'{', rest @ ..] => (b'}', rest),
        _ => return bytes.get(number_len(bytes)?..),
    };
    let depth = depth.checked_sub(1)?;
    let mut rest = skip_space(inside);
    if let Some(after) = rest.strip_prefix(&[close]) {
        return Some(after);
    }
    loop {
        if close == b'}' {
            rest = skip_space(skip_string(rest)?);
            rest = skip_space(rest.strip_prefix(b":")?);
        }
        match skip_space(skip_value(rest, depth)?) {
            [b',', more @ ..] => rest = skip_space(more),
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
            _ => rest = rest.get(unescape_one(rest)?.1..)?,
        }
    }
}

/// Unlike `trim_ascii_start`, this stops at a form feed, which JSON does not count as white space.
fn skip_space(mut bytes: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\r' | b'\n', rest @ ..] = bytes {
        bytes = rest;
    }
    bytes
}
