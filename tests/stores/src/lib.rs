//! The crash tests, fixture contents and benchmarks that every database adapter shares.

pub mod bench;
pub mod fixture;
pub mod knowledge;
pub mod paused_fixture;
pub mod pausing;
pub mod processes;
pub mod server;
pub mod summaries;

use bespeak::memory::{Memory, Store};
use bespeak::message::Message;

/// An empty place for a store, such as a file or a schema, which goes away when it is dropped.
pub trait Place: Sized {
    /// The store under test.
    type Store: Store + Send + Sync + 'static;

    /// Makes a new one.
    fn create() -> Self;

    /// What another process needs to find it.
    fn address(&self) -> String;

    /// Opens the store at `address`.
    fn open(address: &str) -> Self::Store;

    /// Opens the store here.
    fn memory(&self) -> Memory {
        Memory::new(Self::open(&self.address()))
    }
}

/// A turn of two messages.
pub fn exchange(text: &str) -> [Message; 2] {
    [Message::user(text), Message::assistant(text)]
}

/// A name that no other test has, and that needs no quoting.
pub fn unique_name() -> String {
    format!("test_{:016x}", fastrand::u64(..))
}
