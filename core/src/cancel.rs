//! Stopping calls from another thread, or at a deadline.
//!
//! ```
//! use std::time::Duration;
//!
//! use bespeak::cancel::Cancel;
//! use bespeak::testing::ScriptedModel;
//! use bespeak::{ErrorKind, Prompt, Service};
//!
//! let service = Service::builder(ScriptedModel::new(["Hello"])).build()?;
//! let cancel = Cancel::after(Duration::from_secs(30));
//! let stop_button = cancel.clone();
//! stop_button.cancel();
//!
//! let answer = cancel.run(|| service.ask::<String>(Prompt::text("Hi")));
//! assert_eq!(answer.unwrap_err().kind(), ErrorKind::Cancelled);
//! # Ok::<(), bespeak::Error>(())
//! ```
//!
//! A tool, a model or a transport that takes long calls [`check`] now and then, or waits in [`sleep`].

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicBool, Ordering};
use core::time::Duration;
use std::time::Instant;

use crate::Result;
use crate::error::error;
use crate::nesting;

/// Stops the calls that are made inside its [`run`](Self::run), and those that their tools make.
/// Clones are the same handle.
///
/// A call that is stopped fails like any other: if a tool ran, its turn is stored.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<Signal>);

#[derive(Debug, Default)]
struct Signal {
    is_cancelled: AtomicBool,
    deadline: Option<Instant>,
    /// Handles that stop this one too.
    others: Vec<Cancel>,
}

impl Cancel {
    /// A handle with no deadline.
    pub fn new() -> Self {
        Self::default()
    }

    /// A handle that also stops its calls once `time` has passed from now. They then fail with
    /// [`Timeout`](crate::ErrorKind::Timeout).
    pub fn after(time: Duration) -> Self {
        Self(Arc::new(Signal {
            deadline: Instant::now().checked_add(time),
            ..Signal::default()
        }))
    }

    /// What can stop the work of this thread, if anything. Give it to a thread that helps with a call.
    pub fn current() -> Option<Self> {
        nesting::cancel()
    }

    /// Runs `work` on this thread, and stops the calls in it when told. Runs may nest.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        let in_force = match Self::current() {
            None => self.clone(),
            Some(outer) => Self(Arc::new(Signal {
                others: alloc::vec![self.clone(), outer],
                ..Signal::default()
            })),
        };
        nesting::with_cancel(in_force, work)
    }

    /// Stops the calls, now and from now on. They fail with [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// An error if the handle was cancelled or its deadline has passed.
    pub fn check(&self) -> Result<()> {
        if self.0.is_cancelled.load(Ordering::Relaxed) {
            return Err(error!(Cancelled, "the call was cancelled"));
        }
        if self.0.deadline.is_some_and(|end| Instant::now() >= end) {
            return Err(error!(Timeout, "the call's deadline has passed"));
        }
        self.0.others.iter().try_for_each(Self::check)
    }

    /// How long it is until the nearest deadline, if there is any.
    pub(crate) fn time_left(&self) -> Option<Duration> {
        let own = (self.0.deadline).map(|end| end.saturating_duration_since(Instant::now()));
        let others = self.0.others.iter().filter_map(Self::time_left);
        others.chain(own).min()
    }
}

/// An error if the call that this thread works for should stop. Pass it on.
pub fn check() -> Result<()> {
    Cancel::current().map_or(Ok(()), |cancel| cancel.check())
}

/// Waits for `time`, or returns the error of [`check`] within 20 ms of there being one.
pub fn sleep(time: Duration) -> Result<()> {
    const SLICE: Duration = Duration::from_millis(20);
    let Some(cancel) = Cancel::current() else {
        std::thread::sleep(time);
        return Ok(());
    };
    let start = Instant::now();
    loop {
        cancel.check()?;
        match time.saturating_sub(start.elapsed()) {
            Duration::ZERO => return Ok(()),
            left => std::thread::sleep(left.min(SLICE)),
        }
    }
}
