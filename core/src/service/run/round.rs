//! The step that answers one tool call: prepare it, execute it, record its result.

use super::conclude::not_run_len;
use super::state::{Round, Step};
use super::{PendingEvent, ReplySpan, Run};
use crate::Result;
use crate::error::error;
use crate::guard::{Approval, Judgement, Verdict};
use crate::message::ToolCall;
use crate::service::parts::Role;
use crate::tool::{Aborted, Catalog, Entry, Executed, Prepared, cannot_pause};
use crate::transcript::{Offset, Span};

impl Run<'_> {
    pub(super) fn begin_round(&mut self, reply: ReplySpan) -> Result<Step> {
        let calls = self.message(reply.message()).tool_calls();
        let closing_len = calls.map(not_run_len).sum();
        // If there is no room to close this round, none of it runs and its reply is not kept.
        self.reserve_for_results(closing_len, 0)?;
        self.state.round = Round {
            unanswered: reply.message().body(self.transcript.turn()),
            closing_len,
            ..Round::default()
        };
        self.state.settled_len = reply.0.end;
        self.state.rounds += 1;

        let limit = self.setup.limits().tool_rounds();
        if self.state.rounds > limit {
            return Err(error!(
                Limit,
                "the model still calls tools after {limit} rounds, the tool_rounds limit"
            ));
        }
        Ok(self.state.round.next_step(self.transcript.turn()))
    }

    #[inline(never)]
    pub(super) fn call_tool(&mut self, tools: &dyn Catalog, call: Span) -> Result<Step> {
        self.emit(PendingEvent::ToolCall { tools, call })?;
        let mut prepared = self
            .setup
            .caller(tools)
            .prepare(&mut self.transcript, call)?;
        if !self.ask_approvers(call, &mut prepared, Approved::NotYet)? {
            return Err(cannot_pause());
        }
        match self.execute(tools, call, &prepared)? {
            executed if executed.is_deferred => Err(cannot_pause()),
            executed => self.record_result(tools, call, executed),
        }
    }

    /// Whether the call can be answered now, which it cannot if an approver defers it. If one refuses
    /// it, `prepared` becomes that refusal.
    pub(super) fn ask_approvers(
        &mut self,
        call: Span,
        prepared: &mut Prepared<'_>,
        approved: Approved,
    ) -> Result<bool> {
        let (Prepared::Ready { tool, arguments }, Some(approve)) =
            (&*prepared, self.setup.settings.linked.approve)
        else {
            return Ok(true);
        };
        let verdict = approve(self, call, tool, *arguments)?;
        if let Verdict::Reject(reason) = verdict {
            *prepared = Prepared::Declined { reason };
        }
        Ok(!matches!(verdict, Verdict::Defer) || approved == Approved::Already)
    }

    /// Runs the tool, or else tells the model why not.
    pub(super) fn execute(
        &mut self,
        tools: &dyn Catalog,
        call: Span,
        prepared: &Prepared<'_>,
    ) -> Result<Executed> {
        let caller = self.setup.caller(tools);
        let executed = caller.execute(&mut self.transcript, call, prepared, &mut self.listeners);
        let name = match prepared {
            Prepared::Ready { tool, .. } => tool.spec.name(),
            _ => "",
        };
        self.note_execution(name, executed)
    }

    /// Keeps track of the side effects of the tool `name`.
    #[cfg_attr(not(feature = "alloc"), expect(unused_variables))]
    pub(super) fn note_execution(
        &mut self,
        name: &str,
        executed: Result<Executed, Aborted>,
    ) -> Result<Executed> {
        let (has_run, has_result) = match &executed {
            Ok(executed) => (executed.has_run, !executed.is_deferred),
            Err(aborted) => (aborted.has_run, false),
        };
        self.state.has_run_tool |= has_run;
        self.state.round.has_lost_result = has_run && !has_result;
        #[cfg(feature = "alloc")]
        if let Some(flow) = self.setup.flow().filter(|_| has_run) {
            let ending = match &executed {
                _ if !has_result => crate::pause::closing::RESULT_LOST,
                Ok(executed) if executed.succeeded => "succeeded",
                _ => "failed",
            };
            flow.add_tool(name, ending);
        }
        executed.map_err(|aborted| aborted.error)
    }

    /// Makes the result the next message of the turn, and drops what preparing the call had written.
    pub(super) fn record_result(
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
}

/// Whether the application has approved a call since it was deferred.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Approved {
    NotYet,
    Already,
}

/// One approver's refusal ends the asking, and outweighs another's wish to defer.
pub(in crate::service) fn approve(
    run: &mut Run<'_>,
    call: Span,
    tool: &Entry<'_>,
    arguments: Span,
) -> Result<Verdict> {
    let (scope, mut outcome) = (run.setup.scope, Verdict::Pass);
    for part in run.setup.parts.iter() {
        let Role::Approver(approver) = part else {
            continue;
        };
        let verdict = run.transcript.split(0, |split| {
            let mut approval = Approval {
                judgement: Judgement::new(arguments.text(split.turn), scope, split.out),
                call_id: ToolCall::decode(call.bytes(split.turn)).id(),
                spec: &tool.spec,
            };
            approver(&mut approval)?;
            approval.judgement.finish()
        })?;
        match verdict {
            Verdict::Reject(_) => return Ok(verdict),
            Verdict::Defer => outcome = verdict,
            Verdict::Pass | Verdict::Rewrite(_) => {}
        }
    }
    Ok(outcome)
}
