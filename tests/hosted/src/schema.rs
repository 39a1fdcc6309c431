//! The subsets of JSON Schema that providers enforce.

use serde_json::Value;

use crate::json::items;

/// `schema` and all the schemas inside it.
pub(crate) fn nodes(schema: &Value) -> Vec<&Value> {
    let named = ["properties", "$defs"].map(|key| schema[key].as_object());
    let listed = ["anyOf", "oneOf", "allOf", "prefixItems"].map(|key| items(&schema[key]));
    let inner = (named.into_iter().flatten().flat_map(|map| map.values()))
        .chain(listed.into_iter().flatten())
        .chain([&schema["items"], &schema["additionalProperties"]]);
    match schema.is_object() {
        true => [schema].into_iter().chain(inner.flat_map(nodes)).collect(),
        false => Vec::new(),
    }
}

/// Whether any of the space-separated `keywords` is used.
pub(crate) fn uses(schema: &Value, keywords: &str) -> bool {
    let has = |node: &&Value| keywords.split(' ').any(|key| node.get(key).is_some());
    nodes(schema).iter().any(has)
}

pub(crate) fn has_open_object(schema: &Value) -> bool {
    let is_open =
        |node: &&Value| node["properties"].is_object() && node["additionalProperties"] != false;
    nodes(schema).iter().any(is_open)
}

pub(crate) fn unions(schema: &Value) -> usize {
    let is_union = |node: &&Value| node["type"].is_array() || node["anyOf"].is_array();
    nodes(schema).into_iter().filter(is_union).count()
}

/// Whether `schema` is outside what OpenAI's strict mode takes.
pub(crate) fn breaks_strict_mode(schema: &Value) -> bool {
    let has_optional_field = |node: &&Value| {
        let fields = node["properties"].as_object().map_or(0, |map| map.len());
        fields != items(&node["required"]).len()
    };
    schema["type"] != "object"
        || has_open_object(schema)
        || nodes(schema).iter().any(has_optional_field)
        || uses(
            schema,
            "minLength maxLength uniqueItems propertyNames oneOf",
        )
}
