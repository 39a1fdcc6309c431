//! The step that reads an answer, and accepts it or asks again.

use super::state::{Author, Step};
use super::{PendingEvent, ReplySpan, Run};
use crate::error::error;
use crate::guard::{Judgement, Output, Verdict};
use crate::message::{MessageRef, write_text};
use crate::model::ResponseRef;
use crate::output::{Parsed, Purpose, Task, unreadable};
use crate::service::answer::{AnswerSource, Report};
use crate::service::parts::Role;
use crate::tool::Catalog;
use crate::transcript::record::tag;
use crate::transcript::{Offset, Span};
use crate::{Error, Result};

/// Why an answer was not accepted. Each holds the reason's text.
#[derive(Clone, Copy)]
enum Rejection {
    Unreadable(Span),
    ByGuard(Span),
}

impl Run<'_> {
    #[inline(never)]
    pub(super) fn read(&mut self, mut reply: ReplySpan, author: Author) -> Result<Step> {
        let guard_output = self.setup.settings.linked.guard_output;
        let rejection = match (self.fill_slot(reply, author)?, guard_output) {
            (Parsed::Rejected(reason), _) => Some(Rejection::Unreadable(reason)),
            (_, Some(guard_output)) => guard_output(self, &mut reply)?.map(Rejection::ByGuard),
            (_, None) => None,
        };
        let Some(rejection) = rejection else {
            return Ok(Step::Done { reply });
        };
        // An answer that was given before the model had seen the schema costs no retry.
        let free = usize::from(self.state.format.is_schema_deferred);
        let retries = self.setup.limits().answer_retries().saturating_add(free);
        let has_retries = self.state.rejections < retries;
        match author == Author::Model && has_retries {
            true => self.ask_again(reply, rejection),
            false => Err(self.rejection_error(reply, rejection)),
        }
    }

    fn fill_slot(&mut self, reply: ReplySpan, author: Author) -> Result<Parsed> {
        let setup = self.setup;
        let task = Task {
            schema: setup.schema,
            parser: setup.codec.parser,
            bare_answer_parser: setup.codec.bare_answer_parser,
            purpose: match self.state.format.is_wrapped() && author == Author::Model {
                true => Purpose::WrappedAnswer,
                false => Purpose::Answer,
            },
            strict: setup.is_strict(),
            depth: setup.limits().json_depth(),
        };
        let slot = &mut *self.slot;
        Ok(self.transcript.split(0, |mut split| {
            let message = MessageRef::at(split.turn, reply.message());
            task.read(message.text(), &mut split.out, &mut |reader| {
                slot.fill(AnswerSource { reader, message })
            })
        })?)
    }

    /// Tells the model why. The rejected answer and the reason are sent from now on, and never stored.
    fn ask_again(&mut self, reply: ReplySpan, rejection: Rejection) -> Result<Step> {
        self.listeners.withdraw()?;
        let (before, reason, after) = match rejection {
            Rejection::ByGuard(reason) => ("", reason, ""),
            Rejection::Unreadable(reason) => (
                "That could not be read: ",
                reason,
                ".\nAnswer again, in the format that was asked for.",
            ),
        };
        self.transcript.split(0, |mut split| {
            let reason = reason.text(split.turn);
            let feedback = format_args!("{before}{reason}{after}");
            write_text(&mut split.out, tag::USER | tag::TRANSIENT, feedback)
        })?;
        self.transcript.remove(reply.0.end..reason.end);
        (self.transcript).retag(reply.message(), tag::ASSISTANT | tag::TRANSIENT);
        self.state.rejections += 1;
        Ok(Step::Ask)
    }

    fn rejection_error(&self, reply: ReplySpan, rejection: Rejection) -> Error {
        let (turn, text) = (self.transcript.turn(), self.message(reply.message()).text());
        match rejection {
            Rejection::Unreadable(reason) => unreadable(reason.text(turn), text),
            Rejection::ByGuard(reason) => {
                let reason = reason.text(turn);
                error!(Guard, "the answer was not accepted: {reason}").with_reply(text)
            }
        }
    }

    /// Makes `new_text` the whole of `reply`, and drops all that follows it. Reasoning and provider
    /// state go too, since their signatures would not match.
    pub(super) fn replace_answer(&mut self, reply: ReplySpan, new_text: Span) -> Result<ReplySpan> {
        let old_end = self.transcript.len();
        self.transcript.split(0, |mut split| {
            let text = new_text.text(split.turn);
            write_text(&mut split.out, tag::ASSISTANT, format_args!("{text}"))?;
            match reply.0.find(split.turn, tag::METADATA) {
                Some(metadata) => split.out.record(tag::METADATA, metadata.bytes(split.turn)),
                None => Ok(()),
            }
        })?;
        self.transcript.remove(reply.0.start..old_end);
        Ok(ReplySpan(self.transcript.span_since(reply.0.start)))
    }

    /// Adds an answer that repeats the tool's result, so that the turn ends like any other.
    pub(super) fn return_directly(&mut self, result: Offset) -> Result<Step> {
        let start = self.transcript.len();
        self.transcript.split(0, |mut split| {
            let text = MessageRef::at(split.turn, result).text();
            write_text(&mut split.out, tag::ASSISTANT, format_args!("{text}"))
        })?;
        let reply = ReplySpan(self.transcript.span_since(start));
        self.emit(PendingEvent::Text(reply.message()))?;
        Ok(Step::Read {
            reply,
            author: Author::DirectTool,
        })
    }

    /// Completes the answer with what an `Outcome` tells of the turn.
    pub(super) fn report(&mut self, reply: ReplySpan, tools: &dyn Catalog) {
        let turn = self.transcript.turn();
        self.slot.complete(&Report {
            usage: self.state.spent.usage,
            response: ResponseRef::new(reply.0.bytes(turn), self.state.last_reply),
            records: self.state.layout.question.onwards(turn),
            tools,
        });
    }
}

/// Returns the reason, if a guard wants another answer. One that rewrites the answer changes `reply`.
pub(in crate::service) fn guard_output(
    run: &mut Run<'_>,
    reply: &mut ReplySpan,
) -> Result<Option<Span>> {
    let scope = run.setup.scope;
    for part in run.setup.parts.iter() {
        let Role::OutputGuard(guard) = part else {
            continue;
        };
        let value = run.slot.value();
        let verdict = run.transcript.split(0, |split| {
            let text = MessageRef::at(split.turn, reply.message()).text();
            let judgement = Judgement::new(text, scope, split.out);
            let mut output = Output { judgement, value };
            guard(&mut output)?;
            output.judgement.finish()
        })?;
        match verdict {
            Verdict::Pass | Verdict::Defer => {}
            Verdict::Rewrite(new_text) => *reply = rewrite_answer(run, *reply, new_text)?,
            Verdict::Reject(reason) => return Ok(Some(reason)),
        }
    }
    Ok(None)
}

fn rewrite_answer(run: &mut Run<'_>, reply: ReplySpan, new_text: Span) -> Result<ReplySpan> {
    run.listeners.withdraw()?;
    let reply = run.replace_answer(reply, new_text)?;
    if let Parsed::Rejected(reason) = run.fill_slot(reply, Author::Model)? {
        let reason = reason.text(run.transcript.turn());
        let error = error!(
            Guard,
            "a guard's rewritten answer could not be read: {reason}"
        );
        return Err(error.with_reply(run.message(reply.message()).text()));
    }
    run.emit(PendingEvent::Text(reply.message()))?;
    Ok(reply)
}
