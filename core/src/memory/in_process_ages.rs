//! Which conversation of an `InProcessStore` has been idle longest.

use alloc::collections::VecDeque;
use alloc::sync::Arc;

/// Each conversation under the position of its newest turn, so the idlest is first.
///
/// Positions only rise, so a queue stays sorted. A removal leaves a gap, and the gaps are closed
/// once they are the greater half. A `BTreeMap` would do, at 20 KB more in every program.
#[derive(Default)]
pub(super) struct Ages {
    queue: VecDeque<(u64, Option<Arc<str>>)>,
    gaps: usize,
}

impl Ages {
    /// `position` must be above all earlier ones.
    pub(super) fn push(&mut self, position: u64, id: Arc<str>) {
        self.queue.push_back((position, Some(id)));
    }

    pub(super) fn remove(&mut self, position: u64) -> Option<Arc<str>> {
        let index = self.queue.binary_search_by_key(&position, |entry| entry.0);
        let id = self.queue.get_mut(index.ok()?)?.1.take()?;
        self.gaps += 1;
        if self.gaps > self.queue.len() / 2 {
            self.queue.retain(|entry| entry.1.is_some());
            self.gaps = 0;
        }
        Some(id)
    }

    pub(super) fn pop_idlest(&mut self) -> Option<Arc<str>> {
        loop {
            match self.queue.pop_front()? {
                (_, Some(id)) => return Some(id),
                (_, None) => self.gaps -= 1,
            }
        }
    }
}
