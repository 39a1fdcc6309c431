//! A streamed call as an [`Iterator`].

use alloc::string::String;
use core::ops::ControlFlow;
use core::time::Duration;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread::{self, JoinHandle};

use crate::cancel::Cancel;
use crate::model::Response;
use crate::nesting::{Inherited, Report};
use crate::retrieval::Passage;
use crate::tool::Execution;
use crate::waiting::Waiting;
use crate::{Event, Listener, Omission, threads};

/// The events of a call that runs on a thread of its own. Dropping it cancels the call.
///
/// ```
/// use bespeak::stream::{Events, OwnedEvent};
/// use bespeak::{Listener, Result, service, testing::ScriptedModel};
///
/// #[service]
/// trait Teacher {
///     fn explain(&self, topic: &str, #[stream] events: &mut dyn Listener) -> Result<String>;
/// }
///
/// let teacher = TeacherService::builder(ScriptedModel::new(["Water falls."])).build()?;
/// let mut events = Events::spawn(move |listener| teacher.explain("rain", listener));
/// for event in &mut events {
///     if let OwnedEvent::Text(text) = event {
///         print!("{text}");
///     }
/// }
/// assert_eq!(events.finish()?, "Water falls.");
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "dropping it cancels the call"]
pub struct Events<T> {
    events: Receiver<OwnedEvent>,
    call: JoinHandle<(T, Report)>,
    _cancel: CancelOnDrop,
}

#[derive(Debug)]
struct CancelOnDrop(Cancel);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

/// The [`Event`]s that a user interface needs, owned.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum OwnedEvent {
    /// A passage was retrieved, and will be sent.
    Source(Passage),
    /// More of the reply's text.
    Text(String),
    /// More of the model's reasoning.
    Reasoning(String),
    /// The model's reply is complete.
    Response(Response),
    /// The model asks for a tool.
    #[non_exhaustive]
    ToolCall {
        /// What pairs the call with its result.
        id: String,
        /// The tool's name.
        name: String,
        /// The arguments, as the model wrote them.
        arguments: String,
    },
    /// A call was answered.
    ToolResult(Execution),
    /// The text and reasoning of the latest reply do not count.
    Withdrawn,
    /// The next request lacks something of the conversation.
    LeftOut(Omission),
    /// More of a tool call, if the listener was wrapped in [`WithToolCallDeltas`](super::WithToolCallDeltas).
    #[non_exhaustive]
    ToolCallDelta {
        /// The call's place among those of its reply, from 0.
        index: usize,
        /// More of its id, or nothing.
        id: String,
        /// More of the tool's name, or nothing.
        name: String,
        /// More of the arguments, or nothing.
        arguments: String,
    },
    /// A running tool says how far it has come.
    #[non_exhaustive]
    ToolProgress {
        /// The call's id.
        id: String,
        /// The tool's name.
        name: String,
        /// How much is done, in a unit of the tool's choosing.
        done: f64,
        /// How much there is to do, if the tool knows.
        total: Option<f64>,
        /// What the tool is doing. It may be empty.
        message: String,
    },
}

impl OwnedEvent {
    /// A copy of `event`, or `None` for `Request` and those that begin and end a call.
    pub fn from_event(event: Event<'_>) -> Option<Self> {
        Some(match event {
            Event::Source(passage) => Self::Source(passage.into()),
            Event::Text(text) => Self::Text(text.into()),
            Event::Reasoning(text) => Self::Reasoning(text.into()),
            Event::Response(response) => Self::Response(response.into()),
            Event::ToolCall(call) => Self::ToolCall {
                id: call.id().into(),
                name: call.name().into(),
                arguments: call.arguments().into(),
            },
            Event::ToolResult(execution) => Self::ToolResult(execution.into()),
            Event::ToolCallDelta(delta) => Self::ToolCallDelta {
                index: delta.index(),
                id: delta.id().into(),
                name: delta.name().into(),
                arguments: delta.arguments().into(),
            },
            Event::ToolProgress(progress) => Self::ToolProgress {
                id: progress.id().into(),
                name: progress.name().into(),
                done: progress.done(),
                total: progress.total(),
                message: progress.message().into(),
            },
            Event::Withdrawn => Self::Withdrawn,
            Event::LeftOut(omission) => Self::LeftOut(omission),
            Event::Started(_)
            | Event::Resumed(_)
            | Event::Request(_)
            | Event::Finished(_)
            | Event::Paused(_)
            | Event::Failed(_) => {
                return None;
            }
        })
    }
}

/// How far the call may run ahead of its reader.
const BACKLOG: usize = 64;

impl<T: Send + 'static> Events<T> {
    /// Starts `call`, which should pass the listener to a `#[stream]` parameter.
    pub fn spawn(call: impl FnOnce(&mut dyn Listener) -> T + Send + 'static) -> Self {
        let (sender, events) = sync_channel(BACKLOG);
        let mut listener = move |event: Event<'_>| match OwnedEvent::from_event(event)
            .map(|event| sender.send(event))
        {
            Some(Err(_)) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        let (inherited, cancel) = (Inherited::current(), Cancel::new());
        let _cancel = CancelOnDrop(cancel.clone());
        let work = move || threads::wrapped(|| cancel.run(|| call(&mut listener)));
        let call = thread::spawn(move || inherited.run(work));
        Self {
            events,
            call,
            _cancel,
        }
    }

    /// Waits for the call to end, passing over any events that are left, and gives what it returned.
    /// If the call panicked, so does this.
    pub fn finish(mut self) -> T {
        self.by_ref().for_each(drop);
        let ended = self.call.join();
        let (value, report) = ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        report.deliver();
        value
    }
}

impl<T> Iterator for Events<T> {
    type Item = OwnedEvent;

    fn next(&mut self) -> Option<OwnedEvent> {
        // Only a long wait is recorded, so that a fast stream takes no shared lock.
        let soon = self.events.recv_timeout(Duration::from_millis(100));
        soon.ok().or_else(|| {
            let _waiting = Waiting::new(thread::current().id(), self.call.thread().id());
            self.events.recv().ok()
        })
    }
}
