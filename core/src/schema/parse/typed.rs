//! The shapes of scalars and lists. `parts` are the schemas that the value must all fit.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::{Parser, invalid};
use crate::Result;
use crate::schema::document::{Json, RANGE, item_schemas};
use crate::schema::kind::Width;
use crate::schema::runtime::Node;
use crate::schema::validate::{integer_width, text_format};
use crate::schema::{Format, Kind, Presence, Rules};

impl<'a> Parser<'a> {
    pub(super) fn of_types(
        &mut self,
        names: &[&str],
        parts: &[&'a Json],
        depth: usize,
    ) -> Result<Node> {
        if let [name] = names {
            return self.of_type(name, parts, depth);
        }
        let options = names.iter().map(|name| self.of_type(name, parts, depth));
        let options = options.collect::<Result<_>>()?;
        self.either(options)
    }

    pub(super) fn of_type(&mut self, name: &str, parts: &[&'a Json], depth: usize) -> Result<Node> {
        match name {
            "any" => Ok(Node::new(Kind::Any)),
            "null" => Ok(Node::new(Kind::Null)),
            "boolean" => Ok(Node::new(Kind::Bool)),
            "integer" => {
                let width = parts.iter().find_map(|part| integer_width(part));
                let kind = Kind::Integer(width.unwrap_or(Width::Json));
                constrained(Node::new(kind), parts, &RANGE)
            }
            "number" => {
                let single = parts
                    .iter()
                    .any(|part| part.text_at("format") == Some("float"));
                constrained(Node::new(Kind::Float { single }), parts, &RANGE)
            }
            "string" => {
                let format = parts.iter().find_map(|part| text_format(part));
                let kind = Kind::Text(format.unwrap_or(Format::Plain));
                constrained(Node::new(kind), parts, &["minLength", "maxLength"])
            }
            "array" => self.array(parts, depth),
            "object" => self.object_or_map(parts, depth),
            _ => Err(invalid(format_args!("`{name}` is not a type"))),
        }
    }

    /// A list or an object among `values` is only named by its type. A note spells it out.
    pub(super) fn values(&mut self, values: &[Json]) -> Result<Node> {
        let mut scalars = [Kind::Choice, Kind::Literal].map(Node::new);
        let mut other_types = BTreeSet::new();
        for value in values {
            let group = &mut scalars[usize::from(value.as_text().is_none())];
            match value.as_scalar() {
                Some(text) => group.add(text, Presence::Natural, 0),
                None => drop(other_types.insert(value.type_name())),
            }
        }
        let mut options: Vec<_> = scalars
            .into_iter()
            .filter(|group| !group.members.is_empty())
            .collect();
        for name in other_types {
            options.push(self.of_type(name, &[], 0)?);
        }
        self.either(options)
    }

    fn array(&mut self, parts: &[&'a Json], depth: usize) -> Result<Node> {
        let tuple = parts.iter().find(|part| !item_schemas(part).0.is_empty());
        if let Some(tuple) = tuple.filter(|tuple| !is_open_tuple(tuple)) {
            let mut node = Node::new(Kind::Tuple);
            for item in item_schemas(tuple).0 {
                node.add("", Presence::Natural, self.child(&[item], depth)?);
            }
            return Ok(node);
        }
        let unique = parts.iter().any(|part| part.is_true_at("uniqueItems"));
        let mut list = Node::new(Kind::List { unique });
        let item = if let Some((first, others)) = tuple.map(|tuple| item_schemas(tuple)) {
            self.any_of(first.iter().chain(others), depth)?
        } else {
            let schemas: Vec<_> = parts
                .iter()
                .filter_map(|part| item_schemas(part).1)
                .collect();
            if schemas.iter().any(|schema| self.allows_nothing(schema)) {
                list.other_rules.max_len = 0;
            }
            self.child_or_any(&schemas, depth)?
        };
        list.add("", Presence::Natural, item);
        constrained(list, parts, &["minItems", "maxItems"])
    }

    pub(super) fn child_or_any(&mut self, schemas: &[&'a Json], depth: usize) -> Result<usize> {
        match schemas {
            [] => Ok(self.push(Node::new(Kind::Any))),
            _ => self.child(schemas, depth),
        }
    }

    /// The node for a value that fits one of `schemas`, which may repeat.
    pub(super) fn any_of(
        &mut self,
        schemas: impl IntoIterator<Item = &'a Json>,
        depth: usize,
    ) -> Result<usize> {
        let mut seen = BTreeSet::new();
        let distinct: Vec<_> = (schemas.into_iter())
            .filter(|schema| !self.allows_nothing(schema) && seen.insert(*schema))
            .collect();
        if distinct.len() < 2 {
            return self.child_or_any(&distinct, depth);
        }
        let mut union = Node::new(Kind::Union);
        for schema in distinct {
            union.add("", Presence::Natural, self.child(&[schema], depth)?);
        }
        Ok(self.push(union))
    }
}

/// Whether the first items have schemas of their own, and further ones are provided for.
pub(super) fn is_open_tuple(schema: &Json) -> bool {
    let (first, others) = item_schemas(schema);
    let max = schema.get("maxItems").and_then(Json::as_count);
    let takes_more = others.is_some_and(|others| *others != Json::Bool(false));
    !first.is_empty() && takes_more && max.is_none_or(|max| max > first.len())
}

/// Adds to `node` the tightest of the bounds that `parts` give under `keywords`.
pub(super) fn constrained(mut node: Node, parts: &[&Json], keywords: &[&str]) -> Result<Node> {
    for part in parts {
        for &keyword in keywords {
            let Some(value) = part.get(keyword) else {
                continue;
            };
            let rules = &mut node.other_rules;
            match (value, value.as_count()) {
                // In draft 4 the exclusive keywords are flags on the other two.
                (Json::Bool(_), _) if keyword.starts_with("exclusive") => {}
                (Json::Number(bound), _) if RANGE.contains(&keyword) => {
                    node.tighten_range(&bound_rules(part, keyword, bound));
                }
                (_, Some(len)) if keyword.starts_with("min") => {
                    rules.min_len = rules.min_len.max(len)
                }
                (_, Some(len)) => rules.max_len = rules.max_len.min(len),
                _ => {
                    return Err(invalid(format_args!(
                        "`{keyword}` has a value that it cannot have"
                    )));
                }
            }
        }
    }
    Ok(node)
}

fn bound_rules<'b>(schema: &Json, keyword: &str, bound: &'b str) -> Rules<'b> {
    let is_excluded = |flag| keyword == flag || schema.is_true_at(flag);
    if keyword.ends_with("inimum") {
        let mut rules = Rules::NONE.min(bound);
        rules.min_excluded = is_excluded("exclusiveMinimum");
        rules
    } else {
        let mut rules = Rules::NONE.max(bound);
        rules.max_excluded = is_excluded("exclusiveMaximum");
        rules
    }
}
