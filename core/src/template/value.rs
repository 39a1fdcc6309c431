//! What a variable can hold. Generated code names these; users do not.

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(
    missing_debug_implementations,
    clippy::exhaustive_structs,
    clippy::exhaustive_enums
)]

use core::fmt::{self, Display, Write};
#[cfg(feature = "blocks")]
use core::ops::ControlFlow;

use serde::Serialize;

use super::Clock;
#[cfg(feature = "blocks")]
use super::blocks::{
    self,
    parts::{Key, Shape, Visit},
};
use super::select::{Found, select};
use crate::Error;
use crate::error::error;
use crate::json::WriteError;

/// Where a template is being written, and by which rules.
pub struct Rendering<'a> {
    pub(crate) out: &'a mut dyn Write,
    pub(crate) clock: &'a Clock<'a>,
    /// False for a declared method, whose `Option` may well be `None`. Among variables that are
    /// given at run time, a null is more likely a mistake.
    pub(crate) null_is_error: bool,
    #[cfg(feature = "blocks")]
    pub(super) budget: blocks::Budget,
}

/// Why rendering stopped. The variants before `Sink` still lack the variable's name, which `of` adds.
pub enum Unrendered {
    Missing,
    Null,
    NoClock,
    #[cfg(feature = "blocks")]
    Unwritable,
    /// The output is full.
    Sink,
    Failed(Error),
}

impl Unrendered {
    /// Makes an error that names the variable.
    pub(crate) fn of(self, variable: &str) -> Self {
        let problem = match self {
            Self::Missing => "is missing",
            Self::Null => "is null",
            Self::NoClock => "needs a clock",
            #[cfg(feature = "blocks")]
            Self::Unwritable => "needs `Serialize` or `#[display]`",
            Self::Sink | Self::Failed(_) => return self,
        };
        Self::Failed(error!(
            Template,
            "the template's variable `{variable}` {problem}"
        ))
    }
}

#[doc(hidden)]
impl From<Error> for Unrendered {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<fmt::Error> for Unrendered {
    fn from(_: fmt::Error) -> Self {
        Self::Sink
    }
}

impl From<WriteError> for Unrendered {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Sink => Self::Sink,
            WriteError::Value(why) => {
                Self::Failed(error!(Template, "a value cannot be written: {why}"))
            }
        }
    }
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written into a prompt",
    note = "add `#[derive(serde::Serialize)]` to the type, or `#[display]` to the parameter to use its `Display`"
)]
pub trait Value {
    /// Writes the part of `self` at `path`, which is empty for all of it.
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Result<(), Unrendered>;

    // Every method of a trait object is linked, used or not. That is why blocks are a feature.

    /// Writes all of `self` in a template with blocks.
    #[cfg(feature = "blocks")]
    fn render_in_blocks(&self, rendering: &mut Rendering<'_>) -> Result<(), Unrendered> {
        self.render("", rendering)
    }

    /// Shows `visit` each field, entry or item, and says what kind of value has them.
    #[cfg(feature = "blocks")]
    fn parts(&self, visit: Visit<'_>) -> Result<Shape, Unrendered>;
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + ?Sized> Value for T {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Result<(), Unrendered> {
        let found = select(self, path, rendering.out)?;
        rendering.require(found)
    }

    #[cfg(feature = "blocks")]
    fn parts(&self, visit: Visit<'_>) -> Result<Shape, Unrendered> {
        blocks::shape_of(self, visit)
    }
}

impl<'a> Rendering<'a> {
    pub(crate) fn new(
        out: &'a mut dyn Write,
        clock: &'a Clock<'a>,
        null_is_error: bool,
        #[cfg_attr(not(feature = "blocks"), expect(unused_variables))] limits: &crate::Limits,
    ) -> Self {
        Self {
            out,
            clock,
            null_is_error,
            #[cfg(feature = "blocks")]
            budget: blocks::Budget::new(limits),
        }
    }

    /// Fails unless a value was written, or a null may stand for nothing.
    pub(super) fn require(&self, found: Found) -> Result<(), Unrendered> {
        match found {
            Found::Nothing => Err(Unrendered::Missing),
            Found::Null if self.null_is_error => Err(Unrendered::Null),
            Found::Null | Found::Value => Ok(()),
        }
    }
}

/// A method's parameters, or a struct's fields, by name.
pub struct Named<'a>(pub &'a [(&'a str, &'a dyn Value)]);

impl Value for Named<'_> {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Result<(), Unrendered> {
        let (name, rest) = bespeak_syntax::split_path(path);
        let found = self.0.iter().find(|variable| variable.0 == name);
        found.ok_or(Unrendered::Missing)?.1.render(rest, rendering)
    }

    #[cfg(feature = "blocks")]
    fn parts(&self, visit: Visit<'_>) -> Result<Shape, Unrendered> {
        self.visit(visit).map(|_| Shape::Struct)
    }
}

#[cfg(feature = "blocks")]
impl Named<'_> {
    pub(super) fn visit(&self, visit: Visit<'_>) -> Result<ControlFlow<()>, Unrendered> {
        for (name, value) in self.0 {
            if visit(Key::Field(name), *value)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// A `#[display]` parameter.
pub struct Displayed<'a>(pub &'a dyn Display);

impl Value for Displayed<'_> {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Result<(), Unrendered> {
        match path {
            "" => Ok(write!(rendering.out, "{}", self.0)?),
            _ => Err(Unrendered::Missing),
        }
    }

    #[cfg(feature = "blocks")]
    fn parts(&self, _: Visit<'_>) -> Result<Shape, Unrendered> {
        Ok(Shape::of_text(self.0))
    }
}
