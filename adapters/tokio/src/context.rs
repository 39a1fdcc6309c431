//! Giving every thread of a call the runtime that made it.

use std::cell::Cell;

use bespeak::threads;
use tokio::runtime::Handle;

thread_local! {
    /// tokio cannot tell whether a thread may block, so the threads of a call are marked.
    static IS_IN_CALL: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn is_in_call() -> bool {
    IS_IN_CALL.get()
}

/// Runs `work` in the context of `runtime`, and likewise the parallel tools of its calls.
pub(crate) fn with_runtime<R>(runtime: Handle, work: impl FnOnce() -> R) -> R {
    let inherited = runtime.clone();
    let wrapper = move |work: &mut dyn FnMut()| enter(&inherited, work);
    enter(&runtime, || threads::with_wrapper(wrapper, work))
}

fn enter<R>(runtime: &Handle, work: impl FnOnce() -> R) -> R {
    /// A thread of the pool goes on to other work, also after a panic.
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_IN_CALL.set(self.0);
        }
    }

    let _restore = Restore(IS_IN_CALL.replace(true));
    let _context = runtime.enter();
    work()
}
