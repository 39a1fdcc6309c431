//! Taking up a saved turn.
//!
//! What was sent in it is sent again as it was. History, the context and the tools are those of now.

use bespeak_syntax::OrBug;

use super::{Run, Toolset};
use crate::error::error;
use crate::message::{MessageRef, ToolCall};
use crate::model::FinishReason;
use crate::pause::format::{CallState, Saved, answer_shape, flag, saved_tag};
use crate::service::run::conclude::not_run_len;
use crate::service::run::state::{Round, Step};
use crate::tool::Catalog;
use crate::transcript::record::{HEADER, VERSION, tag};
use crate::transcript::{Offset, Span};
use crate::{Event, Result};

/// Takes the place of writing the question and gathering its background.
pub(in crate::service) fn restore_turn(run: &mut Run<'_>, saved: Saved<'_>) -> Result<()> {
    run.listeners.tell(Event::Resumed(run.setup.scope))?;
    run.check_belongs(saved)?;
    let head = saved.head();
    run.state.format.by_schema = head.has(flag::ASKS_BY_SCHEMA);
    run.state.format.by_tool = head.has(flag::ASKS_BY_TOOL);
    run.state.format.is_schema_deferred = head.has(flag::DEFERS_SCHEMA);
    run.state.rounds = head.rounds;
    run.state.rejections = head.rejections;
    run.state.spent = head.spent;
    #[cfg(feature = "std")]
    run.nested.exclude(head.spent);
    run.state.last_reply.finish_reason = FinishReason::ToolCalls;

    run.transcript.push(&[VERSION])?;
    for record in saved
        .records()
        .filter(|record| CallState::of(*record).is_none())
    {
        let start = run.transcript.len();
        let body = Span::new(start + HEADER, start + record.size());
        let layout = &mut run.state.layout;
        let tag = match record.tag {
            saved_tag::SYSTEM => {
                layout.system = Some(body);
                tag::SENT_SYSTEM
            }
            saved_tag::EXAMPLES => {
                layout.examples = body;
                tag::EXAMPLES
            }
            saved_tag::SENT_TEXT => {
                layout.sent_text = Some(body);
                tag::SENT_TEXT
            }
            tag::USER => {
                layout.question = Offset(start);
                tag::USER
            }
            tag::ASSISTANT => {
                run.state.round.unanswered = body;
                tag::ASSISTANT
            }
            saved_tag::PASSAGE => tag::PASSAGE,
            saved_tag::REJECTED => tag::ASSISTANT | tag::TRANSIENT,
            saved_tag::FEEDBACK => tag::USER | tag::TRANSIENT,
            _ => tag::TOOL,
        };
        run.transcript.record(tag, record.body)?;
    }
    run.state.settled_len = run.transcript.len();
    run.load_history()?;
    run.select_history()
}

/// Takes the place of asking for a format, and returns the step at which the turn goes on.
pub(in crate::service) fn continue_round(
    run: &mut Run<'_>,
    tools: &Toolset<'_>,
    saved: Saved<'_>,
) -> Result<Step> {
    run.state.round = run.replay_results(tools);
    run.write_table()?;
    let mut rows = run.open_rows();
    for open in saved.open_calls() {
        let Some(row) = rows.next(run.transcript.turn()).map(Some).or_bug() else {
            break;
        };
        run.set_call_state(row, open.state);
        if !open.state.is_waiting() && !open.record.body.is_empty() {
            let start = run.transcript.len();
            run.transcript.record(tag::PARKED, open.record.body)?;
            run.set_call_data(row, run.transcript.span_since(start + HEADER));
            run.reserve_more(open.record.size())?;
        }
    }
    run.state.settled_len = run.transcript.len();
    run.check_between_steps()?;
    run.state.is_unclaimed = true;
    run.state.has_run_tool = saved.head().has(flag::HAS_RUN_TOOL);
    run.reserve_for_closing()?;
    match run.state.round.next_step(run.transcript.turn()) {
        next @ Step::CallTool { .. } => Ok(next),
        next => run.claim().map(|()| next),
    }
}

impl Run<'_> {
    /// Makes a resumed turn ours, before it starts a tool, pauses again or leaves its round. Until
    /// then a failure stores nothing, and the turn can be resumed again.
    pub(super) fn claim(&mut self) -> Result<()> {
        #[cfg(feature = "std")]
        if let (true, Some(saved)) = (self.state.is_unclaimed, self.setup.prompt.resumed) {
            self.claim_entry(saved)?;
        }
        self.state.is_unclaimed = false;
        Ok(())
    }

    fn check_belongs(&self, saved: Saved<'_>) -> Result<()> {
        let (scope, names) = (self.setup.scope, saved.names());
        if (names.service, names.method) != (scope.service, scope.method) {
            let (service, method) = (names.service, names.method);
            return Err(error!(
                InvalidInput,
                "the paused turn is from another method, `{service}::{method}`"
            ));
        }
        let fault = if saved.conversation() != scope.memory_id {
            "is from another conversation"
        } else if saved.head().answer_shape != answer_shape(self.setup.schema) {
            "asks for another type of answer"
        } else if self.setup.is_in_flow {
            "cannot be resumed in a flow"
        } else {
            return saved.check_is_not_running();
        };
        Err(error!(InvalidInput, "the paused turn {fault}"))
    }

    /// The last reply's round, as it stands after the results that the turn has.
    fn replay_results(&self, tools: &Toolset<'_>) -> Round {
        let turn = self.transcript.turn();
        let mut round = self.state.round;
        let mut later = Span::new(round.unanswered.end, turn.len());
        while let Some(parts) = later.find(turn, tag::TOOL) {
            let call = round.unanswered.find(turn, tag::CALL).or_bug();
            let result = Offset(parts.start - HEADER);
            let message = MessageRef::at(turn, result).tool_result();
            round.direct_answer = round.direct_answer.after_result(
                result,
                message.is_some_and(|result| !result.is_error()),
                <dyn Catalog>::is_direct(tools, ToolCall::decode(call.bytes(turn))),
            );
            round.unanswered = round.unanswered.after(call);
            later = later.after(parts);
        }
        let open = MessageRef::new(
            crate::message::Role::Assistant,
            round.unanswered.bytes(turn),
        );
        round.closing_len = open.tool_calls().map(not_run_len).sum();
        round
    }
}
