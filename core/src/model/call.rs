use core::fmt;

use super::fallback::Fallbacks;
use super::polling::Patience;
use super::reply::Progress;
use super::{
    FinishReason, Layout, Parameters, Reply, Request, RequestOptions, ResponseRef, Summary, Usage,
};
#[cfg(feature = "std")]
use crate::cancel::Cancel;
use crate::event::tell;
use crate::message::{MessageRef, Role};
use crate::transcript::record::tag;
use crate::transcript::{Span, Transcript};
use crate::{Event, Limits, Listener, Result, Scope};

/// One request to a model, and the place for its reply.
pub struct Call<'a> {
    transcript: Transcript<'a>,
    listener: &'a mut dyn Listener,
    limits: &'a Limits,
    pub(super) layout: Layout,
    options: RequestOptions<'a>,
    pub(super) parameters: Parameters,
    pub(super) progress: Progress,
    /// What the replies that broke off had reported.
    pub(super) failed_usage: Usage,
    pub(super) patience: Patience,
    pub(super) fallbacks: Fallbacks,
    /// Looked up once, since every piece of the reply checks it.
    #[cfg(feature = "std")]
    cancel: Option<Cancel>,
}

impl<'a> Call<'a> {
    pub(crate) fn new(
        transcript: Transcript<'a>,
        listener: &'a mut dyn Listener,
        limits: &'a Limits,
        layout: Layout,
        options: RequestOptions<'a>,
        parameters: Parameters,
    ) -> Self {
        Self {
            progress: Progress::at(transcript.len()),
            failed_usage: Usage::default(),
            patience: Patience::MustAnswer,
            fallbacks: Fallbacks::default(),
            #[cfg(feature = "std")]
            cancel: Cancel::current(),
            transcript,
            listener,
            limits,
            layout,
            options,
            parameters,
        }
    }

    /// What the model is asked.
    pub fn request(&self) -> Request<'_> {
        Request {
            turn: self.transcript.turn(),
            history: self.transcript.history(),
            layout: &self.layout,
            options: &self.options,
            parameters: &self.parameters,
            #[cfg(feature = "std")]
            may_allocate: self.transcript.is_on_heap(),
        }
    }

    /// Whose call this is. Unlike the [request](Self::request), it can be kept while the call is changed.
    pub fn scope(&self) -> Scope<'a> {
        *self.options.scope
    }

    /// Starts the reply, or starts it again: what was written before is dropped, and the listener is
    /// told so.
    pub fn reply(&mut self) -> Reply<'_> {
        // A listener that cancels here is asked again with the first text.
        let _ = self.discard_reply();
        self.progress.think_tags.sort_text = self.options.sort_text;
        self.progress.is_started = true;
        self.open_reply()
    }

    pub(super) fn open_reply(&mut self) -> Reply<'_> {
        Reply {
            transcript: self.transcript.reborrow(),
            progress: &mut self.progress,
            listener: self.listener,
            limits: self.limits,
            #[cfg(feature = "std")]
            cancel: self.cancel.as_ref(),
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
        self.options.streamed && self.progress.told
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
        let old = self.layout.system.unwrap_or_default();
        let new = self.write_for_request(tag::SENT_SYSTEM, &mut |turn, out| {
            let text = out.open(tag::TEXT).map_err(|_| fmt::Error)?;
            write(MessageRef::new(Role::System, old.bytes(turn)).text(), out)?;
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
        let layout = self.layout;
        let new = self.write_for_request(tag::SENT_TEXT, &mut |turn, out| {
            let old = match layout.sent_text {
                Some(text) => text.text(turn),
                None => MessageRef::at(turn, layout.question).text(),
            };
            write(old, out)
        })?;
        self.layout.sent_text = Some(new);
        Ok(())
    }

    /// Adds a record that only this request uses, and returns its body.
    fn write_for_request(
        &mut self,
        tag: u8,
        write: &mut dyn FnMut(&[u8], &mut Transcript<'_>) -> fmt::Result,
    ) -> Result<Span> {
        self.discard_reply()?;
        let record = self.transcript.open(tag)?;
        let written = self.transcript.split(0, |mut split| {
            write(split.turn, &mut split.out).map_err(|_| split.out.full())
        });
        self.transcript.close(record);
        self.progress.start = self.transcript.len();
        written?;
        Ok(self.transcript.span_since(record.body_start()))
    }

    pub(crate) fn failed_usage(&self) -> Usage {
        self.failed_usage
    }

    /// Drops a reply that broke off. Its tokens were spent all the same.
    pub(super) fn discard_failed_reply(&mut self) -> Result<()> {
        self.failed_usage += self.progress.summary.usage;
        self.discard_reply()
    }

    fn discard_reply(&mut self) -> Result<()> {
        let start = self.progress.start;
        let was_told = self.progress.told;
        self.progress = Progress::at(start);
        self.transcript.truncate(start);
        match was_told {
            true => tell(self.listener, Event::Withdrawn),
            false => Ok(()),
        }
    }

    /// Asks `model`. Returns the reply's records: its message, and any metadata.
    #[inline(never)]
    pub(crate) fn run(&mut self, model: &dyn super::Model) -> Result<()> {
        let result = self.announce().and_then(|()| self.answer(model));
        if result.is_err() {
            let _ = self.discard_failed_reply();
        }
        result
    }

    /// Tells the listener of the request.
    pub(super) fn announce(&mut self) -> Result<()> {
        self.discard_reply()?;
        let request = Request {
            turn: self.transcript.turn(),
            history: self.transcript.history(),
            layout: &self.layout,
            options: &self.options,
            parameters: &self.parameters,
            #[cfg(feature = "std")]
            may_allocate: self.transcript.is_on_heap(),
        };
        tell(self.listener, Event::Request(request))
    }

    pub(super) fn answer(&mut self, model: &dyn super::Model) -> Result<()> {
        model.chat(self)?;
        self.settle()?;
        let Progress { start, summary, .. } = self.progress;
        let response = ResponseRef::new(self.transcript.since(start), summary);
        tell(self.listener, Event::Response(response))
    }

    /// Where the reply is, and its summary, once the call has been answered.
    pub(crate) fn answered(&self) -> (Span, Summary) {
        let Progress { start, summary, .. } = self.progress;
        (self.transcript.span_since(start), summary)
    }

    /// Turns the log of the reply into a message, once.
    fn settle(&mut self) -> Result<()> {
        if self.progress.is_settled {
            return Ok(());
        }
        if let Some(sort_text) = self.progress.think_tags.sort_text {
            sort_text(&mut self.open_reply(), None)?;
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
