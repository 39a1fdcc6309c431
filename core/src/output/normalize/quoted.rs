//! Where a string ends and what it says, when the model may not have escaped it.
//!
//! A repair must neither lose nor change text. Where a quote could be the string's last or one of its
//! characters, and both readings make sense, the string is refused.

use bespeak_syntax::json::{read_code_unit, unescape_one};

use super::Problem;
use super::scan::Scan;
use super::token::{self, Lexed, Token, Within};
use super::words::is_word;
use crate::text::{after, between};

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

/// What comes before and after the first `close` that is not escaped, within `limit` bytes.
pub(super) fn split_at_close<'t>(
    text: &'t str,
    close: &str,
    limit: usize,
) -> Result<(&'t str, &'t str), Problem> {
    let mut bytes = text.bytes().enumerate().take(limit);
    while let Some((at, byte)) = bytes.next() {
        if byte == b'\\' {
            bytes.next();
        } else if close.as_bytes().first() == Some(&byte)
            && let Some(rest) = after(text, at).strip_prefix(close)
        {
            return Ok((between(text, 0, at), rest));
        }
    }
    Err(Problem::CutOff)
}

/// The string whose opening quote came just before `text`.
pub(super) fn string<'t>(text: &'t str, close: &str, within: Within) -> Lexed<'t> {
    let mut rest = text;
    // Whether the string has held a bare quote, and whether one of them still awaits its partner.
    let (mut is_repaired, mut in_quotation) = (false, false);
    // Whether it has held one that opened nothing, as in `a 27" screen`.
    let mut has_stray = false;
    loop {
        rest = split_at_close(rest, close, usize::MAX)?.1;
        let body = between(text, 0, text.len() - rest.len() - close.len());
        let next = rest.trim_ascii_start();
        let is_triple = close.is_ascii() && close.len() == 3;
        let is_last = is_triple || may_end(rest, close, within)?;
        if is_last && (!in_quotation || next.is_empty()) {
            // The string's own quotes and commas may go on, and look like more of the JSON.
            let next_item = token::strip_comma(next).map(str::trim_ascii_start);
            let is_doubtful = next_item.is_some_and(|item| match within {
                Within::List => has_stray,
                _ => is_repaired && open_quote(item).is_none() && token::key(item, 0).is_ok(),
            });
            let token = with_escapes_read(body)?;
            // In `printf("%d\n")` the model escaped no quote, so it may have meant no escape either.
            let has_escape = token.has_escapes && body.has_byte(b'\\');
            return match is_doubtful || is_repaired && has_escape {
                true => Err(Problem::BareQuote),
                false => Ok((token, rest)),
            };
        }

        let before = body.chars().next_back().unwrap_or(' ');
        let precedes_word = rest.starts_if(is_word);
        let is_apostrophe = close != "\"" && is_word(before) && precedes_word;
        let opens = !in_quotation
            && close.is_ascii()
            && !before.is_ascii_alphanumeric()
            && (before.is_ascii() || precedes_word);
        let joins_two = next.starts_with('+') || opens && before != '(' && next.len() < rest.len();
        let parts_items = within == Within::List
            && match in_quotation {
                true => token::strip_comma(next)
                    .is_some_and(|item| item.trim_ascii_start().starts_with(close)),
                false => rest.starts_with(close),
            };
        if joins_two || parts_items {
            return Err(Problem::BareQuote);
        }
        if !is_apostrophe {
            has_stray |= !opens && !in_quotation;
            (is_repaired, in_quotation) = (true, opens);
        }
    }
}

/// Whether the JSON can go on with `rest`, if the quote before it is the string's last.
fn may_end(rest: &str, own: &str, within: Within) -> Result<bool, Problem> {
    let next = rest.trim_ascii_start();
    let gap = between(rest, 0, rest.len() - next.len());
    // Either a key ran into this string, or JSON is quoted in it.
    if let Some(value) = token::strip_colon(next).filter(|_| within != Within::Alone)
        && let [
            b'"' | b'\'' | b'{' | b'[' | b'-' | b'0'..=b'9' | b't' | b'f' | b'n',
            ..,
        ] = value.trim_ascii_start().as_bytes()
    {
        return Err(Problem::Syntax);
    }
    Ok(match (within, token::strip_comma(next)) {
        _ if next.is_empty() => true,
        (Within::Alone, _) => false,
        _ if next.starts_with_one_of("}]") || token::starts_comment(next) => true,
        (Within::Object, Some(more)) => token::resumes_object(more, own),
        (Within::Object, None) => {
            let may_be_bare = gap.has_byte(b'\n');
            (may_be_bare || open_quote(next).is_some()) && token::starts_key(next, own)
        }
        (Within::List, Some(_)) => true,
        (Within::List, None) => {
            next.starts_with(')') || !gap.is_empty() && open_quote(next).is_some()
        }
    })
}

/// The character of the escape that `bytes` starts with, and the escape's length.
pub(super) fn escape(bytes: &[u8]) -> Option<(char, usize)> {
    match bytes {
        [b'\\', quote @ (b'\'' | b'`'), ..] => Some((char::from(*quote), 2)),
        _ => unescape_one(bytes),
    }
}

/// Decides whether the backslashes in `body` are escapes. One that starts none shows that the string
/// was not escaped, so the `\n` of `D:\data\new` is no line end.
pub(super) fn with_escapes_read(body: &str) -> Result<Token<'_>, Problem> {
    let (mut has_valid, mut has_invalid, mut has_deliberate) = (false, false, false);
    let mut rest = body;
    while let Some(at) = rest.bytes().position(|byte| byte == b'\\') {
        rest = after(rest, at);
        let len = match escape(rest.as_bytes()) {
            Some((character, len)) => {
                has_valid = true;
                has_deliberate |= !character.is_ascii_control();
                len
            }
            // Half of a surrogate pair.
            None if read_code_unit(rest.as_bytes()).is_ok() => return Err(Problem::Syntax),
            None => {
                has_invalid = true;
                // Markdown's escapes.
                has_deliberate |= after(rest, 1).starts_with_one_of("_*");
                1
            }
        };
        rest = after(rest, len);
    }
    // In a path or a pattern `\n` is two characters. Among words it may be a line end after all.
    let is_path = matches!(body.as_bytes(), [_, b':', b'\\', ..]) || !body.has_byte(b' ');
    if has_invalid && has_valid && (has_deliberate || !is_path) {
        return Err(Problem::Backslash);
    }
    Ok(Token {
        body,
        quoted: true,
        has_escapes: !has_invalid,
    })
}
