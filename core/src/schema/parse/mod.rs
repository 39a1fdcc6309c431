//! From a JSON Schema to its shape: the nodes that a model is told of, and that guide the reader.
//!
//! A shape says only what every provider can take. Conditions go into its descriptions, and
//! [`validate`](super::validate) checks them.

mod join;
mod limits;
mod notes;
mod objects;
mod typed;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::document::{Document, Json, RANGE, REFERENCES, allowed_values, unescape_step};
use super::runtime::{JsonSchema, Node};
use super::view::MAX_WRAPPERS;
use super::walk::{Limit, MAX_DEPTH};
use super::{Kind, Presence};
use crate::error::error;
use crate::{Error, Result};

pub(super) fn schema(root: Json) -> Result<JsonSchema> {
    let document = Document::new(root);
    let mut parser = Parser {
        document: &document,
        nodes: Vec::new(),
        targets: BTreeMap::new(),
        children: BTreeMap::new(),
        pending: Vec::new(),
        budget: limits::Budget::new(),
        has_conditions: false,
    };
    parser.target(&document.root, "answer");
    parser.follow_references()?;
    // A tool's parameters must be an object, so a schema that names no type is taken for one.
    let parameters = match parser.is_root_untyped() {
        true => parser.untyped_parameters()?,
        false => 0,
    };
    let mut schema = JsonSchema::from_nodes(parser.nodes);
    (schema.parameters, schema.has_conditions) = (parameters, parser.has_conditions);
    limits::check(&schema)?;
    Ok(schema.with_document(document))
}

struct Parser<'a> {
    document: &'a Document,
    nodes: Vec<Node>,
    /// The node of each schema that a reference points to, by its address.
    targets: BTreeMap<usize, usize>,
    /// The node of each set of schemas that describes an item or a field, by their addresses, and
    /// whether it is finished. Joining writes references out, so it can meet the same set again.
    children: BTreeMap<Vec<usize>, (usize, bool)>,
    /// The targets that have a node and a name, but no shape yet.
    pending: Vec<(usize, &'a Json)>,
    budget: limits::Budget,
    /// Whether a condition decides which keys an object has.
    has_conditions: bool,
}

impl<'a> Parser<'a> {
    /// References are followed from here, so that a long chain of them does not deepen the stack.
    fn follow_references(&mut self) -> Result<()> {
        while let Some((index, schema)) = self.pending.pop() {
            let node = self.node(&[schema], 0)?;
            self.fill(index, node);
        }
        Ok(())
    }

    fn is_root_untyped(&self) -> bool {
        let inner = |node: &&Node| match (node.kind, node.members.first()) {
            (Kind::Wrapper, Some(member)) => self.nodes.get(member.node),
            _ => None,
        };
        let mut chain = core::iter::successors(self.nodes.first(), inner).take(MAX_WRAPPERS);
        chain.any(|node| node.kind == Kind::Any)
    }

    fn untyped_parameters(&mut self) -> Result<usize> {
        let parts = self.document.parts(&[&self.document.root]);
        let mut object = self.object(&parts, 0)?;
        object.description = notes::description(self.document, &parts, &parts, true);
        self.has_conditions |= parts.iter().any(|part| part.has_any(&REFERENCES));
        let index = self.push(object);
        self.follow_references()?;
        Ok(index)
    }

    fn target(&mut self, schema: &'a Json, key: &str) -> usize {
        if let Some(&index) = self.targets.get(&schema.address()) {
            return index;
        }
        let mut names = schema.text_at("title").into_iter().chain([key]);
        let name = names.find(|name| !name.is_empty()).unwrap_or(UNNAMED);
        let index = self.push(Node::new(Kind::Any));
        self.nodes[index].name = name.into();
        self.targets.insert(schema.address(), index);
        self.pending.push((index, schema));
        index
    }

    /// The node for a value that must fit all of `schemas`.
    fn child(&mut self, schemas: &[&'a Json], depth: usize) -> Result<usize> {
        let key: Vec<_> = schemas.iter().map(|schema| schema.address()).collect();
        if let Some(&(index, is_finished)) = self.children.get(&key) {
            // It contains itself, which is noticed only in a type with a name.
            if !is_finished {
                self.nodes[index].name = UNNAMED.into();
            }
            return Ok(index);
        }
        let index = self.push(Node::new(Kind::Any));
        self.children.insert(key.clone(), (index, false));
        let node = self.node(schemas, depth + 1)?;
        self.fill(index, node);
        self.children.insert(key, (index, true));
        Ok(index)
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Puts `node` in a place that was kept for it, under the name that the place was given.
    fn fill(&mut self, index: usize, node: Node) {
        let name = core::mem::take(&mut self.nodes[index].name);
        self.nodes[index] = Node { name, ..node };
    }

    fn node(&mut self, schemas: &[&'a Json], depth: usize) -> Result<Node> {
        self.budget.spend(1)?;
        if depth > MAX_DEPTH {
            return Err(limits::crossed(Limit::Depth));
        }
        if !(schemas.iter()).all(|schema| matches!(schema, Json::Bool(_) | Json::Object(_))) {
            return Err(invalid(format_args!(
                "a schema must be an object or a boolean"
            )));
        }
        // No shape says "nothing", so it is left to validation to refuse the value.
        if schemas.iter().any(|schema| self.allows_nothing(schema)) {
            return Ok(Node::new(Kind::Any));
        }
        let (mut node, description) = match schemas {
            [only] if !join::is_needed(only) => {
                let description = notes::description(self.document, schemas, schemas, false);
                (self.shape(only, depth)?, description)
            }
            _ => self.join(schemas, depth)?,
        };
        if schemas.iter().all(|schema| schema.is_true_at("nullable")) {
            node = self.either(alloc::vec![node, Node::new(Kind::Null)])?;
        }
        node.description = description;
        Ok(node)
    }

    /// The shape of a schema that is one thing: a reference, values, options or a type.
    fn shape(&mut self, schema: &'a Json, depth: usize) -> Result<Node> {
        if let Some(reference) = REFERENCES.iter().find_map(|keyword| schema.get(keyword)) {
            let target = self.reference(reference)?;
            return typed::constrained(wrapper(target), &[schema], &RANGE);
        }
        if let Some(values) = allowed_values(schema) {
            return self.values(values);
        }
        if let Some(options) = options(schema) {
            return self.union(options, depth);
        }
        if let [only] = schema.items_at("allOf") {
            let inner = self.child(&[only], depth)?;
            return typed::constrained(wrapper(inner), &[schema], &RANGE);
        }
        match schema.get("type") {
            Some(types) => {
                // Draft 3 can list a schema as a type.
                let names = types
                    .items()
                    .iter()
                    .map(|name| name.as_text().unwrap_or("any"));
                self.of_types(&names.collect::<Vec<_>>(), &[schema], depth)
            }
            None if schema.has_any(&["properties", "patternProperties"]) => {
                self.of_types(&["object"], &[schema], depth)
            }
            None if schema.has("items") => self.of_types(&["array"], &[schema], depth),
            None => Ok(Node::new(Kind::Any)),
        }
    }

    fn reference(&mut self, reference: &Json) -> Result<usize> {
        let text = reference.as_text().unwrap_or("");
        match self.document.resolve(reference) {
            Some(target) => {
                let key = text.rsplit_once('/').map_or("", |(_, step)| step);
                Ok(self.target(target, &unescape_step(key)))
            }
            None if text.starts_with('#') => Err(invalid(format_args!(
                "`{text}` points to nothing in the schema"
            ))),
            // It is in another document, which is never fetched.
            None => Ok(self.push(Node::new(Kind::Any))),
        }
    }

    fn union(&mut self, options: impl IntoIterator<Item = &'a Json>, depth: usize) -> Result<Node> {
        let mut nodes = Vec::new();
        for option in options {
            if !self.allows_nothing(option) {
                nodes.push(self.node(&[option], depth + 1)?);
            }
        }
        if nodes.is_empty() {
            return Ok(Node::new(Kind::Any));
        }
        self.either(nodes)
    }

    /// A union, reduced to an optional or to its one option where it can be.
    fn either(&mut self, mut options: Vec<Node>) -> Result<Node> {
        let count = options.len();
        options.retain(|option| option.kind != Kind::Null);
        let nullable = options.len() < count;
        let inner = match options.pop() {
            None if nullable => return Ok(Node::new(Kind::Null)),
            None => return Err(invalid(format_args!("`type` lists no type"))),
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
        let mut outer = wrapper(self.push(inner));
        if nullable {
            outer.kind = Kind::Optional;
        }
        Ok(outer)
    }

    /// Whether `schema` plainly allows no value, as Zod's `{"not": {}}` for `undefined` does.
    fn allows_nothing(&self, schema: &Json) -> bool {
        fn within(document: &Document, schema: &Json, depth: usize) -> bool {
            let inner = |inner| depth > 0 && within(document, inner, depth - 1);
            let is_anything = |schema: &Json| match schema {
                Json::Object(object) => object.entries.is_empty(),
                other => other == Json::ANY,
            };
            let target = schema.get("$ref").and_then(|value| document.resolve(value));
            matches!(schema, Json::Bool(false))
                || schema.get("not").is_some_and(is_anything)
                || allowed_values(schema).is_some_and(<[Json]>::is_empty)
                || options(schema).is_some_and(|all| all.iter().all(inner))
                || target.is_some_and(inner)
        }
        !schema.is_true_at("nullable") && within(self.document, schema, 3)
    }
}

const UNNAMED: &str = "unnamed";

fn wrapper(inner: usize) -> Node {
    let mut node = Node::new(Kind::Wrapper);
    node.add("", Presence::Natural, inner);
    node
}

/// What `anyOf` or `oneOf` lists.
fn options(schema: &Json) -> Option<&[Json]> {
    schema.get("anyOf").or(schema.get("oneOf")).map(Json::items)
}

fn invalid(reason: core::fmt::Arguments<'_>) -> Error {
    error!(InvalidInput, "the JSON Schema cannot be used: {reason}")
}
