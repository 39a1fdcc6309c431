//! A streamed call as a [`Stream`].

use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bespeak::stream::OwnedEvent;
use bespeak::{Error, Event, Listener};
use futures_core::{FusedStream, Stream};
use tokio::sync::mpsc::{self, Receiver, error::TrySendError};

use crate::block_on;
use crate::task::Task;

/// How many events the call may run ahead of its reader.
const BACKLOG: usize = 64;

/// The events of a call, and last its result. Dropping it cancels the call.
///
/// The call waits while 64 events are unread. If it panics, so does reading the result.
///
/// ```
/// use bespeak::{Listener, Result, service, stream::OwnedEvent, testing::ScriptedModel};
/// use bespeak_tokio::{Async, Update};
/// use futures_util::StreamExt;
///
/// #[service]
/// trait Teacher {
///     fn explain(&self, topic: &str, #[stream] events: &mut dyn Listener) -> Result<String>;
/// }
///
/// # #[tokio::main] async fn main() -> Result<()> {
/// let teacher = Async::new(TeacherService::builder(ScriptedModel::new(["Water falls."])).build()?);
/// let mut updates = teacher.stream(|teacher, events| teacher.explain("rain", events));
/// while let Some(update) = updates.next().await {
///     match update {
///         Update::Event(OwnedEvent::Text(text)) => print!("{text}"),
///         Update::Event(_) => {}
///         Update::End(answer) => assert_eq!(answer?, "Water falls."),
///     }
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "dropping it cancels the call"]
pub struct Updates<T, E = Error> {
    /// `None` once the result has been given.
    task: Option<Task<T, E>>,
    events: Receiver<OwnedEvent>,
}

/// An item of [`Updates`].
#[derive(Debug)]
#[expect(clippy::exhaustive_enums, reason = "`OwnedEvent` is what may grow")]
pub enum Update<T, E = Error> {
    /// A step of the call.
    Event(OwnedEvent),
    /// What the call returned. It is always the last item.
    End(Result<T, E>),
}

impl<T, E> Updates<T, E> {
    pub(crate) fn new(events: Receiver<OwnedEvent>, task: Task<T, E>) -> Self {
        let task = Some(task);
        Self { task, events }
    }

    /// Lets the call finish even if this is dropped. Use it where work must not stop halfway because a
    /// client has left, as when a refund has been approved. A runtime that shuts down still cancels it.
    pub fn detached(mut self) -> Self {
        if let Some(task) = &mut self.task {
            task.detach();
        }
        self
    }
}

impl<T, E: From<Error>> Stream for Updates<T, E> {
    type Item = Update<T, E>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        if let Some(event) = ready!(self.events.poll_recv(context)) {
            return Poll::Ready(Some(Update::Event(event)));
        }
        let Some(task) = &mut self.task else {
            return Poll::Ready(None);
        };
        let result = ready!(Pin::new(task).poll(context));
        self.task = None;
        Poll::Ready(Some(Update::End(result)))
    }
}

impl<T, E: From<Error>> FusedStream for Updates<T, E> {
    fn is_terminated(&self) -> bool {
        self.task.is_none()
    }
}

pub(crate) fn channel() -> (impl Listener + Send, Receiver<OwnedEvent>) {
    let (sender, receiver) = mpsc::channel(BACKLOG);
    let listener = move |event: Event<'_>| {
        let Some(event) = OwnedEvent::from_event(event) else {
            return;
        };
        // Sending fails if the reader has left or the call has been stopped. Whether to end is up to
        // the call's `Cancel`, which also tells a deadline from a cancel.
        if let Err(TrySendError::Full(event)) = sender.try_send(event) {
            drop(block_on(sender.send(event)));
        }
    };
    (listener, receiver)
}
