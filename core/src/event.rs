//! Watching a call as it happens.

use core::ops::ControlFlow;

use crate::error::error;
use crate::message::ToolCall;
use crate::model::{Request, ResponseRef, ToolCallDelta, Usage};
use crate::retrieval::PassageRef;
use crate::tool::{ExecutionRef, ToolProgress};
use crate::{Error, Result, Scope};

/// One step of a call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// The call begins. All its events come on the calling thread.
    Started(Scope<'a>),
    /// A passage was retrieved, and will be sent.
    Source(PassageRef<'a>),
    /// The model is about to be asked.
    Request(Request<'a>),
    /// More of the reply's text. It has not passed any output guard yet.
    Text(&'a str),
    /// More of the model's reasoning.
    Reasoning(&'a str),
    /// The model's reply is complete.
    Response(ResponseRef<'a>),
    /// The model asks for a tool.
    ToolCall(ToolCall<'a>),
    /// A call was answered, by the tool or with an error.
    ToolResult(ExecutionRef<'a>),
    /// The text, reasoning and tool call deltas of the latest reply do not count, and should be taken
    /// off the screen.
    Withdrawn,
    /// The call succeeded, and used this much.
    Finished(Usage),
    /// The call failed.
    Failed(&'a Error),
    /// The next request lacks something of the conversation, without which it would fail.
    LeftOut(Omission),
    /// More of a tool call. Only a listener that [asks for them](Listener::wants_tool_call_deltas)
    /// gets these.
    ToolCallDelta(ToolCallDelta<'a>),
    /// A running tool says how far it has come.
    ToolProgress(ToolProgress<'a>),
    /// In place of `Finished`: the turn [waits](crate::pause), and has used this much so far.
    Paused(Usage),
    /// In place of `Started`: the call takes up a paused turn. No earlier event is repeated.
    Resumed(Scope<'a>),
}

/// What a request lacks of its conversation. What is stored stays whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Omission {
    pub(crate) turns: usize,
    pub(crate) flagged_turns: usize,
    pub(crate) cut_results: usize,
    pub(crate) media: usize,
}

impl Omission {
    /// How many turns of the window are not sent, for whatever reason.
    pub fn turns(self) -> usize {
        self.turns
    }

    /// How many of those the moderator flagged.
    pub fn flagged_turns(self) -> usize {
        self.flagged_turns
    }

    /// How many tool results are cut short.
    pub fn cut_results(self) -> usize {
        self.cut_results
    }

    /// How many images, sounds and documents a note stands in for.
    pub fn media(self) -> usize {
        self.media
    }
}

/// Receives the [`Event`]s of a call, and may cancel it.
///
/// A closure is a listener. It returns nothing, or a [`ControlFlow`] to be able to cancel:
///
/// ```
/// use bespeak::{Event, Listener};
///
/// let listener: &mut dyn Listener = &mut |event: Event| {
///     if let Event::Text(text) = event {
///         print!("{text}");
///     }
/// };
/// ```
///
/// # "Implementation of `FnMut` is not general enough"
///
/// The compiler says so when the closure lacks its `: Event`, which it cannot infer through this
/// trait. Write `|event: Event|`. Or, if the method's callers only ever pass closures, declare its
/// parameter as one, and they need no type:
///
/// ```
/// use bespeak::{Event, Result, service};
///
/// #[service]
/// trait Teacher {
///     fn explain(&self, topic: &str, #[stream] events: &mut dyn FnMut(Event)) -> Result<String>;
/// }
///
/// fn show(teacher: &dyn Teacher) -> Result<String> {
///     teacher.explain("rain", &mut |event| println!("{event:?}"))
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a listener",
    note = "implement `bespeak::Listener`, or pass a closure: `&mut |event: bespeak::Event| …`"
)]
pub trait Listener {
    /// Handles one event. `Break` ends the call with [`Cancelled`](crate::ErrorKind::Cancelled),
    /// and closes the connection.
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()>;

    /// Whether to get [`Event::ToolCallDelta`]; by default not. For a closure, use
    /// [`WithToolCallDeltas`](crate::stream::WithToolCallDeltas).
    fn wants_tool_call_deltas(&self) -> bool {
        false
    }
}

impl<F: FnMut(Event<'_>) -> R, R: Reaction> Listener for F {
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self(event).into_flow()
    }
}

/// What a closure that listens may return.
#[diagnostic::on_unimplemented(
    message = "a listener cannot return `{Self}`",
    note = "return nothing, or a `ControlFlow<()>` to be able to cancel"
)]
pub trait Reaction {
    fn into_flow(self) -> ControlFlow<()>;
}

impl Reaction for () {
    fn into_flow(self) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl Reaction for ControlFlow<()> {
    fn into_flow(self) -> ControlFlow<()> {
        self
    }
}

/// Passes `event` on, and turns a wish to stop into an error.
pub(crate) fn tell(listener: &mut dyn Listener, event: Event<'_>) -> Result<()> {
    match listener.on_event(event) {
        ControlFlow::Continue(()) => Ok(()),
        ControlFlow::Break(()) => Err(error!(Cancelled, "the listener cancelled the call")),
    }
}
