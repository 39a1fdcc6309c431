//! What the TCP links share: their limits and their errors.

use core::net::Ipv4Addr;
use core::time::Duration;

use bespeak_providers::transport::Url;
use embedded_io::ErrorKind;

use crate::http::millis;

/// How long a new connection waits for the reset of the old one to be sent. A socket that is used
/// again forgets that reset, and a server that never hears it goes on writing its reply.
pub(super) const RESET_MS: u32 = 100;

/// How long a TCP link waits. Each limit may be up to 24 days.
#[derive(Clone, Copy, Debug)]
pub struct TcpLimits {
    pub(super) connect_ms: u32,
    pub(super) silence_ms: u32,
    pub(super) probe_ms: Option<u32>,
}

impl TcpLimits {
    /// 10 seconds to connect, 300 seconds of silence, and a keep-alive probe every 30 seconds.
    pub const fn new() -> Self {
        Self {
            connect_ms: 10_000,
            silence_ms: 300_000,
            probe_ms: Some(30_000),
        }
    }

    /// Sets the time to look up the server's name and connect to it.
    #[must_use]
    #[inline]
    pub fn with_connect(mut self, limit: Duration) -> Self {
        self.connect_ms = millis(limit);
        self
    }

    /// Sets the longest wait for a byte, in either direction.
    #[must_use]
    #[inline]
    pub fn with_silence(mut self, limit: Duration) -> Self {
        self.silence_ms = millis(limit);
        self
    }

    /// Sets how often a quiet connection is probed. It counts as lost after three such intervals
    /// with no sign of the server.
    ///
    /// `None` lets the radio sleep. But a router may then forget an idle connection, which the next
    /// request only finds out at the silence limit.
    #[must_use]
    #[inline]
    pub fn with_keep_alive(mut self, interval: Option<Duration>) -> Self {
        self.probe_ms = interval.map(millis);
        self
    }

    /// After how long with no packet from the server a connection counts as lost.
    pub(super) fn lost_ms(&self) -> Option<u64> {
        self.probe_ms.map(|interval| 3 * u64::from(interval))
    }
}

impl Default for TcpLimits {
    fn default() -> Self {
        Self::new()
    }
}

pub(super) enum Host<'a> {
    Address(Ipv4Addr),
    Name(&'a str),
}

pub(super) fn server_of(url: Url<'_>) -> Result<(Host<'_>, u16), Cause> {
    let (host, port) = (url.host(), url.port().ok_or(Cause::BadPort)?);
    if host.bytes().any(|byte| byte == b':') {
        return Err(Cause::Ipv6);
    }
    Ok((host.parse().map_or(Host::Name(host), Host::Address), port))
}

/// Why a TCP link could not connect, read or write.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct TcpError(Cause);

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error("the port is not a number from 1 to 65535")]
    BadPort,
    #[error("the link has no IPv6")]
    Ipv6,
    #[error("the network is down, or gave no address")]
    NetworkDown,
    #[cfg(feature = "smoltcp")]
    #[error("a name needs a DNS socket: see `with_dns`")]
    NoDns,
    #[error("DNS did not find the name")]
    UnknownName,
    #[error("DNS did not answer in time")]
    DnsTimeout,
    #[error("there is no route to the server")]
    NoRoute,
    #[error("the server refused the connection")]
    Refused,
    #[error("the server did not answer in time")]
    ConnectTimeout,
    #[error("the connection was reset or lost")]
    Reset,
    #[error("the silence limit was reached")]
    Silence,
}

impl From<Cause> for TcpError {
    fn from(cause: Cause) -> Self {
        Self(cause)
    }
}

impl embedded_io::Error for TcpError {
    fn kind(&self) -> ErrorKind {
        match self.0 {
            Cause::DnsTimeout | Cause::ConnectTimeout | Cause::Silence => ErrorKind::TimedOut,
            Cause::BadPort | Cause::Ipv6 => ErrorKind::InvalidInput,
            Cause::Refused => ErrorKind::ConnectionRefused,
            Cause::Reset => ErrorKind::ConnectionReset,
            _ => ErrorKind::NotConnected,
        }
    }
}
