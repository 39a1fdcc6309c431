//! Conditions and loops, as Handlebars writes them.
//!
//! [`tokens`] finds the tags among a template's text and variables, [`check`] sees that they nest,
//! and [`resolve`] says what a name means inside loops. Nothing builds a tree: a renderer repeats a
//! loop's body by cloning the iterator.

#![expect(
    clippy::exhaustive_enums,
    clippy::exhaustive_structs,
    reason = "users pin this exact version"
)]

mod check;
mod scope;
mod tag;
mod tokens;

pub use check::{MAX_DEPTH, Mistake, check};
pub use scope::{Loop, LoopVariable, Meaning, resolve};
pub use tag::{Block, Condition, Problem, Tag};
pub use tokens::{Token, Tokens, tokens};
