//! Structs that carry their own template, and lists of them. Generated code names these; users do not.
//!
//! A type may both have a template and serialise, which blanket impls cannot tell apart. Method lookup
//! can: generated code calls `Argument(&x).template_value()`, and gets the first of these that applies.
//!
//! | `x` | The method is of | Renders |
//! |---|---|---|
//! | A struct with a template | `Argument` itself | As its template |
//! | A list or option of such, that serialises | [`SerializedList`], by value | In blocks as the next row, else as the last |
//! | Any other list or option of such | [`TemplateList`], by `&` | Each item as its template |
//! | Anything else | [`Plain`], by `&mut` | Through `Serialize` |

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(missing_debug_implementations, clippy::exhaustive_structs)]

#[cfg(feature = "blocks")]
use super::blocks::parts::{Shape, Visit};
use super::{Named, Rendering, Template, Unrendered, Value};

/// A struct that carries its own template: `#[derive(Template)]`.
pub trait Structured {
    const USES_CLOCK: bool;
    const TEMPLATE: Template<'static>;

    /// Shows the fields that the template uses.
    fn with_fields(&self, use_them: UseFields<'_>) -> Result<(), Unrendered>;

    /// Shows the rest, which only another template's blocks can reach. They are kept apart so that
    /// other programs do not link the code that writes them.
    fn with_other_fields(&self, use_them: UseFields<'_>) -> Result<(), Unrendered>;
}

pub type UseFields<'u> = &'u mut dyn FnMut(&Named<'_>) -> Result<(), Unrendered>;

impl<T: Structured> Structured for &T {
    const USES_CLOCK: bool = T::USES_CLOCK;
    const TEMPLATE: Template<'static> = T::TEMPLATE;

    fn with_fields(&self, use_them: UseFields<'_>) -> Result<(), Unrendered> {
        (**self).with_fields(use_them)
    }

    fn with_other_fields(&self, use_them: UseFields<'_>) -> Result<(), Unrendered> {
        (**self).with_other_fields(use_them)
    }
}

/// A parameter or a field, before it is known how it renders.
pub struct Argument<'a, T: ?Sized>(pub &'a T);

impl<T: Structured> Argument<'_, T> {
    pub const USES_CLOCK: bool = T::USES_CLOCK;

    pub fn template_value(self) -> Self {
        self
    }
}

impl<T: Structured> Value for Argument<'_, T> {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Result<(), Unrendered> {
        self.0.with_fields(&mut |fields| match path {
            "" => T::TEMPLATE.render(rendering, fields),
            _ => fields.render(path, rendering),
        })
    }

    #[cfg(feature = "blocks")]
    fn parts(&self, visit: Visit<'_>) -> Result<Shape, Unrendered> {
        let mut is_stopped = false;
        let mut visit_all = |fields: &Named<'_>| {
            is_stopped = is_stopped || fields.visit(visit)?.is_break();
            Ok(())
        };
        self.0.with_fields(&mut visit_all)?;
        self.0.with_other_fields(&mut visit_all)?;
        Ok(Shape::Struct)
    }
}

pub trait SerializedList {
    type Value;

    fn template_value(self) -> Self::Value;
}

pub trait TemplateList {
    type Value;

    fn template_value(&self) -> Self::Value;
}

pub trait Plain<'a, T> {
    const USES_CLOCK: bool = false;

    fn template_value(&mut self) -> &'a T;
}

impl<'a, T> Plain<'a, T> for Argument<'a, T> {
    fn template_value(&mut self) -> &'a T {
        self.0
    }
}

/// A field that its struct's template does not use, and that so need not be a [`Value`].
pub struct OtherField<'a, T>(pub &'a T);

impl<'a, T: Value> OtherField<'a, T> {
    pub fn if_writable(self) -> &'a dyn Value {
        self.0
    }
}

pub trait Unwritable {
    fn if_writable(self) -> &'static dyn Value;
}

impl<T> Unwritable for OtherField<'_, T> {
    fn if_writable(self) -> &'static dyn Value {
        &NoValue
    }
}

/// Stands for a field that cannot be written, and says so if a template tries.
struct NoValue;

impl Value for NoValue {
    fn render(&self, _: &str, _: &mut Rendering<'_>) -> Result<(), Unrendered> {
        cfg_select! {
            feature = "blocks" => Err(Unrendered::Unwritable),
            _ => Err(Unrendered::Missing),
        }
    }

    #[cfg(feature = "blocks")]
    fn parts(&self, _: Visit<'_>) -> Result<Shape, Unrendered> {
        Err(Unrendered::Unwritable)
    }
}
