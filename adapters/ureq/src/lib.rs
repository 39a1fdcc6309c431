//! Hosted and local models for [`bespeak`], over blocking HTTP.
//!
//! # A model in one line
//!
//! ```no_run
//! let hosted = bespeak_ureq::openai("gpt-6-luna")?;
//! let local = bespeak_ureq::openai_compatible("http://127.0.0.1:8080/v1", "smol")?;
//! let configured = bespeak_ureq::model("ollama:qwen3.5:4b")?;
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! # Your own timeouts, and a second provider to fall back on
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use bespeak::model::Fallback;
//! use bespeak_ureq::{Client, Provider};
//!
//! let client = Client::builder().timeout(Duration::from_secs(30)).retries(1).build()?;
//! let model = Fallback::new(
//!     client.model("openai:gpt-6-luna")?,
//!     client.model_of(Provider::ollama(), "qwen3.5")?,
//! );
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! # A test that needs no server and no key
//!
//! Run it once with [`ClientBuilder::record`], commit the file, and replay it from then on:
//!
//! ```no_run
//! let client = bespeak_ureq::Client::builder().replay("tests/greeting.jsonl").build()?;
//! let model = client.model("openai:gpt-6-luna")?;
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! # Features
//!
//! `tls`, on by default, is rustls on ring with the platform's trust roots. Local servers need none.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod builder;
mod client;
mod environment;
mod http;
mod recording;
mod rerank;
mod shortcuts;

pub use bespeak_providers::{CacheLifetime, Capability, Provider, WireFormat};
pub use builder::ClientBuilder;
pub use client::Client;
pub use environment::from_env;
pub use rerank::{RerankModel, reranker};
pub use shortcuts::*;

/// A chat model behind HTTP. Its clones share connections.
pub type ChatModel = bespeak_providers::ChatModel<Client>;

/// An embedding model behind HTTP. Its clones share connections.
pub type EmbeddingModel = bespeak_providers::EmbeddingModel<Client>;

/// A moderation model behind HTTP. Its clones share connections.
pub type ModerationModel = bespeak_providers::ModerationModel<Client>;

fn config_error(message: impl std::fmt::Display) -> bespeak::Error {
    bespeak::Error::new(bespeak::ErrorKind::Config, message)
}
