//! Gathers the text of the answer from a call's events, however the answer was asked for.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::Event;
use crate::json::{self, Chars};
use crate::model::{FinishReason, Request, ResponseRef, ToolCallDelta};
use crate::service::ANSWER_TOOL;

/// The answer as far as it has come.
#[derive(Clone, Copy)]
pub(super) struct Reply<'a> {
    pub(super) text: &'a str,
    /// The key under which the request asked for the answer, if it is no object.
    pub(super) wrapper_key: Option<&'static str>,
}

/// Shows an answer to the user. `Break` cancels the call.
pub(super) trait Preview {
    /// The text has grown.
    fn grow(&mut self, reply: Reply<'_>) -> ControlFlow<()>;

    /// The answer is complete. `text` is without the wrapper that was asked for.
    fn finish(&mut self, text: &str) -> ControlFlow<()>;

    /// The text so far does not count.
    fn restart(&mut self) -> ControlFlow<()>;
}

#[derive(Default)]
pub(super) struct Source {
    text: String,
    wrapper_key: Option<&'static str>,
    has_answer_tool: bool,
    /// The reply's calls, until one turns out to be of the answer tool.
    calls: Vec<Call>,
    /// The index of that one. Its arguments are then the answer, and the reply's text is not.
    answer_call: Option<usize>,
    is_reply_over: bool,
}

#[derive(Clone, Default)]
struct Call {
    name: String,
    arguments: String,
}

impl Source {
    pub(super) fn wants_tool_call_deltas(&self) -> bool {
        self.has_answer_tool
    }

    pub(super) fn on_event(
        &mut self,
        event: Event<'_>,
        preview: &mut dyn Preview,
    ) -> ControlFlow<()> {
        match event {
            Event::Request(request) => {
                self.note_format(request);
                self.restart(preview)
            }
            Event::Withdrawn | Event::Failed(_) | Event::ToolCall(_) => self.restart(preview),
            Event::Text(text) if self.answer_call.is_none() => self.grow(text, preview),
            Event::ToolCallDelta(delta) if self.has_answer_tool => self.add_delta(delta, preview),
            Event::Response(response) => {
                self.is_reply_over = true;
                match self.answer_in(response) {
                    Some(text) => preview.finish(self.unwrapped(text)),
                    None => ControlFlow::Continue(()),
                }
            }
            // An answer that a guard rewrote, or that a tool gave directly, has no `Response`.
            Event::Finished(_) if !self.is_reply_over && !self.text.is_empty() => {
                preview.finish(self.unwrapped(&self.text))
            }
            _ => ControlFlow::Continue(()),
        }
    }

    fn note_format(&mut self, request: Request<'_>) {
        let tool = request.tools().find(|tool| tool.name() == ANSWER_TOOL);
        let schema = tool.map(|tool| tool.parameters()).or(request.schema());
        self.has_answer_tool = tool.is_some();
        self.wrapper_key = schema.and_then(|schema| schema.view().wrapper_key());
    }

    fn restart(&mut self, preview: &mut dyn Preview) -> ControlFlow<()> {
        self.text.clear();
        self.calls.clear();
        (self.answer_call, self.is_reply_over) = (None, false);
        preview.restart()
    }

    fn grow(&mut self, more: &str, preview: &mut dyn Preview) -> ControlFlow<()> {
        if self.is_reply_over {
            self.restart(preview)?;
        }
        self.text += more;
        preview.grow(Reply {
            text: &self.text,
            wrapper_key: self.wrapper_key,
        })
    }

    fn add_delta(
        &mut self,
        delta: ToolCallDelta<'_>,
        preview: &mut dyn Preview,
    ) -> ControlFlow<()> {
        let index = delta.index();
        match self.answer_call {
            Some(answer) if answer == index => return self.grow(delta.arguments(), preview),
            Some(_) => return ControlFlow::Continue(()),
            None => self
                .calls
                .resize(self.calls.len().max(index + 1), Call::default()),
        }
        let Some(call) = self.calls.get_mut(index) else {
            return ControlFlow::Continue(());
        };
        call.name += delta.name();
        // Arguments may come before the name.
        if ANSWER_TOOL.starts_with(&call.name) {
            call.arguments += delta.arguments();
        }
        if call.name != ANSWER_TOOL {
            return ControlFlow::Continue(());
        }
        let arguments = core::mem::take(&mut call.arguments);
        self.restart(preview)?;
        self.answer_call = Some(index);
        self.grow(&arguments, preview)
    }

    /// The text that the service will read, if the reply is an answer and was not cut short.
    fn answer_in<'r>(&self, response: ResponseRef<'r>) -> Option<&'r str> {
        use FinishReason::{ContentFilter, Length, Refusal};
        let mut calls = response.message().tool_calls();
        match (calls.next(), calls.next()) {
            _ if matches!(response.finish_reason(), Length | ContentFilter | Refusal) => None,
            (None, _) => Some(response.message().text()),
            (Some(call), None) if self.answer_call.is_some() => Some(call.arguments()),
            _ => None,
        }
    }

    /// Without the request, the reader could not tell a wrapper from a map that has such a key.
    fn unwrapped<'t>(&self, text: &'t str) -> &'t str {
        let wrapper = self.wrapper_key.filter(|_| json::is_object(text));
        let entry = wrapper.and_then(|wrapper| {
            json::entries(text.trim_ascii()).find(|(key, _)| Chars::quoted(key).eq_str(wrapper))
        });
        entry.map_or(text, |(_, value)| value)
    }
}
