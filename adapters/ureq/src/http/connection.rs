//! Bytes to and from a server, within the timeouts and until the call is cancelled.

use std::io::Read;
use std::mem;
use std::time::{Duration, Instant};

use ureq::http::Uri;
use ureq::unversioned::transport::{NextTimeout, Transport};
use ureq::{Error, Timeout};

use super::Timeouts;
use super::dial::Dialer;
use super::interrupt::{self, Socket};

/// The server closed a pooled connection just as it was used again.
#[derive(Debug, thiserror::Error)]
#[error("the server closed an idle connection")]
pub(super) struct Stale;

/// When a request runs out of time.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    end: Instant,
    pub(super) timeouts: Timeouts,
}

impl Deadline {
    /// The overall timeout starts now.
    pub(super) fn start(timeouts: Timeouts) -> Self {
        Self {
            end: Instant::now() + timeouts.overall,
            timeouts,
        }
    }

    pub(super) fn left(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
    }

    pub(super) fn shorten_to(&mut self, limit: Duration) {
        self.end = self.end.min(Instant::now() + limit);
    }

    fn for_transfer(&self) -> Result<NextTimeout, Error> {
        match self.left() {
            Duration::ZERO => Err(Error::Timeout(Timeout::Global)),
            left => Ok(NextTimeout {
                after: left.into(),
                reason: Timeout::Global,
                per_read: Some(self.timeouts.silence.into()),
                per_write: Some(self.timeouts.silence.into()),
            }),
        }
    }

    fn for_connecting(&self) -> Result<NextTimeout, Error> {
        let mut timeout = self.for_transfer()?;
        if self.timeouts.connect <= *timeout.after {
            (timeout.after, timeout.reason) = (self.timeouts.connect.into(), Timeout::Connect);
        }
        Ok(timeout)
    }
}

pub(super) struct Connection {
    /// The URL that it was made for.
    url: Uri,
    transport: Box<dyn Transport>,
    socket: Socket,
    /// It has come out of the pool, and the server has sent nothing since.
    may_be_stale: bool,
}

impl Connection {
    pub(super) fn open(dialer: &Dialer, url: &Uri, deadline: &Deadline) -> Result<Self, Error> {
        let socket = Socket::default();
        let transport = dialer.dial(url, &socket, deadline.for_connecting()?)?;
        if url.scheme_str() == Some("https") && !transport.is_tls() {
            return Err(Error::TlsRequired);
        }
        Ok(Self {
            url: url.clone(),
            transport,
            socket,
            may_be_stale: false,
        })
    }

    pub(super) fn leads_to(&self, url: &Uri) -> bool {
        self.url.scheme() == url.scheme() && self.url.authority() == url.authority()
    }

    /// Takes an idle connection into use again, unless the server has closed it or sent something.
    pub(super) fn reopen(mut self) -> Option<Self> {
        self.may_be_stale = true;
        self.transport.is_open().then_some(self)
    }

    /// Sends a request in as few writes as the buffer allows, which for most is one.
    pub(super) fn send(
        &mut self,
        head: &[u8],
        body: &[u8],
        deadline: &Deadline,
    ) -> Result<(), Error> {
        let (mut unsent, mut left) = (head.chain(body), head.len() + body.len());
        while left > 0 {
            let buffer = self.transport.buffers().output();
            let len = left.min(buffer.len());
            unsent.read_exact(&mut buffer[..len])?;
            let timeout = deadline.for_transfer()?;
            let write = || self.transport.transmit_output(len, timeout);
            interrupt::write(&self.socket, write).map_err(|error| self.mark_if_stale(error))?;
            left -= len;
        }
        Ok(())
    }

    /// Waits for more [`input`](Self::input). Returns false if the server has closed the connection.
    pub(super) fn receive(&mut self, deadline: &Deadline) -> Result<bool, Error> {
        let read = |timeout| self.transport.await_input(timeout);
        let received = interrupt::read(deadline.for_transfer()?, read);
        let is_open = received.map_err(|error| self.mark_if_stale(error))?;
        if mem::take(&mut self.may_be_stale) && !is_open {
            return Err(Error::Other(Box::new(Stale)));
        }
        Ok(is_open)
    }

    /// What has been received and not yet consumed.
    pub(super) fn input(&mut self) -> &[u8] {
        self.transport.buffers().input()
    }

    pub(super) fn consume(&mut self, len: usize) {
        self.transport.buffers().input_consume(len);
    }

    fn mark_if_stale(&self, error: Error) -> Error {
        match error {
            Error::Io(_) if self.may_be_stale => Error::Other(Box::new(Stale)),
            error => error,
        }
    }
}
