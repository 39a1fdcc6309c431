//! The step that asks the model.

use super::state::{Author, Step};
use super::{PendingEvent, ReplySpan, Run};
use crate::error::error;
use crate::model::{Call, FinishReason, RequestOptions, ToolChoice};
use crate::tool::{Catalog, NoTools};
use crate::{ErrorKind, Parameters, Result};

impl Run<'_> {
    #[inline(never)]
    pub(super) fn ask(&mut self, tools: &dyn Catalog) -> Result<Step> {
        if !self.state.is_waiting {
            self.begin_request()?;
        }
        let (mut reply, max_tokens) = match self.send_request(tools) {
            Ok(answered) => answered,
            Err(_) if self.state.is_waiting => return Ok(Step::Wait),
            Err(error) => return self.recover(error),
        };
        if let Err(error) = self.check_finish(reply) {
            self.transcript.truncate(self.state.settled_len);
            let can_ask_again = match error.kind() {
                ErrorKind::Truncated => self.shrink_after_cut_off(max_tokens),
                ErrorKind::ContentFilter => self.leave_out_refused_turns(),
                _ => false,
            };
            if !can_ask_again {
                return Err(error);
            }
            self.listeners.withdraw()?;
            return Ok(Step::Ask);
        }
        self.finish_recovery();
        if let Some(hooks) = self.answer_tool() {
            (hooks.unwrap_answer_call)(self, &mut reply)?;
        }
        match self.message(reply.message()).has_tool_calls() {
            true => self.begin_round(reply),
            false => Ok(Step::Read {
                reply,
                author: Author::Model,
            }),
        }
    }

    /// Does what is done once for a request, however often its model is polled.
    fn begin_request(&mut self) -> Result<()> {
        self.state.settled_len = self.transcript.len();
        self.spend_request()?;
        self.fit_request();
        #[cfg(feature = "alloc")]
        {
            self.state.shortened = self.shorten_request()?;
        }
        self.emit(PendingEvent::LeftOut)
    }

    /// Returns the reply, and the limit on its tokens that the request set.
    fn send_request(&mut self, tools: &dyn Catalog) -> Result<(ReplySpan, Option<u32>)> {
        let setup = self.setup;
        let format = self.state.format;
        self.state.is_waiting = false;
        let (tools, has_schema) = match (format.is_schema_deferred, self.state.rejections) {
            (false, _) => (tools, format.by_schema),
            (true, 0) => (tools, false),
            (true, _) => (&NoTools as &dyn Catalog, true),
        };
        let (mut parameters, mut forced) = (Parameters::new(), None);
        let tool_choice = match self.parameter_hook() {
            Some(apply_parameters) => apply_parameters(self, tools, &mut parameters, &mut forced)?,
            None => ToolChoice::Auto,
        };
        let options = RequestOptions {
            tools,
            tool_choice,
            schema: has_schema.then_some(setup.schema),
            streamed: self.listeners.is_streaming(),
            media: setup.sent_media(),
            sort_text: setup.codec.parser.sort_text.filter(|_| !setup.is_strict()),
            scope: &setup.scope,
            #[cfg(feature = "alloc")]
            shortened: self.state.shortened.as_ref(),
        };
        let mut call = Call::new(
            self.transcript.reborrow(),
            &mut self.listeners,
            setup.limits(),
            self.state.layout,
            options,
            parameters,
        );
        let answered = match &mut self.poller {
            Some(poller) => {
                let answered = poller.poll_model(&mut call, setup);
                self.state.is_waiting = poller.is_pending();
                answered
            }
            None => {
                setup.run_request_hooks(&mut call)?;
                call.run(setup.parts.model())
            }
        };
        self.state.spent.usage += call.failed_usage();
        answered?;
        let (reply, summary) = call.answered();
        self.state.spent.usage += summary.usage;
        self.state.last_reply = summary;
        Ok((ReplySpan(reply), call.parameters_mut().max_tokens()))
    }

    /// A reply that was cut short is no answer, and none of its calls may run.
    fn check_finish(&self, reply: ReplySpan) -> Result<()> {
        let text = self.message(reply.message()).text();
        let error = match self.state.last_reply.finish_reason {
            FinishReason::Length => error!(Truncated, "the reply was cut off by the token limit"),
            FinishReason::ContentFilter => {
                error!(ContentFilter, "the provider's filter stopped the reply")
            }
            FinishReason::Refusal => error!(Refusal, "the model declined to answer: {text}"),
            _ => return Ok(()),
        };
        Err(error.with_reply(text))
    }
}
