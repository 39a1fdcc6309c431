//! The grammar of strict JSON, once, for core and the wire formats.
//!
//! Their readers differ: one takes a body as it arrives, one fills a type from a slice, and one
//! forgives a model's mistakes. All of them are built from these pieces, so a firmware links one
//! lexer.

mod escape;
mod number;
mod plain;
mod scan;
mod unescape;
mod writer;

pub use escape::{Escape, EscapeStyle, write_escaped};
pub use number::{NumberScanner, number_len};
pub use plain::plain_len;
pub use scan::{Children, children, entries, is_object, is_valid, value_len};
pub use unescape::{BadEscape, Chars, read_code_unit, read_escape, unescape_one};
pub use writer::Writer;

/// On small processors flash counts for more than speed.
const FAVOURS_SPEED: bool = cfg!(target_pointer_width = "64");
