//! Keys and scalars, with or without quotes.

use core::fmt::{self, Write};

use super::Problem;
pub(super) use super::quoted::open_quote;
use super::quoted::{self, split_at_close};
use super::scan::Scan;
use super::vocabulary::{MORE, OMISSIONS};
use super::words::{has_phrase, is_placeholder};
use crate::text::{after, between, find_text, prefix};

/// What a value stands in, which decides what can follow it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Within {
    Object,
    List,
    /// It is all of the text.
    Alone,
}

#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    /// Without its quotes, and with its escapes still in it.
    pub(super) body: &'t str,
    pub(super) quoted: bool,
    /// Whether a backslash in the body starts an escape.
    pub(super) has_escapes: bool,
}

impl<'t> Token<'t> {
    pub(super) fn bare(body: &'t str) -> Self {
        Self {
            body,
            quoted: false,
            has_escapes: false,
        }
    }

    pub(super) fn chars(self) -> Chars<'t> {
        Chars(self)
    }

    pub(super) fn is(self, text: &str) -> bool {
        self.body.len() >= text.len() && self.chars().eq(text.chars())
    }
}

/// The unescaped text.
impl fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut chars = self.chars();
        loop {
            let rest = chars.0.body;
            let plain = rest.bytes().position(|byte| byte == b'\\');
            let plain = plain.unwrap_or(rest.len());
            f.write_str(between(rest, 0, plain))?;
            chars.0.body = after(rest, plain);
            match chars.next() {
                Some(unescaped) => f.write_char(unescaped)?,
                None => return Ok(()),
            }
        }
    }
}

#[derive(Clone)]
pub(super) struct Chars<'t>(Token<'t>);

impl Iterator for Chars<'_> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        let body = self.0.body;
        let (next, len) = match body.chars().next()? {
            '\\' if self.0.has_escapes => quoted::escape(body.as_bytes()).unwrap_or(('\\', 1)),
            plain => (plain, plain.len_utf8()),
        };
        self.0.body = after(body, len);
        Some(next)
    }
}

/// A token, and what follows it.
pub(super) type Lexed<'t> = Result<(Token<'t>, &'t str), Problem>;

/// The most bytes of a key that has no quotes.
const BARE_KEY: usize = 64;

pub(super) fn strip_comma(text: &str) -> Option<&str> {
    text.strip_prefix([',', '，', '、'])
}

pub(super) fn strip_colon(text: &str) -> Option<&str> {
    text.strip_prefix([':', '：'])
}

pub(super) fn starts_comment(text: &str) -> bool {
    matches!(text.as_bytes(), [b'/', b'/' | b'*', ..] | [b'#', b' ', ..])
}

/// Skips white space and comments, unless a comment stands for something that was left out.
pub(super) fn skip_space(mut text: &str) -> Result<&str, Problem> {
    loop {
        text = text.trim_ascii_start();
        let end = match text.as_bytes() {
            [b'/', b'/', ..] | [b'#', b' ', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            _ => match text.strip_prefix(['\u{a0}', '\u{3000}']) {
                Some(rest) => {
                    text = rest;
                    continue;
                }
                None => return Ok(text),
            },
        };
        let comment = after(text, 2);
        let Some(len) = find_text(comment, end) else {
            return Ok("");
        };
        let words = between(comment, 0, len);
        if has_phrase(words, OMISSIONS) || has_phrase(words, MORE) {
            return Err(Problem::Placeholder);
        }
        text = after(comment, len + end.len());
    }
}

/// A key and its colon. Looking ahead is bounded by `limit`, which keeps scanning linear.
pub(super) fn key(text: &str, limit: usize) -> Lexed<'_> {
    let (token, rest) = match open_quote(text) {
        Some((inner, close)) => {
            let (body, rest) = split_at_close(inner, close, limit)?;
            (quoted::with_escapes_read(body)?, rest)
        }
        None => {
            let is_part = |next| {
                !matches!(
                    next,
                    ':' | '：' | ',' | '，' | '{' | '}' | '[' | ']' | '"' | '\n'
                )
            };
            let head = prefix(text, BARE_KEY);
            let end = head.len() - head.skip_if(is_part).len();
            let body = between(text, 0, end).trim_ascii();
            if body.is_empty() || after(text, end).starts_with("://") {
                return Err(Problem::Syntax);
            }
            (Token::bare(body), after(text, end))
        }
    };
    match rest.trim_ascii_start() {
        "" => Err(Problem::CutOff),
        rest => Ok((token, strip_colon(rest).ok_or(Problem::Syntax)?)),
    }
}

/// Whether `text` starts with a key. One in `own` quotes may have any length, since the scan for it
/// ends at the very quote that the caller would look at next.
pub(super) fn starts_key(text: &str, own: &str) -> bool {
    let limit = match text.starts_with(own) {
        true => usize::MAX,
        false => 256,
    };
    key(text, limit).is_ok()
}

/// Whether `text`, which follows a comma, goes on with the object.
pub(super) fn resumes_object(text: &str, own: &str) -> bool {
    let text = text.trim_ascii_start();
    text.is_empty() || text.starts_with('}') || starts_comment(text) || starts_key(text, own)
}

/// A string or a bare value. Only text can hold white space without quotes.
pub(super) fn scalar(text: &str, within: Within, is_text: bool) -> Lexed<'_> {
    match (open_quote(text), within) {
        (Some((inner, close)), _) => quoted::string(inner, close, within),
        (None, Within::Alone) => Ok((Token::bare(text.trim_ascii()), "")),
        (None, _) => bare(text, within, is_text),
    }
}

fn bare(text: &str, within: Within, is_text: bool) -> Lexed<'_> {
    let mut open_brackets = 0_usize;
    let mut after_space = false;
    for (at, character) in text.char_indices() {
        let rest = after(text, at);
        let is_word_start = after_space && !character.is_ascii_whitespace();
        after_space = character.is_ascii_whitespace();
        let ends = match (character, within, strip_comma(rest)) {
            ('\n' | '\r', ..) => true,
            ('{' | '[' | '(', ..) if !is_word_start || is_text => {
                open_brackets += 1;
                false
            }
            ('}' | ']' | ')', ..) if open_brackets > 0 => {
                open_brackets -= 1;
                false
            }
            ('}' | ']', ..) | (')', Within::List, _) => true,
            _ if open_brackets > 0 => false,
            (_, Within::Object, Some(more)) => resumes_object(more, "\""),
            (.., Some(_)) => true,
            _ if !is_word_start => false,
            _ if starts_comment(rest) && (character == '/' || !is_text) => true,
            (_, Within::Object, _) => key(rest, 256)
                .is_ok_and(|(key, _)| key.quoted || !is_text && !key.body.has_byte(b' ')),
            _ => !is_text,
        };
        if ends {
            return match between(text, 0, at).trim_ascii() {
                "" => Err(Problem::Syntax),
                "..." | "…" => Err(Problem::Syntax),
                body if is_placeholder(body) => Err(Problem::Placeholder),
                body => Ok((Token::bare(body), rest)),
            };
        }
        // A stray quote or a colon means that quotes or a comma were lost, and we cannot tell where.
        if character == '"' || rest.starts_with(": ") {
            return Err(Problem::Syntax);
        }
    }
    Err(Problem::CutOff)
}
