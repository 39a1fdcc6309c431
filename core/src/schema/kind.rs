//! What a schema node is: its kind, an integer's width and a text's format.

#![allow(missing_docs, reason = "only generated code names these")]
#![expect(clippy::exhaustive_enums, reason = "only generated code names these")]

use core::mem::discriminant;

use crate::json::Decimal;

/// Kinds are JSON's, not serde's: an enum with data is a union of objects.
#[derive(Clone, Copy, Debug, Eq)]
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
    #[cfg(feature = "alloc")]
    pub(crate) fn holds(self, number: Decimal<'_>) -> bool {
        match self {
            Self::Integer(width) => width.integer_type().holds(number),
            _ => self.float_holds(number),
        }
    }

    pub(super) fn float_holds(self, mut number: Decimal<'_>) -> bool {
        // From here on, a number rounds to infinity.
        let limit = match self {
            Self::Float { single: true } => "340282356779733661637539395458142568448",
            _ => "1.797693134862315807e308",
        };
        number.negative = false;
        number.compare(Decimal::new(limit)).is_lt()
    }
}

// Not derived, so that comparing with a constant becomes one instruction and not a call.
impl PartialEq for Kind {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Float { single: a }, Self::Float { single: b })
            | (Self::List { unique: a }, Self::List { unique: b })
            | (Self::Object { closed: a }, Self::Object { closed: b }) => a == b,
            _ => discriminant(self) == discriminant(other),
        }
    }
}

/// What JSON Schema says of an integer type.
pub(super) struct IntegerType {
    pub(super) format: &'static str,
    pub(super) min: &'static str,
    pub(super) max: &'static str,
}

impl IntegerType {
    pub(super) fn holds(&self, number: Decimal<'_>) -> bool {
        let order = |bound| number.compare(Decimal::new(bound));
        number.is_whole() && order(self.min).is_ge() && order(self.max).is_le()
    }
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
