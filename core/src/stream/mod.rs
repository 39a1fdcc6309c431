//! Listeners for a streamed call.
//!
//! | To get | Use |
//! |---|---|
//! | A tool call while it is written | [`WithToolCallDeltas`] |
//! | The events as an [`Iterator`] | `Events` (with `std`) |

mod deltas;
#[cfg(feature = "std")]
mod events;

pub use deltas::WithToolCallDeltas;
#[cfg(feature = "std")]
pub use events::{Events, OwnedEvent};
