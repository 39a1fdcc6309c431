//! Help for your tests.

#[cfg(feature = "std")]
mod contract;

#[cfg(feature = "std")]
pub use contract::{check_store, check_store_threads};
