//! A JSON Schema as it was written, with its references resolved.
//!
//! [`parse`](super::parse) reduces it to the shape that a model is told, and
//! [`validate`](super::validate) holds a value to all of it.

mod brief;
mod link;
mod tree;
mod uri;

use alloc::collections::BTreeSet;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

pub(super) use tree::Json;

use super::walk::MAX_DEPTH;

/// The keywords that point to another schema.
pub(super) const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// The keywords that bound a number.
pub(super) const RANGE: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

/// The keywords that hold an object of schemas, whose keys are therefore no keywords.
pub(super) const SCHEMA_MAPS: [&str; 4] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "dependencies",
];

#[derive(Clone)]
pub(super) struct Document {
    /// As it was given, before its references were rewritten. `None` once it was changed.
    pub(super) source: Option<String>,
    pub(super) root: Json,
    /// Up to draft 7, the keywords beside `$ref` have no effect.
    pub(super) is_old_draft: bool,
}

impl Document {
    pub(super) fn new(mut root: Json) -> Self {
        let source = Some(root.to_string());
        let draft = root.text_at("$schema").unwrap_or("");
        let is_old_draft = draft.contains("/draft-0");
        let has_bare_ids = draft.contains("/draft-03") || draft.contains("/draft-04");
        let id_keyword = if has_bare_ids { "id" } else { "$id" };
        link::references(&mut root, id_keyword, is_old_draft);
        Self {
            source,
            root,
            is_old_draft,
        }
    }

    /// Lets the root object have `name`, with any value or none.
    pub(super) fn allow_field(&mut self, name: &str) {
        let without = |json: &Json, key: &str| {
            let others = json.entries().iter().filter(|entry| entry.0 != key);
            others.cloned().collect::<Vec<_>>()
        };
        let mut fields = without(self.root.get("properties").unwrap_or(Json::ANY), name);
        fields.push((name.into(), Json::ANY.clone()));
        let required = self.root.items_at("required").iter();
        let required = required.filter(|key| key.as_text() != Some(name)).cloned();
        let mut keywords = without(&self.root, "properties");
        keywords.retain(|entry| entry.0 != "required");
        keywords.push(("required".into(), Json::List(required.collect())));
        keywords.push(("properties".into(), Json::object(fields)));
        (self.root, self.source) = (Json::object(keywords), None);
    }

    /// What the value of `$ref` points to, if that is in this document. Nothing is ever fetched.
    pub(super) fn resolve(&self, reference: &Json) -> Option<&Json> {
        let pointer = reference.as_text()?.strip_prefix('#')?;
        follow(&self.root, pointer)
    }

    /// The schemas that a value must fit along with `schema`, by `$ref` and `allOf`, and then
    /// `schema` itself. Each comes once, so a cycle is harmless.
    pub(super) fn parts<'d>(&'d self, schemas: &[&'d Json]) -> Vec<&'d Json> {
        let (mut parts, mut seen) = (Vec::new(), BTreeSet::new());
        for schema in schemas {
            self.add_parts(schema, MAX_DEPTH, &mut seen, &mut parts);
        }
        parts
    }

    fn add_parts<'d>(
        &'d self,
        schema: &'d Json,
        depth: usize,
        seen: &mut BTreeSet<usize>,
        parts: &mut Vec<&'d Json>,
    ) {
        if depth == 0 || !seen.insert(schema.address()) {
            return;
        }
        let references = REFERENCES.iter().filter_map(|keyword| schema.get(keyword));
        let targets = references.filter_map(|reference| self.resolve(reference));
        for part in targets.chain(schema.items_at("allOf")) {
            self.add_parts(part, depth - 1, seen, parts);
        }
        parts.push(schema);
    }
}

/// The values that `const` or `enum` allows.
pub(super) fn allowed_values(schema: &Json) -> Option<&[Json]> {
    let listed = schema.get("enum").map(Json::items);
    listed.or(schema.get("const").map(core::slice::from_ref))
}

/// The names in `type`.
pub(super) fn type_names(schema: &Json) -> impl Iterator<Item = &str> + Clone {
    schema.items_at("type").iter().filter_map(Json::as_text)
}

/// The schemas of a list's first items, and the schema of the others, in the words of any draft.
pub(super) fn item_schemas(schema: &Json) -> (&[Json], Option<&Json>) {
    match (schema.get("prefixItems"), schema.get("items")) {
        (Some(Json::List(first)), others) => (first, others),
        (_, Some(Json::List(first))) => (first, schema.get("additionalItems")),
        (_, all) => (&[], all),
    }
}

/// A key as a step of a JSON Pointer.
pub(super) fn escape_step(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}

/// The key that a step of a JSON Pointer stands for.
pub(super) fn unescape_step(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

fn follow<'d>(root: &'d Json, pointer: &str) -> Option<&'d Json> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return None;
    }
    pointer.split('/').skip(1).try_fold(root, |json, step| {
        if let Json::List(items) = json {
            return items.get(step.parse::<usize>().ok()?);
        }
        // A pointer in a URI should be percent-encoded, but many generators write it as it is.
        let decoded = || json.get(&unescape_step(&uri::percent_decoded(step)?));
        json.get(&unescape_step(step)).or_else(decoded)
    })
}
