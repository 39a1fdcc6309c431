//! Loopback servers that stand in for hosted providers, and refuse what those are known to refuse.
//!
//! Each [`Rule`] names its source. None was checked against the provider itself, and a provider may
//! have rules that are not here. Nothing in this crate reads bespeak's own table of models.

pub mod models;

mod anthropic;
mod chat;
mod gemini;
mod json;
mod responses;
mod rule;
mod schema;
mod script;
mod server;

pub use rule::{Api, Rule};
pub use script::{COMMENTARY, REASONING};
pub use server::{Logged, StandIn};

/// The key that every stand-in is given.
pub const KEY: &str = "sk-Hm37cQx9Tz52LbVw80Ne";
