//! What a name means inside loops. The macros and the renderer must agree on it.

use crate::template::{CLOCK_VARIABLES, split_path};

/// A loop whose body is being read, with those around it. `T` is what the reader keeps of its item.
#[derive(Debug)]
pub struct Loop<'a, T> {
    /// What `as |name|` calls the item.
    pub name: Option<&'a str>,
    /// The current item.
    pub item: T,
    /// The loop whose body has this one.
    pub outer: Option<&'a Loop<'a, T>>,
}

/// What a path refers to.
#[derive(Debug)]
pub enum Meaning<'a, 'p, T> {
    /// The template's variable at this path, or the clock's.
    Variable(&'p str),
    /// The part of an item at this path, which followed `this` or the item's name.
    Item(&'a T, &'p str),
    /// The same, for a path that stood alone in a loop whose item has no name.
    BareField(&'a T, &'p str),
    /// Something about an item's place in its list.
    LoopVariable(&'a T, LoopVariable),
}

/// A name that starts with `@`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopVariable {
    /// The position, from 0.
    Index,
    /// The position, from 1.
    Number,
    /// The key in a map, the name of a field, or else the index.
    Key,
    /// Whether no item came before.
    First,
    /// Whether no item follows.
    Last,
}

impl LoopVariable {
    fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "@index" => Self::Index,
            "@number" => Self::Number,
            "@key" => Self::Key,
            "@first" => Self::First,
            "@last" => Self::Last,
            _ => return None,
        })
    }
}

/// What `path` means in the body of `innermost`, or `None` if it needs a loop that is not there.
///
/// Only the template decides this, never the data. So an item cannot hide a variable by having a
/// field of its name.
pub fn resolve<'a, 'p, T>(
    mut path: &'p str,
    mut innermost: Option<&'a Loop<'a, T>>,
) -> Option<Meaning<'a, 'p, T>> {
    while let Some(rest) = path.strip_prefix("../") {
        (path, innermost) = (rest, innermost?.outer);
    }
    if let Some(variable) = LoopVariable::parse(path) {
        return Some(Meaning::LoopVariable(&innermost?.item, variable));
    }
    if CLOCK_VARIABLES.contains(&path) {
        return Some(Meaning::Variable(path));
    }
    let (name, rest) = split_path(path);
    let loops = || core::iter::successors(innermost, |inner| inner.outer);
    if let Some(named) = loops().find(|each| name == "this" || each.name == Some(name)) {
        return Some(Meaning::Item(&named.item, rest));
    }
    Some(match loops().find(|each| each.name.is_none()) {
        Some(unnamed) => Meaning::BareField(&unnamed.item, path),
        None => Meaning::Variable(path),
    })
}
