//! Declare a trait, and get a typed, tool-calling language-model service.
//!
//! bespeak is synchronous and `no_std`, and needs no allocator. This crate knows no provider, socket or
//! database: models come from `bespeak-ureq`, `bespeak-local` or `bespeak-embedded`, and lasting memory
//! from `bespeak-sqlite`, `bespeak-postgres` or `bespeak-redis`.
//!
//! ```
//! use bespeak::testing::{ScriptedModel, ScriptedReply};
//! use bespeak::{Describe, Result, memory::Memory, service, tools};
//! use serde::Deserialize;
//!
//! #[derive(Deserialize, Describe)]
//! struct Advice {
//!     /// Whether to take an umbrella.
//!     umbrella: bool,
//! }
//!
//! #[service]
//! #[system("You help people to pack. Today is {{current_date}}.")]
//! trait Packer {
//!     #[user("I am going to {{city}}.")]
//!     fn advise(&self, #[memory_id] user: &str, city: &str) -> Result<Advice>;
//! }
//!
//! struct Weather;
//!
//! #[tools]
//! impl Weather {
//!     /// The chance of rain, in percent.
//!     #[tool]
//!     fn rain(&self, city: &str) -> u8 {
//!         if city == "Bergen" { 90 } else { 10 }
//!     }
//! }
//!
//! // In a program: `bespeak_ureq::openai("gpt-6-luna")?`
//! let model = ScriptedModel::new([
//!     ScriptedReply::call("rain", r#"{"city": "Bergen"}"#),
//!     ScriptedReply::text(r#"{"umbrella": true}"#),
//! ]);
//! let packer = PackerService::builder(model).tools(Weather).memory(Memory::in_process()).build()?;
//! assert!(packer.advise("ada", "Bergen")?.umbrella);
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! Start with [`#[service]`](macro@service), [`#[tools]`](macro@tools), [`Describe`](macro@Describe) and
//! the [`Builder`](service::Builder).
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | a clock, shared memory handles, `cancel`, `threads`, `stream::Events`, `testing`, `alloc` and `blocks` |
//! | `alloc` | `build()`, owned messages, run-time schemas and tools, partial answers, whole error messages |
//! | `blocks` | conditions and loops in the [templates](template#blocks) that opt in; it needs no allocator |
//! | `chrono`, `jiff` | their dates and times as answers and arguments |
//! | `url`, `uuid`, `rust_decimal`, `dashu` | URLs, UUIDs, decimals and big integers likewise |
//! | `tracing` | spans that follow OpenTelemetry's conventions for generative AI |
//! | `defmt` | `defmt::Format` for errors |

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

#[cfg(feature = "std")]
pub mod cancel;
pub mod guard;
pub mod json;
pub mod memory;
pub mod message;
pub mod model;
pub mod output;
pub mod pause;
pub mod poll;
pub mod retrieval;
pub mod schema;
pub mod service;
pub mod stream;
pub mod template;
#[cfg(feature = "std")]
pub mod testing;
#[cfg(feature = "std")]
pub mod threads;
pub mod tool;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

mod error;
mod event;
mod limits;
mod macros;
#[cfg(feature = "std")]
mod nesting;
mod panics;
mod pointers;
mod scope;
mod serialized;
mod text;
mod transcript;
#[cfg(feature = "std")]
mod waiting;

pub use error::{Error, ErrorKind, Result};
pub use event::{Event, Listener, Omission};
pub use limits::Limits;
#[doc(inline)]
pub use macros::{Describe, Template, service, tool, tools};
pub use model::{Model, Parameters};
use pointers::forward_through_pointers;
pub use schema::Describe;
pub use scope::Scope;
pub use service::{Outcome, Prompt, Service};
pub use text::Label;
pub use transcript::{Buffer, Heap, Stack};
