//! What the crates of `bespeak` share without publishing it, such as the one
//! template parser of the macros and the run time. It has no stable API: depend on `bespeak`.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "std")]
extern crate std;

pub mod blocks;
pub mod json;

mod fnv;
mod invariant;
mod lock;
mod template;

pub use fnv::fnv;
pub use invariant::OrBug;
pub use lock::TryLock;
pub use template::{CLOCK_VARIABLES, Piece, Pieces, is_blank, parse, split_path};
