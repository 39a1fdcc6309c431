//! Carrying each request of a polled turn, and when to open, reuse and close a connection for it.

#![expect(
    clippy::await_holding_refcell_ref,
    reason = "the model is polled only between awaits, and anyone else must find the mailbox taken"
)]

use core::future::poll_fn;
use core::task::Poll;

use bespeak::{Error, ErrorKind, Result};
use bespeak_providers::transport::{Arrived, Url};
use bespeak_syntax::OrBug;
use embedded_io_async::{Read, Write};

use super::incoming::Incoming;
use super::mailbox::{Mailbox, News, Origin, Wish};
use super::window::Written;
use crate::AsyncLink;
use crate::http::client::REQUEST_TIMEOUT;
use crate::http::port::{broken, closed, unreachable};
use crate::http::unencrypted;

pub(super) struct Connection<L> {
    pub(super) link: L,
    incoming: Incoming,
    /// The server of the connection that was left open.
    kept: Option<Origin>,
}

/// A turn, as its connection sees it.
struct Turn<'a, 'b> {
    mailbox: &'a Mailbox<'b>,
    /// Returns whether the turn has ended.
    poll: &'a mut dyn FnMut() -> bool,
    has_request: bool,
}

/// Why an exchange stops.
enum Stop {
    /// The model is done with it.
    Ended,
    /// The model is yet to be told.
    Failed(Error),
    /// The server had hung up while the connection was idle, so it has not seen the request.
    Stale,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<L: AsyncLink> Connection<L> {
    pub(super) fn new(link: L) -> Self {
        Self {
            link,
            incoming: Incoming::new(),
            kept: None,
        }
    }

    /// Polls a turn for as long as it has requests for `mailbox`.
    pub(super) async fn serve(&mut self, mailbox: &Mailbox<'_>, poll: &mut dyn FnMut() -> bool) {
        let mut turn = Turn {
            mailbox,
            poll,
            has_request: false,
        };
        let _ = turn.ask(Wish::Nothing);
        while turn.has_request {
            // The guard closes the link as soon as this ends, so before a failure is passed on.
            let stop = CloseUnlessKept(self).0.exchange(&mut turn).await;
            if let Stop::Failed(error) = stop {
                let _ = turn.ask(Wish::Fail(error));
            }
            give_way().await;
        }
    }

    /// After `Stale`, the same request is still to be sent.
    async fn exchange(&mut self, turn: &mut Turn<'_, '_>) -> Stop {
        let origin = match turn.mailbox.open() {
            Ok(contents) => contents.origin.clone(),
            Err(error) => return error.into(),
        };
        let Self {
            link,
            incoming,
            kept,
        } = self;
        let is_kept = kept.take().map(|kept| kept == origin);
        let mut stream = match is_kept {
            Some(true) => match link.resume() {
                Some(stream) => stream,
                None => return Stop::Stale,
            },
            // The key of one model must not reach the server of another.
            Some(false) => return Stop::Stale,
            None => match open(link, &origin).await {
                Ok(stream) => stream,
                Err(error) => return error.into(),
            },
        };
        let is_kept = is_kept.is_some();
        if is_kept && !incoming.finish(&mut stream).await {
            return Stop::Stale;
        }

        incoming.restart();
        let Err(stop) = turn.exchange(&mut stream, incoming, is_kept).await;
        let was_read = turn.mailbox.open().is_ok_and(|contents| contents.was_read);
        // After a failure or a cancellation, the rest of the response may take long.
        let ends_soon = was_read || incoming.has_ended();
        if matches!(stop, Stop::Ended) && ends_soon && !incoming.framing.closes {
            *kept = Some(origin);
        }
        stop
    }
}

async fn open<'a, L: AsyncLink>(link: &'a mut L, origin: &str) -> Result<L::Stream<'a>> {
    let url = Url::parse(origin).map(Ok).or_bug_use(Err(closed()))?;
    if url.is_https() && !link.is_encrypted() {
        return Err(unencrypted());
    }
    let opened = link.open(url).await;
    opened.map_err(|error| unreachable(url.authority(), error))
}

/// Hangs up on an exchange that has failed, or whose future is dropped. That stops the server's work too.
struct CloseUnlessKept<'a, L: AsyncLink>(&'a mut Connection<L>);

impl<L: AsyncLink> Drop for CloseUnlessKept<'_, L> {
    fn drop(&mut self) {
        if self.0.kept.is_none() {
            self.0.link.close();
        }
    }
}

impl Turn<'_, '_> {
    /// Polls the turn with `wish`. It fails unless the exchange goes on.
    fn ask(&mut self, wish: Wish) -> Result<News, Stop> {
        self.has_request = false;
        if let Ok(mut contents) = self.mailbox.open() {
            (contents.wish, contents.news, contents.was_read) = (wish, None, false);
        }
        let has_ended = (self.poll)();
        let news = self.mailbox.open().ok().and_then(|contents| contents.news);
        match news.filter(|_| !has_ended) {
            None | Some(News::Ended) => Err(Stop::Ended),
            Some(news) => {
                self.has_request = true;
                match news {
                    News::NewRequest => Err(Stop::Ended),
                    news => Ok(news),
                }
            }
        }
    }

    async fn exchange(
        &mut self,
        stream: &mut (impl Read + Write),
        incoming: &mut Incoming,
        is_kept: bool,
    ) -> Result<core::convert::Infallible, Stop> {
        // A server may refuse a request, and hang up, without reading all of it.
        let unsent = match self.send(stream).await {
            Ok(()) => None,
            Err(Stop::Failed(error)) if error.kind() == ErrorKind::Connection => Some(error),
            Err(stop) => return Err(stop),
        };
        while incoming.framing.is_in_head() {
            if let Err(error) = incoming.read(stream, &mut []).await {
                let has_hung_up = error.kind() == ErrorKind::Connection && !incoming.has_heard;
                return Err(match is_kept && has_hung_up {
                    true => Stop::Stale,
                    false => Stop::Failed(unsent.unwrap_or(error)),
                });
            }
        }
        incoming.framing.closes |= unsent.is_some();
        if is_kept && incoming.head.status() == REQUEST_TIMEOUT {
            return Err(Stop::Stale);
        }
        self.mailbox.open()?.len = 0;
        loop {
            let arrived = self.gather(stream, incoming).await?;
            self.ask(Wish::Read(incoming.head.clone(), arrived))?;
            give_way().await;
        }
    }

    async fn send(&mut self, stream: &mut impl Write) -> Result<(), Stop> {
        let mut wish = Wish::Write(Written::default());
        while let News::Piece { written, is_last } = self.ask(wish)? {
            let contents = self.mailbox.open()?;
            let mut piece = contents.bytes.get(..contents.len).or_bug();
            // `Write::write_all` panics on a stream that takes nothing.
            while !piece.is_empty() {
                match stream.write(piece).await.map_err(broken)? {
                    0 => return Err(closed().into()),
                    count => piece = piece.get(count..).or_bug(),
                }
            }
            if is_last {
                break;
            }
            wish = Wish::Write(written);
            give_way().await;
        }
        Ok(stream.flush().await.map_err(broken)?)
    }

    /// Adds to the body in the mailbox, until there is enough to be worth a poll.
    async fn gather(&self, stream: &mut impl Read, incoming: &mut Incoming) -> Result<Arrived> {
        let contents = &mut *self.mailbox.open()?;
        while !incoming.has_ended() {
            let room = contents.bytes.get_mut(contents.len..).or_bug();
            if room.is_empty() && incoming.framing.body_ahead() > 0 {
                return Ok(Arrived::FullBuffer);
            }
            let count = incoming.read(stream, room).await?;
            contents.len += count;
            let ends_line = room.iter().take(count).any(|byte| b"\r\n".contains(byte));
            if contents.is_streamed && ends_line && !incoming.has_ended() {
                return Ok(Arrived::Part);
            }
        }
        Ok(Arrived::All)
    }
}

/// Lets other tasks run, even where the network is never slow.
async fn give_way() {
    let mut has_yielded = false;
    poll_fn(|context| {
        if core::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
