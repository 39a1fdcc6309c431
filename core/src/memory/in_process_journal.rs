//! The paused turns of an `InProcessStore`.

use alloc::boxed::Box;
use alloc::vec::Vec;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Entries, Journal, Swap};
use crate::Result;

/// The entries are sorted by id. Few turns wait at a time, and a `BTreeMap` would add 20 KB to
/// every program that has a memory.
#[derive(Default)]
pub(super) struct InProcessJournal(Mutex<Vec<Entry>>);

struct Entry {
    id: Box<str>,
    conversation: Box<str>,
    revision: u64,
    bytes: Box<[u8]>,
}

impl InProcessJournal {
    fn lock(&self) -> MutexGuard<'_, Vec<Entry>> {
        // No code of the user's runs under the lock.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Journal for InProcessJournal {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        let mut entries = self.lock();
        let index = entries.partition_point(|entry| &*entry.id < swap.id());
        let old = entries.get_mut(index).filter(|old| &*old.id == swap.id());
        if old.as_ref().map(|old| old.revision) != swap.expected() {
            return Ok(false);
        }
        let new = swap.replacement().map(|(revision, bytes)| Entry {
            id: swap.id().into(),
            conversation: swap.conversation().into(),
            revision,
            bytes: bytes.into(),
        });
        match (old, new) {
            (Some(old), Some(new)) => *old = new,
            (Some(_), None) => drop(entries.remove(index)),
            (None, Some(new)) => entries.insert(index, new),
            (None, None) => {}
        }
        Ok(true)
    }

    fn entries(&self, wanted: &mut Entries<'_>) -> Result<()> {
        let entries = self.lock();
        let start = entries.partition_point(|entry| Some(&*entry.id) <= wanted.after());
        for entry in entries.iter().skip(start) {
            let is_wanted =
                (wanted.conversation()).is_none_or(|wanted| wanted == &*entry.conversation);
            if is_wanted && !wanted.push(&entry.id, entry.revision, &entry.bytes) {
                break;
            }
        }
        Ok(())
    }
}
