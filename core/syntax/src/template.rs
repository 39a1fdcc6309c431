//! Text and variables: all there is in a template that has not opted into [blocks](crate::blocks).

use crate::OrBug;

/// The variables that the clock fills.
pub const CLOCK_VARIABLES: [&str; 3] = ["current_date", "current_time", "current_date_time"];

/// One step of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "users pin this exact version")]
pub enum Piece<'a> {
    /// Text to copy.
    Literal(&'a str),
    /// A name, perhaps followed by fields: `order.id`.
    Variable(&'a str),
}

/// The pieces of `template`. Every text parses: what is no variable is literal.
///
/// A leading byte order mark is dropped and CRLF becomes LF, so that a prompt does not depend on
/// the editor that saved it.
pub fn parse(template: &str) -> Pieces<'_> {
    Pieces {
        rest: template.strip_prefix('\u{feff}').unwrap_or(template),
    }
}

/// Whether `template` has nothing but white space.
pub fn is_blank(template: &str) -> bool {
    template.trim_start_matches('\u{feff}').trim().is_empty()
}

/// Splits `order.item.id` into `order` and `item.id`.
pub fn split_path(path: &str) -> (&str, &str) {
    match path.bytes().position(|byte| byte == b'.') {
        Some(dot) => (head(path, dot), tail(path, dot + 1)),
        None => (path, ""),
    }
}

/// The iterator of [`parse`].
#[derive(Clone, Debug)]
pub struct Pieces<'a> {
    pub(crate) rest: &'a str,
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let text = self.rest;
        let (piece, used) = match text.as_bytes() {
            [] => return None,
            [b'\r', b'\n', ..] => (Piece::Literal("\n"), 2),
            [b'\\', b'{', b'{', ..] => (Piece::Literal("{{"), 3),
            [b'\\', b'\\', b'{', b'{', ..] => (Piece::Literal("\\"), 2),
            _ => variable(text).unwrap_or_else(|| literal(text)),
        };
        self.rest = tail(text, used);
        Some(piece)
    }
}

/// The variable that `text` starts with, and its length. A name has no quote, so that JSON such as
/// `{{"a": 1}}` stays literal, and no brace, so that no text is searched twice.
fn variable(text: &str) -> Option<(Piece<'_>, usize)> {
    let inner = text.strip_prefix("{{")?;
    let ends_name = |byte| matches!(byte, b'{' | b'}' | b'"' | b'\'' | b'\n' | b'\r');
    let end = inner.bytes().position(ends_name)?;
    let name = head(inner, end).trim();
    let starts_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let is_variable = tail(inner, end).starts_with("}}") && starts_name(name.bytes().next()?);
    is_variable.then_some((Piece::Variable(name), end + 4))
}

/// The text up to the next byte that could start another piece, and its length.
fn literal(text: &str) -> (Piece<'_>, usize) {
    let may_start_piece = |byte| matches!(byte, b'{' | b'\\' | b'\r');
    let next = text.bytes().skip(1).position(may_start_piece);
    let end = next.map_or(text.len(), |offset| offset + 1);
    (Piece::Literal(head(text, end)), end)
}

pub(crate) fn head(text: &str, end: usize) -> &str {
    text.get(..end).or_bug()
}

pub(crate) fn tail(text: &str, start: usize) -> &str {
    text.get(start..).or_bug()
}
