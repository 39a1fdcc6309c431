//! Listeners for a streamed call.
//!
//! | To get | Use |
//! |---|---|
//! | A struct or a list as far as it has come | `Partial` (with `alloc`) |
//! | Each item of a list as it completes | `Items` (with `alloc`) |
//! | A tool call while it is written | [`WithToolCallDeltas`] |
//! | The events as an [`Iterator`] | `Events` (with `std`) |

mod deltas;
#[cfg(feature = "std")]
mod events;
#[cfg(feature = "alloc")]
mod partial;

pub use deltas::WithToolCallDeltas;
#[cfg(feature = "std")]
pub use events::{Events, OwnedEvent};
#[cfg(feature = "alloc")]
pub use partial::{Items, Partial};
