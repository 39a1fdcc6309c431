//! Checks on what goes in and what comes out.

mod moderation;

pub use moderation::{Moderator, Review};
