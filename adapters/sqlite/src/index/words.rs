//! Splitting text into the terms that FTS5 indexes. It is part of the stored format.
//!
//! FTS5 takes a whole run of Chinese for one word, and its trigram tokenizer cannot find two
//! characters. So scripts without spaces are split here, into overlapping pairs. A term holds only
//! letters, digits and marks, so it is never query syntax once it is quoted.

use std::collections::BTreeSet;

use unicode_normalization::UnicodeNormalization;

/// How the terms of an index spell half-width kana.
#[derive(Clone, Copy)]
pub(super) enum Kana {
    AsWritten,
    Widened,
}

/// A passage's terms, between spaces. Single characters are among them, for questions that short.
pub(super) fn of_passage(text: &str) -> String {
    let mut terms = String::new();
    split(&widened(text), true, |term| {
        terms.extend(term);
        terms.push(' ');
    });
    terms
}

/// A question's terms, once each.
pub(super) fn of_question(text: &str, kana: Kana) -> BTreeSet<String> {
    let text = match kana {
        Kana::AsWritten => text,
        Kana::Widened => &widened(text),
    };
    let mut terms = BTreeSet::new();
    split(text, false, |term| {
        // FTS5 folds the case of other letters, and by its own tables.
        terms.insert(term.iter().map(char::to_ascii_lowercase).collect());
    });
    terms
}

/// Writes `ｶﾞ` as `ガ`, and so too a `カ` with a separate voicing mark, as macOS stores it.
fn widened(text: &str) -> String {
    let is_kana = |c: &char| matches!(c, '\u{3040}'..='\u{30ff}' | '\u{ff61}'..='\u{ff9f}');
    let characters: Vec<_> = text.chars().collect();
    let mut widened = String::with_capacity(text.len());
    for run in characters.chunk_by(|a, b| is_kana(a) == is_kana(b)) {
        match run.first().is_some_and(is_kana) {
            true => widened.extend(run.iter().copied().nfkc()),
            false => widened.extend(run),
        }
    }
    widened
}

fn split(text: &str, with_singles: bool, mut emit: impl FnMut(&[char])) {
    let characters: Vec<_> = text.chars().map(narrow).collect();
    for run in characters.chunk_by(|&a, &b| class(a) == class(b)) {
        match run.first().copied().map(class) {
            Some(Class::Spaced) => emit(run),
            Some(Class::Unspaced) => {
                run.windows(2).for_each(&mut emit);
                if with_singles || run.len() == 1 {
                    run.chunks(1).for_each(&mut emit);
                }
            }
            Some(Class::Separator) | None => {}
        }
    }
}

#[derive(PartialEq)]
enum Class {
    Separator,
    Spaced,
    Unspaced,
}

fn class(character: char) -> Class {
    match character {
        // The full stops of Indic scripts, Myanmar and Khmer.
        '\u{964}' | '\u{965}' | '\u{104a}' | '\u{104b}' | '\u{17d4}' => Class::Separator,
        // Thai, Lao, Myanmar and Khmer, with their marks.
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => {
            Class::Unspaced
        }
        // Combining accents, and Indic scripts, not all of whose marks are alphabetic.
        '\u{300}'..='\u{36f}' | '\u{900}'..='\u{dff}' => Class::Spaced,
        _ if !character.is_alphanumeric() => Class::Separator,
        // Chinese, Japanese, and Korean, which joins particles to its words.
        '\u{3005}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7af}'
        | '\u{f900}'..='\u{faff}'
        | '\u{ff66}'..='\u{ff9f}'
        | '\u{20000}'..='\u{3ffff}' => Class::Unspaced,
        _ => Class::Spaced,
    }
}

/// Chinese keyboards type `ＡＢ１２` as readily as `AB12`.
fn narrow(character: char) -> char {
    match character {
        '！'..='～' => char::from((u32::from(character) - 0xfee0) as u8),
        _ => character,
    }
}
