//! [`bespeak`] in a tokio program, with any model, store or wrapper.
//!
//! | To | Use |
//! |---|---|
//! | Await a call | [`Async::call`] |
//! | Get its events as a `Stream` | [`Async::stream`] |
//! | Await in a tool | [`block_on`] |
//!
//! ```
//! use bespeak::testing::{ScriptedModel, ScriptedReply};
//! use bespeak::{Result, service, tool};
//! use bespeak_tokio::{Async, block_on};
//!
//! #[service]
//! trait Packer {
//!     fn advise(&self, question: &str) -> Result<String>;
//! }
//!
//! /// The chance of rain, in percent.
//! #[tool]
//! fn rain(city: &str) -> Result<u8> {
//!     block_on(ask_the_weather_service(city))
//! }
//! # async fn ask_the_weather_service(_: &str) -> u8 { 90 }
//!
//! #[tokio::main]
//! async fn main() -> Result<()> {
//!     let asks = ScriptedReply::call("rain", r#"{"city": "Bergen"}"#);
//!     let model = ScriptedModel::new([asks, "An umbrella.".into()]);
//!     let packer = Async::new(PackerService::builder(model).tools(RainTool).build()?);
//!
//!     let advice = packer.call(|packer| packer.advise("What do I need in Bergen?")).await?;
//!     assert_eq!(advice, "An umbrella.");
//!     Ok(())
//! }
//! ```
//!
//! Each call holds a thread of tokio's blocking pool until it ends; see [`Async::with_max_calls`].
//! Dropping its future or its stream cancels it.

#![forbid(unsafe_code)]
#![deny(clippy::unwrap_used, clippy::expect_used)]

mod block_on;
mod context;
mod service;
mod task;
mod updates;

pub use block_on::block_on;
pub use service::Async;
pub use updates::{Update, Updates};
