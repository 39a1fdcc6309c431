//! A local knowledge base for bespeak.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod contract;
pub mod index;

mod filter;

pub use filter::{Filter, Metadata};
pub use index::{Index, MemoryIndex};
