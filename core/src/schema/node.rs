//! Schemas as constant data. The derive builds these; users see only the opaque [`Schema`].

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(clippy::exhaustive_enums, reason = "only generated code names these")]

use core::fmt;

use super::code::Code;
use super::{Describe, Rules, SchemaRef};
use crate::json::Decimal;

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

/// Kinds are JSON's, not serde's: an enum with data is a union of objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Any,
    Null,
    Bool,
    Integer(Width),
    Float {
        /// Whether it is an `f32`.
        single: bool,
    },
    Text(Format),
    /// One of the members' names, as a string.
    Choice,
    /// One of the members' names, as a number or a boolean.
    Literal,
    /// Of its one member.
    List {
        /// Whether it is a set.
        unique: bool,
    },
    Tuple,
    /// From its first member to its second.
    Map,
    Object {
        /// Whether an unknown key is always an error.
        closed: bool,
    },
    Union,
    /// Its one member, or null.
    Optional,
    /// Its one member, with a name, a description or rules.
    Wrapper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    I128,
    U128,
    /// What a `serde_json::Value` holds exactly.
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Plain,
    Date,
    Time,
    DateTime,
    /// A date and time with an offset.
    Timestamp,
    Uuid,
    Decimal,
    BigInteger,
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

impl Kind {
    pub const fn is_number(self) -> bool {
        matches!(
            self,
            Self::Integer(_)
                | Self::Float { .. }
                | Self::Text(Format::Decimal | Format::BigInteger)
        )
    }

    pub const fn is_text(self) -> bool {
        matches!(self, Self::Text(Format::Plain) | Self::Choice)
    }

    pub const fn has_length(self) -> bool {
        matches!(
            self,
            Self::Text(Format::Plain) | Self::List { .. } | Self::Map
        )
    }

    /// Whether an integer or a float of this kind holds `number` without clipping it.
    pub(crate) fn holds(self, number: Decimal<'_>) -> bool {
        // From these on, a number rounds to infinity.
        const F32_LIMIT: &str = "340282356779733661637539395458142568448";
        const F64_LIMIT: &str = "1.797693134862315807e308";

        let mut magnitude = number;
        magnitude.negative = false;
        let is_below = |limit| magnitude.compare(Decimal::new(limit)).is_lt();
        match self {
            Self::Integer(width) => {
                let IntegerType { min, max, .. } = width.integer_type();
                number.is_whole() && Rules::NONE.min(min).max(max).allows(number)
            }
            Self::Float { single: true } => is_below(F32_LIMIT),
            _ => is_below(F64_LIMIT),
        }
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

/// What JSON Schema says of an integer type.
pub(super) struct IntegerType {
    pub(super) format: &'static str,
    pub(super) min: &'static str,
    pub(super) max: &'static str,
}

impl Width {
    #[cfg(feature = "alloc")]
    pub(super) const ALL_NAMED: [Self; 10] = [
        Self::I8,
        Self::U8,
        Self::I16,
        Self::U16,
        Self::I32,
        Self::U32,
        Self::I64,
        Self::U64,
        Self::I128,
        Self::U128,
    ];

    /// Each is a constant of its own, so that a schema can link just its own.
    pub(super) const fn integer_type(self) -> &'static IntegerType {
        const fn of(format: &'static str, min: &'static str, max: &'static str) -> IntegerType {
            IntegerType { format, min, max }
        }
        match self {
            Self::I8 => const { &of("int8", "-128", "127") },
            Self::U8 => const { &of("uint8", "0", "255") },
            Self::I16 => const { &of("int16", "-32768", "32767") },
            Self::U16 => const { &of("uint16", "0", "65535") },
            Self::I32 => const { &of("int32", "-2147483648", "2147483647") },
            Self::U32 => const { &of("uint32", "0", "4294967295") },
            Self::I64 => const { &of("int64", I64_MIN, "9223372036854775807") },
            Self::U64 => const { &of("uint64", "0", U64_MAX) },
            Self::I128 => const { &of("int128", I128_MIN, I128_MAX) },
            Self::U128 => const { &of("uint128", "0", U128_MAX) },
            Self::Json => const { &of("", I64_MIN, U64_MAX) },
        }
    }

    /// Whether a model might overflow it, so that it should be told the range.
    pub(crate) fn is_narrow(self) -> bool {
        matches!(self, Self::I8 | Self::U8 | Self::I16 | Self::U16)
    }
}

const I64_MIN: &str = "-9223372036854775808";
const U64_MAX: &str = "18446744073709551615";
const I128_MIN: &str = "-170141183460469231731687303715884105728";
const I128_MAX: &str = "170141183460469231731687303715884105727";
const U128_MAX: &str = "340282366920938463463374607431768211455";

impl Format {
    /// Its name as a JSON Schema format.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Date => "date",
            Self::Time => "partial-time",
            Self::DateTime => "partial-date-time",
            Self::Timestamp => "date-time",
            Self::Uuid => "uuid",
            Self::Decimal => "decimal",
            Self::BigInteger => "big-integer",
        }
    }

    /// What the model is told when it is the whole answer.
    pub(crate) fn pattern(self) -> &'static str {
        match self {
            Self::Plain => "string",
            Self::Date => "yyyy-MM-dd",
            Self::Time => "HH:mm:ss",
            Self::DateTime => "yyyy-MM-ddTHH:mm:ss",
            Self::Timestamp => "yyyy-MM-ddTHH:mm:ssZ",
            Self::Uuid => "UUID",
            Self::Decimal => "floating point number",
            Self::BigInteger => "integer number",
        }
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
