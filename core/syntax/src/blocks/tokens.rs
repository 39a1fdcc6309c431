//! Finds the tags among a template's text and variables, a line at a time.

use super::{Problem, Tag};
use crate::template::{Piece, Pieces, head, parse, tail};

/// One step of a template with blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// Text to copy. It has no line end.
    Literal(&'a str),
    /// LF or CRLF.
    LineEnd,
    /// A path, which [`resolve`](super::resolve) explains.
    Variable(&'a str),
    /// A tag, and how it was written.
    Tag(Tag<'a>, &'a str),
}

/// The tokens of `template`. A line that has nothing but tags gives only those: neither its indentation
/// nor its line end.
pub fn tokens(template: &str) -> Tokens<'_> {
    Tokens {
        line: "",
        later_lines: parse(template).rest,
        line_number: 0,
        has_only_tags: false,
        bytes_read: 0,
    }
}

/// The iterator of [`tokens`].
#[derive(Clone, Debug)]
pub struct Tokens<'a> {
    /// What is left of the current line, with its line end.
    line: &'a str,
    later_lines: &'a str,
    line_number: usize,
    has_only_tags: bool,
    bytes_read: usize,
}

impl Tokens<'_> {
    /// The line of the latest token, counted from 1.
    pub fn line_number(&self) -> usize {
        self.line_number
    }

    /// How much text has been looked at since this was last asked, for a limit on work.
    pub fn take_bytes_read(&mut self) -> usize {
        core::mem::take(&mut self.bytes_read)
    }

    fn start_line(&mut self) {
        let text = self.later_lines;
        let line_end = text.bytes().position(|byte| byte == b'\n');
        let len = line_end.map_or(text.len(), |at| at + 1);
        (self.line, self.later_lines) = (head(text, len), tail(text, len));
        self.line_number += 1;
        self.has_only_tags = has_only_tags(self.line);
        self.bytes_read += len;
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let (token, rest) = loop {
            let unread = match self.has_only_tags {
                true => self.line.trim_start(),
                false => self.line,
            };
            self.bytes_read += self.line.len() - unread.len();
            self.line = unread;
            match first_token(unread) {
                Some(found) => break found,
                None if self.later_lines.is_empty() => return None,
                None => self.start_line(),
            }
        };
        self.bytes_read += self.line.len() - rest.len();
        self.line = rest;
        Some(token)
    }
}

fn has_only_tags(line: &str) -> bool {
    let mut rest = line.trim_start();
    while let Some((Token::Tag(..), after)) = block_token(rest) {
        rest = after.trim_start();
        if rest.is_empty() {
            return true;
        }
    }
    false
}

/// The token that `line` starts with, and what follows it.
fn first_token(line: &str) -> Option<(Token<'_>, &str)> {
    if let Some(found) = block_token(line) {
        return Some(found);
    }
    let mut pieces = Pieces { rest: line };
    Some(match pieces.next()? {
        Piece::Variable(path) => (Token::Variable(path), pieces.rest),
        Piece::Literal("\n") => (Token::LineEnd, pieces.rest),
        Piece::Literal(text) => match text.strip_suffix('\n') {
            Some(text) => (Token::Literal(text), "\n"),
            None => (Token::Literal(text), pieces.rest),
        },
    })
}

/// The tag or loop variable that `line` starts with, and what follows it.
///
/// Handlebars' other tags, such as partials and comments, are found too and are invalid. As literal
/// text they would reach the model unnoticed.
fn block_token(line: &str) -> Option<(Token<'_>, &str)> {
    let inner = line.strip_prefix("{{")?;
    let brace = inner.bytes().position(|byte| matches!(byte, b'{' | b'}'));
    let end = brace.unwrap_or(inner.len());
    let inside = head(inner, end).trim();
    let has_mark = inside.starts_with(['#', '/', '@', '.', '~', '^', '>', '!']);
    if !has_mark && inside.split_whitespace().next() != Some("else") {
        return None;
    }
    let Some(rest) = tail(inner, end).strip_prefix("}}") else {
        let written = head(line, end + 2).trim_end();
        let tag = Tag::Invalid(Problem::NoBraces);
        return Some((Token::Tag(tag, written), tail(inner, end)));
    };
    if inside.starts_with(['@', '.']) {
        return Some((Token::Variable(inside), rest));
    }
    Some((Token::Tag(Tag::parse(inside), head(line, end + 4)), rest))
}
