//! The shapes of objects and maps. `parts` are the schemas that the value must all fit.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;

use super::Parser;
use super::typed::constrained;
use crate::Result;
use crate::schema::document::{Json, REFERENCES, allowed_values, type_names};
use crate::schema::runtime::Node;
use crate::schema::{Kind, Presence};

/// The keywords by which the keys of an object depend on one another, beside `anyOf` and `oneOf`.
pub(super) const CONDITIONS: [&str; 5] = [
    "not",
    "if",
    "dependentSchemas",
    "dependentRequired",
    "dependencies",
];

/// How TypeBox and others spell a pattern that every key matches.
const ANY_KEY: [&str; 7] = ["", ".*", ".+", "^.*$", "^.+$", "^(.*)$", "^(.+)$"];

/// An object's fields, in the order in which they were first named.
#[derive(Default)]
struct Fields<'a> {
    names: Vec<&'a str>,
    by_name: BTreeMap<&'a str, Field<'a>>,
}

#[derive(Default)]
struct Field<'a> {
    is_required: bool,
    /// What its value must always fit.
    schemas: Vec<&'a Json>,
    /// What its value must fit under one condition or another.
    conditional: Vec<&'a Json>,
}

impl<'a> Fields<'a> {
    fn entry(&mut self, name: &'a str) -> &mut Field<'a> {
        self.by_name.entry(name).or_insert_with(|| {
            self.names.push(name);
            Field::default()
        })
    }
}

impl<'a> Parser<'a> {
    pub(super) fn object_or_map(&mut self, parts: &[&'a Json], depth: usize) -> Result<Node> {
        let is_empty = |part: &Json| is_closed(part) && !part.has("patternProperties");
        let conditional = self.conditional_parts(parts);
        self.budget.spend(conditional.len())?;
        let has_fields = parts
            .iter()
            .any(|part| part.has("properties") || is_empty(part))
            || conditional.iter().any(|part| part.has("properties"));
        if has_fields {
            return self.object(parts, depth);
        }
        let source = parts.iter().find(|part| describes_other_keys(part));
        let map = self.map(source.or(parts.last()).unwrap_or(&Json::ANY), depth)?;
        constrained(map, parts, &["minProperties", "maxProperties"])
    }

    /// A field that only an option or a condition names becomes an optional one, since providers want
    /// a plain object. A note tells the model when it applies.
    pub(super) fn object(&mut self, parts: &[&'a Json], depth: usize) -> Result<Node> {
        let mut node = Node::new(Kind::Object { closed: false });
        let fields = self.fields(parts)?;
        for name in &fields.names {
            let field = &fields.by_name[name];
            if field
                .schemas
                .iter()
                .any(|schema| self.allows_nothing(schema))
            {
                continue;
            }
            let index = match *field.schemas {
                [] => self.any_of(field.conditional.iter().copied(), depth)?,
                _ => self.child(&field.schemas, depth)?,
            };
            let presence = match field.is_required {
                true => Presence::Required,
                false => Presence::Optional,
            };
            node.add(name, presence, index);
        }
        let is_map = |part: &Json| parts.len() > 1 && is_bare_object(part);
        if let Some(source) = parts
            .iter()
            .find(|part| describes_other_keys(part) || is_map(part))
        {
            let map = self.map(source, depth)?;
            node.add("", Presence::Flattened, self.push(map));
        }
        Ok(node)
    }

    fn fields(&mut self, parts: &[&'a Json]) -> Result<Fields<'a>> {
        let required = |part: &'a Json| part.items_at("required").iter().filter_map(Json::as_text);
        let mut fields = Fields::default();
        for &part in parts {
            for (name, schema) in part.entries_at("properties") {
                fields.entry(name).schemas.push(schema);
            }
            for name in BTreeSet::from_iter(required(part)) {
                fields.entry(name).is_required = true;
            }
            self.has_conditions |= part.has_any(&CONDITIONS) || super::options(part).is_some();
        }
        let conditional = self.conditional_parts(parts);
        for &part in &conditional {
            for (name, schema) in part.entries_at("properties") {
                fields.entry(name).conditional.push(schema);
            }
        }
        let dependents = parts
            .iter()
            .flat_map(|part| dependencies(part))
            .flat_map(Json::items);
        let names = conditional.iter().flat_map(|part| required(part));
        for name in names.chain(dependents.filter_map(Json::as_text)) {
            fields.entry(name);
        }
        self.budget.spend(conditional.len() + fields.names.len())?;
        Ok(fields)
    }

    /// The schemas that the same value must fit under some condition, at any depth.
    pub(super) fn conditional_parts(&self, parts: &[&'a Json]) -> Vec<&'a Json> {
        let mut seen: BTreeSet<_> = parts.iter().map(|part| part.address()).collect();
        let (mut all, mut next) = (parts.to_vec(), 0);
        while let Some(&part) = all.get(next) {
            let keywords = ["allOf", "anyOf", "oneOf"].into_iter();
            let keywords = keywords.chain(["then", "else"].into_iter().filter(|_| part.has("if")));
            let references = REFERENCES.iter().filter_map(|keyword| part.get(keyword));
            let inner = (references.filter_map(|reference| self.document.resolve(reference)))
                .chain(keywords.flat_map(|keyword| part.items_at(keyword)))
                .chain(dependencies(part));
            all.extend(inner.filter(|inner| seen.insert(inner.address())));
            next += 1;
        }
        all.split_off(parts.len())
    }

    fn map(&mut self, schema: &'a Json, depth: usize) -> Result<Node> {
        let names = schema.get("propertyNames").unwrap_or(Json::ANY);
        let are_scalars = |values: &[Json]| values.iter().all(|value| value.as_scalar().is_some());
        let key = match allowed_values(names).filter(|_| names.has("enum")) {
            Some(values @ [_, ..]) if are_scalars(values) => self.node(&[names], depth + 1)?,
            _ => self.of_type("string", &[names], depth)?,
        };
        let patterns = schema.entries_at("patternProperties");
        let others = schema.get("additionalProperties");
        let is_any_key = |(pattern, _): &(_, _)| ANY_KEY.iter().any(|any| pattern == any);
        let value = if others.is_some() || patterns.iter().any(is_any_key) {
            self.any_of(patterns.iter().map(|entry| &entry.1).chain(others), depth)?
        } else {
            self.push(Node::new(Kind::Any))
        };
        let mut map = Node::new(Kind::Map);
        map.add("", Presence::Natural, self.push(key));
        map.add("", Presence::Natural, value);
        Ok(map)
    }
}

/// What the keys of an object bring with them: a schema, or a list of names.
fn dependencies(schema: &Json) -> impl Iterator<Item = &Json> {
    let keywords = ["dependentSchemas", "dependentRequired", "dependencies"].into_iter();
    keywords
        .flat_map(|keyword| schema.entries_at(keyword))
        .map(|entry| &entry.1)
}

fn is_closed(schema: &Json) -> bool {
    schema.get("additionalProperties") == Some(&Json::Bool(false))
}

fn describes_other_keys(schema: &Json) -> bool {
    schema.has("patternProperties") || (schema.has("additionalProperties") && !is_closed(schema))
}

/// Whether it says `object`, and nothing of the keys.
fn is_bare_object(schema: &Json) -> bool {
    let keywords = [
        "properties",
        "additionalProperties",
        "allOf",
        "anyOf",
        "oneOf",
        "$ref",
    ];
    type_names(schema).eq(["object"]) && !schema.has_any(&keywords)
}
