//! Refuses the schemas that would make rendering or reading run away.

use super::invalid;
use crate::schema::runtime::{JsonSchema, Node};
use crate::schema::view::MAX_WRAPPERS;
use crate::schema::walk::{MAX_DEPTH, MAX_RECURSIVE_TYPES};
use crate::schema::{Kind, MAX_FIELDS, Presence, SchemaRef};
use crate::{Error, Result};

/// References are written out in full, so a small schema can stand for a huge one.
const MAX_PARTS: usize = 100_000;

/// Going through flattened fields takes time that grows with their depth.
const MAX_FLATTENED_DEPTH: usize = 4;

pub(super) fn bounded(schema: &JsonSchema) -> Result<()> {
    let mut budget = MAX_PARTS;
    for node in &schema.nodes {
        in_place(&schema.nodes, node, (0, 0), &mut budget)?;
    }
    let mut parts = 0;
    let fits = SchemaRef::from(schema).all(&mut |view| {
        parts += 1 + view.members().count();
        let is_object = matches!(view.kind, Kind::Object { .. });
        parts <= MAX_PARTS && !(is_object && view.fields().nth(MAX_FIELDS).is_some())
    });
    if fits { Ok(()) } else { Err(too_large()) }
}

/// Follows the links that describe the same value, which must not come back to where they began.
fn in_place(nodes: &[Node], node: &Node, depth: (usize, usize), budget: &mut usize) -> Result<()> {
    let (steps, flattened) = depth;
    *budget = budget.checked_sub(1).ok_or_else(too_large)?;
    if steps >= MAX_WRAPPERS || flattened > MAX_FLATTENED_DEPTH {
        return Err(invalid(format_args!(
            "it is defined as itself, or by too long a chain of `$ref` or `allOf`"
        )));
    }
    let passes_on = matches!(node.kind, Kind::Wrapper | Kind::Optional | Kind::Union);
    let has_fields = matches!(node.kind, Kind::Object { .. } | Kind::Map | Kind::Wrapper);
    if flattened > 0 && !has_fields {
        return Err(invalid(format_args!("`allOf` can only join objects")));
    }
    for member in &node.members {
        let is_flattened = member.presence == Presence::Flattened;
        if passes_on || is_flattened {
            let depth = (steps + 1, flattened + usize::from(is_flattened));
            in_place(nodes, &nodes[member.node], depth, budget)?;
        }
    }
    Ok(())
}

pub(super) fn too_large() -> Error {
    invalid(format_args!(
        "it has over {MAX_PARTS} parts, {MAX_DEPTH} levels, {MAX_FIELDS} fields in an object \
         or {MAX_RECURSIVE_TYPES} recursive types"
    ))
}
