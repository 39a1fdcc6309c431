//! Comparing words as a person would.

use super::scan::Scan;
use super::token::Token;
use super::vocabulary::{MORE, NEGATIONS, OMISSIONS};
use crate::schema::Field;
use crate::text::{after, between};

/// Whether `word` is one of the words in `list`, in any case.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    let mut words = list.as_bytes().split(|&byte| byte == b' ');
    words.any(|known| known.eq_ignore_ascii_case(word.as_bytes()))
}

/// Whether `text` starts with one of `phrases`, which have a `|` between them.
pub(super) fn starts_with_any(text: &str, phrases: &str) -> bool {
    let mut phrases = phrases.as_bytes().split(|&byte| byte == b'|');
    let text = text.as_bytes();
    phrases.any(|phrase| phrase.first() == text.first() && text.starts_with(phrase))
}

/// The word or the single other character that `text` starts with, and what follows it. `GPT-4` is one
/// word. In a script that has no spaces, each character is one.
pub(super) fn split_piece(text: &str) -> (&str, &str) {
    let mut chars = text.chars();
    let rest = match chars.next() {
        Some(first) if is_letter(first) => text.skip_if(|next| is_letter(next) || next == '-'),
        _ => chars.as_str(),
    };
    (between(text, 0, text.len() - rest.len()), rest)
}

/// Whether one of the words in `list` is in `text`.
pub(super) fn has_word(text: &str, list: &str) -> bool {
    any_piece(text, list, b' ', |rest, list| {
        is_among(split_piece(rest).0, list)
    })
}

/// Whether one of `phrases` is in `text`, other than in the middle of a word.
pub(super) fn has_phrase(text: &str, phrases: &str) -> bool {
    any_piece(text, phrases, b'|', starts_with_any)
}

fn any_piece(mut text: &str, list: &str, separator: u8, is_at: fn(&str, &str) -> bool) -> bool {
    if text.is_empty() {
        return false;
    }
    // A bit for the first byte of each entry rules most pieces out, with no search of the list. The
    // two cases of a letter are 32 apart, and so share their bit.
    let bit = |bytes: &[u8]| bytes.first().map_or(0, |first| 1_u32 << (first % 32));
    let entries = list.as_bytes().split(|&byte| byte == separator);
    let firsts = entries.fold(0, |firsts, entry| firsts | bit(entry));
    while !text.is_empty() {
        if firsts & bit(text.as_bytes()) != 0 && is_at(text, list) {
            return true;
        }
        text = split_piece(text).1.trim_ascii_start();
    }
    false
}

/// Whether `text` stands for items that were left out, as `...` and `(48 more)` do.
pub(super) fn is_omission(text: &str) -> bool {
    let whole = text.trim_ascii();
    let text = whole.trim_start_of(" ([+*_");
    let more = text.strip_prefix("and ").unwrap_or(text);
    let more = more.trim_start_of("0123456789 ");
    starts_with_any(text, OMISSIONS)
        || (more.len() < text.len() || whole.starts_with('[')) && starts_with_any(more, MORE)
}

/// Whether text without quotes only holds the place of a value, as `<name>` does.
pub(super) fn is_placeholder(text: &str) -> bool {
    let (word, rest) = split_piece(text);
    is_omission(text)
        || text.starts_with('<') && text.ends_with('>')
        || matches!(text, "string" | "str" | "etc")
        || is_null_word(word) && rest.trim_ascii_start().starts_with_one_of("(#")
}

/// Whether text without quotes may be saying that there is no value, as "not given" does.
pub(super) fn says_nothing(text: &str) -> bool {
    is_among(undressed(text), "n/a unknown") || text.len() < 80 && has_word(text, NEGATIONS)
}

pub(super) fn is_null_word(word: &str) -> bool {
    is_among(word, "null none nil undefined")
}

/// Letters of scripts that put spaces between words.
#[inline(never)]
pub(super) fn is_letter(character: char) -> bool {
    let is_mark = matches!(character, '×' | '÷' | '،' | '؛' | '؟' | '।');
    character.is_ascii_alphanumeric() || ('\u{c0}'..'\u{2000}').contains(&character) && !is_mark
}

/// Letters and digits of any script.
pub(super) fn is_word(character: char) -> bool {
    is_letter(character) || matches!(character, '\u{3040}'..='\u{d7a3}' | '０'..='９')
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
    (len > 0 && !(runs_on && name.ends_if(is_letter))).then_some(len)
}

/// How much of `text` spells one of the words in `list`. The longest wins.
pub(super) fn spelled_among(text: &str, mut list: &str) -> Option<usize> {
    let mut longest = None;
    while !list.is_empty() {
        let rest = list.skip_if(|next| next != ' ');
        longest = longest.max(spelled_len(text, between(list, 0, list.len() - rest.len())));
        list = rest.trim_ascii_start();
    }
    longest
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
    let text = text.trim_start_of("*`\"'“”‘’ \t\r\n");
    text.trim_end_of("*`\"'“”‘’ \t\r\n.!。")
}

/// The first line, and what follows its line end.
pub(super) fn split_line(text: &str) -> (&str, &str) {
    match text.bytes().position(|byte| byte == b'\n') {
        Some(end) => (between(text, 0, end), after(text, end + 1)),
        None => (text, ""),
    }
}

/// Each line, without the white space at its end.
pub(super) fn lines(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    core::iter::from_fn(move || {
        let line;
        (line, text) = split_line(crate::text::non_empty(text)?);
        Some(line.trim_ascii_end())
    })
}
