//! bespeak-embedded through its public API.

mod flash;
mod http;
mod link;
