//! Visiting every part of a schema, and finding the types that contain themselves.

use core::fmt;

use super::node::CAN_RECUR;
use super::{Kind, SchemaRef, View};
use crate::Result;
use crate::error::error;

pub(super) const MAX_RECURSIVE_TYPES: usize = if CAN_RECUR { 32 } else { 0 };
pub(super) const MAX_DEPTH: usize = 96;

/// The recursive types of a schema, in the order found.
pub(super) struct Recursive<'a>([Option<SchemaRef<'a>>; MAX_RECURSIVE_TYPES]);

impl<'a> Recursive<'a> {
    pub(super) const NONE: Self = Self([None; MAX_RECURSIVE_TYPES]);

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = SchemaRef<'a>> {
        self.0.iter().map_while(|slot| *slot)
    }

    #[inline]
    pub(super) fn position(&self, view: &View<'a>) -> Option<usize> {
        let named = view.named.filter(|_| CAN_RECUR)?;
        self.iter().position(|found| found.is(named))
    }
}

/// Why a walk ended early.
#[derive(Clone, Copy)]
pub(super) enum Limit {
    Depth,
    RecursiveTypes,
    /// One of the visitor's own.
    Visitor,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::RecursiveTypes if CAN_RECUR => {
                write!(f, "over {MAX_RECURSIVE_TYPES} recursive types")
            }
            _ => write!(f, "over {MAX_DEPTH} levels"),
        }
    }
}

/// Calls `visit` for every part, until that returns false.
pub(super) fn walk<'a>(
    root: SchemaRef<'a>,
    visit: &mut dyn FnMut(&View<'a>) -> bool,
) -> Result<Recursive<'a>, Limit> {
    let mut found = Recursive::NONE;
    descend(root, None, &mut found, visit)?;
    Ok(found)
}

/// A derived schema is not checked until it fails to render.
pub(crate) fn check_size(root: SchemaRef<'_>) -> Result<()> {
    match walk(root, &mut |_| true) {
        Ok(_) => Ok(()),
        Err(limit) => Err(error!(InvalidInput, "the return type has {limit}")),
    }
}

struct Ancestor<'a, 'p> {
    named: Option<SchemaRef<'a>>,
    depth: usize,
    parent: Option<&'p Ancestor<'a, 'p>>,
}

fn descend<'a>(
    schema: SchemaRef<'a>,
    parent: Option<&Ancestor<'a, '_>>,
    found: &mut Recursive<'a>,
    visit: &mut dyn FnMut(&View<'a>) -> bool,
) -> Result<(), Limit> {
    let view = schema.view();
    let depth = parent.map_or(0, |parent| parent.depth + 1);
    if depth > MAX_DEPTH {
        return Err(Limit::Depth);
    } else if !visit(&view) {
        return Err(Limit::Visitor);
    }
    if matches!(view.kind, Kind::Choice | Kind::Literal) || found.position(&view).is_some() {
        return Ok(());
    }
    if let Some(named) = view.named.filter(|_| CAN_RECUR) {
        let mut ancestors = core::iter::successors(parent, |ancestor| ancestor.parent);
        if ancestors.any(|ancestor| ancestor.named.is_some_and(|other| other.is(named))) {
            let free = found.0.iter_mut().find(|slot| slot.is_none());
            *free.ok_or(Limit::RecursiveTypes)? = Some(named);
            return Ok(());
        }
    }
    let this = Ancestor {
        named: view.named,
        depth,
        parent,
    };
    let mut members = view.members();
    members.try_for_each(|member| descend(member.schema, Some(&this), found, visit))
}
