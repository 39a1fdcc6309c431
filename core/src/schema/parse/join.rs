//! One shape for a value that must fit several schemas, since providers take no `allOf`.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Parser, notes, objects, options, typed, wrapper};
use crate::Result;
use crate::schema::Kind;
use crate::schema::document::{Json, RANGE, REFERENCES, allowed_values, type_names};
use crate::schema::runtime::Node;

/// The keywords that only objects obey.
const FOR_OBJECTS: [&str; 4] = [
    "properties",
    "patternProperties",
    "additionalProperties",
    "required",
];

const FOR_LISTS: [&str; 2] = ["items", "prefixItems"];

/// The other keywords that make a shape, but for `allOf`.
const FOR_OTHERS: [&str; 10] = [
    "type",
    "enum",
    "const",
    "anyOf",
    "oneOf",
    "format",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
];

/// Whether `schema` draws its shape from more than one place.
pub(super) fn is_needed(schema: &Json) -> bool {
    let has_fields = schema.has_any(&["properties", "patternProperties"]);
    let (has_reference, has_options) = (schema.has_any(&REFERENCES), options(schema).is_some());
    let joined = schema.items_at("allOf").len();
    let sources =
        joined + usize::from(has_fields) + usize::from(has_reference) + usize::from(has_options);
    let is_conditional = (has_reference || joined > 0) && schema.has_any(&objects::CONDITIONS);
    let has_values = allowed_values(schema).is_some() && !has_reference;
    (sources > 1 || is_conditional) && !has_values
}

impl<'a> Parser<'a> {
    /// The node, and its description.
    pub(super) fn join(&mut self, schemas: &[&'a Json], depth: usize) -> Result<(Node, String)> {
        if let Some((only, others)) = only_shaped(schemas) {
            let node = wrapper(self.child(&[only], depth)?);
            let description = notes::description(self.document, &others, &others, false);
            return Ok((typed::constrained(node, &others, &RANGE)?, description));
        }
        let parts = self.document.parts(schemas);
        self.budget.spend(parts.len())?;
        for reference in parts.iter().filter_map(|part| part.get("$ref")) {
            if self.document.resolve(reference).is_none() {
                self.reference(reference)?;
                self.has_conditions = true;
            }
        }
        let (values, types) = (common_values(&parts), self.common_types(&parts));
        let first_options = parts.iter().find_map(|part| options(part));
        let is_union = values.is_none() && types.is_empty();
        let node = match (values, first_options) {
            (Some(values), _) if !values.is_empty() => self.values(&values)?,
            _ if !types.is_empty() => self.of_types(&types, &parts, depth)?,
            (None, Some(options)) => self.union(options, depth)?,
            _ => Node::new(Kind::Any),
        };
        Ok((
            node,
            notes::description(self.document, schemas, &parts, !is_union),
        ))
    }

    /// The types that every part allows, or else the type that their keywords are for.
    fn common_types(&self, parts: &[&'a Json]) -> Vec<&'a str> {
        let typed = || parts.iter().filter(|part| part.has("type"));
        let mut types = Vec::new();
        for name in typed().flat_map(|part| type_names(part)) {
            let covers = |other| other == name || (other, name) == ("number", "integer");
            if typed().all(|part| type_names(part).any(covers)) && !types.contains(&name) {
                types.push(name);
            }
        }
        let any_has = |keywords| parts.iter().any(|part| part.has_any(keywords));
        let choices = parts.iter().filter(|part| options(part).is_some()).count();
        // A union can show one choice, but the fields of several only fit in an object.
        let has_many_choices = choices > 1
            && (self.conditional_parts(parts).iter()).any(|part| part.has("properties"));
        match typed().next() {
            Some(_) => types,
            None if any_has(&FOR_OBJECTS) || has_many_choices => alloc::vec!["object"],
            None if any_has(&FOR_LISTS) => alloc::vec!["array"],
            None => types,
        }
    }
}

/// If just one schema has a shape, and the others only describe it or bound it: that one, and the
/// others. It can then be referred to and not written out, which keeps its name.
fn only_shaped<'a>(schemas: &[&'a Json]) -> Option<(&'a Json, Vec<&'a Json>)> {
    let groups = [
        &FOR_OBJECTS[..],
        &FOR_LISTS,
        &FOR_OTHERS,
        &REFERENCES,
        &objects::CONDITIONS,
    ];
    let has_shape = |schema: &Json| groups.iter().any(|keywords| schema.has_any(keywords));
    let (candidates, outer) = match *schemas {
        [outer] if has_shape(outer) => return None,
        [outer] => (outer.items_at("allOf").iter().collect(), Some(outer)),
        _ => (schemas.to_vec(), None),
    };
    let (shaped, mut others): (Vec<_>, Vec<_>) =
        (candidates.into_iter()).partition(|schema| has_shape(schema) || schema.has("allOf"));
    others.extend(outer);
    match *shaped {
        [only] => Some((only, others)),
        _ => None,
    }
}

fn common_values(parts: &[&Json]) -> Option<Vec<Json>> {
    let lists = || parts.iter().filter_map(|part| allowed_values(part));
    let shortest = lists().min_by_key(|list| list.len())?;
    let sets: Vec<_> = lists().map(BTreeSet::from_iter).collect();
    let is_common = |value: &&Json| sets.iter().all(|set| set.contains(value));
    Some(shortest.iter().filter(is_common).cloned().collect())
}
