//! Conversations for [bespeak] in PostgreSQL, for services that run on many machines.
//!
//! ```no_run
//! use bespeak::memory::Memory;
//! use bespeak_postgres::PostgresStore;
//!
//! let store = PostgresStore::connect("postgres://desk:secret@db.example.com/desk?sslmode=require")?;
//! let memory = Memory::new(store).last_messages(20);
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! A [`Pool`] takes certificates, a size and a timeout. `docs/stores.md` specifies the tables.
//!
//! Every call blocks. The driver underneath is asynchronous, so each connection holds a private,
//! single-threaded tokio runtime. Your program needs none of its own, and may have one.
//!
//! # Features
//!
//! - `tls` (default): TLS by rustls, on ring unless the program has installed another provider.
//! - `knowledge`: `PostgresIndex`, vector search by pgvector for `bespeak-knowledge`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod connection;
mod failure;
mod format;
#[cfg(feature = "knowledge")]
mod index;
mod journal;
mod nul;
mod pool;
mod store;
#[cfg(feature = "tls")]
mod tls;
mod url;

#[cfg(feature = "knowledge")]
pub use index::PostgresIndex;
pub use pool::{Pool, PoolBuilder};
pub use store::PostgresStore;
