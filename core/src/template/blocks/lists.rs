//! Lists and options whose items carry a template. `structured` says when each wrapper is chosen.

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(missing_debug_implementations)]

use core::ops::ControlFlow;

use serde::Serialize;

use super::Rendered;
use super::parts::{Key, Shape, Visit};
use super::path::{Lookup, follow};
use crate::template::structured::{Argument, SerializedList, Structured, TemplateList};
use crate::template::{Rendering, Unrendered, Value};

/// A struct with a template, or a list or option of such.
pub trait HasTemplates {
    fn write(&self, rendering: &mut Rendering<'_>) -> Rendered;
    fn parts(&self, visit: Visit<'_>) -> Rendered<Shape>;
}

impl<T: Structured> HasTemplates for T {
    fn write(&self, rendering: &mut Rendering<'_>) -> Rendered {
        Argument(self).render("", rendering)
    }

    fn parts(&self, visit: Visit<'_>) -> Rendered<Shape> {
        Argument(self).parts(visit)
    }
}

/// Implements `HasTemplates` for each type and a reference to it. One impl for all references would
/// overlap with that for structs.
macro_rules! containers {
    ($methods:tt for $([$($generics:tt)*] $type:ty),*) => {$(
        impl<T: HasTemplates, $($generics)*> HasTemplates for $type $methods
        impl<T: HasTemplates, $($generics)*> HasTemplates for &$type $methods
    )*};
}

macro_rules! lists {
    ($($types:tt)*) => {
        containers!({
            fn write(&self, rendering: &mut Rendering<'_>) -> Rendered {
                write_items(&self[..], rendering)
            }

            fn parts(&self, visit: Visit<'_>) -> Rendered<Shape> {
                visit_items(&self[..], visit)
            }
        } for $($types)*);
    };
}

lists!([] [T], [const N: usize] [T; N], [const N: usize, L: heapless::LenType] heapless::Vec<T, N, L>);
#[cfg(feature = "alloc")]
lists!([] alloc::vec::Vec<T>);

containers!({
    fn write(&self, rendering: &mut Rendering<'_>) -> Rendered {
        self.as_ref().map_or(Ok(()), |value| value.write(rendering))
    }

    fn parts(&self, visit: Visit<'_>) -> Rendered<Shape> {
        self.as_ref().map_or(Ok(Shape::Null), |value| value.parts(visit))
    }
} for [] Option<T>);

/// As any list is written: `[a, b]`.
fn write_items<T: HasTemplates>(items: &[T], rendering: &mut Rendering<'_>) -> Rendered {
    rendering.out.write_str("[")?;
    for (index, item) in items.iter().enumerate() {
        rendering
            .out
            .write_str(if index == 0 { "" } else { ", " })?;
        item.write(rendering)?;
    }
    Ok(rendering.out.write_str("]")?)
}

fn visit_items<T: HasTemplates>(items: &[T], visit: Visit<'_>) -> Rendered<Shape> {
    for (index, item) in items.iter().enumerate() {
        if visit(Key::Index(index), &Templates(item))? == ControlFlow::Break(()) {
            break;
        }
    }
    Ok(Shape::Collection)
}

/// Renders through the items' templates.
pub struct Templates<'a, T>(&'a T);

impl<'a, T: HasTemplates> TemplateList for Argument<'a, T> {
    type Value = Templates<'a, T>;

    fn template_value(&self) -> Self::Value {
        Templates(self.0)
    }
}

#[diagnostic::do_not_recommend]
impl<T: HasTemplates> Value for Templates<'_, T> {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Rendered {
        if path.is_empty() {
            return self.0.write(rendering);
        }
        match follow(self, path, &mut 0, &mut |part| part.render("", rendering))? {
            Lookup::Found | Lookup::Null => Ok(()),
            Lookup::NoEntry | Lookup::NoField => Err(Unrendered::Missing),
        }
    }

    fn parts(&self, visit: Visit<'_>) -> Rendered<Shape> {
        self.0.parts(visit)
    }
}

/// Renders through the items' templates in a template with blocks. Any other has always got JSON.
pub struct TemplatesOrJson<'a, T>(&'a T);

impl<'a, T: HasTemplates + Serialize> SerializedList for Argument<'a, T> {
    type Value = TemplatesOrJson<'a, T>;

    fn template_value(self) -> Self::Value {
        TemplatesOrJson(self.0)
    }
}

#[diagnostic::do_not_recommend]
impl<T: HasTemplates + Serialize> Value for TemplatesOrJson<'_, T> {
    fn render(&self, path: &str, rendering: &mut Rendering<'_>) -> Rendered {
        self.0.render(path, rendering)
    }

    fn render_in_blocks(&self, rendering: &mut Rendering<'_>) -> Rendered {
        self.0.write(rendering)
    }

    fn parts(&self, visit: Visit<'_>) -> Rendered<Shape> {
        HasTemplates::parts(self.0, visit)
    }
}
