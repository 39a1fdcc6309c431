//! What went wrong, in our words, and whether trying again can help.

use std::fmt::{self, Display};
use std::io;

use bespeak::ErrorKind::{self, *};
use bespeak::{Error, cancel};
use ureq::Proxy;
use ureq_proto::Error::HttpParseTooManyHeaders;

use super::Timeouts;
use super::connection::Stale;

/// ureq-proto reads no more than this many, and cannot be told otherwise.
const MAX_HEADERS: usize = 128;

pub(super) struct Failure {
    pub(super) error: Error,
    pub(super) is_transient: bool,
    /// Only the pooled connection failed, and not the server.
    pub(super) is_stale: bool,
}

impl Failure {
    fn new(error: Error, is_transient: bool) -> Self {
        Self {
            error,
            is_transient,
            is_stale: false,
        }
    }

    pub(super) fn permanent(error: Error) -> Self {
        Self::new(error, false)
    }

    /// The server says to try again, which some also say when the credit is gone.
    pub(super) fn advised_to_retry(error: Error) -> Self {
        let is_transient = error.kind() != Quota;
        Self::new(error, is_transient)
    }

    /// A failure before any response.
    pub(super) fn of_request(
        error: ureq::Error,
        server: &str,
        proxy: Option<&Proxy>,
        timeouts: &Timeouts,
    ) -> Self {
        use ureq::Error as E;
        if let Err(stopped) = cancel::check() {
            return Self::permanent(stopped);
        }
        let is_stale = matches!(&error, E::Other(error) if error.is::<Stale>());
        let (kind, is_transient) = match &error {
            // After any other timeout the server may still be working, and billing.
            E::Timeout(timeout) => (Timeout, *timeout == ureq::Timeout::Connect),
            E::LargeResponseHeader(..) | E::Protocol(HttpParseTooManyHeaders) => (Limit, false),
            E::Protocol(_) => (Malformed, false),
            E::Http(_) | E::BadUri(_) => (Config, false),
            // This is how TLS reports a bad certificate or a peer that does not speak it.
            E::Io(error) => (Connection, error.kind() != io::ErrorKind::InvalidData),
            E::HostNotFound | E::ConnectionFailed => (Connection, true),
            _ => (Connection, is_stale),
        };
        let route = fmt::from_fn(|f| match proxy {
            Some(proxy) => write!(f, " through the proxy {}:{}", proxy.host(), proxy.port()),
            None => Ok(()),
        });
        let cause = cause(&error, timeouts);
        let message = format_args!("no response from {server}{route}: {cause}");
        Self {
            error: Error::new(kind, message),
            is_transient,
            is_stale,
        }
    }

    /// A failure in the middle of a response.
    pub(super) fn of_body(error: ureq::Error, timeouts: &Timeouts) -> Error {
        if let Err(stopped) = cancel::check() {
            return stopped;
        }
        let kind: ErrorKind = match error {
            ureq::Error::Timeout(_) => Timeout,
            ureq::Error::Protocol(_) => Malformed,
            _ => Truncated,
        };
        let cause = cause(&error, timeouts);
        Error::new(kind, format_args!("the response did not finish: {cause}"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_transient = match error.kind() {
            RateLimit | Overloaded | Timeout | Truncated => true,
            // These two say that the server will never understand the request.
            Server => !matches!(error.status(), Some(501 | 505)),
            _ => false,
        };
        Self::new(error, is_transient)
    }
}

fn cause(error: &ureq::Error, timeouts: &Timeouts) -> impl Display {
    use ureq::Error as E;
    use ureq::Timeout::{Connect, PerRead, PerWrite};
    fmt::from_fn(move |f| match error {
        E::Timeout(timeout) => {
            let (name, limit) = match timeout {
                Connect => ("connect", timeouts.connect),
                PerRead | PerWrite => ("silence", timeouts.silence),
                _ => ("overall", timeouts.overall),
            };
            write!(f, "the {name} timeout of {limit:?} passed")
        }
        E::Io(error) => match error.kind() {
            io::ErrorKind::ConnectionRefused => f.write_str("the connection was refused"),
            io::ErrorKind::UnexpectedEof => f.write_str("the server closed the connection"),
            io::ErrorKind::InvalidData => write!(f, "TLS failed: {error}"),
            _ => error.fmt(f),
        },
        E::Protocol(HttpParseTooManyHeaders) => write!(f, "it has over {MAX_HEADERS} headers"),
        E::Protocol(error) => write!(f, "what came is not valid HTTP ({error})"),
        E::LargeResponseHeader(_, limit) => write!(f, "its headers are over {limit} bytes"),
        E::Other(error) => error.fmt(f),
        _ => error.fmt(f),
    })
}
