//! Turns that never block: for an async executor, or the main loop of a firmware.
//!
//! This is the seam that drivers are written against, and it knows no runtime. `bespeak-embedded` has
//! one driver, `AsyncHttp`. Services and tools are declared as always. Two parts differ:
//!
//! - The model does not wait. When it [can](crate::model::Call::can_wait), it returns an error of the kind
//!   [`Pending`](crate::ErrorKind::Pending), and the driver does the waiting.
//! - The service's buffer is a [`PollBuffer`], where the turn stays meanwhile.
//!
//! Each [poll](PolledCall::poll) calls the service's method again, and the turn goes on where it was.
//! Nothing is rendered, checked, run or told to a listener twice.
//!
//! ```
//! use std::cell::Cell;
//! use std::task::Poll;
//!
//! use bespeak::poll::PollBuffer;
//! use bespeak::{Error, ErrorKind, Result, Stack, model, service};
//!
//! #[service]
//! trait Echo {
//!     fn say(&self, message: &str) -> Result<String>;
//! }
//!
//! let mailbox = Cell::new(None);
//! let model = model::from_fn(|call| match mailbox.take() {
//!     Some(text) => call.reply().text(text),
//!     None => Err(Error::new(ErrorKind::Pending, "no reply yet")),
//! });
//! let buffer = PollBuffer::<Stack<512>>::new();
//! let echo = EchoService::builder(model).buffer(&buffer).build_inline()?;
//!
//! let mut call = buffer.start(|| echo.say("Hello"))?;
//! assert!(call.poll().is_pending());
//! mailbox.set(Some("Hello to you"));
//! assert_eq!(call.poll()?, Poll::Ready("Hello to you".to_owned()));
//! # Ok::<(), Error>(())
//! ```

use core::fmt;
use core::task::Poll;

use bespeak_syntax::TryLock;

use crate::error::error;
use crate::pause::Storage;
use crate::pause::storage::{Holder, Room};
use crate::service::{Opening, Polled, Polls, Stage};
use crate::transcript::{Bytes, Lend};
use crate::{Error, Heap, Result};

/// A [`Buffer`](crate::Buffer) that keeps its turn from one poll to the next, on the [`Heap`] or in the
/// `N` bytes of a [`Stack<N>`](crate::Stack). Give the service a reference to it.
///
/// It holds one turn at a time, so each of several calls at once needs its own buffer and service.
/// With `std` it is `Sync`, and a driver's future can be `Send`.
pub struct PollBuffer<S: Holder = Heap>(TryLock<Inside<S>>);

struct Inside<S: Holder> {
    bytes: S::Bytes,
    polled: Polled,
}

impl<S: Storage> PollBuffer<S> {
    /// A buffer with no turn in it.
    pub fn new() -> Self {
        Self(TryLock::new(Inside {
            bytes: Room::empty(),
            polled: Polled::default(),
        }))
    }

    /// Begins a call, which does nothing until it is polled. Another call in progress is a
    /// [`Busy`](crate::ErrorKind::Busy) error.
    ///
    /// `call` runs at every poll. It must make the same single call, of a service that has this buffer,
    /// and do nothing else. Its result counts only once the turn has ended.
    pub fn start<A, F: FnMut() -> Result<A>>(&self, call: F) -> Result<PolledCall<'_, A, F>> {
        let mut inside = self.0.try_lock().ok_or_else(busy)?;
        if inside.polled.stage != Stage::Unused {
            return Err(busy());
        }
        inside.polled.stage = Stage::Resting;
        Ok(PolledCall {
            buffer: self,
            call: Some(call),
        })
    }
}

impl<S: Storage> Default for PollBuffer<S> {
    fn default() -> Self {
        Self::new()
    }
}

impl<S: Storage> Polls for PollBuffer<S> {
    fn with_polled(&self, work: &mut dyn FnMut(&mut Polled)) {
        if let Some(mut inside) = self.0.try_lock() {
            work(&mut inside.polled);
        }
    }

    fn poll_turn(&self, opening: Opening<'_, '_>) -> Result<()> {
        let inside = &mut *self.0.try_lock().ok_or_else(busy)?;
        inside.polled.advance(inside.bytes.lend(), opening)
    }
}

impl<S: Storage> Lend for &PollBuffer<S> {
    fn lend(&self, _: &mut dyn FnMut(Bytes<'_>) -> Result<()>) -> Result<()> {
        Err(error!(Config, "a `PollBuffer` serves only polled calls"))
    }

    fn polls(&self) -> Option<&dyn Polls> {
        Some(*self)
    }
}

fn busy() -> Error {
    error!(Busy, "the buffer is in use by another call")
}

/// A call in progress. Dropping it cancels the turn: one in which a tool has run is closed and stored.
#[must_use = "the call does nothing until it is polled"]
pub struct PolledCall<'a, A, F: FnMut() -> Result<A>> {
    buffer: &'a dyn SharedPolls,
    /// `None` once the call has ended.
    call: Option<F>,
}

/// Under `std` the buffer is `Sync`, so that a call can move between threads.
#[cfg(feature = "std")]
trait SharedPolls: Polls + Sync {}
#[cfg(not(feature = "std"))]
trait SharedPolls: Polls {}

impl<S: Storage> SharedPolls for PollBuffer<S> {}

impl<A, F: FnMut() -> Result<A>> PolledCall<'_, A, F> {
    /// Takes the turn as far as it can go without waiting. Tools, guards and stores run inside this.
    pub fn poll(&mut self) -> Poll<Result<A>> {
        let Some(call) = &mut self.call else {
            return Poll::Ready(Err(error!(Config, "the call was polled after its end")));
        };
        let buffer = self.buffer;
        buffer.with_polled(&mut |polled| polled.stage = Stage::Polling);
        let result = call();

        let mut progress = Poll::Ready(Ok(()));
        buffer.with_polled(&mut |polled| progress = polled.end_poll());
        progress.map(|checked| {
            self.end();
            checked.and(result)
        })
    }

    fn end(&mut self) {
        self.call = None;
        self.buffer.with_polled(&mut Polled::clear);
    }
}

impl<A, F: FnMut() -> Result<A>> Drop for PolledCall<'_, A, F> {
    fn drop(&mut self) {
        let Some(call) = &mut self.call else {
            return;
        };
        let mut must_close = false;
        self.buffer
            .with_polled(&mut |polled| must_close = polled.cancel());
        if must_close {
            let _ = call();
        }
        self.end();
    }
}

impl<S: Holder> fmt::Debug for PollBuffer<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PollBuffer").finish_non_exhaustive()
    }
}

impl<A, F: FnMut() -> Result<A>> fmt::Debug for PolledCall<'_, A, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PolledCall").finish_non_exhaustive()
    }
}
