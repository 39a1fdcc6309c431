use core::cell::{RefCell, RefMut};
use core::fmt;
use core::future::poll_fn;
use core::task::Poll;

use bespeak_providers::transport::Url;
use embedded_io_async::{ErrorType, Read, Write};
use smoltcp::iface::{Interface, SocketHandle, SocketSet};
use smoltcp::socket::AnySocket;
use smoltcp::socket::dns::{self, GetQueryResultError, QueryHandle};
use smoltcp::socket::tcp::{self, RecvError, State};
use smoltcp::time::Duration;
use smoltcp::wire::{DnsQueryType, IpAddress};

use super::AsyncLink;
use super::tcp::{Cause, Host, RESET_MS, TcpError, TcpLimits, server_of};

/// The ports from here up are for clients to pick from.
const FIRST_DYNAMIC_PORT: u16 = 0xC000;

/// TCP over IPv4 on a smoltcp interface. It keeps its connection between requests, and needs no
/// executor.
///
/// The interface stays yours: poll it in your main loop, or in the `idle` of
/// [`Blocking`](crate::Blocking), and use your other sockets as before. The link borrows the two
/// cells only while it is being polled or closed.
pub struct SmoltcpLink<'a, 's, C> {
    interface: &'a RefCell<Interface>,
    sockets: &'a RefCell<SocketSet<'s>>,
    tcp: SocketHandle,
    dns: Option<SocketHandle>,
    /// A query that holds a slot of the DNS socket until it is answered or cancelled.
    query: Option<QueryHandle>,
    clock: C,
    limits: TcpLimits,
    local_port: u16,
}

impl<'a, 's, C: Fn() -> u32> SmoltcpLink<'a, 's, C> {
    /// Connects with the socket `tcp`, to hosts that are addresses. `clock` counts milliseconds
    /// from any moment, and may wrap.
    ///
    /// As everywhere in smoltcp, a handle must be that of such a socket in `sockets`, or its use
    /// panics.
    pub const fn new(
        interface: &'a RefCell<Interface>,
        sockets: &'a RefCell<SocketSet<'s>>,
        tcp: SocketHandle,
        clock: C,
    ) -> Self {
        Self {
            interface,
            sockets,
            tcp,
            dns: None,
            query: None,
            clock,
            limits: TcpLimits::new(),
            local_port: 0,
        }
    }

    /// Looks up names with the socket `dns`, which the application may use too.
    #[must_use]
    pub const fn with_dns(mut self, dns: SocketHandle) -> Self {
        self.dns = Some(dns);
        self
    }

    /// Replaces the default limits.
    #[must_use]
    pub const fn with_limits(mut self, limits: TcpLimits) -> Self {
        self.limits = limits;
        self
    }

    async fn connect(&mut self, url: Url<'_>) -> Result<(), Cause> {
        let (host, port) = server_of(url)?;
        self.close();
        let is_reset = || self.socket().remote_endpoint().is_none().then_some(());
        self.wait((self.clock)(), RESET_MS, is_reset).await;

        let (start, limit) = ((self.clock)(), self.limits.connect_ms);
        let network = self.wait(start, limit, || self.interface.borrow().ipv4_addr());
        network.await.ok_or(Cause::NetworkDown)?;
        let address = match host {
            Host::Address(address) => address.into(),
            Host::Name(name) => self.look_up(name, start).await?,
        };

        self.start_connecting(address, port)?;
        let outcome = self.wait(start, limit, || match self.socket().state() {
            State::SynSent | State::SynReceived => None,
            State::Closed => Some(Err(Cause::Refused)),
            _ => Some(Ok(())),
        });
        outcome.await.ok_or(Cause::ConnectTimeout)?
    }

    async fn look_up(&mut self, name: &str, start: u32) -> Result<IpAddress, Cause> {
        let (dns, limit) = (self.dns.ok_or(Cause::NoDns)?, self.limits.connect_ms);
        let query = self.wait(start, limit, || {
            let mut interface = self.interface.borrow_mut();
            let mut socket = self.get::<dns::Socket<'_>>(dns);
            match socket.start_query(interface.context(), name, DnsQueryType::A) {
                Err(dns::StartQueryError::NoFreeSlot) => None,
                started => Some(started.map_err(|_| Cause::UnknownName)),
            }
        });
        let query = query.await.ok_or(Cause::DnsTimeout)??;

        self.query = Some(query);
        let answer = self.wait(start, limit, || {
            match self.get::<dns::Socket<'_>>(dns).get_query_result(query) {
                Err(GetQueryResultError::Pending) => None,
                addresses => Some(addresses.ok().and_then(|all| all.first().copied())),
            }
        });
        let address = answer.await.ok_or(Cause::DnsTimeout)?;
        self.query = None;
        address.ok_or(Cause::UnknownName)
    }

    fn start_connecting(&mut self, address: IpAddress, port: u16) -> Result<(), Cause> {
        // The clock makes it unlikely that a board meets its own connection from before a reset.
        let mut local_port = self.local_port.wrapping_add((self.clock)() as u16);
        loop {
            local_port = local_port.wrapping_add(1) | FIRST_DYNAMIC_PORT;
            if local_port != self.local_port && !self.is_in_use(local_port) {
                break;
            }
        }
        self.local_port = local_port;

        let (mut socket, mut interface) = (self.socket(), self.interface.borrow_mut());
        let probe_ms = self.limits.probe_ms.map(u64::from);
        socket.set_keep_alive(probe_ms.map(Duration::from_millis));
        socket.set_timeout(self.limits.lost_ms().map(Duration::from_millis));
        socket.set_nagle_enabled(false);
        let started = socket.connect(interface.context(), (address, port), local_port);
        started.map_err(|_| Cause::NoRoute)
    }

    fn is_in_use(&self, port: u16) -> bool {
        let sockets = self.sockets.borrow();
        let all = sockets.iter();
        all.filter_map(|(_, socket)| tcp::Socket::downcast(socket)?.local_endpoint())
            .any(|endpoint| endpoint.port == port)
    }

    /// Tries `attempt` at each poll. `None` if it has not succeeded `limit_ms` after `start`.
    async fn wait<T>(
        &self,
        start: u32,
        limit_ms: u32,
        mut attempt: impl FnMut() -> Option<T>,
    ) -> Option<T> {
        poll_fn(|context| {
            let outcome = attempt();
            if outcome.is_some() || (self.clock)().wrapping_sub(start) >= limit_ms {
                return Poll::Ready(outcome);
            }
            // The clock can wake nobody, so an executor must keep polling too.
            context.waker().wake_by_ref();
            Poll::Pending
        })
        .await
    }

    fn socket(&self) -> RefMut<'a, tcp::Socket<'s>> {
        self.get(self.tcp)
    }

    fn get<T: AnySocket<'s>>(&self, handle: SocketHandle) -> RefMut<'a, T> {
        RefMut::map(self.sockets.borrow_mut(), |all| all.get_mut(handle))
    }
}

impl<C: Fn() -> u32> AsyncLink for SmoltcpLink<'_, '_, C> {
    type Stream<'l>
        = &'l mut Self
    where
        Self: 'l;

    type Error = TcpError;

    async fn open(&mut self, url: Url<'_>) -> Result<&mut Self, TcpError> {
        self.connect(url).await?;
        Ok(self)
    }

    fn resume(&mut self) -> Option<&mut Self> {
        let is_open = self.socket().state() == State::Established;
        is_open.then_some(self)
    }

    fn close(&mut self) {
        self.socket().abort();
        if let Some((dns, query)) = self.dns.zip(self.query.take()) {
            self.get::<dns::Socket<'_>>(dns).cancel_query(query);
        }
    }
}

impl<C> ErrorType for SmoltcpLink<'_, '_, C> {
    type Error = TcpError;
}

impl<C: Fn() -> u32> Read for SmoltcpLink<'_, '_, C> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, TcpError> {
        let read = self.wait((self.clock)(), self.limits.silence_ms, || {
            match self.socket().recv_slice(buffer) {
                Ok(0) if !buffer.is_empty() => None,
                Ok(count) => Some(Ok(count)),
                Err(RecvError::Finished) => Some(Ok(0)),
                Err(RecvError::InvalidState) => Some(Err(Cause::Reset)),
            }
        });
        Ok(read.await.ok_or(Cause::Silence)??)
    }
}

impl<C: Fn() -> u32> Write for SmoltcpLink<'_, '_, C> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, TcpError> {
        let write = self.wait((self.clock)(), self.limits.silence_ms, || {
            match self.socket().send_slice(bytes) {
                Ok(0) if !bytes.is_empty() => None,
                sent => Some(sent.map_err(|_| Cause::Reset)),
            }
        });
        Ok(write.await.ok_or(Cause::Silence)??)
    }

    /// The interface sends whatever it has when it is next polled.
    async fn flush(&mut self) -> Result<(), TcpError> {
        Ok(())
    }
}

impl<C> fmt::Debug for SmoltcpLink<'_, '_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SmoltcpLink")
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}
