//! Carrying thread-local state to the threads that run your code for a call: those of parallel tools, and
//! that of [`Events`](crate::stream::Events).
//!
//! This is how `bespeak-tokio` gives every tool its runtime. For the data of one call, such as its user,
//! prefer a `#[context]` parameter.
//!
//! ```
//! use std::cell::Cell;
//!
//! use bespeak::{stream::Events, threads};
//!
//! thread_local!(static REQUEST: Cell<u32> = const { Cell::new(0) });
//!
//! let in_request_7 = |work: &mut dyn FnMut()| {
//!     REQUEST.set(7);
//!     work();
//! };
//! let events = threads::with_wrapper(in_request_7, || Events::spawn(|_| REQUEST.get()));
//! assert_eq!(events.finish(), 7);
//! ```

use alloc::sync::Arc;

use crate::nesting;

pub(crate) type Wrapper = Arc<dyn Fn(&mut dyn FnMut()) + Send + Sync>;

/// Runs `work` on this thread. Each thread that is started for the calls in it, at any depth, hands its
/// work to `wrapper`, which must run that once. Wrappers may nest, and the outer one comes first.
pub fn with_wrapper<R>(
    wrapper: impl Fn(&mut dyn FnMut()) + Send + Sync + 'static,
    work: impl FnOnce() -> R,
) -> R {
    let in_force: Wrapper = match nesting::wrapper() {
        None => Arc::new(wrapper),
        Some(outer) => Arc::new(move |work| outer(&mut || wrapper(work))),
    };
    nesting::with_wrapper(in_force, work)
}

/// Runs the `work` of a new thread in the wrapper that it inherited.
pub(crate) fn wrapped<R>(work: impl FnOnce() -> R) -> R {
    let Some(wrapper) = nesting::wrapper() else {
        return work();
    };
    let (mut work, mut result) = (Some(work), None);
    wrapper(&mut || {
        if let Some(work) = work.take() {
            result = Some(work());
        }
    });
    result.expect("a wrapper of `threads::with_wrapper` must run the work that it is given")
}
