//! The wire formats of language-model providers, for [`bespeak`], over any transport.
//!
//! A [`ChatModel`] joins a [`Provider`], the name of a model and a
//! [`Transport`](transport::Transport). On a desktop, `bespeak-ureq` does that in one line.
//!
//! ```
//! use bespeak::Model;
//! use bespeak_providers::{ChatModel, Provider, transport::Transport};
//!
//! fn model(transport: impl Transport, key: &'static str) -> impl Model {
//!     ChatModel::new(transport, Provider::anthropic().with_key(key), "claude-haiku-5-5")
//! }
//! ```
//!
//! A request is written to the transport piece by piece, and a response is decoded as its bytes
//! arrive. Neither has to exist whole in memory, and neither allocates.
//!
//! # Features
//!
//! - `alloc`: settings that are known only at run time, and embeddings.
//! - `std` (default): `alloc`, a larger read buffer, keys from a callback, and a memory for what a
//!   provider's refusals have taught.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

pub mod transport;

mod adapt;
mod assembly;
mod borrowed;
mod capability;
mod chat;
mod draft;
#[cfg(feature = "alloc")]
mod embedding;
mod failure;
mod fault;
mod format;
mod json;
mod model;
mod moderation;
mod pairs;
mod provider;
#[cfg(feature = "alloc")]
mod rerank;
mod token;

pub use borrowed::ChatModelRef;
pub use capability::Capability;
#[cfg(feature = "alloc")]
pub use embedding::EmbeddingModel;
pub use format::WireFormat;
pub use model::ChatModel;
pub use moderation::ModerationModel;
pub use provider::{CacheLifetime, Provider};
#[cfg(feature = "alloc")]
pub use rerank::RerankModel;
