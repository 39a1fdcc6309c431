//! Schemas as constant data. The derive builds these; users see only the opaque [`Schema`].

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(clippy::exhaustive_enums, reason = "only generated code names these")]

use core::fmt;

use super::code::Code;
use super::{Describe, Format, Kind, Rules, SchemaRef};

/// The shape of a type, as constant data. See [`Describe`].
pub struct Schema {
    pub(super) kind: Kind,
    /// The kind and nullability under any wrappers, known without following a link, so that the
    /// derive can check constraints while it compiles.
    pub(super) essence: (Kind, bool),
    /// Whether every value is an object, which is what serde can flatten. Known like the essence.
    has_keys: bool,
    /// Whether it has a `pattern`, under any wrappers. Known like the essence.
    has_pattern: bool,
    /// Whether one of its members is flattened.
    pub(super) flattens: bool,
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    /// Constants have no stable address, so recursion is found by the type's full name.
    pub(super) identity: Option<fn() -> &'static str>,
    pub(super) members: &'static [Member],
    pub(super) rules: Option<&'static Rules<'static>>,
    pub(super) code: Code,
}

#[derive(Debug)]
pub struct Member {
    pub(super) name: &'static str,
    pub(super) description: &'static str,
    pub(super) aliases: &'static [&'static str],
    pub(super) presence: Presence,
    /// A function, so that a type can contain itself.
    pub(super) schema: fn() -> &'static Schema,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// Required, unless its type takes null.
    Natural,
    Required,
    Optional,
    /// Its fields, or its entries, stand among those of the parent.
    Flattened,
}

/// The most fields that an object can have.
pub(crate) const MAX_FIELDS: usize = 256;

/// serde flattens only with an allocator, so firmware without one need not link the code for it.
pub(super) const CAN_FLATTEN: bool = cfg!(feature = "alloc");

/// Nor can a type contain itself without one.
pub(super) const CAN_RECUR: bool = cfg!(feature = "alloc");

pub(crate) fn link<T: Describe + ?Sized>() -> &'static Schema {
    T::SCHEMA
}

#[doc(hidden)]
impl Schema {
    pub const fn new(kind: Kind, members: &'static [Member]) -> Self {
        let (mut flattens, mut rest) = (false, members);
        while let [member, others @ ..] = rest {
            flattens |= matches!(member.presence, Presence::Flattened);
            rest = others;
        }
        Self {
            kind,
            essence: (kind, false),
            has_keys: matches!(kind, Kind::Object { .. } | Kind::Map),
            has_pattern: false,
            flattens,
            name: "",
            description: "",
            identity: None,
            members,
            rules: None,
            code: Code::of(kind),
        }
    }

    /// Marks a wrapper or an optional as standing for `inner`.
    pub const fn around(mut self, inner: &Schema) -> Self {
        let nullable = inner.essence.1 || matches!(self.kind, Kind::Optional);
        self.essence = (inner.essence.0, nullable);
        (self.has_keys, self.has_pattern) = (inner.has_keys, inner.has_pattern);
        self
    }

    /// Marks a union as one whose options are all objects.
    pub const fn of_objects(mut self) -> Self {
        self.has_keys = true;
        self
    }

    /// Marks a newtype as one whose field has a `pattern`.
    pub const fn around_pattern(mut self) -> Self {
        self.has_pattern = true;
        self
    }

    pub const fn named<T: ?Sized>(mut self, name: &'static str) -> Self {
        self.name = name;
        self.identity = Some(if CAN_RECUR {
            core::any::type_name::<T>
        } else {
            || ""
        });
        self
    }

    pub const fn described(mut self, description: &'static str) -> Self {
        if !description.is_empty() {
            self.description = description;
        }
        self
    }

    pub const fn ruled(mut self, rules: &'static Rules<'static>) -> Self {
        self.rules = Some(rules);
        self
    }

    pub const fn essence(&self) -> Kind {
        self.essence.0
    }

    /// Whether it is plain text of any form, not wrapped, and longer than a `char`.
    pub(crate) const fn is_bare_string(&self) -> bool {
        let is_char = matches!(self.rules, Some(Rules { max_len: 1, .. }));
        let has_form = matches!(
            self.rules,
            Some(Rules {
                restriction: Some(_),
                ..
            })
        );
        matches!(self.kind, Kind::Text(Format::Plain)) && !is_char && !has_form
    }

    pub const fn is_nullable(&self) -> bool {
        self.essence.1
    }

    pub const fn has_keys(&self) -> bool {
        self.has_keys
    }

    pub const fn takes_pattern(&self) -> bool {
        matches!(self.essence.0, Kind::Text(Format::Plain)) && !self.has_pattern
    }
}

impl Member {
    pub const fn new(name: &'static str, schema: fn() -> &'static Schema) -> Self {
        Self {
            name,
            description: "",
            aliases: &[],
            presence: Presence::Natural,
            schema,
        }
    }

    pub const fn of<T: Describe + ?Sized>() -> Self {
        Self::new("", link::<T>)
    }

    /// One of the values of a choice.
    pub const fn value(name: &'static str) -> Self {
        Self::new(name, link::<()>)
    }

    pub const fn described(mut self, description: &'static str) -> Self {
        self.description = description;
        self
    }

    pub const fn aliased(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    pub const fn present(mut self, presence: Presence) -> Self {
        assert!(
            CAN_FLATTEN || !matches!(presence, Presence::Flattened),
            "serde allocates to read this type: turn on bespeak's `alloc` feature"
        );
        self.presence = presence;
        self
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut schema = f.debug_struct("Schema");
        schema.field("name", &self.name).field("kind", &self.kind);
        schema.finish_non_exhaustive()
    }
}

impl From<&'static Schema> for SchemaRef<'_> {
    fn from(schema: &'static Schema) -> Self {
        Self::from_static(schema)
    }
}
