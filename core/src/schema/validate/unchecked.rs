//! Finding the keywords that validation passes over.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::formats;
use super::logic::are_whole_types;
use crate::schema::document::{
    Document, Json, REFERENCES, SCHEMA_MAPS, allowed_values, escape_step, type_names,
};
use crate::schema::pattern::Pattern;

/// The keywords that hold a schema, or a list of them.
const APPLICATORS: [&str; 15] = [
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

/// What is inside a string is never decoded, and the last three went with draft 3.
const NEVER_CHECKED: [&str; 6] = [
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
    "extends",
    "disallow",
    "divisibleBy",
];

/// Their JSON Pointers, sorted. A definition that nothing refers to does not count.
pub(in crate::schema) fn unchecked(document: &Document) -> Vec<String> {
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending = alloc::vec![(&document.root, String::from("#"))];
    while let Some((schema, pointer)) = pending.pop() {
        if !seen.insert(schema.address()) {
            continue;
        }
        if let Json::List(items) = schema {
            let items = items.iter().enumerate();
            pending.extend(items.map(|(index, item)| (item, format!("{pointer}/{index}"))));
        }
        for (keyword, value) in schema.entries() {
            let (keyword, pointer) = (keyword.as_str(), format!("{pointer}/{keyword}"));
            if is_unchecked(document, schema, keyword, value) {
                found.push(pointer.clone());
            }
            if APPLICATORS.contains(&keyword) {
                pending.push((value, pointer));
            } else if REFERENCES.contains(&keyword) {
                pending.extend(
                    document
                        .resolve(value)
                        .zip(value.as_text().map(String::from)),
                );
            } else if SCHEMA_MAPS.contains(&keyword) {
                let inner = value.entries().iter();
                let at = |name| format!("{pointer}/{}", escape_step(name));
                pending.extend(inner.map(|(name, schema)| (schema, at(name))));
            }
        }
    }
    found.sort();
    found
}

fn is_unchecked(document: &Document, schema: &Json, keyword: &str, value: &Json) -> bool {
    let is_beyond_engine = |pattern| Pattern::new(pattern).is_none();
    match keyword {
        "format" => formats::is_unchecked(schema),
        "pattern" => value.as_text().is_none_or(is_beyond_engine),
        "patternProperties" => (value.entries().iter()).any(|entry| is_beyond_engine(&entry.0)),
        "oneOf" => are_whole_types(document, value.items()) && may_overlap(document, value.items()),
        _ if REFERENCES.contains(&keyword) => document.resolve(value).is_none(),
        _ => NEVER_CHECKED.contains(&keyword),
    }
}

/// False if the options are told apart by their types, their values or a tag.
fn may_overlap(document: &Document, options: &[Json]) -> bool {
    let options: Vec<_> = options
        .iter()
        .map(|option| document.parts(&[option]))
        .collect();
    let types = |parts: &[&Json]| {
        let names = type_names(parts.iter().find(|part| part.has("type"))?);
        let names = names.map(|name| if name == "integer" { "number" } else { name });
        Some(names.map(|name| Json::Text(name.into())).collect())
    };
    let values = |parts: &[&Json]| {
        parts
            .iter()
            .find_map(|part| allowed_values(part))
            .map(Vec::from)
    };
    let is_tag = |name: &str| {
        are_disjoint(&options, |parts| {
            let fields: Vec<_> = (parts.iter())
                .filter_map(|part| part.get("properties")?.get(name))
                .collect();
            let mut required = parts.iter().flat_map(|part| part.items_at("required"));
            let is_required = required.any(|key| key.as_text() == Some(name));
            values(&document.parts(&fields)).filter(|_| is_required)
        })
    };
    let first = options.iter().take(1).flatten();
    let mut required = first.flat_map(|part| part.items_at("required"));
    !(are_disjoint(&options, types)
        || are_disjoint(&options, values)
        || required.any(|name| name.as_text().is_some_and(is_tag)))
}

/// Whether every option has `marks`, and no two share one.
fn are_disjoint(options: &[Vec<&Json>], marks: impl Fn(&[&Json]) -> Option<Vec<Json>>) -> bool {
    let mut seen = BTreeSet::new();
    options.iter().all(|parts| {
        marks(parts).is_some_and(|marks| marks.into_iter().all(|mark| seen.insert(mark)))
    })
}
