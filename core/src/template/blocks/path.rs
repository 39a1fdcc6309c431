//! Follows a path to a value that a block can test or go through.
//!
//! A plain variable takes the shorter way of `select`, which can only write what it finds, and so
//! costs a program without blocks less flash.

use core::fmt::Write;
use core::ops::ControlFlow;

use super::Rendered;
use super::parts::{Key, Shape};
use crate::template::Value;
use crate::template::select::Unmatched;

#[derive(Clone, Copy)]
pub(super) enum Lookup {
    Found,
    /// A `None` stands on the way.
    Null,
    /// A map has no such key, or a list no such index.
    NoEntry,
    /// The type has no such field.
    NoField,
}

/// Gives the part of `value` at `path` to `use_it`. The parts that it looks at are added to `passed`.
pub(super) fn follow(
    value: &dyn Value,
    path: &str,
    passed: &mut usize,
    use_it: &mut dyn FnMut(&dyn Value) -> Rendered,
) -> Rendered<Lookup> {
    if path.is_empty() {
        return use_it(value).map(|()| Lookup::Found);
    }
    let (name, rest) = bespeak_syntax::split_path(path);
    let mut lookup = None;
    let shape = value.parts(&mut |key, part| {
        *passed += 1;
        if !is_named(key, name) {
            return Ok(ControlFlow::Continue(()));
        }
        lookup = Some(follow(part, rest, passed, use_it)?);
        Ok(ControlFlow::Break(()))
    })?;
    Ok(lookup.unwrap_or(match shape {
        Shape::Null => Lookup::Null,
        Shape::Collection => Lookup::NoEntry,
        Shape::Scalar { .. } | Shape::Struct => Lookup::NoField,
    }))
}

fn is_named(key: Key<'_>, name: &str) -> bool {
    if let Key::Field(field) = key {
        return field == name;
    }
    let mut unmatched = Unmatched(name);
    write!(unmatched, "{key}").is_ok() && unmatched.0.is_empty()
}
