//! Giving every thread of a call the runtime that made it, and the bounds that it counts against.

use std::cell::RefCell;
use std::sync::Arc;

use bespeak::threads;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

/// The bounds in which a call, and the calls that it was made in, each hold a permit.
pub(crate) type Bounds = Vec<Arc<Semaphore>>;

thread_local! {
    /// Empty outside a call.
    static BOUNDS: RefCell<Bounds> = const { RefCell::new(Vec::new()) };
}

/// tokio cannot tell whether a thread may block, so the threads of a call are marked.
pub(crate) fn is_in_call() -> bool {
    BOUNDS.with_borrow(|bounds| !bounds.is_empty())
}

pub(crate) fn bounds() -> Bounds {
    BOUNDS.with_borrow(Vec::clone)
}

/// Runs `work` in the context of `runtime`, and likewise the parallel tools of its calls.
pub(crate) fn in_call<R>(runtime: Handle, bounds: Bounds, work: impl FnOnce() -> R) -> R {
    let inherited = (runtime.clone(), bounds.clone());
    let wrapper = move |work: &mut dyn FnMut()| enter(&inherited.0, inherited.1.clone(), work);
    enter(&runtime, bounds, || threads::with_wrapper(wrapper, work))
}

fn enter<R>(runtime: &Handle, bounds: Bounds, work: impl FnOnce() -> R) -> R {
    /// A thread of the pool goes on to other work, also after a panic.
    struct Restore(Bounds);

    impl Drop for Restore {
        fn drop(&mut self) {
            BOUNDS.set(std::mem::take(&mut self.0));
        }
    }

    let _restore = Restore(BOUNDS.replace(bounds));
    let _context = runtime.enter();
    work()
}
