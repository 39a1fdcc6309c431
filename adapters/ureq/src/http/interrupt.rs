//! Making each wait on a connection end soon after the call's [`Cancel`] says so.
//!
//! | Wait | How it is ended |
//! |---|---|
//! | Reading | It is split into short reads, since one that has timed out can be taken up again |
//! | Writing | That cannot be, so a second thread watches and shuts the socket down |
//! | Connecting | A name lookup cannot be interrupted at all, so it is left to a thread of its own |
//!
//! A call without a `Cancel` does none of this.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError, Weak};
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
        let (_writing, done) = mpsc::channel::<()>();
        let watch = move || wait_for(&done, cancel, socket);
        thread::Builder::new().spawn_scoped(scope, watch)?;
        write()
    });
    check(cancel).and(outcome)
}

/// If the call is stopped first, `connect` goes on alone, and its `socket` is shut down as soon as
/// it has one.
pub(super) fn connect<T: Send + 'static>(
    socket: &Socket,
    connect: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let Some(cancel) = &Cancel::current() else {
        return connect();
    };
    check(cancel)?;
    let (connecting, done) = mpsc::channel::<()>();
    let thread = thread::Builder::new().spawn(move || {
        let _connecting = connecting;
        connect()
    })?;
    wait_for(&done, cancel, socket)?;
    thread
        .join()
        .unwrap_or_else(|panic| panic::resume_unwind(panic))
}

/// Waits until the sender of `done` is dropped, or else shuts `socket` down when the call is stopped.
fn wait_for(done: &mpsc::Receiver<()>, cancel: &Cancel, socket: &Socket) -> Result<(), Error> {
    while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
        check(cancel).inspect_err(|_| socket.shut_down())?;
    }
    Ok(())
}
