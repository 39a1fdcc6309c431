//! Where a string or a bare value ends, when its quotes cannot be trusted.

use core::fmt::{self, Write};

use super::Problem;
use crate::json::unescape_one;
use crate::text::{after, between, find_text};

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
}

impl<'t> Token<'t> {
    pub(super) fn bare(body: &'t str) -> Self {
        Self {
            body,
            quoted: false,
        }
    }

    pub(super) fn chars(self) -> Chars<'t> {
        Chars(self)
    }

    pub(super) fn is(self, text: &str) -> bool {
        match self.body.len() {
            len if len == text.len() && !self.body.bytes().any(|b| b == b'\\') => self.body == text,
            len => len >= text.len() && self.chars().eq(text.chars()),
        }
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
        let Token { body, quoted } = self.0;
        let first = body.chars().next()?;
        let (next, len) = match body.as_bytes() {
            [b'\\', mark @ (b'\'' | b'`'), ..] if quoted => (char::from(*mark), 2),
            // A backslash that starts no escape stands for itself, as in `C:\dir`.
            escape @ [b'\\', ..] if quoted => unescape_one(escape).unwrap_or(('\\', 1)),
            _ => (first, first.len_utf8()),
        };
        self.0.body = after(body, len);
        Some(next)
    }
}

type Lexed<'t> = Result<(Token<'t>, &'t str), Problem>;

const QUOTES: [(&str, &str); 7] = [
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("‘", "’"),
];

/// What follows the opening quote that `text` starts with, and the quote that closes it.
pub(super) fn open_quote(text: &str) -> Option<(&str, &'static str)> {
    let mut quotes = QUOTES.iter();
    quotes.find_map(|(open, close)| Some((text.strip_prefix(open)?, *close)))
}

pub(super) fn skip_space(mut text: &str) -> &str {
    loop {
        text = text.trim_ascii_start();
        let end = match text.as_bytes() {
            [b'/', b'/', ..] | [b'#', b' ', ..] => "\n",
            [b'/', b'*', ..] => "*/",
            [0xc2, 0xa0, ..] => "",
            _ => return text,
        };
        let comment = after(text, 2);
        text = find_text(comment, end).map_or("", |at| after(comment, at + end.len()));
    }
}

fn starts_comment(text: &str) -> bool {
    matches!(text.as_bytes(), [b'/', b'/' | b'*', ..] | [b'#', b' ', ..])
}

/// Where the first `close` that is not escaped begins.
fn find_close(text: &str, close: &str, limit: usize) -> Option<usize> {
    let (bytes, first) = (text.as_bytes(), close.bytes().next()?);
    let mut at = 0;
    while at < limit {
        match *bytes.get(at)? {
            b'\\' => at += 1,
            byte if byte == first && after(text, at).starts_with(close) => return Some(at),
            _ => {}
        }
        at += 1;
    }
    None
}

/// A key and its colon. Looking ahead is bounded by `limit`, which keeps scanning linear.
pub(super) fn key(text: &str, limit: usize) -> Lexed<'_> {
    let (token, rest) = match open_quote(text) {
        Some((inner, close)) => {
            let end = find_close(inner, close, limit).ok_or(Problem::CutOff)?;
            let body = between(inner, 0, end);
            (
                Token { body, quoted: true },
                after(inner, end + close.len()),
            )
        }
        None => {
            let ends_key = |byte| b":,{}[]\"\n".contains(&byte);
            let end = text.bytes().take(BARE_KEY).position(ends_key);
            let end = end.unwrap_or(text.floor_char_boundary(BARE_KEY));
            let body = between(text, 0, end).trim_ascii();
            if body.is_empty() || after(text, end).starts_with("://") {
                return Err(Problem::Syntax);
            }
            (Token::bare(body), after(text, end))
        }
    };
    match rest.trim_ascii_start() {
        "" => Err(Problem::CutOff),
        rest => Ok((token, rest.strip_prefix(':').ok_or(Problem::Syntax)?)),
    }
}

const BARE_KEY: usize = 64;

/// Whether `text` starts with a key. One in `own` quotes may have any length, since the scan for it
/// ends at the very quote that the caller would look at next.
fn starts_key(text: &str, own: &str) -> bool {
    let limit = if text.starts_with(own) {
        usize::MAX
    } else {
        256
    };
    key(text, limit).is_ok()
}

fn starts_quoted_key(text: &str, own: &str) -> bool {
    open_quote(text).is_some() && starts_key(text, own)
}

/// Whether `text`, which follows a comma, goes on with the object.
fn resumes_object(text: &str, own: &str) -> bool {
    let text = text.trim_ascii_start();
    text.is_empty() || text.starts_with('}') || starts_comment(text) || starts_key(text, own)
}

/// A string or a bare value. Only text can hold white space without quotes.
pub(super) fn scalar(text: &str, within: Within, is_text: bool) -> Lexed<'_> {
    match (open_quote(text), within) {
        (Some((inner, close)), _) => quoted(inner, close, within),
        (None, Within::Alone) => Ok((Token::bare(text.trim_ascii()), "")),
        (None, _) => bare(text, within, is_text),
    }
}

fn quoted<'t>(text: &'t str, close: &str, within: Within) -> Lexed<'t> {
    let mut from = 0;
    let mut inner_quotes = 0;
    loop {
        let end = find_close(after(text, from), close, usize::MAX).ok_or(Problem::CutOff)? + from;
        from = end + close.len();
        let (body, rest) = (between(text, 0, end), after(text, from));
        let is_triple = close.is_ascii() && close.len() == 3;
        if is_triple || ends_string(rest, close, within, inner_quotes % 2 == 1)? {
            if has_lone_surrogate(body) {
                return Err(Problem::Syntax);
            }
            return Ok((Token { body, quoted: true }, rest));
        }
        let is_letter = |byte: Option<u8>| byte.is_some_and(|byte| byte.is_ascii_alphabetic());
        let is_apostrophe = close != "\"" && is_letter(body.bytes().last());
        inner_quotes += usize::from(!(is_apostrophe && is_letter(rest.bytes().next())));
    }
}

/// Whether a quote that `rest` follows is the string's last. `is_paired` if an inner quote is open.
fn ends_string(rest: &str, own: &str, within: Within, is_paired: bool) -> Result<bool, Problem> {
    let next = rest.trim_ascii_start();
    let gap = between(rest, 0, rest.len() - next.len());
    let beyond = after(next, 1).trim_ascii_start();
    Ok(match (within, next.bytes().next()) {
        (_, None) => true,
        (Within::Alone, _) => false,
        (_, Some(b'}' | b']')) => !(is_paired && beyond.starts_with(own)),
        // Either a key ran into this string, or JSON is quoted in it.
        (_, Some(b':'))
            if matches!(
                beyond.bytes().next(),
                Some(b'"' | b'\'' | b'{' | b'[' | b'-' | b'0'..=b'9' | b't' | b'f' | b'n')
            ) =>
        {
            return Err(Problem::Syntax);
        }
        (Within::Object, Some(b',')) => {
            resumes_object(beyond, own) && (!is_paired || key(beyond, 0).is_err())
        }
        (Within::List, Some(b',')) if is_paired && beyond.starts_with(own) => {
            return Err(Problem::Syntax);
        }
        (Within::List, Some(b',' | b')')) => !is_paired,
        _ if starts_comment(next) => !is_paired,
        (Within::Object, _) if gap.bytes().any(|byte| byte == b'\n') => starts_key(next, own),
        (Within::Object, _) => starts_quoted_key(next, own),
        (Within::List, _) if !is_paired && rest.starts_with(own) => return Err(Problem::Syntax),
        (Within::List, _) => !is_paired && !gap.is_empty() && open_quote(next).is_some(),
    })
}

fn has_lone_surrogate(body: &str) -> bool {
    let mut rest = body.as_bytes();
    while let Some(at) = rest.iter().position(|&byte| byte == b'\\') {
        rest = rest.get(at..).unwrap_or_default();
        let len = match (unescape_one(rest), rest) {
            (Some((_, len)), _) => len,
            (None, [_, b'u', b'd' | b'D', digit, ..]) if digit.is_ascii_hexdigit() => return true,
            _ => 1,
        };
        rest = rest.get(len..).unwrap_or_default();
    }
    false
}

fn bare(text: &str, within: Within, is_text: bool) -> Lexed<'_> {
    let mut open_brackets = 0_usize;
    let mut after_space = false;
    for (at, byte) in text.bytes().enumerate() {
        let rest = after(text, at);
        let is_word_start = after_space && !byte.is_ascii_whitespace();
        after_space = byte.is_ascii_whitespace();
        let ends = match (byte, within) {
            (b'\n' | b'\r', _) => true,
            (b'{' | b'[' | b'(', _) if !is_word_start || is_text => {
                open_brackets += 1;
                false
            }
            (b'}' | b']' | b')', _) if open_brackets > 0 => {
                open_brackets -= 1;
                false
            }
            (b'}' | b']', _) | (b')', Within::List) => true,
            _ if open_brackets > 0 => false,
            (b',', Within::Object) => resumes_object(after(rest, 1), "\""),
            (b',', _) => true,
            _ if is_word_start && starts_comment(rest) && (byte == b'/' || !is_text) => true,
            (_, Within::Object) if is_word_start && is_text => starts_quoted_key(rest, "\""),
            (_, Within::Object) if is_word_start => key(rest, 256)
                .is_ok_and(|(key, _)| key.quoted || !key.body.bytes().any(|b| b == b' ')),
            _ => is_word_start && !is_text,
        };
        if ends {
            return match between(text, 0, at).trim_ascii() {
                "" | "..." | "…" => Err(Problem::Syntax),
                body => Ok((Token::bare(body), rest)),
            };
        }
        // A stray quote or a colon means that quotes or a comma were lost, and we cannot tell where.
        if byte == b'"' || rest.starts_with(": ") {
            return Err(Problem::Syntax);
        }
    }
    Err(Problem::CutOff)
}
