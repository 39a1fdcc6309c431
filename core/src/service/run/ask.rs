//! The step that asks the model.

use super::state::{Author, Step};
use super::{ReplySpan, Run};
use crate::error::error;
use crate::model::{Call, FinishReason, RequestOptions, ToolChoice};
use crate::service::parts::Role;
use crate::tool::Catalog;
use crate::{Parameters, Result};

impl Run<'_> {
    #[inline(never)]
    pub(super) fn ask(&mut self, tools: &dyn Catalog) -> Result<Step> {
        self.state.settled_len = self.transcript.len();
        let mut reply = self.send_request(tools)?;
        self.check_finish(reply)?;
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

    fn send_request(&mut self, tools: &dyn Catalog) -> Result<ReplySpan> {
        let setup = self.setup;
        let (mut parameters, mut forced) = (Parameters::new(), None);
        let tool_choice = match self.parameter_hook() {
            Some(apply_parameters) => apply_parameters(self, tools, &mut parameters, &mut forced)?,
            None => ToolChoice::Auto,
        };
        let options = RequestOptions {
            tools,
            tool_choice,
            schema: self.state.format.by_schema.then_some(setup.schema),
            streamed: self.listeners.is_streaming(),
        };
        let mut call = Call::new(
            self.transcript.reborrow(),
            &mut self.listeners,
            setup.limits(),
            self.state.layout,
            options,
            parameters,
        );
        for part in setup.parts.iter() {
            if let Role::RequestHook(hook) = part {
                hook(&mut call)?;
            }
        }
        let (reply, summary) = call.run(setup.parts.model())?;
        self.state.usage += summary.usage;
        self.state.last_reply = summary;
        Ok(ReplySpan(reply))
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
