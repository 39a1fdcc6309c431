//! Transports that never wait.

use core::cell::RefCell;
use core::fmt;
use core::task::Poll;

use bespeak::model::Call;
use bespeak::{Error, ErrorKind, Result};
use bespeak_syntax::{OrBug, TryLock};

use super::exchange::Part;
use super::{Exchange, Head, Transport};
use crate::adapt::Attempts;
use crate::assembly::Decoding;
use crate::json::whole_frames_len;

/// A [`Transport`] for [polled calls](bespeak::poll): a mailbox between a model and the driver that does
/// the waiting. Wrap it in [`Polled`].
///
/// ```
/// use std::cell::RefCell;
/// use std::task::Poll;
///
/// use bespeak::Result;
/// use bespeak_providers::transport::{Arrived, Head, PollExchange, PollTransport};
///
/// /// Between polls, a driver sends `request` and adds to `response`.
/// struct Mailbox {
///     request: RefCell<Vec<u8>>,
///     response: RefCell<Option<(Head, Vec<u8>, Arrived)>>,
/// }
///
/// impl PollTransport for Mailbox {
///     fn poll_send(&self, exchange: &mut PollExchange<'_>) -> Poll<Result<()>> {
///         if exchange.is_new() {
///             self.response.take();
///             let mut request = Vec::new();
///             exchange.request().write_body(&mut |piece| Ok(request.extend(piece)))?;
///             self.request.replace(request);
///         }
///         let Some((head, body, arrived)) = &mut *self.response.borrow_mut() else {
///             return Poll::Pending;
///         };
///         let mut rest = &body[..];
///         let progress = exchange.receive(head, &mut rest, *arrived);
///         *body = rest.to_vec();
///         progress
///     }
/// }
/// ```
pub trait PollTransport {
    /// Takes what it needs of the request, and passes on what has arrived of the response.
    ///
    /// After `Pending` it gets the same exchange at the next poll. A [new](PollExchange::is_new) one
    /// replaces any other, and may follow in the same poll in which the last one ended.
    fn poll_send(&self, exchange: &mut PollExchange<'_>) -> Poll<Result<()>>;
}

impl<T: PollTransport + ?Sized> PollTransport for &T {
    fn poll_send(&self, exchange: &mut PollExchange<'_>) -> Poll<Result<()>> {
        (**self).poll_send(exchange)
    }
}

/// A [`PollTransport`] as a chat model takes it, with the model's place in the response. It serves one
/// call at a time.
pub struct Polled<T> {
    transport: T,
    place: TryLock<Place>,
}

/// Where a model left off.
#[derive(Default)]
struct Place {
    attempts: Option<Attempts>,
    /// `None` between two exchanges.
    response: Option<Response>,
}

#[derive(Default)]
struct Response {
    /// How much of the body has been read.
    offset: usize,
    decoding: Decoding,
}

impl<T: PollTransport> Polled<T> {
    /// For one model. Several can share `transport` by reference.
    pub fn new(transport: T) -> Self {
        Self {
            transport,
            place: TryLock::default(),
        }
    }

    /// Runs `chat` over a transport that fails with `Pending` where another would wait.
    pub(crate) fn poll(
        &self,
        call: &mut Call<'_>,
        chat: impl FnOnce(&dyn Transport, &mut Option<Attempts>, &mut Call<'_>) -> Result<()>,
    ) -> Result<()> {
        if !call.can_wait() {
            let message = "this model never waits, so give its service a `PollBuffer` and a driver";
            return Err(Error::new(ErrorKind::Config, message));
        }
        let mut place = self.place.try_lock().ok_or_else(busy)?;
        let Place { attempts, response } = &mut *place;
        if !call.has_waited() {
            (*attempts, *response) = (None, None);
        }
        let transport = Impatient {
            transport: &self.transport,
            response: RefCell::new(response),
        };
        chat(&transport, attempts, call)
    }
}

struct Impatient<'a> {
    transport: &'a dyn PollTransport,
    response: RefCell<&'a mut Option<Response>>,
}

impl Transport for Impatient<'_> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let mut response = self.response.try_borrow_mut().map_err(|_| busy())?;
        let progress = self.transport.poll_send(&mut PollExchange {
            exchange: exchange.reborrow(),
            is_new: response.is_none(),
            response: response.get_or_insert_default(),
        });
        match progress {
            Poll::Ready(result) => {
                **response = None;
                result
            }
            Poll::Pending => Err(Error::new(ErrorKind::Pending, "the reply has not arrived")),
        }
    }
}

/// One request to a provider, and the place for a response that arrives in parts.
pub struct PollExchange<'a> {
    exchange: Exchange<'a>,
    is_new: bool,
    response: &'a mut Response,
}

/// How much of a response's body a transport has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arrived {
    /// More is to come.
    Part,
    /// More is to come, but has no room until some of this is taken.
    FullBuffer,
    /// The body has ended.
    All,
}

impl<'a> PollExchange<'a> {
    /// Whether the transport sees this request for the first time.
    pub fn is_new(&self) -> bool {
        self.is_new
    }

    /// The URL, the headers and the body. They are the same at each poll until the response is received.
    pub fn request(&self) -> &Exchange<'a> {
        &self.exchange
    }

    /// Reads the whole events or lines at the start of `body`, and leaves the rest there. Pass that
    /// again, followed by what has arrived since. A response that is one JSON object is read only once it
    /// is whole.
    ///
    /// It may be ready before the end of the body; the transport then drains or closes the connection.
    pub fn receive(&mut self, head: &Head, body: &mut &[u8], arrived: Arrived) -> Poll<Result<()>> {
        let whole_len = match head.is_success() && self.exchange.reads_parts() {
            true => whole_frames_len(body),
            false => 0,
        };
        let (len, goes_on) = match (arrived, whole_len) {
            (Arrived::All, _) => (body.len(), false),
            (Arrived::Part, 0) => return Poll::Pending,
            // The start of an error, or of a web page, says enough.
            (_, 0) if !head.is_success() || body.starts_with(b"<") => (body.len(), false),
            (_, 0) => return Poll::Ready(Err(does_not_fit(body.len()))),
            (_, len) => (len, true),
        };
        let mut bytes = body.split_off(..len).or_bug();
        let Response { offset, decoding } = self.response;
        let part = Part {
            offset: core::mem::replace(offset, offset.saturating_add(len)),
            goes_on,
            kept: Some(decoding),
        };
        self.exchange.receive_part(head, &mut bytes, part)?;
        match self.response.decoding.is_open {
            true => Poll::Pending,
            false => Poll::Ready(Ok(())),
        }
    }
}

fn busy() -> Error {
    Error::new(ErrorKind::Busy, "the model is in use by another call")
}

fn does_not_fit(size: usize) -> Error {
    let message = format_args!(
        "a response, or one event of it, does not fit in the transport's {size} bytes"
    );
    Error::new(ErrorKind::BufferFull, message)
}

impl<T> fmt::Debug for Polled<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Polled").finish_non_exhaustive()
    }
}

impl fmt::Debug for PollExchange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PollExchange").field(&self.exchange).finish()
    }
}
