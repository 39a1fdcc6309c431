//! What Embassy and TLS need of a board. On a real one, its HAL and Wi-Fi crates give these.

mod ethernet;
mod host;
mod time;

pub use ethernet::Ethernet;
pub use host::{fill_random, root_certificate, unix_seconds};
pub use time::start_clock;
