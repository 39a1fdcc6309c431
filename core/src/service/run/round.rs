//! The step that answers one tool call: prepare it, execute it, record its result.

use super::conclude::not_run_len;
use super::state::{Round, Step};
use super::{PendingEvent, ReplySpan, Run};
use crate::Result;
use crate::error::error;
use crate::guard::{Approval, Judgement, Verdict};
use crate::message::ToolCall;
use crate::service::parts::Role;
use crate::tool::{Caller, Catalog, Entry, Executed, Prepared};
use crate::transcript::{Offset, Span};

impl<'a> Run<'a> {
    pub(super) fn begin_round(&mut self, reply: ReplySpan) -> Result<Step> {
        let turn = self.transcript.turn();
        let calls = self.message(reply.message()).tool_calls();
        let round = Round {
            unanswered: reply.message().body(turn),
            closing_len: calls.map(not_run_len).sum(),
            ..Round::default()
        };
        let step = round.next_step(turn);
        // If there is no room to close this round, none of it runs and its reply is not kept.
        self.reserve_for_round(&round)?;
        self.state.round = round;
        self.state.settled_len = reply.0.end;
        self.state.rounds += 1;

        let limit = self.setup.limits().tool_rounds();
        if self.state.rounds > limit {
            return Err(error!(
                Limit,
                "the model still calls tools after {limit} rounds, the tool_rounds limit"
            ));
        }
        Ok(step)
    }

    #[inline(never)]
    pub(super) fn call_tool(&mut self, tools: &dyn Catalog, call: Span) -> Result<Step> {
        self.emit(PendingEvent::ToolCall { tools, call })?;
        let prepared = self.prepare_call(tools, call)?;
        let executed = self.execute(tools, call, &prepared)?;
        self.record_result(tools, call, executed)
    }

    /// Finds the tool, checks the arguments and asks the approvers.
    fn prepare_call<'t>(&mut self, tools: &'t dyn Catalog, call: Span) -> Result<Prepared<'t>>
    where
        'a: 't,
    {
        let prepared = self.caller(tools).prepare(&mut self.transcript, call)?;
        if let Prepared::Ready { tool, arguments } = &prepared
            && let Some(approve) = self.setup.settings.linked.approve
            && let Some(reason) = approve(self, tool, *arguments)?
        {
            return Ok(Prepared::Declined { reason });
        }
        Ok(prepared)
    }

    /// Runs the tool, or else tells the model why not.
    fn execute(
        &mut self,
        tools: &dyn Catalog,
        call: Span,
        prepared: &Prepared<'_>,
    ) -> Result<Executed> {
        let caller = self.caller(tools);
        let executed = caller.execute(&mut self.transcript, call, prepared);
        let has_run = match &executed {
            Ok(executed) => executed.has_run,
            Err(aborted) => aborted.has_run,
        };
        self.state.has_run_tool |= has_run;
        self.state.round.has_lost_result = has_run && executed.is_err();
        #[cfg(feature = "alloc")]
        if let (Some(flow), Prepared::Ready { tool, .. }) = (self.setup.flow(), prepared)
            && has_run
        {
            let ending = match &executed {
                Ok(executed) if executed.succeeded => "succeeded",
                Ok(_) => "failed",
                Err(_) => "started, but its result was lost",
            };
            flow.add_tool(tool.spec.name(), ending);
        }
        executed.map_err(|aborted| aborted.error)
    }

    /// Makes the result the next message of the turn, and drops what preparing the call had written.
    fn record_result(
        &mut self,
        tools: &dyn Catalog,
        call: Span,
        executed: Executed,
    ) -> Result<Step> {
        let result = Offset(self.state.settled_len);
        self.transcript.remove(result.0..executed.result.0);
        self.state.settled_len = self.transcript.len();

        let (round, turn) = (&mut self.state.round, self.transcript.turn());
        round.unanswered = round.unanswered.after(call);
        round.closing_len -= not_run_len(ToolCall::decode(call.bytes(turn)));
        round.direct_answer =
            (round.direct_answer).after_result(result, executed.succeeded, executed.is_direct);
        let step = round.next_step(turn);

        self.reserve_for_closing()?;
        self.emit(PendingEvent::ToolResult {
            tools,
            call,
            result,
        })?;
        Ok(step)
    }

    fn caller<'t>(&self, tools: &'t dyn Catalog) -> Caller<'t>
    where
        'a: 't,
    {
        Caller {
            tools,
            scope: self.setup.scope,
            limits: self.setup.limits(),
            parser: self.setup.codec.parser,
            is_strict: self.setup.is_strict(),
        }
    }
}

/// Returns the reason, if an approver declines the call.
pub(in crate::service) fn approve(
    run: &mut Run<'_>,
    tool: &Entry<'_>,
    arguments: Span,
) -> Result<Option<Span>> {
    let scope = run.setup.scope;
    for part in run.setup.parts.iter() {
        let Role::Approver(approver) = part else {
            continue;
        };
        let verdict = run.transcript.split(0, |split| {
            let mut approval = Approval {
                judgement: Judgement::new(arguments.text(split.turn), scope, split.out),
                name: tool.spec.name(),
            };
            approver(&mut approval)?;
            approval.judgement.finish()
        })?;
        if let Verdict::Reject(reason) = verdict {
            return Ok(Some(reason));
        }
    }
    Ok(None)
}
