//! The handle through which async code calls a service.

use std::sync::Arc;
use std::{fmt, thread};

use bespeak::{Error, Listener};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;

use crate::task::Task;
use crate::updates::{self, Updates};

/// Half of tokio's default blocking pool, which leaves the rest to files and name lookups.
const DEFAULT_MAX_CALLS: usize = 256;

/// A service that async code can call. Clones share the service, and the bound on its calls.
///
/// It may hold anything that blocks, such as a [`Memory`](bespeak::memory::Memory) or a struct of several
/// services. The last clone drops that outside the runtime and waits until it is gone, so it may own a
/// runtime itself, as a client of the `postgres` crate does.
pub struct Async<S: Send> {
    service: Arc<DroppedOutside<S>>,
    permits: Arc<Semaphore>,
}

impl<S: Send + Sync + 'static> Async<S> {
    /// Wraps `service`. Up to 256 calls run at once.
    pub fn new(service: S) -> Self {
        Self {
            service: Arc::new(DroppedOutside(Some(service))),
            permits: Arc::new(Semaphore::new(DEFAULT_MAX_CALLS)),
        }
    }

    /// Lets `count` calls run at once. Further ones wait in order, and hold no thread meanwhile. Clones
    /// that were made earlier keep their own bound. With zero, each call is a
    /// [`Config`](bespeak::ErrorKind::Config) error.
    ///
    /// A call that is made inside another under the same bound does not wait, since that could deadlock.
    /// If the bound is reached it is a [`Busy`](bespeak::ErrorKind::Busy) error, so make such a call
    /// through [`blocking`](Self::blocking).
    ///
    /// Keep the sum of all bounds below the runtime's
    /// [`max_blocking_threads`](tokio::runtime::Builder::max_blocking_threads), which is 512 by default.
    /// `tokio::fs` and name lookups use the same threads, so if calls hold them all, a tool that awaits
    /// one of those waits until some call ends or is cancelled.
    #[must_use]
    pub fn with_max_calls(mut self, count: usize) -> Self {
        self.permits = Arc::new(Semaphore::new(count.min(Semaphore::MAX_PERMITS)));
        if count == 0 {
            self.permits.close();
        }
        self
    }

    /// Runs `work` on a blocking thread, and gives what it returns. If it panics, so does this.
    ///
    /// Dropping the future, or shutting the runtime down, [cancels](bespeak::cancel) the calls in `work`.
    /// They then close their turns in the background, which a runtime that is dropped waits for. Work
    /// that was still waiting for a thread never starts.
    pub async fn call<T, E>(
        &self,
        work: impl FnOnce(&S) -> Result<T, E> + Send + 'static,
    ) -> Result<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        self.spawn(work).await
    }

    /// Starts `work` as [`call`](Self::call) does, with a listener to pass to a `#[stream]` parameter.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn stream<T, E>(
        &self,
        work: impl FnOnce(&S, &mut dyn Listener) -> Result<T, E> + Send + 'static,
    ) -> Updates<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let (mut listener, events) = updates::channel();
        let task = self.spawn(move |service| work(service, &mut listener));
        Updates::new(events, task)
    }

    /// The service itself, whose methods block. A tool calls another service through this, so that the
    /// inner call shares the outer one's thread, budget and usage.
    pub fn blocking(&self) -> &S {
        match &self.service.0 {
            Some(service) => service,
            None => unreachable!("the service is taken only when it is dropped"),
        }
    }

    fn spawn<T, E>(&self, work: impl FnOnce(&S) -> Result<T, E> + Send + 'static) -> Task<T, E>
    where
        T: Send + 'static,
        E: From<Error> + Send + 'static,
    {
        let this = self.clone();
        Task::spawn(self.permits.clone(), move || work(this.blocking()))
    }
}

impl<S: Send> Clone for Async<S> {
    fn clone(&self) -> Self {
        Self {
            service: self.service.clone(),
            permits: self.permits.clone(),
        }
    }
}

impl<S: Send> fmt::Debug for Async<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Async")
            .field("free_calls", &self.permits.available_permits())
            .finish_non_exhaustive()
    }
}

/// tokio panics if async code drops a runtime or blocks on one, which a service's `Drop` may do.
struct DroppedOutside<S: Send>(Option<S>);

impl<S: Send> Drop for DroppedOutside<S> {
    fn drop(&mut self) {
        let Ok(runtime) = Handle::try_current() else {
            return;
        };
        // `spawn_blocking` would not do: while the runtime shuts down, it drops its closure in place.
        thread::scope(|scope| {
            // If no thread can start, the service is dropped here after all.
            let _ = thread::Builder::new().spawn_scoped(scope, || {
                let _context = runtime.enter();
                self.0 = None;
            });
        });
    }
}
