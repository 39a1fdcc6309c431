//! Every test talks to a transport that answers from memory. Nothing opens a socket.

mod allocations;
mod basic;
mod borrowed;
mod calls;
mod capabilities;
mod embeddings;
mod errors;
mod in_parts;
mod json;
mod moderation;
#[cfg(feature = "std")]
mod polled;
mod reasoning;
mod replies;
mod reported;
mod requests;
mod rerank;
mod settings;
mod support;
mod tool_media;
