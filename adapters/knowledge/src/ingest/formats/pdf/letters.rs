//! From letters as they are drawn to letters as they are typed, so that a search finds them.

use unicode_bidi::{BidiClass, ParagraphBidiInfo, bidi_class};
use unicode_normalization::UnicodeNormalization;

/// The text of one glyph, or `None` if it is no letter that has a meaning outside its font.
pub(super) fn of_glyph(drawn: &str) -> Option<String> {
    let mut text = String::new();
    for character in drawn.chars() {
        match character {
            // Word's bullets, from the fonts Symbol and Wingdings.
            '\u{F0B7}' | '\u{F0A7}' | '\u{F0D8}' | '\u{F0FC}' | '\u{F076}' => text.push('•'),
            '\u{AD}' => text.push('-'),
            '\u{200B}' | '\u{FEFF}' => {}
            // Chinese radicals in place of characters, ligatures, and the joined forms of Arabic.
            '\u{2F00}'..='\u{2FDF}' | '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' => {
                text.extend(character.nfkc());
            }
            _ if character.is_whitespace() => text.push(' '),
            '\u{E000}'..='\u{F8FF}' | '\u{FFFD}'..='\u{FFFF}' => return None,
            _ if character.is_control() => return None,
            _ => text.push(character),
        }
    }
    // A line is turned round as a whole later, which must leave a ligature's letters in order.
    Some(match text.chars().all(is_right_to_left) {
        true => text.chars().rev().collect(),
        false => text,
    })
}

/// The combining form of an accent that TeX draws as a glyph of its own.
pub(super) fn combining(accent: char) -> Option<char> {
    const DRAWN: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸";
    const COMBINING: &str =
        "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30A}\u{30B}\u{30C}\u{327}";
    let mut pairs = DRAWN.chars().zip(COMBINING.chars());
    pairs.find_map(|(drawn, combining)| (drawn == accent).then_some(combining))
}

/// The text of glyphs that are given from left to right, in the order of reading.
pub(super) fn in_reading_order(drawn: &str) -> String {
    if !drawn.chars().any(is_right_to_left) {
        return drawn.nfc().collect();
    }
    let line = ParagraphBidiInfo::new(drawn, None);
    line.reorder_line(0..drawn.len()).nfc().collect()
}

pub(super) fn is_right_to_left(character: char) -> bool {
    !character.is_ascii() && matches!(bidi_class(character), BidiClass::R | BidiClass::AL)
}

/// Whether it is of Chinese or Japanese, whose lines break anywhere and with no space.
pub(super) fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF00}'..='\u{FF9F}')
}

/// Adds the next line of a paragraph, and makes whole a word that was broken over the two.
pub(super) fn append_line(text: &mut String, line: &str) {
    let mut ending = text.chars().rev();
    match (ending.next(), ending.next(), line.chars().next()) {
        (None, ..) => {}
        (Some('-'), Some(before), Some(next)) if before.is_alphanumeric() => {
            if before.is_alphabetic() && next.is_lowercase() {
                text.pop();
            }
        }
        (Some(last), _, Some(next)) if is_unspaced(last) && is_unspaced(next) => {}
        _ => text.push(' '),
    }
    text.push_str(line);
}
