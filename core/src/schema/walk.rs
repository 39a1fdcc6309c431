//! Visiting every part of a schema, and finding the types that contain themselves.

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

/// Calls `visit` for every part. Gives `None` if that returns false, or a limit is crossed.
pub(super) fn walk<'a>(
    root: SchemaRef<'a>,
    visit: &mut dyn FnMut(&View<'a>) -> bool,
) -> Option<Recursive<'a>> {
    let mut found = Recursive::NONE;
    descend(root, None, &mut found, visit)?;
    Some(found)
}

/// A derived schema is not checked until it fails to render.
pub(crate) fn check_size(root: SchemaRef<'_>) -> Result<()> {
    match walk(root, &mut |_| true) {
        Some(_) => Ok(()),
        None => Err(error!(
            InvalidInput,
            "the return type has over {MAX_DEPTH} levels or {MAX_RECURSIVE_TYPES} recursive types"
        )),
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
) -> Option<()> {
    let view = schema.view();
    let depth = parent.map_or(0, |parent| parent.depth + 1);
    if depth > MAX_DEPTH || !visit(&view) {
        return None;
    }
    if matches!(view.kind, Kind::Choice | Kind::Literal) || found.position(&view).is_some() {
        return Some(());
    }
    if let Some(named) = view.named.filter(|_| CAN_RECUR) {
        let mut ancestors = core::iter::successors(parent, |ancestor| ancestor.parent);
        if ancestors.any(|ancestor| ancestor.named.is_some_and(|other| other.is(named))) {
            *found.0.iter_mut().find(|slot| slot.is_none())? = Some(named);
            return Some(());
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
