//! One call, from waiting for a thread to its result.

use std::panic::resume_unwind;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bespeak::cancel::Cancel;
use bespeak::{Error, ErrorKind};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::{JoinError, JoinHandle, spawn_blocking};
use tracing::Span;

use crate::context::{self, in_call};

/// Work on a blocking thread, which is cancelled when this is dropped.
#[derive(Debug)]
pub(crate) struct Task<T, E> {
    /// Waits for a permit, and then for the thread. As a task of its own it is dropped when the runtime
    /// shuts down, and so cancels the work, wherever the `Task` is kept.
    supervisor: JoinHandle<Result<T, E>>,
    /// `None` if the work is to go on without this.
    cancel: Option<Cancel>,
}

impl<T: Send + 'static, E: From<Error> + Send + 'static> Task<T, E> {
    pub(crate) fn spawn(
        permits: Arc<Semaphore>,
        work: impl FnOnce() -> Result<T, E> + Send + 'static,
    ) -> Self {
        let (cancel, span) = (Cancel::new(), Span::current());
        let own_cancel = Some(cancel.clone());
        let mut bounds = context::bounds();
        let is_nested = bounds.iter().any(|bound| Arc::ptr_eq(bound, &permits));
        bounds.push(permits.clone());
        let supervisor = tokio::spawn(async move {
            let _cancel = CancelOnDrop(cancel.clone());
            let permit = match is_nested {
                // Every permit may belong to a call that waits for an inner one, as the outer call does.
                true => permits.try_acquire_owned().map_err(|_| would_deadlock())?,
                false => permits.acquire_owned().await.map_err(|_| no_permits())?,
            };
            let thread = spawn_blocking(move || {
                // A cancelled call counts against the bound until it has given its thread back.
                let _permit = permit;
                cancel.check()?;
                span.in_scope(|| in_call(Handle::current(), bounds, || cancel.run(work)))
            });
            flatten(thread.await)
        });
        Self {
            supervisor,
            cancel: own_cancel,
        }
    }
}

impl<T, E> Task<T, E> {
    pub(crate) fn detach(&mut self) {
        self.cancel = None;
    }
}

impl<T, E: From<Error>> Future for Task<T, E> {
    type Output = Result<T, E>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let joined = ready!(Pin::new(&mut self.supervisor).poll(context));
        Poll::Ready(flatten(joined))
    }
}

impl<T, E> Drop for Task<T, E> {
    fn drop(&mut self) {
        if let Some(cancel) = &self.cancel {
            cancel.cancel();
            self.supervisor.abort();
        }
    }
}

#[derive(Debug)]
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn flatten<T, E: From<Error>>(joined: Result<Result<T, E>, JoinError>) -> Result<T, E> {
    joined.unwrap_or_else(|error| match error.try_into_panic() {
        Ok(panic) => resume_unwind(panic),
        Err(_) => Err(Error::new(ErrorKind::Cancelled, "the tokio runtime has shut down").into()),
    })
}

fn no_permits() -> Error {
    let message = "no call can run, since `with_max_calls` was given zero";
    Error::new(ErrorKind::Config, message)
}

fn would_deadlock() -> Error {
    let message = "`with_max_calls` is reached, and a call made inside another of the same `Async` \
        could wait for ever: make it through `Async::blocking`";
    Error::new(ErrorKind::Busy, message)
}
