//! Where a model and its connection leave bytes for each other.

use core::cell::{RefCell, RefMut};
use core::fmt::Write;
use core::task::Poll;

use bespeak::{Error, ErrorKind, Result};
use bespeak_providers::transport::{Arrived, Head, PollExchange, PollTransport, Url};
use bespeak_syntax::OrBug;

use super::window::{self, Written};
use crate::http::busy;

/// A server, as the start of a URL.
pub(super) type Origin = heapless::String<128, u8>;

/// The least that is worth trying with.
const LEAST_BYTES: usize = 64;

pub(super) struct Mailbox<'b>(RefCell<Contents<'b>>);

pub(super) struct Contents<'b> {
    pub(super) bytes: &'b mut [u8],
    /// How many of them are a piece of the request, or body that the model has yet to take.
    pub(super) len: usize,
    /// What the connection asks of the model at the next poll.
    pub(super) wish: Wish,
    /// What became of that. It is `None` if the model was not reached.
    pub(super) news: Option<News>,
    pub(super) origin: Origin,
    pub(super) is_streamed: bool,
    /// Whether the model read the latest response without fault.
    pub(super) was_read: bool,
    body_len: usize,
}

pub(super) enum Wish {
    Nothing,
    /// Write the piece of the request that follows this much.
    Write(Written),
    Read(Head, Arrived),
    Fail(Error),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum News {
    NewRequest,
    Piece { written: Written, is_last: bool },
    WantsMore,
    Ended,
}

impl<'b> Mailbox<'b> {
    pub(super) fn new(bytes: &'b mut [u8]) -> Self {
        Self(RefCell::new(Contents {
            bytes,
            len: 0,
            wish: Wish::Nothing,
            news: None,
            origin: Origin::new(),
            is_streamed: false,
            was_read: false,
            body_len: 0,
        }))
    }

    /// It is in use only if a listener or a task makes a second call.
    pub(super) fn open(&self) -> Result<RefMut<'_, Contents<'b>>> {
        self.0.try_borrow_mut().map_err(|_| busy())
    }
}

impl PollTransport for Mailbox<'_> {
    fn poll_send(&self, exchange: &mut PollExchange<'_>) -> Poll<Result<()>> {
        let mut contents = self.open()?;
        let progress = contents.grant_wish(exchange);
        if let Poll::Ready(result) = &progress {
            contents.was_read = result.is_ok();
            contents.news = Some(News::Ended);
        }
        progress
    }
}

impl Contents<'_> {
    fn grant_wish(&mut self, exchange: &mut PollExchange<'_>) -> Poll<Result<()>> {
        let request = exchange.request();
        self.news = Some(match core::mem::replace(&mut self.wish, Wish::Nothing) {
            _ if exchange.is_new() => {
                if self.bytes.len() < LEAST_BYTES {
                    let message = "the transport needs a buffer of at least 64 bytes";
                    return Poll::Ready(Err(Error::new(ErrorKind::Config, message)));
                }
                self.origin = origin(request.url())?;
                self.body_len = request.body_len()?;
                self.is_streamed = request.is_streamed();
                News::NewRequest
            }
            Wish::Nothing => return Poll::Ready(Err(wrong_transport())),
            Wish::Fail(error) => return Poll::Ready(Err(error)),
            Wish::Write(mut written) => {
                let piece = window::next_piece(request, self.body_len, &mut written, self.bytes)?;
                self.len = piece.len;
                let is_last = piece.is_last;
                News::Piece { written, is_last }
            }
            Wish::Read(head, arrived) => {
                let mut body = self.bytes.get(..self.len).or_bug();
                if let ready @ Poll::Ready(_) = exchange.receive(&head, &mut body, arrived) {
                    return ready;
                }
                self.keep_last(body.len());
                News::WantsMore
            }
        });
        Poll::Pending
    }

    fn keep_last(&mut self, count: usize) {
        // `copy_within` would link `memmove`, which is a kilobyte of flash.
        let taken = core::mem::replace(&mut self.len, count) - count;
        (0..count).for_each(|index| self.bytes.swap(index, index + taken));
    }
}

fn origin(url: Url<'_>) -> Result<Origin> {
    let mut origin = Origin::new();
    let scheme = if url.is_https() { "https" } else { "http" };
    match write!(origin, "{scheme}://{}", url.authority()) {
        Ok(()) => Ok(origin),
        Err(_) => {
            let message = "the server's name is longer than 120 bytes";
            Err(Error::new(ErrorKind::Config, message))
        }
    }
}

#[cold]
pub(super) fn wrong_transport() -> Error {
    let message = "the service's model must be on the transport of the `AsyncHttp` that calls it";
    Error::new(ErrorKind::Config, message)
}
