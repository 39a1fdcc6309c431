//! The one way in which JSON is spaced, both in the model's replies and in its earlier turns.
//!
//! The two must agree. After examples such as `{"item":"hat"}`, a small model that is made to
//! write a space after the colon follows it with `null`, whatever the message says.

use serde::de::IgnoredAny;

pub(super) const ITEM_SEPARATOR: &str = ", ";
pub(super) const KEY_SEPARATOR: &str = ": ";

/// Changes only the white space between tokens, and nothing in a text that is not JSON.
pub(super) fn respace(text: &str) -> String {
    if serde_json::from_str::<IgnoredAny>(text).is_err() {
        return text.to_owned();
    }
    let mut spaced = String::new();
    let (mut in_string, mut escaped) = (false, false);
    for character in text.chars() {
        match character {
            ',' if !in_string => spaced += ITEM_SEPARATOR,
            ':' if !in_string => spaced += KEY_SEPARATOR,
            _ if !in_string && character.is_whitespace() => {}
            _ => spaced.push(character),
        }
        in_string ^= character == '"' && !escaped;
        escaped = character == '\\' && !escaped;
    }
    spaced
}
