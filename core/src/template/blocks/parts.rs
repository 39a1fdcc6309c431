//! What blocks need to know of a value: its shape, and its parts one at a time.

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(missing_debug_implementations)]

use core::fmt::{self, Display, Write};
use core::ops::ControlFlow;

use super::Rendered;
use crate::template::Value;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Null,
    /// It has no parts. It is true unless it is `false`, zero or empty text.
    Scalar {
        is_true: bool,
    },
    /// A list or a map, whose parts depend on the data.
    Collection,
    /// Its parts are known from its type.
    Struct,
}

/// What a part of a value is called.
#[derive(Clone, Copy)]
pub enum Key<'a> {
    Index(usize),
    Field(&'a str),
    Entry(&'a dyn Display),
}

/// Is given each part of a value, until it breaks.
pub(crate) type Visit<'v> = &'v mut dyn FnMut(Key<'_>, &dyn Value) -> Rendered<ControlFlow<()>>;

impl Display for Key<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index(index) => index.fmt(f),
            Self::Field(name) => f.write_str(name),
            Self::Entry(key) => key.fmt(f),
        }
    }
}

impl Shape {
    pub(in crate::template) fn of_text(text: &dyn Display) -> Self {
        /// Stops at the first character.
        struct OnlyEmpty;

        impl Write for OnlyEmpty {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                text.is_empty().then_some(()).ok_or(fmt::Error)
            }
        }
        Self::Scalar {
            is_true: write!(OnlyEmpty, "{text}").is_err(),
        }
    }
}

/// Whether `{{#if}}` takes its first branch for `value`.
pub(super) fn is_true(value: &dyn Value) -> Rendered<bool> {
    let mut has_parts = false;
    let shape = value.parts(&mut |_, _| {
        has_parts = true;
        Ok(ControlFlow::Break(()))
    })?;
    Ok(match shape {
        Shape::Null => false,
        Shape::Scalar { is_true } => is_true,
        Shape::Collection => has_parts,
        Shape::Struct => true,
    })
}
