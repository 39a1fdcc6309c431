//! Toolboxes whose tools take `&mut self`, in a service whose methods take `&self`.

#![allow(missing_docs, reason = "only generated code names these")]

use core::cell::RefCell;

use super::{Invocation, ToolSpec, Tools};
use crate::error::error;
use crate::{Error, Result};

pub trait ToolsMut {
    const SPECS: &'static [ToolSpec<'static>];

    fn call(&mut self, invocation: &mut Invocation<'_>) -> Result<()>;
}

fn busy() -> Error {
    error!(Busy, "the toolbox is already in use on this thread")
}

/// Give the service a reference to the cell to reach the same state between turns.
impl<T: ToolsMut> Tools for RefCell<T> {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        T::SPECS.get(index).copied()
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        self.try_borrow_mut().map_err(|_| busy())?.call(invocation)
    }
}

#[cfg(feature = "std")]
pub use locked::Locked;

#[cfg(feature = "std")]
mod locked {
    use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
    use std::thread::{self, ThreadId};

    use super::{Invocation, Result, ToolSpec, Tools, ToolsMut, busy};

    /// A shared handle to a toolbox with `&mut self` tools. Threads take turns; a tool that calls back
    /// into its own toolbox gets [`Busy`](crate::ErrorKind::Busy), where a `Mutex` would hang.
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
        owner: Mutex<Option<ThreadId>>,
        toolbox: Mutex<T>,
    }

    /// Gives up ownership even if the tool panics.
    struct Ownership<'a>(&'a Mutex<Option<ThreadId>>);

    impl Drop for Ownership<'_> {
        fn drop(&mut self) {
            *lock(self.0) = None;
        }
    }

    /// A tool that panicked must not take the service down with it.
    fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
        mutex.lock().unwrap_or_else(PoisonError::into_inner)
    }

    impl<T> Locked<T> {
        /// Wraps `toolbox`.
        pub fn new(toolbox: T) -> Self {
            Self(Arc::new(Inner {
                owner: Mutex::new(None),
                toolbox: Mutex::new(toolbox),
            }))
        }

        /// Runs `work` on the toolbox, once no other thread is using it.
        pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Result<R> {
            let this_thread = Some(thread::current().id());
            if *lock(&self.0.owner) == this_thread {
                return Err(busy());
            }
            let mut toolbox = lock(&self.0.toolbox);
            *lock(&self.0.owner) = this_thread;
            let _ownership = Ownership(&self.0.owner);
            Ok(work(&mut toolbox))
        }
    }

    impl<T> Clone for Locked<T> {
        fn clone(&self) -> Self {
            Self(Arc::clone(&self.0))
        }
    }

    impl<T: ToolsMut> Tools for Locked<T> {
        fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
            T::SPECS.get(index).copied()
        }

        fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
            self.with(|toolbox| toolbox.call(invocation))?
        }
    }
}
