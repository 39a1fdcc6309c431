//! CPU time, and bytes held on the heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cpu_time::ThreadTime;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

pub(crate) fn held_megabytes() -> f64 {
    HELD.load(Relaxed) as f64 / 1e6
}

pub(crate) struct Cost {
    pub(crate) millis: f64,
    pub(crate) megabytes: f64,
    pub(crate) outcome: String,
}

pub(crate) const RUNS: usize = 3;

/// The fastest of [`RUNS`] runs.
pub(crate) fn measure(work: &dyn Fn() -> bespeak::Result<()>) -> Cost {
    let once = |_| {
        let before = HELD.load(Relaxed);
        PEAK.store(before, Relaxed);
        let start = ThreadTime::now();
        let result = work();
        Cost {
            millis: start.elapsed().as_secs_f64() * 1e3,
            megabytes: (PEAK.load(Relaxed) - before) as f64 / 1e6,
            outcome: result.map_or_else(|error| format!("{:?}", error.kind()), |()| "Ok".into()),
        }
    };
    (0..RUNS)
        .map(once)
        .min_by(|a, b| a.millis.total_cmp(&b.millis))
        .expect("a run")
}
