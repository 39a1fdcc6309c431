//! What a variable can hold. Generated code names these; users do not.

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(
    missing_debug_implementations,
    clippy::exhaustive_structs,
    clippy::exhaustive_enums
)]

use core::fmt::{self, Display, Write};

use serde::Serialize;

use super::Clock;
use super::select::{Found, select};
use crate::Error;
use crate::error::error;
use crate::json::WriteError;

pub struct Rendering<'a> {
    pub(crate) out: &'a mut dyn Write,
    pub(crate) clock: &'a Clock<'a>,
    /// A declared `Option` may be `None`. At run time, a null is more likely a mistake.
    pub(crate) null_is_error: bool,
}

pub enum Unrendered {
    Missing,
    Null,
    NoClock,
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
            Self::Sink | Self::Failed(_) => return self,
        };
        Self::Failed(error!(
            Template,
            "the template's variable `{variable}` {problem}"
        ))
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
}

#[diagnostic::do_not_recommend]
impl<T: Serialize + ?Sized> Value for T {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Result<(), Unrendered> {
        let found = select(self, path, rendering.out)?;
        rendering.conclude(found)
    }
}

impl Rendering<'_> {
    fn conclude(&self, found: Found) -> Result<(), Unrendered> {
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
}

/// A struct that carries its own template: `#[derive(Template)]`.
pub trait Structured {
    const USES_CLOCK: bool;
    const TEMPLATE: &'static str;

    fn with_fields(
        &self,
        use_them: &mut dyn FnMut(&dyn Value) -> Result<(), Unrendered>,
    ) -> Result<(), Unrendered>;
}

impl<T: Structured> Structured for &T {
    const USES_CLOCK: bool = T::USES_CLOCK;
    const TEMPLATE: &'static str = T::TEMPLATE;

    fn with_fields(
        &self,
        use_them: &mut dyn FnMut(&dyn Value) -> Result<(), Unrendered>,
    ) -> Result<(), Unrendered> {
        (**self).with_fields(use_them)
    }
}

/// Chooses how a parameter renders. A struct may be both `Structured` and `Serialize`, which two
/// blanket impls cannot allow for; but an inherent method takes priority over that of [`Plain`].
pub struct Argument<'a, T>(pub &'a T);

impl<T: Structured> Argument<'_, T> {
    pub const USES_CLOCK: bool = T::USES_CLOCK;

    pub fn value(self) -> Self {
        self
    }
}

impl<T: Structured> Value for Argument<'_, T> {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Result<(), Unrendered> {
        self.0.with_fields(&mut |fields| match path {
            "" => rendering.template(T::TEMPLATE, fields),
            _ => fields.render(path, rendering),
        })
    }
}

pub trait Plain<'a, T> {
    const USES_CLOCK: bool = false;

    fn value(self) -> &'a T;
}

impl<'a, T> Plain<'a, T> for Argument<'a, T> {
    fn value(self) -> &'a T {
        self.0
    }
}
