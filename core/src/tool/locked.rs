//! A toolbox with `&mut self` tools that threads share.

use alloc::sync::Arc;
use core::time::Duration;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use super::exclusive::{ToolsMut, busy};
use super::{Invocation, ToolSpec, Tools};
use crate::Result;
use crate::error::error;
use crate::waiting::Waiting;

/// A shared handle to a toolbox with `&mut self` tools. Threads take turns. A tool that calls back
/// into its own toolbox, directly or through [`Events`](crate::stream::Events), gets
/// [`Busy`](crate::ErrorKind::Busy), where a `Mutex` would hang.
///
/// ```
/// use bespeak::{tool::Locked, tools};
///
/// struct Counter(u32);
///
/// #[tools]
/// impl Counter {
///     #[tool]
///     fn count(&mut self) {
///         self.0 += 1;
///     }
/// }
///
/// let counter = Locked::new(Counter(0)); // give the service a clone
/// assert_eq!(counter.with(|counter| counter.0)?, 0);
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Debug)]
pub struct Locked<T>(Arc<Inner<T>>);

#[derive(Debug)]
struct Inner<T> {
    turnstile: Turnstile,
    /// Only the owner of the turnstile locks this, so it never waits.
    toolbox: Mutex<T>,
}

impl<T> Locked<T> {
    /// Wraps `toolbox`.
    pub fn new(toolbox: T) -> Self {
        Self(Arc::new(Inner {
            turnstile: Turnstile::default(),
            toolbox: Mutex::new(toolbox),
        }))
    }

    /// Runs `work` on the toolbox, once no other thread is using it.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        let _ownership = self.0.turnstile.enter()?;
        Ok(work(&mut lock(&self.0.toolbox)))
    }
}

impl<T> Clone for Locked<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ToolsMut> Tools for Locked<T> {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        let mut spec = *T::SPECS.get(index)?;
        spec.is_exclusive = true;
        Some(spec)
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        self.with(|toolbox| toolbox.call(invocation))?
    }
}

/// A lock that knows its owner, and so can tell a wait that would never end.
#[derive(Debug, Default)]
struct Turnstile {
    owner: Mutex<Option<ThreadId>>,
    freed: Condvar,
}

impl Turnstile {
    fn enter(&self) -> Result<Ownership<'_>> {
        const BETWEEN_CHECKS: Duration = Duration::from_millis(20);
        let this_thread = thread::current().id();
        let mut owner = lock(&self.owner);
        while let Some(other) = *owner {
            if other == this_thread {
                return Err(busy());
            }
            let waiting = Waiting::new(this_thread, other);
            let woken = self.freed.wait_timeout(owner, BETWEEN_CHECKS);
            (owner, _) = woken.unwrap_or_else(PoisonError::into_inner);
            if *owner == Some(other) {
                crate::cancel::check()?;
                if waiting.is_deadlock() {
                    return Err(error!(
                        Busy,
                        "the toolbox is in use by a call that waits for this one"
                    ));
                }
            }
        }
        *owner = Some(this_thread);
        Ok(Ownership(self))
    }
}

/// Gives up ownership even if the tool panics.
struct Ownership<'a>(&'a Turnstile);

impl Drop for Ownership<'_> {
    fn drop(&mut self) {
        *lock(&self.0.owner) = None;
        self.0.freed.notify_one();
    }
}

/// A tool that panicked must not take the service down with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
