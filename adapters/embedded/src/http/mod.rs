//! HTTP/1.1 over `embedded-io`.

mod client;
mod flaw;
mod framing;
mod link;
#[cfg(feature = "async")]
mod polled;
mod port;
mod request;
mod response;
mod timed;
mod wire;

use core::cell::RefCell;
use core::fmt;
use core::time::Duration;

use bespeak::{Error, ErrorKind, Result};
use bespeak_providers::transport::{Exchange, Transport};

use client::{Client, Post};
pub use link::Link;
#[cfg(feature = "async")]
pub use polled::AsyncHttp;
use port::Deadline;
pub(crate) use timed::millis;
pub use timed::{Timed, TimedError};
pub use wire::Wire;

/// The [`Transport`] of a microcontroller: HTTP/1.1 over a [`Link`].
///
/// Requests and responses of any length pass through about 500 bytes inside this value. The
/// connection is kept between requests where the link allows it, and a request is sent again only
/// if the server closed that connection without an answer. Redirects are errors.
///
/// Several models can share one by reference.
pub struct Http<L, C = fn() -> u32> {
    client: RefCell<Client<L>>,
    /// Milliseconds, and the clock that counts them.
    deadline: Option<(u32, C)>,
}

impl<L: Link> Http<L> {
    /// A transport over `link`, which is first opened by the first request.
    pub fn new(link: L) -> Self {
        Self {
            client: RefCell::new(Client::new(link)),
            deadline: None,
        }
    }
}

impl<L, C> Http<L, C> {
    /// Limits one whole request and its response, up to 24 days. `clock` counts milliseconds from
    /// any moment, and may wrap.
    ///
    /// The deadline is checked before each read, and so stops a server that trickles. It cannot
    /// interrupt a read that blocks: that takes [`Timed`], or the stream's own timeout.
    #[inline]
    pub fn with_deadline<D: Fn() -> u32>(self, limit: Duration, clock: D) -> Http<L, D> {
        Http {
            client: self.client,
            deadline: Some((millis(limit), clock)),
        }
    }

    /// Gives the link back, with any connection still open.
    pub fn into_inner(self) -> L {
        self.client.into_inner().link
    }
}

impl<L: Link, C: Fn() -> u32> Transport for Http<L, C> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let Ok(mut client) = self.client.try_borrow_mut() else {
            return Err(busy());
        };
        if exchange.url().is_https() && !client.link.is_encrypted() {
            return Err(unencrypted());
        }
        let len = exchange.body_len()?;
        let post = &mut Post { exchange, len };
        let start_deadline = || {
            let (limit_ms, clock) = self.deadline.as_ref()?;
            Some(Deadline::after(*limit_ms, clock))
        };
        if L::RECONNECTS {
            client.send_on_connection(post, start_deadline())
        } else {
            client.send_on_wire(post, start_deadline)
        }
    }
}

fn busy() -> Error {
    let message = "the HTTP transport is in use by another call";
    Error::new(ErrorKind::Busy, message)
}

fn unencrypted() -> Error {
    let message = "the URL is https, but the link is not encrypted";
    Error::new(ErrorKind::Config, message)
}

impl<L, C> fmt::Debug for Http<L, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http").finish_non_exhaustive()
    }
}
