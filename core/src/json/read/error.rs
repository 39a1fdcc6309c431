//! Why JSON did not fill a type.

use core::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

use crate::error::{Reason, WordTag};

/// Why a value was not accepted. The model reads this, so it is the same on every tier,
/// unless errors are terse.
#[derive(Debug)]
#[repr(C)]
pub struct ReadError(WordTag, Reason<79>);

pub(super) type Result<T, E = ReadError> = core::result::Result<T, E>;

/// What should have come next. The reader's own steps fail with this, which fits in a register.
#[derive(Clone, Copy)]
#[repr(u32)] // A whole word takes less code to move and to test.
pub(super) enum Wanted {
    Shape,
    Number,
    SmallerNumber,
    String,
    LessNesting,
    CheckedValue,
    Null,
    End,
}

#[cold]
#[inline(never)]
pub(super) fn expected(what: &str) -> ReadError {
    ReadError::new(format_args!("expected {what}"))
}

impl From<Wanted> for ReadError {
    #[cold]
    #[inline(never)]
    fn from(wanted: Wanted) -> Self {
        expected(match wanted {
            Wanted::Shape => "another shape",
            Wanted::Number => "a number",
            Wanted::SmallerNumber => "a smaller number",
            Wanted::String => "a string",
            Wanted::LessNesting => "less nesting",
            Wanted::CheckedValue => "a checked value",
            Wanted::Null => "null",
            Wanted::End => "the end",
        })
    }
}

impl ReadError {
    #[inline(never)]
    fn new(reason: fmt::Arguments<'_>) -> Self {
        Self(WordTag::Error, Reason::of(reason))
    }
}

impl de::Error for ReadError {
    fn custom<T: Display>(reason: T) -> Self {
        Self::new(format_args!("{reason}"))
    }

    // The defaults display the unexpected value, which would link core's float formatting.
    fn invalid_type(_: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        Self::new(format_args!("expected {wanted}"))
    }

    fn invalid_value(unexpected: Unexpected<'_>, wanted: &dyn Expected) -> Self {
        Self::invalid_type(unexpected, wanted)
    }

    // A fixed string displays its capacity as a `u64`, which would link 64-bit division.
    #[inline]
    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        expected("another length")
    }

    fn unknown_variant(_: &str, _: &'static [&'static str]) -> Self {
        expected("a known variant")
    }
}

impl Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match cfg!(bespeak_terse_errors) {
            true => "the value does not fit its type",
            false => self.1.as_str(),
        })
    }
}

impl core::error::Error for ReadError {}
