//! From JSON Schema to our nodes.

mod check;
mod tree;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub(super) use tree::Json;

use super::node::Width;
use super::runtime::{JsonSchema, Node};
use super::walk::MAX_DEPTH;
use super::{Format, Kind, Presence};
use crate::error::error;
use crate::{Error, Result};

/// Keywords that would change what is valid in ways that we cannot tell the model or check.
const UNSUPPORTED: [&str; 10] = [
    "not",
    "if",
    "patternProperties",
    "dependentSchemas",
    "dependentRequired",
    "dependencies",
    "contains",
    "unevaluatedItems",
    "$dynamicRef",
    "$recursiveRef",
];

const FORMATS: [Format; 7] = [
    Format::Date,
    Format::Time,
    Format::DateTime,
    Format::Timestamp,
    Format::Uuid,
    Format::Decimal,
    Format::BigInteger,
];

pub(super) fn schema(document: &Json) -> Result<JsonSchema> {
    let mut parser = Parser {
        document,
        nodes: Vec::new(),
        targets: BTreeMap::new(),
        pending: Vec::new(),
    };
    parser.target("#")?;
    // References are followed from here, so that a long chain of them does not deepen the stack.
    while let Some((index, json, name)) = parser.pending.pop() {
        let mut node = parser.node(json, 0)?;
        node.name = name;
        parser.nodes[index] = node;
    }
    let schema = JsonSchema {
        nodes: parser.nodes,
    };
    check::bounded(&schema)?;
    Ok(schema)
}

struct Parser<'a> {
    document: &'a Json,
    nodes: Vec<Node>,
    /// The node of each reference seen.
    targets: BTreeMap<&'a str, usize>,
    pending: Vec<(usize, &'a Json, String)>,
}

impl<'a> Parser<'a> {
    fn target(&mut self, reference: &'a str) -> Result<usize> {
        if let Some(&index) = self.targets.get(reference) {
            return Ok(index);
        }
        let missing = || {
            invalid(format_args!(
                "`{reference}` points to nothing in the schema"
            ))
        };
        let pointer = reference.strip_prefix('#').ok_or_else(missing)?;
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return Err(missing());
        }
        let (mut json, mut name) = (self.document, String::from("answer"));
        for step in pointer.split('/').skip(1) {
            name = step.replace("~1", "/").replace("~0", "~");
            let item = || json.items().get(name.parse::<usize>().ok()?);
            json = json.get(&name).or_else(item).ok_or_else(missing)?;
        }
        let title = json.get("title").and_then(Json::as_text);
        let mut names = title.into_iter().chain([&*name]);
        let name = names.find(|name| !name.is_empty()).unwrap_or("unnamed");
        let index = self.push(Node::new(Kind::Any));
        self.targets.insert(reference, index);
        self.pending.push((index, json, name.into()));
        Ok(index)
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn child(&mut self, json: &'a Json, depth: usize) -> Result<usize> {
        let node = self.node(json, depth + 1)?;
        Ok(self.push(node))
    }

    fn parent(&mut self, kind: Kind, children: &'a [Json], depth: usize) -> Result<Node> {
        let mut node = Node::new(kind);
        for json in children {
            node.add("", Presence::Natural, self.child(json, depth)?);
        }
        Ok(node)
    }

    fn node(&mut self, json: &'a Json, depth: usize) -> Result<Node> {
        match json {
            _ if depth > MAX_DEPTH => return Err(check::too_large()),
            Json::Bool(true) | Json::Object(_) => {}
            _ => {
                return Err(invalid(format_args!(
                    "a schema must be an object or `true`"
                )));
            }
        }
        if let Some(keyword) = UNSUPPORTED.iter().find(|key| json.get(key).is_some()) {
            return Err(invalid(format_args!("`{keyword}` is not supported")));
        }
        let mut node = self.shape(json, depth)?;
        if matches!(json.get("nullable"), Some(Json::Bool(true))) {
            node = self.either(alloc::vec![node, Node::new(Kind::Null)])?;
        }
        node.description = description(json);
        Ok(node)
    }

    fn shape(&mut self, json: &'a Json, depth: usize) -> Result<Node> {
        let options = json.get("anyOf").or(json.get("oneOf"));
        let has_fields = json.get("properties").is_some();
        if let Some(reference) = json.get("$ref") {
            if has_fields || options.is_some() {
                return Err(invalid(format_args!("`$ref` cannot stand beside a shape")));
            }
            let mut node = Node::new(Kind::Wrapper);
            let reference = reference.as_text().unwrap_or_default();
            node.add("", Presence::Natural, self.target(reference)?);
            return constrained(node, json, &RANGE);
        }
        if let Some(values) = json.get("enum").or(json.get("const")) {
            return self.values(values.items());
        }
        if let Some(options) = options {
            if has_fields {
                let message = "`anyOf` or `oneOf` cannot stand beside `properties`";
                return Err(invalid(format_args!("{message}")));
            }
            let options = options.items().iter();
            let options = options.map(|option| self.node(option, depth + 1));
            let options = options.collect::<Result<_>>()?;
            return self.either(options);
        }
        match json.get("allOf").map(Json::items) {
            Some(only @ [_]) if !has_fields => {
                return constrained(self.parent(Kind::Wrapper, only, depth)?, json, &RANGE);
            }
            Some(_) => return self.object(json, depth),
            None => {}
        }
        match json.get("type") {
            Some(types) => {
                let names = types.items().iter().map(Json::as_text);
                let options = names.map(|name| self.typed(name.unwrap_or_default(), json, depth));
                let options = options.collect::<Result<_>>()?;
                self.either(options)
            }
            None if has_fields => self.typed("object", json, depth),
            None if json.get("items").is_some() => self.typed("array", json, depth),
            None => Ok(Node::new(Kind::Any)),
        }
    }

    /// A union, reduced to an optional or to its one option where it can be.
    fn either(&mut self, mut options: Vec<Node>) -> Result<Node> {
        let count = options.len();
        options.retain(|option| option.kind != Kind::Null);
        let nullable = options.len() < count;
        let inner = match options.pop() {
            None if nullable => return Ok(Node::new(Kind::Null)),
            None => return Err(invalid(format_args!("a list of options is empty"))),
            Some(only) if options.is_empty() => only,
            Some(last) => {
                let mut union = Node::new(Kind::Union);
                for option in options.into_iter().chain([last]) {
                    union.add("", Presence::Natural, self.push(option));
                }
                union
            }
        };
        // The wrapper gives the caller a description of its own to set.
        let mut outer = Node::new(if nullable {
            Kind::Optional
        } else {
            Kind::Wrapper
        });
        outer.add("", Presence::Natural, self.push(inner));
        Ok(outer)
    }

    fn values(&mut self, values: &[Json]) -> Result<Node> {
        let mut groups = [Kind::Choice, Kind::Literal].map(Node::new);
        let mut null = None;
        for value in values {
            let group = &mut groups[usize::from(value.as_text().is_none())];
            match (value, value.as_scalar()) {
                (_, Some(text)) => group.add(text, Presence::Natural, 0),
                (Json::Null, _) => null = Some(Node::new(Kind::Null)),
                _ => return Err(invalid(format_args!("an allowed value must be a scalar"))),
            }
        }
        let groups = groups.into_iter().filter(|group| !group.members.is_empty());
        self.either(groups.chain(null).collect())
    }

    fn typed(&mut self, name: &str, json: &'a Json, depth: usize) -> Result<Node> {
        let format = json.get("format").and_then(Json::as_text);
        match name {
            "null" => Ok(Node::new(Kind::Null)),
            "boolean" => Ok(Node::new(Kind::Bool)),
            "integer" => {
                let row = Width::TABLE.iter().find(|row| Some(row.1) == format);
                let width = row.map_or(Width::Json, |row| row.0);
                constrained(Node::new(Kind::Integer(width)), json, &RANGE)
            }
            "number" => {
                let kind = Kind::Float {
                    single: format == Some("float"),
                };
                constrained(Node::new(kind), json, &RANGE)
            }
            "string" => {
                let kind = Kind::Text(known_format(json).unwrap_or(Format::Plain));
                constrained(Node::new(kind), json, &["minLength", "maxLength"])
            }
            "array" => self.array(json, depth),
            "object" if json.get("properties").is_some() => self.object(json, depth),
            "object" => match json.get("additionalProperties") {
                Some(Json::Bool(false)) => self.object(json, depth),
                values => {
                    let map = self.map(json, values, depth)?;
                    constrained(map, json, &["minProperties", "maxProperties"])
                }
            },
            _ => Err(invalid(format_args!("`{name}` is not a type"))),
        }
    }

    fn array(&mut self, json: &'a Json, depth: usize) -> Result<Node> {
        let items = json.get("prefixItems").or(json.get("items"));
        if let Some(Json::List(items)) = items {
            return self.parent(Kind::Tuple, items, depth);
        }
        let is_set = matches!(json.get("uniqueItems"), Some(Json::Bool(true)));
        let list = self.parent(
            Kind::List { unique: is_set },
            items.unwrap_or(ANY).items(),
            depth,
        )?;
        constrained(list, json, &["minItems", "maxItems"])
    }

    fn map(&mut self, json: &'a Json, values: Option<&'a Json>, depth: usize) -> Result<Node> {
        let key = match json.get("propertyNames") {
            Some(names) if names.get("enum").is_some() => self.node(names, depth + 1)?,
            names => self.typed("string", names.unwrap_or(ANY), depth)?,
        };
        let mut map = Node::new(Kind::Map);
        map.add("", Presence::Natural, self.push(key));
        let value = self.child(values.unwrap_or(ANY), depth)?;
        map.add("", Presence::Natural, value);
        Ok(map)
    }

    fn object(&mut self, json: &'a Json, depth: usize) -> Result<Node> {
        let mut node = Node::new(Kind::Object { closed: false });
        for part in json.get("allOf").map_or(&[][..], Json::items) {
            node.add("", Presence::Flattened, self.child(part, depth)?);
        }
        let required = json.get("required").map_or(&[][..], Json::items);
        let mut required: BTreeSet<_> = required.iter().filter_map(Json::as_text).collect();
        for (name, field) in json.get("properties").map_or(&[][..], Json::entries) {
            let presence = match required.remove(&**name) {
                true => Presence::Required,
                false => Presence::Optional,
            };
            node.add(name, presence, self.child(field, depth)?);
        }
        for name in required {
            node.add(name, Presence::Required, self.child(ANY, depth)?);
        }
        match json.get("additionalProperties") {
            None | Some(Json::Bool(false)) => {}
            values => {
                let map = self.map(json, values, depth)?;
                node.add("", Presence::Flattened, self.push(map));
            }
        }
        Ok(node)
    }
}

const ANY: &Json = &Json::Bool(true);
const RANGE: [&str; 4] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"];

fn constrained(mut node: Node, json: &Json, keywords: &[&str]) -> Result<Node> {
    for &keyword in keywords {
        let bad = || invalid(format_args!("`{keyword}` has a value that it cannot have"));
        let rules = &mut node.other_rules;
        match (keyword, json.get(keyword)) {
            (_, None) => {}
            // Draft 4 marks `minimum` and `maximum` as exclusive.
            ("exclusiveMinimum", Some(Json::Bool(excluded))) => rules.min_excluded = *excluded,
            ("exclusiveMaximum", Some(Json::Bool(excluded))) => rules.max_excluded = *excluded,
            (_, Some(Json::Number(bound))) if RANGE.contains(&keyword) => {
                let is_min = keyword.ends_with("inimum");
                let none = super::Rules::NONE;
                let mut added = if is_min {
                    none.min(bound)
                } else {
                    none.max(bound)
                };
                added.min_excluded = keyword == "exclusiveMinimum";
                added.max_excluded = keyword == "exclusiveMaximum";
                let mut all = node.rules();
                all.tighten(&added);
                let excluded = (all.min_excluded, all.max_excluded);
                (node.min, node.max) = (all.min.into(), all.max.into());
                (node.other_rules.min_excluded, node.other_rules.max_excluded) = excluded;
            }
            (_, Some(Json::Number(len))) => match keyword.starts_with("min") {
                true => rules.min_len = len.parse().map_err(|_| bad())?,
                false => rules.max_len = len.parse().map_err(|_| bad())?,
            },
            _ => return Err(bad()),
        }
    }
    Ok(node)
}

fn known_format(json: &Json) -> Option<Format> {
    let name = json.get("format")?.as_text()?;
    FORMATS.into_iter().find(|format| format.name() == name)
}

/// The description, followed by the keywords that the model should know and we do not check.
fn description(json: &Json) -> String {
    let text = |key| json.get(key).and_then(Json::as_scalar);
    let is_text = |name: &Json| name.as_text() == Some("string");
    let is_text = (json.get("type")).is_some_and(|types| types.items().iter().any(is_text));
    let unchecked: &[_] = match is_text && known_format(json).is_none() {
        true => &["format", "pattern", "default"],
        false => &["multipleOf", "default"],
    };
    let notes = unchecked.iter();
    let notes = notes.filter_map(|key| Some(format!("({key}: {})", text(key)?)));
    let own = text("description").map(String::from);
    own.into_iter().chain(notes).collect::<Vec<_>>().join(" ")
}

fn invalid(reason: core::fmt::Arguments<'_>) -> Error {
    error!(InvalidInput, "the JSON Schema cannot be used: {reason}")
}
