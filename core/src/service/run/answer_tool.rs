//! Asking for the answer as the arguments of a tool.

use super::{ReplySpan, Run, Toolset};
use crate::Result;
use crate::message::ToolCall;
use crate::model::FinishReason;
use crate::schema::SchemaRef;
use crate::service::linked::AnswerToolHooks;
use crate::tool::Catalog;
use crate::transcript::Span;
use crate::transcript::record::tag;

pub(crate) const ANSWER_TOOL: &str = "give_answer";

impl Run<'_> {
    /// The code of the answer tool, if this turn asks in that way.
    pub(super) fn answer_tool(&self) -> Option<&'static AnswerToolHooks> {
        let hooks = self.setup.codec.format.answer_tool.as_ref();
        hooks.filter(|_| self.state.format.by_tool)
    }
}

pub(in crate::service) fn offer_answer_tool<'a>(
    tools: &mut Toolset<'a>,
    schema: SchemaRef<'a>,
) -> Result<()> {
    tools.answer = Some(schema);
    <dyn Catalog>::check_names(tools)
}

/// Makes a lone call of the answer tool into plain text, so that from here on it is like any answer.
pub(in crate::service) fn unwrap_answer_call(
    run: &mut Run<'_>,
    reply: &mut ReplySpan,
) -> Result<()> {
    let turn = run.transcript.turn();
    let parts = reply.message().body(turn);
    let Some(body) = parts.find(turn, tag::CALL) else {
        return Ok(());
    };
    let call = ToolCall::decode(body.bytes(turn));
    let is_alone = parts.after(body).find(turn, tag::CALL).is_none();
    if call.name() == ANSWER_TOOL && is_alone {
        // The arguments are the last field of a call.
        let arguments = Span::new(body.end - call.arguments().len(), body.end);
        run.state.last_reply.finish_reason = FinishReason::Stop;
        *reply = run.replace_answer(*reply, arguments)?;
    }
    Ok(())
}
