//! Typed answers while they stream.
//!
//! ```text
//! events ── source ── scan ─┬─ close ── output::read ── value    the answer so far
//!                           └────────── output::read ── items    each whole item
//! ```
//!
//! It is all a listener. The turn loop knows nothing of it, and the reader is only ever given text
//! that is closed, so it goes on refusing an answer that was cut off.

mod close;
mod follow;
mod items;
mod scan;
mod source;
mod value;

pub use items::Items;
pub use value::Partial;
