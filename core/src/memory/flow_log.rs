//! What the calls of a flow tell it.

use core::sync::atomic::{AtomicBool, Ordering};

#[derive(Debug, Default)]
pub(crate) struct FlowLog {
    has_refused_input: AtomicBool,
}

impl FlowLog {
    pub(crate) fn refuse_input(&self) {
        self.has_refused_input.store(true, Ordering::Relaxed);
    }

    #[cfg(feature = "alloc")]
    pub(super) fn has_refused_input(&self) -> bool {
        self.has_refused_input.load(Ordering::Relaxed)
    }
}
