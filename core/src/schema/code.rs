//! The code that only some kinds of schema need.

use super::Kind;
#[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
use super::calendar::Calendar;
use super::kind::IntegerType;
use super::render::Keywords;

/// A constant schema holds the code for its own kind, so a program links none for the kinds it lacks.
#[derive(Clone, Copy)]
pub(crate) struct Code {
    pub(super) keywords: Keywords,
    pub(super) integer: Option<&'static IntegerType>,
    #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
    pub(crate) calendar: Calendar,
}

impl Code {
    pub(super) const fn of(kind: Kind) -> Self {
        Self {
            keywords: Keywords::of(kind),
            integer: match kind {
                Kind::Integer(width) => Some(width.integer_type()),
                _ => None,
            },
            #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
            calendar: Calendar::of(kind),
        }
    }
}
