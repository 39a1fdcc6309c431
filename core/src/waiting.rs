//! Which thread waits for which, so that a wait that could never end becomes an error.

use alloc::vec::Vec;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

static WAITS: Mutex<Vec<Wait>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq)]
struct Wait {
    waiter: ThreadId,
    awaited: ThreadId,
}

fn waits() -> MutexGuard<'static, Vec<Wait>> {
    WAITS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Records a wait, until it is dropped.
pub(crate) struct Waiting(Wait);

impl Waiting {
    pub(crate) fn new(waiter: ThreadId, awaited: ThreadId) -> Self {
        let wait = Wait { waiter, awaited };
        waits().push(wait);
        Self(wait)
    }

    /// Whether the awaited thread itself waits for the waiter, through any number of others.
    pub(crate) fn is_deadlock(&self) -> bool {
        let waits = waits();
        let mut reached = alloc::vec![self.0.awaited];
        let mut visited = 0;
        while let Some(&thread) = reached.get(visited) {
            for wait in waits.iter().filter(|wait| wait.waiter == thread) {
                if !reached.contains(&wait.awaited) {
                    reached.push(wait.awaited);
                }
            }
            visited += 1;
        }
        reached.contains(&self.0.waiter)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let mut waits = waits();
        if let Some(index) = waits.iter().position(|wait| *wait == self.0) {
            waits.swap_remove(index);
        }
    }
}
