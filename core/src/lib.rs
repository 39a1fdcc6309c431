//! Declare a trait, and get a typed, tool-calling language-model service.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![allow(dead_code, unused_imports)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod guard;
pub mod json;
pub mod memory;
pub mod message;
pub mod model;
pub mod retrieval;
pub mod schema;
pub mod testing;
pub mod tool;

mod error;
mod event;
mod limits;
mod output {
    pub(crate) const MAX_FIELDS: usize = 256;
}
mod pointers;
mod scope;
mod text;
mod transcript;

pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Listener};
pub use limits::Limits;
pub use model::{Model, Parameters};
pub use schema::Describe;
pub use scope::Scope;
pub use text::Label;
pub use transcript::{Buffer, Heap, Stack};

use pointers::forward_through_pointers;
