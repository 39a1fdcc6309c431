//! JSON without an allocator, for those who write a [`Model`](crate::Model).
//!
//! ```
//! use bespeak::json;
//!
//! let body = format!(r#"{{"text":{},"sizes":{}}}"#, json::quote("a \"b\""), json::value(&[0.5, 2.0]));
//! assert_eq!(body, r#"{"text":"a \"b\"","sizes":[0.5,2.0]}"#);
//! ```

mod bignum;
mod decimal;
mod float;
mod read;
mod write;

use core::fmt::{self, Display, Write};

pub(crate) use bespeak_syntax::json::{Chars, Escape, children, entries, number_len, value_len};
pub(crate) use decimal::Decimal;
pub(crate) use read::{ReadError, Reader};
use serde::Serialize;
pub(crate) use write::{Style, WriteError, write};

/// Displays `text` as a JSON string.
pub fn quote<T: Display>(text: T) -> impl Display {
    fmt::from_fn(move |f| write_quoted(f, format_args!("{text}")))
}

/// Displays `value` as compact JSON. Floats take the fewest digits that read back exactly.
///
/// Displaying fails if `value` fails to serialise, or has a map key that is no scalar.
pub fn value<T: Serialize + ?Sized>(value: &T) -> impl Display {
    fmt::from_fn(move |f| write(f, Style::Json, value).map_err(|_| fmt::Error))
}

/// Whether `text` is exactly one valid JSON object, nested at most 128 deep.
///
/// A tool call's arguments are whatever the model wrote, so check them before you embed them.
pub fn is_object(text: &str) -> bool {
    bespeak_syntax::json::is_object(text)
}

pub(crate) fn write_quoted(out: &mut dyn Write, text: fmt::Arguments<'_>) -> fmt::Result {
    out.write_str("\"")?;
    Escape(out).write_fmt(text)?;
    out.write_str("\"")
}
