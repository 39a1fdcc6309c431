//! [bespeak] on a microcontroller, with no operating system and no allocator.
//!
//! - [`Http`] carries a provider's requests over any `embedded-io` stream. A [`Link`] gives it
//!   the stream: [`Wire`] for one that is always there, or your own for sockets and TLS.
//!   [`Timed`] limits how long a stream may be silent.
//! - `AsyncHttp`, with the feature `async`, does the same without blocking, over an `AsyncLink`.
//! - The features `embassy-net`, `smoltcp` and `tls` each add a ready link, and `tls-p384` and
//!   `tls-rsa` more types of key.
//! - [`FlashStore`] keeps conversations in NOR flash, through any loss of power.
//!
//! # A model behind a serial port
//!
//! ```
//! use bespeak::Model;
//! use bespeak_embedded::{Http, Timed, Wire};
//! use bespeak_providers::{ChatModel, Provider};
//! use embedded_io::{Read, ReadReady, Write, WriteReady};
//!
//! fn model(uart: impl Read + Write + ReadReady + WriteReady, millis: fn() -> u32) -> impl Model {
//!     let http = Http::new(Wire::new(Timed::new(uart, millis)));
//!     let provider = Provider::llama_cpp().with_base_url("http://gateway.local:8080/v1");
//!     ChatModel::new(http, provider, "smol")
//! }
//! ```

#![no_std]
#![cfg_attr(not(feature = "tls"), forbid(unsafe_code))]
#![deny(unsafe_code)]

mod flash;
mod http;
#[cfg(feature = "async")]
mod link;

pub use flash::FlashStore;
pub use http::{Http, Link, Timed, TimedError, Wire};
#[cfg(feature = "async")]
pub use {http::AsyncHttp, link::*};
