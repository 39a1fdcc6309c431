//! When to open, reuse and close a connection.

use bespeak::{ErrorKind, Result};
use bespeak_providers::transport::{Exchange, Head, Url};
use embedded_io::{Read, Write};

use super::framing::Phase;
use super::port::{Deadline, Port, unreachable};
use super::response::{Progress, Response};
use super::{Link, request, wire};

/// How much of a body is worth skipping to keep its connection.
pub(super) const SKIP_TO_REUSE: usize = 4 << 10;

/// What some servers say before they close an idle connection.
pub(super) const REQUEST_TIMEOUT: u16 = 408;

pub(super) struct Client<L> {
    pub(super) link: L,
    progress: Progress,
    /// The server of the connection that was left open.
    kept: Option<Origin>,
}

/// An exchange whose body has been counted, and so is known to be writable.
pub(super) struct Post<'a, 'e> {
    pub(super) exchange: &'a mut Exchange<'e>,
    pub(super) len: usize,
}

impl<L: Link> Client<L> {
    pub(super) fn new(link: L) -> Self {
        Self {
            link,
            progress: Progress::new(),
            kept: None,
        }
    }

    pub(super) fn send_on_connection(
        &mut self,
        post: &mut Post<'_, '_>,
        deadline: Option<Deadline<'_>>,
    ) -> Result<()> {
        let origin = Origin::of(post.exchange.url());
        let result = match self.send_on_kept(post, origin.as_ref(), deadline) {
            Some(result) => result,
            None => {
                let mut port = Port::new(open(&mut self.link, post)?, deadline);
                let head = post.ask(&mut port, &mut self.progress);
                head.and_then(|head| post.receive(&head, &mut port, &mut self.progress))
            }
        };
        self.kept = origin.filter(|_| self.progress.is_reusable());
        if self.kept.is_none() {
            self.link.close();
        }
        result
    }

    /// `None` if the request needs a new connection.
    fn send_on_kept(
        &mut self,
        post: &mut Post<'_, '_>,
        origin: Option<&Origin>,
        deadline: Option<Deadline<'_>>,
    ) -> Option<Result<()>> {
        let kept = self.kept.take()?;
        if origin == Some(&kept)
            && let Some(stream) = self.link.resume()
        {
            let mut port = Port::new(stream, deadline);
            match post.ask(&mut port, &mut self.progress) {
                // The server hung up while we were idle, so it has not seen the request.
                Err(error) if error.kind() == ErrorKind::Connection && !port.has_heard => {}
                Ok(head) if head.status() == REQUEST_TIMEOUT => {}
                Ok(head) => return Some(post.receive(&head, &mut port, &mut self.progress)),
                Err(error) => return Some(Err(error)),
            }
        }
        self.link.close();
        None
    }

    pub(super) fn send_on_wire<'a>(
        &mut self,
        post: &mut Post<'_, '_>,
        start_deadline: impl FnOnce() -> Option<Deadline<'a>>,
    ) -> Result<()> {
        let progress = &mut self.progress;
        if progress.framing.phase != Phase::Done {
            let mut port = Port::new(open(&mut self.link, post)?, None);
            Response::new(&mut port, progress).skip_owed(wire::MOST_SKIPPED);
        }
        self.link.discard_input();

        let mut port = Port::new(open(&mut self.link, post)?, start_deadline());
        request::write(&mut port, progress.restart(Phase::Hunting), post)?;
        let mut response = Response::new(&mut port, progress);
        let result = post.exchange.receive(&response.head()?, &mut response);
        // Now rather than later, since a UART drops what nobody reads.
        response.skip(wire::MOST_SKIPPED);
        result
    }
}

impl Post<'_, '_> {
    /// Sends the request, and reads the head of its response.
    fn ask<S: Read + Write>(
        &self,
        port: &mut Port<'_, S>,
        progress: &mut Progress,
    ) -> Result<Head> {
        match request::write(port, progress.restart(Phase::Status), self) {
            Ok(()) => Response::new(port, progress).head(),
            Err(error) if error.kind() != ErrorKind::Connection => Err(error),
            // A server may refuse a request, and hang up, without reading all of it.
            Err(error) => {
                let refusal = Response::new(port, progress).head();
                progress.framing.closes = true;
                refusal.map_err(|_| error)
            }
        }
    }

    fn receive<S: Read + Write>(
        &mut self,
        head: &Head,
        port: &mut Port<'_, S>,
        progress: &mut Progress,
    ) -> Result<()> {
        let may_reuse = !progress.framing.closes;
        let mut response = Response::new(port, progress);
        self.exchange.receive(head, &mut response)?;
        if may_reuse {
            response.skip(SKIP_TO_REUSE);
        }
        Ok(())
    }
}

fn open<'a, L: Link>(link: &'a mut L, post: &Post<'_, '_>) -> Result<L::Stream<'a>> {
    let url = post.exchange.url();
    link.open(url)
        .map_err(|error| unreachable(url.authority(), error))
}

/// Two models may share a transport, and the key of one must not reach the other's server.
#[derive(PartialEq)]
struct Origin {
    is_https: bool,
    authority: heapless::String<96, u8>,
}

impl Origin {
    /// `None` for a host whose name is too long to remember. Its connections are not reused.
    fn of(url: Url<'_>) -> Option<Self> {
        Some(Self {
            is_https: url.is_https(),
            authority: url.authority().try_into().ok()?,
        })
    }
}
