use core::fmt;
use core::ops::Range;

use super::reply::Progress;
use super::{Demand, FinishReason, Layout, Parameters, Reply, Request, ResponseRef, Summary};
use crate::event::tell;
use crate::message::{MessageRef, Messages, Role};
use crate::transcript::Transcript;
use crate::transcript::record::tag;
use crate::{Event, Limits, Listener, Result};

/// One request to a model, and the place for its reply.
pub struct Call<'a> {
    transcript: Transcript<'a>,
    listener: &'a mut dyn Listener,
    limits: &'a Limits,
    layout: Layout,
    demand: Demand<'a>,
    parameters: Parameters,
    progress: Progress,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        transcript: Transcript<'a>,
        listener: &'a mut dyn Listener,
        limits: &'a Limits,
        layout: Layout,
        demand: Demand<'a>,
        parameters: Parameters,
    ) -> Self {
        Self {
            progress: Progress::at(transcript.len()),
            transcript,
            listener,
            limits,
            layout,
            demand,
            parameters,
        }
    }

    /// What the model is asked.
    pub fn request(&self) -> Request<'_> {
        Request {
            turn: self.transcript.turn(),
            history: self.transcript.history(),
            layout: &self.layout,
            demand: &self.demand,
            parameters: &self.parameters,
        }
    }

    /// Starts the reply, or starts it again: what was written before is dropped, and the listener is
    /// told so.
    pub fn reply(&mut self) -> Reply<'_> {
        // A listener that cancels here is asked again with the first text.
        let _ = self.discard_reply();
        Reply {
            transcript: self.transcript.reborrow(),
            progress: &mut self.progress,
            listener: self.listener,
            limits: self.limits,
        }
    }

    /// The reply that has been written, for a wrapper that logs or caches what its inner model said.
    pub fn response(&mut self) -> Result<ResponseRef<'_>> {
        self.settle()?;
        let records = self.transcript.since(self.progress.start);
        Ok(ResponseRef::new(records, self.progress.summary))
    }

    /// Whether a streaming caller has seen part of the reply. After that, do not retry quietly.
    pub fn has_delivered(&self) -> bool {
        self.demand.streamed && self.progress.told
    }

    /// The limits that hold for this call.
    pub fn limits(&self) -> &Limits {
        self.limits
    }

    /// The parameters, to change them for this request.
    pub fn parameters_mut(&mut self) -> &mut Parameters {
        &mut self.parameters
    }

    /// Replaces the system message for this request. `write` is given the old one, which is empty if
    /// there was none.
    pub fn rewrite_system(
        &mut self,
        mut write: impl FnMut(&str, &mut dyn fmt::Write) -> fmt::Result,
    ) -> Result<()> {
        let old = self.layout.system.clone().unwrap_or_default();
        let new = self.write_stand_in(&mut |turn, out| {
            let parts = turn.get(old.clone()).unwrap_or_default();
            let text = out.open(tag::TEXT).map_err(|_| fmt::Error)?;
            write(MessageRef::new(Role::System, parts).text(), out)?;
            out.close(text);
            Ok(())
        })?;
        self.layout.system = Some(new);
        Ok(())
    }

    /// Replaces the text of the user's message for this request, and not in history. `write` is given
    /// the text that would have been sent.
    pub fn rewrite_user(
        &mut self,
        mut write: impl FnMut(&str, &mut dyn fmt::Write) -> fmt::Result,
    ) -> Result<()> {
        let Layout {
            question, stand_in, ..
        } = self.layout.clone();
        let new = self.write_stand_in(&mut |turn, out| {
            let message = Messages::new(turn.get(question..).unwrap_or_default()).next();
            let stand_in = stand_in.clone().and_then(|range| turn.get(range));
            write(
                message.map_or("", |old| old.with_stand_in(stand_in).text()),
                out,
            )
        })?;
        self.layout.stand_in = Some(new);
        Ok(())
    }

    fn write_stand_in(
        &mut self,
        write: &mut dyn FnMut(&[u8], &mut Transcript<'_>) -> fmt::Result,
    ) -> Result<Range<usize>> {
        self.discard_reply()?;
        let record = self.transcript.open(tag::STAND_IN)?;
        let written = self.transcript.split(0, |mut split| {
            write(split.turn, &mut split.out).map_err(|_| split.out.full())
        });
        self.transcript.close(record);
        self.progress.start = self.transcript.len();
        written?;
        Ok(record.body_start()..self.transcript.len())
    }

    pub(crate) fn discard_reply(&mut self) -> Result<()> {
        let start = self.progress.start;
        let old = core::mem::replace(&mut self.progress, Progress::at(start));
        self.transcript.truncate(start);
        if old.told {
            tell(self.listener, Event::Withdrawn)?;
        }
        Ok(())
    }

    /// Asks `model`. On success the reply's records end the turn, and this returns where they start.
    pub(crate) fn run(&mut self, model: &dyn super::Model) -> Result<(usize, Summary)> {
        let result = self.complete(model);
        if result.is_err() {
            let _ = self.discard_reply();
        }
        result
    }

    fn complete(&mut self, model: &dyn super::Model) -> Result<(usize, Summary)> {
        self.discard_reply()?;
        let request = Request {
            turn: self.transcript.turn(),
            history: self.transcript.history(),
            layout: &self.layout,
            demand: &self.demand,
            parameters: &self.parameters,
        };
        tell(self.listener, Event::Request(request))?;
        model.chat(self)?;
        self.settle()?;
        let Progress { start, summary, .. } = self.progress;
        let response = ResponseRef::new(self.transcript.since(start), summary);
        tell(self.listener, Event::Response(response))?;
        Ok((start, summary))
    }

    /// Turns the log of the reply into a message, once.
    fn settle(&mut self) -> Result<()> {
        if self.progress.is_settled {
            return Ok(());
        }
        super::gather::gather(&mut self.transcript, &self.progress)?;
        let summary = self.progress.summary;
        let records = self.transcript.since(self.progress.start);
        let has_calls = ResponseRef::new(records, summary)
            .message()
            .has_tool_calls();
        self.progress.summary.finish_reason = match summary.finish_reason {
            _ if self.progress.refused => FinishReason::Refusal,
            FinishReason::Stop | FinishReason::ToolCalls if has_calls => FinishReason::ToolCalls,
            FinishReason::ToolCalls => FinishReason::Stop,
            other => other,
        };
        self.progress.is_settled = true;
        Ok(())
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Call").field(&self.request()).finish()
    }
}
