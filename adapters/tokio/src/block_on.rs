//! Awaiting from the synchronous code of a call.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use bespeak::{Error, Result, cancel};

use crate::context;

/// A `Cancel` wakes nobody, so a wait looks at it this often.
const BETWEEN_CHECKS: Duration = Duration::from_millis(20);

/// Awaits `future` in a tool, or in a model, store, guard or retriever of yours.
///
/// The future runs on this thread, so it may borrow and need not be `Send`. Its sockets, timers and
/// tasks belong to the runtime that made the call, also in parallel tools and nested services.
///
/// # Errors
///
/// If the call is cancelled or passes its deadline, the future is dropped within 20 ms. Return the
/// error from the tool, so that history says that its work may be half done.
///
/// # Panics
///
/// Outside [`Async::call`](crate::Async::call) and [`Async::stream`](crate::Async::stream). As an error,
/// that mistake would go to the model and not to you.
#[track_caller]
pub fn block_on<F: IntoFuture>(future: F) -> Result<F::Output> {
    assert!(
        context::is_in_call(),
        "`bespeak_tokio::block_on` has no runtime to await on: wrap the service in \
         `bespeak_tokio::Async`, and call it through `call` or `stream`"
    );
    // `Handle::block_on` could look at the `Cancel` only by a timer, which a runtime need not have.
    let mut future = pin!(future.into_future());
    let signal = Arc::new(Signal {
        thread: thread::current(),
        is_woken: AtomicBool::new(false),
    });
    let waker = Waker::from(signal.clone());
    cancel::check()?;
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return Ok(output);
        }
        signal.wait().map_err(interrupted)?;
    }
}

struct Signal {
    thread: Thread,
    is_woken: AtomicBool,
}

impl Signal {
    fn wait(&self) -> Result<()> {
        loop {
            // The check comes after the waking: a runtime that shuts down cancels its calls and then
            // wakes its timers, which panic if they are polled.
            let is_woken = self.is_woken.swap(false, Ordering::Acquire);
            cancel::check()?;
            if is_woken {
                return Ok(());
            }
            thread::park_timeout(BETWEEN_CHECKS);
        }
    }
}

impl Wake for Signal {
    fn wake(self: Arc<Self>) {
        self.is_woken.store(true, Ordering::Release);
        self.thread.unpark();
    }
}

/// The next turn's model reads this, and must not take it to mean that nothing happened.
fn interrupted(cause: Error) -> Error {
    let message = format_args!("{cause}; the work had begun, and may have taken effect");
    Error::new(cause.kind(), message)
}
