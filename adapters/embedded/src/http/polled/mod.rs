//! HTTP/1.1 for a turn that must not block.
//!
//! A model cannot await, and a socket cannot be used without awaiting. So they take turns at one buffer:
//!
//! ```text
//! the turn, polled ⇄ mailbox ⇄ connection, awaited
//! ```

mod connection;
mod incoming;
mod mailbox;
mod window;

use core::cell::RefCell;
use core::fmt;
use core::task::Poll;

use bespeak::Result;
use bespeak::pause::Storage;
use bespeak::poll::PollBuffer;
use bespeak_providers::transport::{PollTransport, Polled};

use super::busy;
use crate::AsyncLink;
use connection::Connection;
use mailbox::Mailbox;

/// Drives a turn over an [`AsyncLink`], and gives way to other tasks whenever the network must be waited for.
///
/// ```
/// use bespeak::poll::PollBuffer;
/// use bespeak::{Result, Stack, service};
/// use bespeak_embedded::{AsyncHttp, AsyncLink};
/// use bespeak_providers::{ChatModel, Provider};
///
/// #[service]
/// trait Butler {
///     fn chat(&self, message: &str) -> Result<heapless::String<160>>;
/// }
///
/// async fn greet(link: impl AsyncLink) -> Result<heapless::String<160>> {
///     let mut bytes = [0; 2048];
///     let (http, buffer) = (AsyncHttp::new(link, &mut bytes), PollBuffer::<Stack<2048>>::new());
///     let provider = Provider::llama_cpp().with_base_url("http://gateway.local:8080/v1");
///     let butler = ButlerService::builder(ChatModel::new(http.transport(), provider, "smol"))
///         .buffer(&buffer)
///         .build_inline()?;
///     http.call(&buffer, || butler.chat("Good morning.")).await
/// }
/// ```
///
/// It treats connections as [`Http`](crate::Http) does, and serves one call at a time.
pub struct AsyncHttp<'b, L> {
    connection: RefCell<Connection<L>>,
    mailbox: Mailbox<'b>,
}

impl<'b, L: AsyncLink> AsyncHttp<'b, L> {
    /// Requests of any length pass through `bytes`. It must hold a whole response, or the longest event of
    /// one that is streamed.
    pub fn new(link: L, bytes: &'b mut [u8]) -> Self {
        Self {
            connection: RefCell::new(Connection::new(link)),
            mailbox: Mailbox::new(bytes),
        }
    }

    /// What a chat model takes as its transport. Several models can each have one.
    pub fn transport(&self) -> Polled<impl PollTransport> {
        Polled::new(&self.mailbox)
    }

    /// Makes a call of a service that was built on this [transport](Self::transport) and on `buffer`.
    ///
    /// `call` runs again whenever there is something new, so it must make that one call and do nothing
    /// else. Dropping the future cancels the turn and closes its connection, which is how to set a deadline.
    #[expect(
        clippy::await_holding_refcell_ref,
        reason = "a second call must find it taken"
    )]
    pub async fn call<A>(
        &self,
        buffer: &PollBuffer<impl Storage>,
        call: impl FnMut() -> Result<A>,
    ) -> Result<A> {
        let mut connection = self.connection.try_borrow_mut().map_err(|_| busy())?;
        let mut turn = buffer.start(call)?;
        let mut answer = Poll::Pending;
        let mut poll_turn = || {
            answer = turn.poll();
            answer.is_ready()
        };
        connection.serve(&self.mailbox, &mut poll_turn).await;
        match answer {
            Poll::Ready(answer) => answer,
            Poll::Pending => Err(mailbox::wrong_transport()),
        }
    }

    /// Gives the link back, with any connection still open.
    pub fn into_inner(self) -> L {
        self.connection.into_inner().link
    }
}

impl<L> fmt::Debug for AsyncHttp<'_, L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncHttp").finish_non_exhaustive()
    }
}
