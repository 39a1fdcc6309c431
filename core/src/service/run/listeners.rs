//! Passing events to everyone who listens to a call.

use core::ops::ControlFlow;

use bespeak_syntax::OrBug;

use super::{Run, Setup};
use crate::message::{MessageRef, ToolCall};
use crate::retrieval::PassageRef;
use crate::service::linked::EventHooks;
use crate::service::parts::Role;
use crate::tool::{Catalog, ExecutionRef};
use crate::transcript::{Offset, Span};
use crate::{Error, Event, Listener, Result};

pub(in crate::service) struct Listeners<'a> {
    /// `None` if nobody listens.
    hooks: Option<&'static EventHooks>,
    /// The call's own listener.
    stream: Option<&'a mut dyn Listener>,
    /// Set only if one of the service's parts listens, since each streamed chunk comes through here.
    setup: Option<&'a Setup<'a>>,
    /// Whether the latest reply has shown text that was not withdrawn.
    is_showing: bool,
    /// The same for tool call deltas, which only the call's own listener gets.
    is_showing_deltas: bool,
    #[cfg(feature = "tracing")]
    tracer: super::trace::Tracer<'a>,
}

/// What listeners have been told of a request that is pending.
#[derive(Default)]
pub(super) struct Shown {
    text: bool,
    deltas: bool,
    #[cfg(feature = "tracing")]
    spans: super::trace::OpenSpans,
}

impl<'a> Listeners<'a> {
    pub(super) fn new(setup: &'a Setup<'a>, stream: Option<&'a mut dyn Listener>) -> Self {
        let of_service = setup.settings.linked.events;
        Self {
            hooks: match cfg!(feature = "tracing") {
                true => Some(EventHooks::ALL),
                false => setup.prompt.linked.events.or(of_service),
            },
            stream,
            setup: of_service.map(|_| setup),
            is_showing: false,
            is_showing_deltas: false,
            #[cfg(feature = "tracing")]
            tracer: super::trace::Tracer::new(
                setup.parts.model().profile(),
                setup.settings.trace_content,
            ),
        }
    }

    pub(super) fn set_aside(&mut self) -> Shown {
        Shown {
            text: self.is_showing,
            deltas: self.is_showing_deltas,
            #[cfg(feature = "tracing")]
            spans: self.tracer.leave(),
        }
    }

    pub(super) fn take_up(&mut self, shown: Shown) {
        (self.is_showing, self.is_showing_deltas) = (shown.text, shown.deltas);
        #[cfg(feature = "tracing")]
        self.tracer.enter(shown.spans);
    }

    pub(super) fn is_streaming(&self) -> bool {
        self.stream.is_some()
    }

    pub(super) fn tell(&mut self, event: Event<'_>) -> Result<()> {
        crate::event::tell(self, event)
    }

    /// Takes back the latest reply, if any of it was shown.
    pub(super) fn withdraw(&mut self) -> Result<()> {
        match self.is_showing || self.is_showing_deltas {
            true => self.tell(Event::Withdrawn),
            false => Ok(()),
        }
    }
}

impl Listener for Listeners<'_> {
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        match self.hooks {
            Some(hooks) => (hooks.relay)(self, event),
            None => ControlFlow::Continue(()),
        }
    }

    fn wants_tool_call_deltas(&self) -> bool {
        let stream = self.stream.as_ref();
        stream.is_some_and(|stream| stream.wants_tool_call_deltas())
    }
}

/// Every listener gets the event, even after one has asked to cancel.
pub(in crate::service) fn relay(
    listeners: &mut Listeners<'_>,
    event: Event<'_>,
) -> ControlFlow<()> {
    // The service's listeners get no deltas, and so are not told when nothing else is withdrawn.
    let is_for_all = match event {
        Event::ToolCallDelta(_) => false,
        Event::Withdrawn => listeners.is_showing,
        _ => true,
    };
    match event {
        Event::Text(_) | Event::Reasoning(_) => listeners.is_showing = true,
        Event::ToolCallDelta(_) => listeners.is_showing_deltas = true,
        // What came with a tool call stands, whatever happens later.
        Event::Request(_) | Event::ToolCall(_) | Event::Withdrawn => {
            (listeners.is_showing, listeners.is_showing_deltas) = (false, false);
        }
        _ => {}
    }
    #[cfg(feature = "tracing")]
    listeners.tracer.record(event);
    let stream = listeners.stream.as_mut();
    let mut is_cancelled = stream.is_some_and(|stream| stream.on_event(event).is_break());
    if let Some(setup) = listeners.setup.filter(|_| is_for_all) {
        for part in setup.parts.iter() {
            if let Role::Listener(listener) = part {
                is_cancelled |= listener.observe(&setup.scope, event).is_break();
            }
        }
    }
    match is_cancelled {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    }
}

/// An event whose content is read from the run only if someone listens.
pub(in crate::service) enum PendingEvent<'a> {
    Started,
    Passages,
    /// What recovery leaves out of the next request.
    LeftOut,
    ToolCall {
        tools: &'a dyn Catalog,
        call: Span,
    },
    ToolResult {
        tools: &'a dyn Catalog,
        call: Span,
        result: Offset,
    },
    /// The whole text of a message that was not streamed.
    Text(Offset),
    Ended {
        is_paused: bool,
    },
    Failed(&'a Error),
}

impl Run<'_> {
    pub(super) fn emit(&mut self, event: PendingEvent<'_>) -> Result<()> {
        match self.listeners.hooks {
            Some(hooks) => (hooks.emit_from_turn)(self, event),
            None => Ok(()),
        }
    }
}

pub(in crate::service) fn emit_from_turn(run: &mut Run<'_>, event: PendingEvent<'_>) -> Result<()> {
    let omission = match event {
        PendingEvent::LeftOut => super::recovery::omission(run),
        _ => None,
    };
    let (turn, listeners) = (run.transcript.turn(), &mut run.listeners);
    match event {
        PendingEvent::LeftOut => match omission {
            Some(omission) => listeners.tell(Event::LeftOut(omission)),
            None => Ok(()),
        },
        PendingEvent::Started => listeners.tell(Event::Started(run.setup.scope)),
        PendingEvent::Ended { is_paused } => listeners.tell(match is_paused {
            true => Event::Paused(run.state.spent.usage),
            false => Event::Finished(run.state.spent.usage),
        }),
        PendingEvent::Failed(error) => listeners.tell(Event::Failed(error)),
        PendingEvent::Passages => PassageRef::among(run.state.passages.bytes(turn))
            .try_for_each(|passage| listeners.tell(Event::Source(passage))),
        PendingEvent::ToolCall { tools, call } => {
            let call = tools.with_own_name(ToolCall::decode(call.bytes(turn)));
            listeners.tell(Event::ToolCall(call))
        }
        PendingEvent::ToolResult {
            tools,
            call,
            result,
        } => {
            let call = tools.with_own_name(ToolCall::decode(call.bytes(turn)));
            let result = MessageRef::at(turn, result).tool_result();
            let told = result
                .map(|result| listeners.tell(Event::ToolResult(ExecutionRef { call, result })));
            told.or_bug_use(Ok(()))
        }
        PendingEvent::Text(message) => {
            listeners.tell(Event::Text(MessageRef::at(turn, message).text()))
        }
    }
}
