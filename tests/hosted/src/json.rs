//! Looking into a request, in which anything may be missing.

use serde_json::Value;

/// The items of an array, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the texts of a list of parts.
pub(crate) fn text(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => items(value)
            .iter()
            .map(|part| text(&part["text"]))
            .collect(),
    }
}

/// Whether an object has a key that is not among the space-separated `known`.
pub(crate) fn has_other_key(object: &Value, known: &str) -> bool {
    let mut keys = object.as_object().into_iter().flat_map(|map| map.keys());
    keys.any(|key| !known.split_whitespace().any(|name| name == key))
}

pub(crate) fn remove(object: &mut Value, key: &str) {
    object.as_object_mut().unwrap().remove(key).unwrap();
}

pub(crate) fn list(array: &mut Value) -> &mut Vec<Value> {
    array.as_array_mut().unwrap()
}

/// Whether `name` is of letters, digits, dashes and underscores, and at most `longest` of them.
pub(crate) fn is_name(name: &Value, longest: usize) -> bool {
    let name = text(name);
    let is_legal = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    (1..=longest).contains(&name.len()) && name.chars().all(is_legal)
}

/// `text` in the two pieces that a stream sends it in.
pub(crate) fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2))
        .into()
}
