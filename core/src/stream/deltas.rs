use core::fmt;
use core::ops::ControlFlow;

use crate::{Event, Listener};

/// Makes a listener, such as a closure, get each tool call while the model writes it.
///
/// ```
/// use bespeak::model::Chat;
/// use bespeak::testing::{ScriptedModel, ScriptedReply};
/// use bespeak::{Event, message::Message, stream::WithToolCallDeltas};
///
/// let model = ScriptedModel::new([ScriptedReply::call("write", r#"{"text": "Dear Ada"}"#)]);
/// let mut arguments = String::new();
/// let mut listener = |event: Event| {
///     if let Event::ToolCallDelta(delta) = event {
///         arguments += delta.arguments();
///     }
/// };
/// Chat::new(&[Message::user("Write to Ada")])
///     .with_stream(&mut WithToolCallDeltas::new(&mut listener))
///     .send(&model)?;
/// assert_eq!(arguments, r#"{"text": "Dear Ada"}"#);
/// # Ok::<(), bespeak::Error>(())
/// ```
pub struct WithToolCallDeltas<'a>(&'a mut dyn Listener);

impl<'a> WithToolCallDeltas<'a> {
    /// Passes every event on to `listener`, [`Event::ToolCallDelta`] among them.
    pub fn new(listener: &'a mut dyn Listener) -> Self {
        Self(listener)
    }
}

impl Listener for WithToolCallDeltas<'_> {
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.0.on_event(event)
    }

    fn wants_tool_call_deltas(&self) -> bool {
        true
    }
}

impl fmt::Debug for WithToolCallDeltas<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WithToolCallDeltas").finish_non_exhaustive()
    }
}
