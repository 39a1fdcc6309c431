use core::ops::ControlFlow;

use super::prepare::message_at;
use super::tools::call_at;
use super::{Run, Setup, Toolset};
use crate::message::ToolCall;
use crate::retrieval::PassageRef;
use crate::service::parts::{Kind, List};
use crate::tool::ExecutionRef;
use crate::{Event, Listener, Result};

/// The code that makes and passes on events. A listener brings it, so that a program without one
/// does not link it.
pub(in crate::service) struct Narrator {
    relay: fn(&mut Audience<'_>, Event<'_>) -> ControlFlow<()>,
    narrate: fn(&mut Run<'_>, Scene<'_>) -> Result<()>,
}

impl Narrator {
    pub(in crate::service) const ON: &Self = &Self {
        relay: |audience, event| audience.relay(event),
        narrate: |run, scene| run.tell_of(scene),
    };
}

/// Something to tell, whose events must first be read from the turn.
pub(super) enum Scene<'a> {
    Passages,
    Call(&'a Place<'a>),
    /// The call, and the offset of its result.
    Result(&'a Place<'a>, usize),
    /// The text of the message at an offset.
    Text(usize),
}

/// Where a tool call stands in the turn.
pub(super) struct Place<'a> {
    pub(super) tools: &'a Toolset<'a>,
    pub(super) message: usize,
    pub(super) index: usize,
}

impl Run<'_> {
    pub(super) fn narrate(&mut self, scene: Scene<'_>) -> Result<()> {
        match self.audience.narrator {
            Some(narrator) => (narrator.narrate)(self, scene),
            None => Ok(()),
        }
    }

    fn tell_of(&mut self, scene: Scene<'_>) -> Result<()> {
        let (turn, audience) = (self.transcript.turn(), &mut self.audience);
        match scene {
            Scene::Passages => PassageRef::among(self.transcript.since(self.subject))
                .try_for_each(|passage| audience.tell(Event::Source(passage))),
            Scene::Call(place) => audience.tell(Event::ToolCall(place.call(turn))),
            Scene::Result(place, result) => {
                message_at(turn, result)
                    .tool_result()
                    .map_or(Ok(()), |result| {
                        let call = place.call(turn);
                        audience.tell(Event::ToolResult(ExecutionRef { call, result }))
                    })
            }
            Scene::Text(message) => audience.tell(Event::Text(message_at(turn, message).text())),
        }
    }
}

impl<'a> Place<'a> {
    fn call(&self, turn: &'a [u8]) -> ToolCall<'a> {
        self.tools
            .with_own_name(call_at(turn, self.message, self.index))
    }
}

/// Everyone who listens to one call.
pub(super) struct Audience<'a> {
    /// `None` if nobody listens.
    narrator: Option<&'static Narrator>,
    stream: Option<&'a mut dyn Listener>,
    /// Set only if the service has listeners, since each streamed chunk comes through here.
    observed: Option<&'a dyn List>,
    /// Whether the latest reply has shown text that was not withdrawn.
    is_showing: bool,
    #[cfg(feature = "tracing")]
    tracer: super::trace::Tracer<'a>,
}

impl<'a> Audience<'a> {
    pub(super) fn new(setup: &'a Setup<'a>, stream: Option<&'a mut dyn Listener>) -> Self {
        let observed = setup.parts.iter().find_map(|part| match part {
            Kind::Observer(_, narrator) => Some(narrator),
            _ => None,
        });
        Self {
            stream,
            narrator: match cfg!(feature = "tracing") {
                true => Some(Narrator::ON),
                false => setup.prompt.narrator.or(observed),
            },
            observed: observed.map(|_| setup.parts),
            is_showing: false,
            #[cfg(feature = "tracing")]
            tracer: super::trace::Tracer::new(
                setup.parts.model().profile(),
                setup.settings.trace_content,
            ),
        }
    }

    pub(super) fn is_streaming(&self) -> bool {
        self.stream.is_some()
    }

    pub(super) fn tell(&mut self, event: Event<'_>) -> Result<()> {
        crate::event::tell(self, event)
    }

    /// Takes back the latest reply, if any of it was shown.
    pub(super) fn withdraw(&mut self) -> Result<()> {
        match self.is_showing {
            true => self.tell(Event::Withdrawn),
            false => Ok(()),
        }
    }

    fn relay(&mut self, event: Event<'_>) -> ControlFlow<()> {
        match event {
            Event::Text(_) | Event::Reasoning(_) => self.is_showing = true,
            // What came with a tool call stands, whatever happens later.
            Event::Request(_) | Event::ToolCall(_) | Event::Withdrawn => self.is_showing = false,
            _ => {}
        }
        #[cfg(feature = "tracing")]
        self.tracer.record(event);
        let mut cancelled =
            (self.stream.as_mut()).is_some_and(|stream| stream.on_event(event).is_break());
        if let Some(parts) = self.observed {
            for part in parts.iter() {
                if let Kind::Observer(observer, _) = part {
                    cancelled |= observer.observe(event).is_break();
                }
            }
        }
        match cancelled {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }
}

impl Listener for Audience<'_> {
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        match self.narrator {
            Some(narrator) => (narrator.relay)(self, event),
            None => ControlFlow::Continue(()),
        }
    }
}
