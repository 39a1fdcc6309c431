use core::ops::ControlFlow;

use super::Setup;
use crate::service::parts::{Kind, List};
use crate::{Event, Listener, Result};

/// Everyone who listens to one call.
pub(super) struct Audience<'a> {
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
        let is_observed = setup
            .parts
            .iter()
            .any(|part| matches!(part, Kind::Observer(_)));
        Self {
            stream,
            observed: is_observed.then_some(setup.parts),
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
}

impl Listener for Audience<'_> {
    fn on_event(&mut self, event: Event<'_>) -> ControlFlow<()> {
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
                if let Kind::Observer(observer) = part {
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
