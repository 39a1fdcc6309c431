//! Comparing words as a person would.

use super::token::Token;
use crate::schema::Field;
use crate::text::{after, between};

/// Whether `word` is one of the words in `list`, in any case.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    let mut words = list.as_bytes().split(|&byte| byte == b' ');
    words.any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn is_null_word(word: &str) -> bool {
    is_among(word, "null none nil undefined")
}

/// Letters of scripts that put spaces between words.
pub(super) fn is_letter(character: char) -> bool {
    character.is_ascii_alphanumeric() || ('\u{c0}'..'\u{2000}').contains(&character)
}

/// Lower case for Latin-1, Greek and Cyrillic. core's tables for the rest would cost 12 KB of flash.
fn lower(character: char) -> char {
    match character {
        'A'..='Z' | 'À'..='Ö' | 'Ø'..='Þ' | 'Α'..='Ω' | 'А'..='Я' => {
            char::from_u32(u32::from(character) + 0x20).unwrap_or(character)
        }
        _ => character,
    }
}

fn is_joiner(character: char) -> bool {
    matches!(character, '_' | '-' | ' ')
}

/// Whether two names differ only in case and in how their words are joined.
pub(super) fn is_like(token: Token<'_>, name: &str) -> bool {
    let mut left = token.chars();
    let mut right = name.chars();
    // A leading hyphen is a sign.
    token.body.starts_with('-') == name.starts_with('-')
        && loop {
            let a = left.find(|&character| !is_joiner(character)).map(lower);
            let b = right.find(|&character| !is_joiner(character)).map(lower);
            if a != b || a.is_none() {
                break a == b;
            }
        }
}

/// How much of `text` spells `name`, as whole words.
pub(super) fn spelled_len(text: &str, name: &str) -> Option<usize> {
    let mut rest = text.chars();
    for wanted in name.chars().filter(|&character| !is_joiner(character)) {
        let is_first = rest.as_str().len() == text.len();
        let mut found = rest.next()?;
        if is_joiner(found) && !is_first {
            found = rest.next()?;
        }
        if lower(found) != lower(wanted) {
            return None;
        }
    }
    let len = text.len() - rest.as_str().len();
    let runs_on = rest
        .next()
        .is_some_and(|next| is_letter(next) || next == '_');
    (len > 0 && !(runs_on && name.ends_with(is_letter))).then_some(len)
}

/// The member that `token` names, and its index. Unless `exact`, one that is merely like it will do,
/// if there is only one such.
pub(super) fn find_member<'s>(
    members: &mut dyn Iterator<Item = Field<'s>>,
    token: Token<'_>,
    exact: bool,
) -> Option<(usize, Field<'s>)> {
    let mut like = None;
    let mut like_count = 0;
    for (index, member) in members.enumerate() {
        if token.is(member.name) || member.aliases.iter().any(|alias| token.is(alias)) {
            return Some((index, member));
        }
        if !exact && is_like(token, member.name) {
            like = Some((index, member));
            like_count += 1;
        }
    }
    like.filter(|_| like_count == 1)
}

/// `text` without the emphasis, quotes and full stop around it.
pub(super) fn undressed(text: &str) -> &str {
    let is_dress = |character| matches!(character, '*' | '`' | '"' | '\'' | '“' | '”' | '‘' | '’');
    let text = text.trim_start_matches(|c: char| is_dress(c) || c.is_ascii_whitespace());
    text.trim_end_matches(|c: char| {
        is_dress(c) || c.is_ascii_whitespace() || matches!(c, '.' | '!' | '。')
    })
}

/// The first line, and what follows it.
pub(super) fn split_line(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte == b'\n');
    let end = end.unwrap_or(text.len());
    (between(text, 0, end), after(text, end + 1))
}
