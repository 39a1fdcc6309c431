//! The steps of the optional parts.

use super::Run;
use super::prepare::message_at;
use crate::Result;
use crate::guard::{Approval, Input, Judgement, Moderator, Output, Review, Verdict};
use crate::message::{MessageRef, Role};
use crate::retrieval::{PassageRef, Retriever, Search};
use crate::tool::Invocation;
use crate::transcript::Open;

pub(in crate::service) fn guard_input(
    run: &mut Run<'_>,
    guard: &dyn Fn(&mut Input<'_>) -> Result<()>,
) -> Result<()> {
    let (scope, question, end) = (run.setup.scope, run.layout.question, run.transcript.len());
    let verdict = run.transcript.split(0, |split| {
        let text = message_at(split.turn, question).text();
        let mut input = Input(Judgement::new(text, scope, split.out));
        guard(&mut input)?;
        input.0.finish()
    })?;
    if verdict == Verdict::Rewrite {
        let text = Open::at(run.subject);
        run.transcript.remove(text.body_start()..end);
        run.transcript.close(text);
        run.transcript.close(Open::at(question));
    }
    Ok(())
}

/// Judges the user's message or, the second time, what is sent with it.
pub(in crate::service) fn moderate(run: &mut Run<'_>, moderator: &dyn Moderator) -> Result<()> {
    let system = run
        .layout
        .system
        .clone()
        .and_then(|parts| run.transcript.turn().get(parts));
    let text = [match run.is_background_in_review {
        true => MessageRef::new(Role::System, system.unwrap_or_default()).text(),
        false => run.question().text(),
    }];
    let mut review = Review::new(&text);
    if run.is_background_in_review {
        review.runs = [run.transcript.history(), run.transcript.since(run.subject)];
    }
    if review.texts().next().is_none() {
        return Ok(());
    }
    moderator.moderate(&mut review)?;
    review.refusal.check()
}

pub(in crate::service) fn retrieve(run: &mut Run<'_>, retriever: &dyn Retriever) -> Result<()> {
    run.inject = Some(Run::inject_passages);
    let found = PassageRef::among(run.transcript.since(run.subject));
    let used: usize = found.map(|passage| passage.text().len()).sum();
    let (setup, question) = (run.setup, run.layout.question);
    run.transcript.split(0, |split| {
        retriever.retrieve(&mut Search {
            question: message_at(split.turn, question).text(),
            scope: setup.scope,
            split,
            budget: setup.settings.limits.passage_bytes().saturating_sub(used),
        })
    })
}

/// Leaves a refusal's reason as the call's result.
pub(in crate::service) fn approve(
    invocation: &mut Invocation<'_>,
    approver: &dyn Fn(&mut Approval<'_>) -> Result<()>,
) -> Result<bool> {
    let mut approval = Approval {
        judgement: Judgement::new(invocation.json, invocation.scope, invocation.out.reborrow()),
        name: invocation.name,
    };
    approver(&mut approval)?;
    Ok(approval.judgement.verdict != Verdict::Reject)
}

/// Leaves a rejection's reason at the end of the turn.
pub(in crate::service) fn guard_output(
    run: &mut Run<'_>,
    guard: &dyn Fn(&mut Output<'_>) -> Result<()>,
) -> Result<()> {
    let (scope, message, end) = (run.setup.scope, run.subject, run.transcript.len());
    let value = run.slot.value();
    run.verdict = run.transcript.split(0, |split| {
        let judgement = Judgement::new(message_at(split.turn, message).text(), scope, split.out);
        let mut output = Output { judgement, value };
        guard(&mut output)?;
        output.judgement.finish()
    })?;
    match run.verdict {
        Verdict::Rewrite => run.rewrite_answer(message, end),
        Verdict::Pass | Verdict::Reject => Ok(()),
    }
}
