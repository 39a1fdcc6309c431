//! A chat model, an embedder and a re-ranker for [bespeak] that run in your process, on the CPU. They
//! need no key, no server and no async runtime.
//!
//! ```no_run
//! use bespeak::message::Message;
//! use bespeak::model::Chat;
//! use bespeak_local::LocalModel;
//!
//! let model = LocalModel::load(LocalModel::DEFAULT)?;
//! let reply = Chat::new(&[Message::user("Name a river.")]).send(&model)?;
//! println!("{}", reply.message().text());
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! Build with `--release`: unoptimised, a model is too slow to use.

#![forbid(unsafe_code)]

mod bert;
mod chat;
mod embed;
mod error;
mod hub;
mod llama;
mod rerank;
mod source;
mod weights;

pub use chat::LocalModel;
pub use embed::LocalEmbedder;
pub use hub::{Hub, Progress};
pub use rerank::LocalReranker;
pub use source::Source;
