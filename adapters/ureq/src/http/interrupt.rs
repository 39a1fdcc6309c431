//! Making each wait on a connection end soon after the call's [`Cancel`] says so.
//!
//! | Wait | How it is ended |
//! |---|---|
//! | Reading | It is split into short reads, since one that has timed out can be taken up again |
//! | Writing | That cannot be, so a second thread watches and shuts the socket down |
//! | Connecting | A name lookup cannot be interrupted at all, so it is left to a thread of its own |
//!
//! A call without a `Cancel` does only the last, which its connect timeout needs too.

use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{panic, thread};

use bespeak::cancel::Cancel;
use ureq::Error;
use ureq::unversioned::transport::{NextTimeout, ShutdownHandle};

/// How often a wait looks at the `Cancel`.
const POLL: Duration = Duration::from_millis(25);

/// Lets another thread shut down a connection's socket, from the moment that there is one.
#[derive(Clone, Default)]
pub(super) struct Socket(Arc<Mutex<SocketState>>);

#[derive(Default)]
struct SocketState {
    handle: Option<Weak<dyn ShutdownHandle>>,
    is_shut_down: bool,
}

impl Socket {
    pub(super) fn register(&self, handle: Weak<dyn ShutdownHandle>) {
        self.update(|state| state.handle = Some(handle));
    }

    fn shut_down(&self) {
        self.update(|state| state.is_shut_down = true);
    }

    fn update(&self, change: impl FnOnce(&mut SocketState)) {
        let mut state = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state);
        if state.is_shut_down
            && let Some(socket) = state.handle.as_ref().and_then(Weak::upgrade)
        {
            socket.shutdown();
        }
    }
}

/// Any error closes the connection. `Failure` then gives the caller the `Cancel`'s own.
fn check(cancel: &Cancel) -> Result<(), Error> {
    cancel.check().map_err(|error| Error::Other(error.into()))
}

pub(super) fn read<T>(
    timeout: NextTimeout,
    mut read: impl FnMut(NextTimeout) -> Result<T, Error>,
) -> Result<T, Error> {
    let Some(cancel) = Cancel::current() else {
        return read(timeout);
    };
    let (limit, started) = (timeout.for_read(), Instant::now());
    loop {
        check(&cancel)?;
        let left = limit.after.saturating_sub(started.elapsed());
        if left.is_zero() {
            return Err(Error::Timeout(limit.reason));
        }
        let after = left.min(POLL).into();
        match read(NextTimeout { after, ..limit }) {
            Err(Error::Timeout(_)) => {}
            outcome => return outcome,
        }
    }
}

pub(super) fn write(
    socket: &Socket,
    write: impl FnOnce() -> Result<(), Error>,
) -> Result<(), Error> {
    let Some(cancel) = &Cancel::current() else {
        return write();
    };
    check(cancel)?;
    let outcome = thread::scope(|scope| {
        let (_writing, end) = Task::start();
        let watch = move || end.wait(socket, &|| check(cancel));
        thread::Builder::new().spawn_scoped(scope, watch)?;
        write()
    });
    check(cancel).and(outcome)
}

/// If the call is stopped first, or the time is up, `connect` goes on alone, and its `socket` is
/// shut down as soon as it has one.
pub(super) fn connect<T: Send + 'static>(
    socket: &Socket,
    timeout: NextTimeout,
    connect: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let (cancel, started) = (Cancel::current(), Instant::now());
    let may_go_on = || {
        cancel.as_ref().map_or(Ok(()), check)?;
        match started.elapsed() < *timeout.after {
            true => Ok(()),
            false => Err(Error::Timeout(timeout.reason)),
        }
    };
    may_go_on()?;
    let (connecting, end) = Task::start();
    let thread = thread::Builder::new().spawn(move || {
        let _connecting = connecting;
        connect()
    })?;
    end.wait(socket, &may_go_on)?;
    thread
        .join()
        .unwrap_or_else(|panic| panic::resume_unwind(panic))
}

/// Work that another thread waits for. It ends when this is dropped.
struct Task(Arc<End>);

#[derive(Default)]
struct End {
    has_come: Mutex<bool>,
    signal: Condvar,
}

impl Task {
    fn start() -> (Self, Arc<End>) {
        let end = Arc::<End>::default();
        (Self(Arc::clone(&end)), end)
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        *(self.0.has_come.lock()).unwrap_or_else(PoisonError::into_inner) = true;
        self.0.signal.notify_one();
    }
}

impl End {
    /// Waits for the end, or else shuts `socket` down when `may_go_on` fails.
    fn wait(
        &self,
        socket: &Socket,
        may_go_on: &dyn Fn() -> Result<(), Error>,
    ) -> Result<(), Error> {
        while !self.comes_within(POLL) {
            may_go_on().inspect_err(|_| socket.shut_down())?;
        }
        Ok(())
    }

    fn comes_within(&self, time: Duration) -> bool {
        let has_come = self.has_come.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = (self.signal).wait_timeout_while(has_come, time, |has_come| !*has_come);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }
}
