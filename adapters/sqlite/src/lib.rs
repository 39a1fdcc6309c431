//! Conversations for [bespeak] in a SQLite file. SQLite is compiled in, so there is nothing to install.
//!
//! ```
//! use bespeak::memory::Memory;
//! use bespeak::message::Message;
//! use bespeak_sqlite::SqliteStore;
//!
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("desk.db");
//! let memory = Memory::new(SqliteStore::open(&path)?).last_messages(20);
//! memory.seed("ada", &[Message::user("I am Ada."), Message::assistant("Hello, Ada!")])?;
//!
//! let after_a_restart = Memory::new(SqliteStore::open(&path)?);
//! assert_eq!(after_a_restart.messages("ada")?.len(), 2);
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! Every table's name starts with `bespeak_`, so the file can hold your own tables too.
//! `docs/stores.md` specifies them.
//!
//! # Features
//!
//! - `knowledge`: `SqliteIndex`, keyword and vector search for `bespeak-knowledge`.

#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod database;
mod failure;
mod format;
#[cfg(feature = "knowledge")]
mod index;
mod journal;
mod read_only;
mod store;

#[cfg(feature = "knowledge")]
pub use index::SqliteIndex;
pub use store::SqliteStore;
