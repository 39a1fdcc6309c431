//! Which call tries to summarise a conversation: one at a time, and fewer after each failure.
//!
//! A failed attempt uses some of its call's time and budget. If every call made one, a summariser
//! that is down could fail them all.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The most calls in a row that go on without trying.
const LONGEST_PAUSE: usize = 15;

/// Beyond this many conversations that have failed, one is forgotten.
const MAX_SETBACKS: usize = 10_000;

#[derive(Default)]
pub(super) struct Attempts(Mutex<Conversations>);

#[derive(Default)]
struct Conversations {
    in_progress: BTreeSet<String>,
    setbacks: BTreeMap<String, Setback>,
}

/// Pauses are counted in calls.
#[derive(Default)]
struct Setback {
    pause_left: usize,
    next_pause: usize,
}

impl Attempts {
    /// `None` if another call is trying, or if this one falls in a pause.
    pub(super) fn begin<'a>(&'a self, conversation: &'a str) -> Option<Attempt<'a>> {
        let mut all = self.lock();
        if let Some(setback) = all.setbacks.get_mut(conversation)
            && setback.pause_left > 0
        {
            setback.pause_left -= 1;
            return None;
        }
        (all.in_progress.insert(conversation.into())).then(|| Attempt {
            attempts: self,
            conversation,
        })
    }

    fn lock(&self) -> MutexGuard<'_, Conversations> {
        // Nothing can panic under this lock.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Lets the next call try when it is dropped, so also when the model panics.
pub(super) struct Attempt<'a> {
    attempts: &'a Attempts,
    conversation: &'a str,
}

impl Attempt<'_> {
    pub(super) fn end(self, has_succeeded: bool) {
        let setbacks = &mut self.attempts.lock().setbacks;
        let earlier = setbacks.remove(self.conversation).unwrap_or_default();
        if has_succeeded {
            return;
        }
        if setbacks.len() >= MAX_SETBACKS {
            setbacks.pop_first();
        }
        let setback = Setback {
            pause_left: earlier.next_pause,
            next_pause: LONGEST_PAUSE.min(2 * earlier.next_pause + 1),
        };
        setbacks.insert(self.conversation.into(), setback);
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        self.attempts.lock().in_progress.remove(self.conversation);
    }
}
