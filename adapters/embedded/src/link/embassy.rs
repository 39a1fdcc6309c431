use core::fmt;

use bespeak_providers::transport::Url;
use embassy_net::dns::DnsQueryType;
use embassy_net::tcp::{ConnectError, State, TcpSocket};
use embassy_net::{IpAddress, Stack};
use embassy_time::{Duration, Instant, with_deadline, with_timeout};
use embedded_io_async::{ErrorType, Read, Write};

use super::AsyncLink;
use super::tcp::{Cause, Host, RESET_MS, TcpError, TcpLimits, server_of};

/// TCP over IPv4 on an Embassy network stack. It keeps its connection between requests.
///
/// A URL's host is an address, or a name that the stack's DNS servers know. A request that is made
/// before the network is up waits for it, as part of the time to connect.
pub struct EmbassyLink<'a> {
    stack: Stack<'a>,
    socket: TcpSocket<'a>,
    limits: TcpLimits,
}

impl<'a> EmbassyLink<'a> {
    /// Makes a socket with these buffers, for which a kilobyte each is enough.
    ///
    /// # Panics
    ///
    /// If the stack's `StackResources` has no socket left. DNS and DHCP also take one each.
    pub fn new(stack: Stack<'a>, incoming: &'a mut [u8], outgoing: &'a mut [u8]) -> Self {
        Self {
            stack,
            socket: TcpSocket::new(stack, incoming, outgoing),
            limits: TcpLimits::new(),
        }
    }

    /// Replaces the default limits.
    #[must_use]
    pub fn with_limits(mut self, limits: TcpLimits) -> Self {
        self.limits = limits;
        self
    }

    async fn connect(&mut self, url: Url<'_>) -> Result<(), Cause> {
        let (host, port) = server_of(url)?;
        self.socket.abort();
        let _ = with_timeout(duration(RESET_MS), self.socket.flush()).await;

        let deadline = Instant::now() + duration(self.limits.connect_ms);
        let network = with_deadline(deadline, self.stack.wait_config_up());
        network.await.map_err(|_| Cause::NetworkDown)?;
        let address = match host {
            Host::Address(address) => address.into(),
            Host::Name(name) => self.look_up(name, deadline).await?,
        };

        let (limits, socket) = (&self.limits, &mut self.socket);
        socket.set_keep_alive(limits.probe_ms.map(duration));
        socket.set_timeout(limits.lost_ms().map(Duration::from_millis));
        socket.set_nagle_enabled(false);
        match with_deadline(deadline, socket.connect((address, port))).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(ConnectError::NoRoute)) => Err(Cause::NoRoute),
            Ok(Err(_)) => Err(Cause::Refused),
            Err(_) => Err(Cause::ConnectTimeout),
        }
    }

    async fn look_up(&self, name: &str, deadline: Instant) -> Result<IpAddress, Cause> {
        let query = with_deadline(deadline, self.stack.dns_query(name, DnsQueryType::A));
        let addresses = query.await.map_err(|_| Cause::DnsTimeout)?;
        let first = addresses.ok().and_then(|all| all.first().copied());
        first.ok_or(Cause::UnknownName)
    }
}

impl AsyncLink for EmbassyLink<'_> {
    type Stream<'s>
        = &'s mut Self
    where
        Self: 's;

    type Error = TcpError;

    async fn open(&mut self, url: Url<'_>) -> Result<&mut Self, TcpError> {
        self.connect(url).await?;
        Ok(self)
    }

    fn resume(&mut self) -> Option<&mut Self> {
        (self.socket.state() == State::Established).then_some(self)
    }

    fn close(&mut self) {
        self.socket.abort();
    }
}

impl ErrorType for EmbassyLink<'_> {
    type Error = TcpError;
}

impl Read for EmbassyLink<'_> {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, TcpError> {
        let read = with_timeout(duration(self.limits.silence_ms), self.socket.read(buffer));
        let count = read.await.map_err(|_| Cause::Silence)?;
        Ok(count.map_err(|_| Cause::Reset)?)
    }
}

impl Write for EmbassyLink<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, TcpError> {
        // The socket would wait for ever to take nothing.
        if bytes.is_empty() {
            return Ok(0);
        }
        let write = with_timeout(duration(self.limits.silence_ms), self.socket.write(bytes));
        let count = write.await.map_err(|_| Cause::Silence)?;
        Ok(count.map_err(|_| Cause::Reset)?)
    }

    /// The stack sends unasked. To wait for the server's acknowledgement would cost a round trip.
    async fn flush(&mut self) -> Result<(), TcpError> {
        Ok(())
    }
}

impl fmt::Debug for EmbassyLink<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EmbassyLink")
            .field("limits", &self.limits)
            .finish_non_exhaustive()
    }
}

fn duration(millis: u32) -> Duration {
    Duration::from_millis(millis.into())
}
