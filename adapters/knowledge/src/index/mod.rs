//! Where passages are kept and found. Implement [`Index`] to use another database, and test it
//! with [`testing::check_index`](crate::testing::check_index).
//!
//! The knowledge base does the rest: it splits, embeds, applies minimum scores and fuses rankings.
//! No text that it hands to an index holds a NUL, and every vector has length 1.

mod entry;
mod lookup;
mod memory;
mod stored;

use std::sync::Arc;

use bespeak::Result;
pub use entry::{Chunk, Entry, Fingerprint, Key};
pub use lookup::{Hit, Lookup, Needle};
pub use memory::MemoryIndex;
pub use stored::Stored;

/// A way to find passages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// By the words that they share with the question.
    Keywords,
    /// By the cosine between their vector and the question's.
    Vectors,
}

/// A store of passages that can be searched. Its own failures are of the kind
/// [`Retrieval`](bespeak::ErrorKind::Retrieval).
pub trait Index: Send + Sync {
    /// Whether it can search this way.
    fn supports(&self, method: Method) -> bool;

    /// Stores a document in place of any with the same key, all at once: a search sees the old
    /// passages or the new ones, and a failure changes nothing.
    ///
    /// The first entry's [`Fingerprint`] is kept for good. Every later one is
    /// [checked](Fingerprint::check) against it.
    fn replace(&self, entry: &Entry<'_>) -> Result<()>;

    /// Removes a document, and tells whether it was there.
    fn remove(&self, key: &Key) -> Result<bool>;

    /// The ids of a tenant's documents, in any order.
    fn list(&self, tenant: &str) -> Result<Vec<String>>;

    /// The best passages among those that the lookup's filter admits, best first. The filter
    /// applies before the limit. An index that has never held anything finds nothing.
    fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Hit>>;

    /// Gives a document back, so that syncing a folder need not embed what is unchanged. An index
    /// that leaves this out has every file embedded each time.
    fn stored(&self, key: &Key) -> Result<Option<Stored>> {
        let _ = key;
        Ok(None)
    }
}

macro_rules! forward_through {
    ($($pointer:ident),+) => {$(
        impl<T: Index + ?Sized> Index for $pointer<T> {
            fn supports(&self, method: Method) -> bool {
                T::supports(self, method)
            }

            fn replace(&self, entry: &Entry<'_>) -> Result<()> {
                T::replace(self, entry)
            }

            fn remove(&self, key: &Key) -> Result<bool> {
                T::remove(self, key)
            }

            fn list(&self, tenant: &str) -> Result<Vec<String>> {
                T::list(self, tenant)
            }

            fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Hit>> {
                T::search(self, lookup)
            }

            fn stored(&self, key: &Key) -> Result<Option<Stored>> {
                T::stored(self, key)
            }
        }
    )+};
}

forward_through!(Arc, Box);
