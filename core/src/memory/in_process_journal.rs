//! The paused turns of an `InProcessStore`.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use core::ops::Bound;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Entries, Journal, Swap};
use crate::Result;

#[derive(Default)]
pub(super) struct InProcessJournal(Mutex<BTreeMap<Box<str>, Entry>>);

struct Entry {
    conversation: Box<str>,
    revision: u64,
    bytes: Box<[u8]>,
}

impl InProcessJournal {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<Box<str>, Entry>> {
        // No code of the user's runs under the lock.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Journal for InProcessJournal {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        let mut entries = self.lock();
        if entries.get(swap.id()).map(|entry| entry.revision) != swap.expected() {
            return Ok(false);
        }
        match swap.replacement() {
            Some((revision, bytes)) => {
                let entry = Entry {
                    conversation: swap.conversation().into(),
                    revision,
                    bytes: bytes.into(),
                };
                entries.insert(swap.id().into(), entry)
            }
            None => entries.remove(swap.id()),
        };
        Ok(true)
    }

    fn entries(&self, wanted: &mut Entries<'_>) -> Result<()> {
        let start = wanted.after().map_or(Bound::Unbounded, Bound::Excluded);
        for (id, entry) in self.lock().range::<str, _>((start, Bound::Unbounded)) {
            let is_wanted =
                (wanted.conversation()).is_none_or(|wanted| wanted == &*entry.conversation);
            if is_wanted && !wanted.push(id, entry.revision, &entry.bytes) {
                break;
            }
        }
        Ok(())
    }
}
