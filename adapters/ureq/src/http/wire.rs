//! What we change beneath ureq's HTTP. This is the only user of its unversioned connectors.
//!
//! - ureq logs every byte of a request's head at the trace level, so it must not see a key. Our
//!   headers join the head here, which also spares building a map of them.
//! - The head and the body leave in one write, and a connection is probed only before its reuse.
//! - ureq looks a name up for every request, on a new thread if there is a timeout. Here that
//!   happens only for a new connection.
//! - A pooled connection that turns out to be closed is told apart from a server that hangs up.
//! - Waiting for the end of a body whose content is complete takes a moment at most.
//! - Every wait ends when the call is cancelled.
//!
//! ureq passes nothing from a request down to its connection, but it runs on the caller's thread.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, mem};

use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};
use ureq::unversioned::transport::{ConnectProxyConnector, SocksConnector, TcpConnector};
use ureq::{Agent, Error};

use super::interrupt::{self, Socket};

/// About what a new connection would cost.
const SHORT_TIMEOUT: Duration = Duration::from_millis(100);

thread_local! {
    /// Set from the start of a request until its head is written.
    static HEADERS: Cell<Option<String>> = const { Cell::new(None) };
    static HAS_SHORT_TIMEOUT: Cell<bool> = const { Cell::new(false) };
}

/// Adds `lines` to the head of the request that `send` makes.
pub(super) fn with_headers<T>(lines: String, send: impl FnOnce() -> T) -> T {
    HEADERS.set(Some(lines));
    let result = send();
    HEADERS.set(None);
    result
}

/// Makes the reads of `read` give up after [`SHORT_TIMEOUT`].
pub(super) fn with_short_timeout<T>(read: impl FnOnce() -> T) -> T {
    HAS_SHORT_TIMEOUT.set(true);
    let result = read();
    HAS_SHORT_TIMEOUT.set(false);
    result
}

/// The server closed a pooled connection just as it was used again.
#[derive(Debug, thiserror::Error)]
#[error("the server closed an idle connection")]
pub(super) struct Stale;

pub(super) fn agent(config: Config) -> Agent {
    let steps =
        ().chain(SocksConnector::default())
            .chain(ConnectProxyConnector::default())
            .chain(TcpConnector::default());
    #[cfg(feature = "tls")]
    let steps = steps.chain(ureq::unversioned::transport::RustlsConnector::default());
    Agent::with_parts(config, Dialer(Arc::new(steps)), ResolveLater)
}

#[derive(Debug)]
struct ResolveLater;

impl Resolver for ResolveLater {
    fn resolve(&self, _: &Uri, _: &Config, _: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        Ok(self.empty())
    }
}

#[derive(Debug)]
struct Dialer<C>(Arc<C>);

impl<C: Connector> Connector for Dialer<C> {
    type Out = Box<dyn Transport>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        _: Option<()>,
    ) -> Result<Option<Self::Out>, Error> {
        // Only the tunnel's own call, for its connection to the proxy, comes with addresses. What
        // is written there is for the proxy to read, so it must get no secrets.
        if !details.addrs.is_empty() {
            return Ok(self.0.connect(details, None)?.map(Transport::boxed));
        }
        let socket = Socket::default();
        let (steps, registrar) = (Arc::clone(&self.0), socket.clone());
        let (uri, config) = (details.uri.clone(), details.config.clone());
        let (request_level, now, timeout) = (details.request_level, details.now, details.timeout);
        let (current_time, run_connector) =
            (details.current_time.clone(), details.run_connector.clone());
        let connection = interrupt::connect(&socket, move || {
            let resolver = DefaultResolver::default();
            let addrs = match config.proxy() {
                Some(proxy) if !proxy.resolve_target() => resolver.empty(),
                _ => resolver.resolve(&uri, &config, timeout)?,
            };
            let resolved = ConnectionDetails {
                uri: &uri,
                addrs,
                config: &config,
                request_level,
                resolver: &resolver,
                now,
                timeout,
                current_time,
                run_connector,
                // The agent's own register is for `Agent::shutdown`, which is never called.
                register_shutdown: Arc::new(move |handle| {
                    registrar.register(handle);
                    Ok(())
                }),
            };
            steps.connect(&resolved, None)
        })?;
        Ok(connection.map(|inner| Wire::new(inner, socket).boxed()))
    }
}

struct Wire<T> {
    inner: T,
    socket: Socket,
    /// A head that waits for the start of its body. Without a body, it leaves before the first read.
    pending_head: Option<Vec<u8>>,
    /// It has been read from since it was last asked whether it is open.
    was_just_read: bool,
    /// It has come out of the pool, and the server has sent nothing since.
    may_be_stale: bool,
}

impl<T: Transport> Wire<T> {
    fn new(inner: T, socket: Socket) -> Self {
        Self {
            inner,
            socket,
            pending_head: None,
            was_just_read: false,
            may_be_stale: false,
        }
    }

    fn mark_if_stale(&self, error: Error) -> Error {
        match error {
            Error::Io(_) if self.may_be_stale => Error::Other(Box::new(Stale)),
            error => error,
        }
    }

    fn output(&mut self, amount: usize) -> &[u8] {
        &self.inner.buffers().output()[..amount]
    }

    fn write(&mut self, bytes: &[u8], timeout: NextTimeout) -> Result<(), Error> {
        for piece in bytes.chunks(self.inner.buffers().output().len()) {
            self.inner.buffers().output()[..piece.len()].copy_from_slice(piece);
            self.transmit(piece.len(), timeout)?;
        }
        Ok(())
    }

    fn transmit(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        let sent = interrupt::write(&self.socket, || self.inner.transmit_output(amount, timeout));
        sent.map_err(|error| self.mark_if_stale(error))
    }
}

impl<T: Transport> Transport for Wire<T> {
    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), Error> {
        if let Some(ours) = HEADERS.take() {
            let Some(lines) = self.output(amount).strip_suffix(b"\r\n\r\n") else {
                return Err(Error::Other("the URL is too long".into()));
            };
            self.pending_head = Some([lines, b"\r\n", ours.as_bytes(), b"\r\n"].concat());
            return Ok(());
        }
        let Some(mut bytes) = self.pending_head.take() else {
            return self.transmit(amount, timeout);
        };
        bytes.extend_from_slice(self.output(amount));
        self.write(&bytes, timeout)
    }

    fn await_input(&mut self, mut timeout: NextTimeout) -> Result<bool, Error> {
        if let Some(head) = self.pending_head.take() {
            self.write(&head, timeout)?;
        }
        if HAS_SHORT_TIMEOUT.get() {
            timeout.after = timeout.after.min(SHORT_TIMEOUT.into());
        }
        let received = interrupt::read(timeout, |timeout| self.inner.await_input(timeout));
        self.was_just_read = received.map_err(|error| self.mark_if_stale(error))?;
        if mem::take(&mut self.may_be_stale) && !self.was_just_read {
            return Err(Error::Other(Box::new(Stale)));
        }
        Ok(self.was_just_read)
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.inner.buffers()
    }

    /// ureq asks as it puts a connection in the pool and again as it takes it out.
    fn is_open(&mut self) -> bool {
        self.may_be_stale = true;
        mem::take(&mut self.was_just_read) || self.inner.is_open()
    }

    fn is_tls(&self) -> bool {
        self.inner.is_tls()
    }
}

impl<T> fmt::Debug for Wire<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Wire").finish_non_exhaustive()
    }
}
