//! Descriptions, with notes on what a shape cannot say, such as `(pattern: ^a)`.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::typed::is_open_tuple;
use crate::schema::document::{Document, Json, allowed_values, type_names};
use crate::schema::validate::text_format;

/// The last description among `own`, and then the notes on all `parts`.
pub(super) fn description(
    document: &Document,
    own: &[&Json],
    parts: &[&Json],
    notes_options: bool,
) -> String {
    let text = own
        .iter()
        .rev()
        .find_map(|schema| schema.get("description")?.as_scalar());
    let mut words = Vec::from_iter(text.map(String::from));
    let is_text = parts
        .iter()
        .any(|part| type_names(part).any(|name| name == "string"));
    // In a list of several, the type may stand in one part and its pattern in another.
    let is_text = is_text || (parts.len() > 1 && !parts.iter().any(|part| part.has("type")));
    for part in parts {
        let scalars: &[_] = match is_text && text_format(part).is_none() {
            true => &["format", "pattern", "default"],
            false => &["multipleOf", "default"],
        };
        for keyword in scalars {
            let value = part.get(keyword).and_then(Json::as_scalar);
            words.extend(value.map(|value| format!("({keyword}: {value})")));
        }
        for (keyword, value) in part.entries() {
            if needs_note(part, keyword, notes_options) {
                let value = document.brief(keyword, value);
                words.extend(value.map(|value| format!("({keyword}: {value})")));
            }
        }
    }
    words.dedup();
    words.join(" ")
}

fn needs_note(schema: &Json, keyword: &str, notes_options: bool) -> bool {
    let is_container = |value: &Json| matches!(value, Json::List(_) | Json::Object(_));
    match keyword {
        "not" | "if" | "contains" | "patternProperties" | "unevaluatedItems" => true,
        "dependencies" | "dependentRequired" | "dependentSchemas" => true,
        "then" | "else" => schema.has("if"),
        "minContains" | "maxContains" => schema.has("contains"),
        "anyOf" | "oneOf" => notes_options,
        "prefixItems" | "items" | "additionalItems" => is_open_tuple(schema),
        "enum" | "const" => allowed_values(schema).is_some_and(|all| all.iter().any(is_container)),
        _ => false,
    }
}
