//! What a type looks like to a model.
//!
//! One [`Schema`] gives the format instruction, the JSON Schema and a tool's parameters, and guides
//! the reading of the answer. It comes from `#[derive(Describe)]`, or at run time from a
//! `JsonSchema`; a [`SchemaRef`] is either.

#[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
pub(crate) mod calendar;
mod code;
mod dialect;
#[cfg(feature = "alloc")]
mod document;
#[cfg(feature = "alloc")]
mod flattened;
mod impls;
mod instruction;
pub(crate) mod kind;
pub(crate) mod node;
#[cfg(feature = "alloc")]
mod parse;
#[cfg(feature = "alloc")]
mod pattern;
mod render;
#[cfg(feature = "std")]
mod rendered;
pub(crate) mod restriction;
pub(crate) mod rules;
#[cfg(feature = "alloc")]
mod runtime;
#[cfg(feature = "alloc")]
mod validate;
#[cfg(feature = "alloc")]
mod values;
mod view;
mod walk;

use core::fmt::{self, Display};

pub use dialect::{Dialect, Keyword};
pub(crate) use instruction::{write_instruction, write_text_instruction};
pub(crate) use kind::{Format, Kind};
pub use node::Schema;
pub(crate) use node::{MAX_FIELDS, Presence};
pub(crate) use rules::Rules;
#[cfg(feature = "alloc")]
pub use runtime::JsonSchema;
#[cfg(feature = "alloc")]
pub(crate) use values::Validation;
pub(crate) use view::{Field, View};
pub(crate) use walk::check_size;

/// A type that can be explained to a model: derive it beside serde's `Deserialize`.
///
/// To describe a type by hand, borrow the schema of the type that it deserialises from:
///
/// ```
/// use bespeak::{Describe, schema::Schema};
///
/// struct Email(String);
///
/// impl Describe for Email {
///     const SCHEMA: &'static Schema = String::SCHEMA;
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be described to a model",
    label = "needs `Describe`",
    note = "add `#[derive(serde::Deserialize, bespeak::Describe)]` to `{Self}`",
    note = "for a type of another crate, put `#[describe(as = String)]` on the field or parameter, naming the type that it is read from",
    note = "types of chrono, jiff, url, uuid, rust_decimal and dashu need bespeak's feature of that name"
)]
pub trait Describe {
    /// What serde accepts for this type.
    const SCHEMA: &'static Schema;
}

/// A borrowed schema, derived or parsed at run time.
#[derive(Clone, Copy)]
pub struct SchemaRef<'a>(view::Link<'a>);

impl<'a> SchemaRef<'a> {
    pub(crate) const ANY: Self = Self::from_static(&Schema::new(Kind::Any, &[]));

    /// The schema of `T`.
    pub const fn of<T: Describe + ?Sized>() -> Self {
        Self::from_static(T::SCHEMA)
    }

    /// A name that providers accept: the type's, or else `answer`.
    pub fn name(self) -> &'a str {
        let name = self.view().name();
        if crate::text::is_legal_name(name) {
            name
        } else {
            "answer"
        }
    }

    /// The JSON Schema, as compact JSON. Its root is always an object: a list is wrapped as
    /// `{"values": …}`, and any other value that is no object as `{"value": …}`.
    ///
    /// ```
    /// use bespeak::schema::{Dialect, SchemaRef};
    ///
    /// assert_eq!(
    ///     SchemaRef::of::<bool>().json_schema(Dialect::new()).to_string(),
    ///     r#"{"type":"object","properties":{"value":{"type":"boolean"}},"required":["value"]}"#,
    /// );
    /// ```
    pub fn json_schema(self, dialect: Dialect) -> impl Display + 'a {
        fmt::from_fn(move |f| render::root(f, self, dialect))
    }

    /// The document that a `JsonSchema` was parsed from, as compact JSON, for passing it on whole.
    /// `None` for a schema that was derived, built or added to.
    pub fn source(self) -> Option<&'a str> {
        #[cfg(feature = "alloc")]
        if let Some(validation) = self.validation() {
            return validation.document.source.as_deref();
        }
        None
    }

    /// The words that ask for this type, as they are appended to the user's message.
    pub fn instruction(self) -> impl Display + 'a {
        fmt::from_fn(move |f| write_instruction(f, self))
    }

    /// Whether providers can enforce the strict form, which has no maps, tuples, free values or
    /// conditions on an object's keys.
    pub fn fits_strict(self) -> bool {
        #[cfg(feature = "alloc")]
        if self.run_time().is_some_and(|schema| schema.has_conditions) {
            return false;
        }
        let fits = |view: &View<'_>| !matches!(view.kind, Kind::Map | Kind::Tuple | Kind::Any);
        walk::walk(self, &mut |view| fits(view) && view.rest().is_none()).is_ok()
    }

    /// Whether a type in it contains itself.
    pub fn is_recursive(self) -> bool {
        walk::walk(self, &mut |_| true).map_or(true, |found| found.iter().next().is_some())
    }

    /// Whether a value that deserialises is sure to be valid, so that the schema need not be consulted.
    pub(crate) fn is_enforced_by_type(self) -> bool {
        // Recursion, and anything very large, is left to the general route.
        self.is_plain(&mut 256)
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn is_run_time(self) -> bool {
        self.run_time().is_some()
    }

    /// What checks a value in full, if the schema was parsed.
    #[cfg(feature = "alloc")]
    pub(crate) fn validation(self) -> Option<&'a Validation> {
        self.run_time()?.validation.as_ref()
    }
}

impl fmt::Debug for SchemaRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json_schema(Dialect::new()).fmt(f)
    }
}
