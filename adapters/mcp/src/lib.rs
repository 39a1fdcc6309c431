//! The Model Context Protocol for [`bespeak`], with no async runtime.
//!
//! Both sides speak the stateless revision 2026-07-28 and the handshake revisions back to
//! 2024-11-05, and find out by themselves which one the peer wants.
//!
//! # Use a server's tools
//!
//! ```no_run
//! # #[cfg(feature = "client")] {
//! # let model = bespeak::testing::ScriptedModel::new([""]);
//! use bespeak_mcp::Client;
//!
//! let git = Client::stdio("mcp-server-git").args(["--repository", "."]).connect()?;
//! let service = bespeak::Service::builder(model).tools(git.tools()?).build()?;
//! # }
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! # Serve your own
//!
//! ```no_run
//! /// Add two numbers.
//! #[bespeak::tool]
//! fn add(a: f64, b: f64) -> f64 {
//!     a + b
//! }
//!
//! let server = bespeak_mcp::Server::new("calculator", "1.0.0", AddTool);
//! # #[cfg(feature = "std")]
//! server.serve_stdio()?;
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! # Features
//!
//! All are on by default. With none, the crate is the server's handler: `no_std`, and with no allocator.
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` | serving over stdio |
//! | `endpoint` | a small HTTP server on loopback |
//! | `client` | the client, over stdio |
//! | `config` | reading `mcpServers` files |
//! | `http`, `tls` | the client over Streamable HTTP, through `bespeak-ureq` |

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "std")]
#[macro_use]
extern crate std;

#[cfg(feature = "client")]
pub mod client;
pub mod server;

mod header;
mod json;
#[cfg(feature = "std")]
mod lines;
#[cfg(feature = "std")]
mod mirror;
mod protocol;

#[cfg(feature = "client")]
pub use client::Client;
pub use server::Server;

/// Locks data that is whole between any two statements, so that a panic cannot have spoiled it.
#[cfg(feature = "std")]
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
