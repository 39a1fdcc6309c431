//! A local knowledge base for bespeak: give it documents, and give it to a service as its retriever.
//!
//! ```
//! use bespeak::retrieval::Embedder;
//! use bespeak_knowledge::{Document, Filter, Knowledge, MemoryIndex};
//!
//! fn handbook(embedder: impl Embedder + Send + Sync + 'static) -> bespeak::Result<Knowledge> {
//!     let knowledge = Knowledge::builder(MemoryIndex::new())
//!         .embedder(embedder)
//!         .min_score(0.3)
//!         .build()?;
//!     knowledge.add(&Document::from_passages("hours", ["The desk opens at nine."]))?;
//!
//!     for hit in knowledge.search("When do you open?", &Filter::new())? {
//!         println!("{:.2} {}: {}", hit.score(), hit.key().id(), hit.text());
//!     }
//!     Ok(knowledge)
//! }
//! ```
//!
//! # Features
//!
//! - `ingest` (default): reads text and Markdown files, splits them into passages, and syncs folders.
//! - `html` (default), `pdf` and `docx`: each adds its format to `Readers`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

pub mod index;
pub mod retrievers;
pub mod testing;

mod builder;
mod document;
mod filter;
mod fuse;
#[cfg(feature = "ingest")]
mod ingest;
mod knowledge;
mod pages;
mod search;
mod vectors;

use std::fmt::Display;

use bespeak::{Error, ErrorKind};
pub use builder::KnowledgeBuilder;
pub use document::Document;
pub use filter::{Filter, Metadata};
pub use index::{Hit, Index, Key, MemoryIndex, Method};
#[cfg(feature = "ingest")]
pub use ingest::{Contents, Folder, Readers, Synced};
pub use knowledge::{Knowledge, Progress};

fn invalid(message: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, message)
}
