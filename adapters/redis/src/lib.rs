//! Conversations for [bespeak] in Redis, for services that run on many machines.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use bespeak::memory::Memory;
//! use bespeak_redis::RedisStore;
//!
//! let store = RedisStore::builder("redis://:secret@localhost:6379")
//!     .expiry(Duration::from_secs(24 * 60 * 60))
//!     .connect()?;
//! let memory = Memory::new(store).last_messages(20);
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! It needs one primary server that runs Lua scripts; it does not speak to Cluster or Sentinel.
//! `docs/stores.md` specifies the keys.
//!
//! # Features
//!
//! - `tls` (default): `rediss://` URLs, by rustls. ring becomes the process's default provider,
//!   unless you have installed one.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod builder;
mod journal;
mod pool;
mod store;
#[cfg(feature = "tls")]
mod tls;

pub use builder::RedisStoreBuilder;
pub use store::RedisStore;
