//! Refuses the schemas that would make rendering or reading run away.

use super::invalid;
use crate::schema::runtime::{JsonSchema, Node};
use crate::schema::view::MAX_WRAPPERS;
use crate::schema::walk::{Limit, walk};
use crate::schema::{Kind, MAX_FIELDS, SchemaRef};
use crate::{Error, Result};

/// References are written out in full, so a small schema can stand for a huge one.
const MAX_PARTS: usize = 100_000;

/// The parts that may still be visited.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn new() -> Self {
        Self(MAX_PARTS)
    }

    pub(super) fn spend(&mut self, parts: usize) -> Result<()> {
        self.0 = self.0.checked_sub(parts).ok_or_else(|| {
            invalid(format_args!(
                "with its references written out, it has over {MAX_PARTS} parts"
            ))
        })?;
        Ok(())
    }
}

pub(super) fn check(schema: &JsonSchema) -> Result<()> {
    let mut budget = Budget::new();
    for node in &schema.nodes {
        in_place(&schema.nodes, node, 0, &mut budget)?;
    }
    let root = SchemaRef::from(schema);
    written_out(root)?;
    match schema.parameters {
        0 => Ok(()),
        _ => written_out(root.as_parameters()),
    }
}

fn written_out(root: SchemaRef<'_>) -> Result<()> {
    let (mut budget, mut visited) = (Budget::new(), Ok(()));
    let walked = walk(root, &mut |view| {
        visited = budget.spend(1 + view.members().count());
        if matches!(view.kind, Kind::Object { .. }) && view.fields().nth(MAX_FIELDS).is_some() {
            visited = Err(invalid(format_args!(
                "an object in it has over {MAX_FIELDS} fields"
            )));
        }
        visited.is_ok()
    });
    visited?;
    walked.map(drop).map_err(crossed)
}

/// Follows the links that describe the same value, which must not come back to where they began.
fn in_place(nodes: &[Node], node: &Node, steps: usize, budget: &mut Budget) -> Result<()> {
    budget.spend(1)?;
    if steps >= MAX_WRAPPERS {
        return Err(invalid(format_args!(
            "it is defined as itself, or by a chain of {MAX_WRAPPERS} or more references and unions"
        )));
    }
    if matches!(node.kind, Kind::Wrapper | Kind::Optional | Kind::Union) {
        for member in &node.members {
            in_place(nodes, &nodes[member.node], steps + 1, budget)?;
        }
    }
    Ok(())
}

pub(super) fn crossed(limit: Limit) -> Error {
    invalid(format_args!("it has {limit}"))
}
