//! What the calls of a flow tell it, so that it can store a true record.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};

/// The most bytes that the list of tools takes in a note.
const CAPACITY: usize = 1024;

/// It is made of atomics because a flow is `Sync`, and without std there is no lock.
pub(crate) struct FlowLog {
    has_refused_input: AtomicBool,
    has_failed_after_tool: AtomicBool,
    /// Text such as `pay succeeded, `, for each tool that ran.
    tools: [AtomicU8; CAPACITY],
    tools_len: AtomicUsize,
}

impl FlowLog {
    pub(super) fn new() -> Self {
        Self {
            has_refused_input: AtomicBool::new(false),
            has_failed_after_tool: AtomicBool::new(false),
            tools: [const { AtomicU8::new(0) }; CAPACITY],
            tools_len: AtomicUsize::new(0),
        }
    }

    /// A call's input was refused, or could not be checked.
    pub(crate) fn refuse_input(&self) {
        self.has_refused_input.store(true, Relaxed);
    }

    /// A call failed after it had run a tool.
    pub(crate) fn fail_after_tool(&self) {
        self.has_failed_after_tool.store(true, Relaxed);
    }

    pub(crate) fn add_tool(&self, name: &str, ending: &str) {
        self.add_entry(&alloc::format!("{name} {ending}, "));
    }

    /// Takes over the log of a flow that ran inside this one.
    pub(super) fn add_inner(&self, inner: &Self) {
        if inner.has_refused_input() {
            self.refuse_input();
        }
        if inner.has_failed_after_tool() {
            self.fail_after_tool();
        }
        if let Some(tools) = inner.tools() {
            self.add_entry(&alloc::format!("{tools}, "));
        }
    }

    fn add_entry(&self, entry: &str) {
        let start = self.claim(entry.len());
        if let Some(room) = self.tools.get(start..start + entry.len()) {
            for (slot, byte) in room.iter().zip(entry.bytes()) {
                slot.store(byte, Relaxed);
            }
        }
    }

    #[cfg(target_has_atomic = "ptr")]
    fn claim(&self, len: usize) -> usize {
        self.tools_len.fetch_add(len, Relaxed)
    }

    #[cfg(not(target_has_atomic = "ptr"))]
    fn claim(&self, len: usize) -> usize {
        let start = self.tools_len.load(Relaxed);
        self.tools_len.store(start + len, Relaxed);
        start
    }

    pub(super) fn has_refused_input(&self) -> bool {
        self.has_refused_input.load(Relaxed)
    }

    pub(super) fn has_failed_after_tool(&self) -> bool {
        self.has_failed_after_tool.load(Relaxed)
    }

    /// The tools that ran and how each ended, if any did.
    pub(super) fn tools(&self) -> Option<String> {
        let len = self.tools_len.load(Relaxed);
        let bytes = self.tools.iter().map(|slot| slot.load(Relaxed));
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        let listed = String::from_utf8_lossy(&bytes);
        match len {
            0 => None,
            1..=CAPACITY => Some(listed.trim_end_matches(", ").into()),
            _ => Some(alloc::format!("{listed}and more")),
        }
    }
}

impl fmt::Debug for FlowLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlowLog").finish_non_exhaustive()
    }
}
