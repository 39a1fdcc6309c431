//! The step that reads an answer, and accepts it or asks again.

use super::audience::Scene;
use super::position::Position;
use super::prepare::message_at;
use super::{Run, Toolset, write_text};
use crate::Result;
use crate::error::error;
use crate::guard::Verdict;
use crate::model::ResponseRef;
use crate::output::{Purpose, Task, unreadable};
use crate::service::answer::{Reply, Report};
use crate::service::parts::When;
use crate::text::as_text;
use crate::transcript::record::{Records, tag};

impl Run<'_> {
    /// Returns whether the answer at `message` was accepted.
    #[inline(never)]
    pub(super) fn read(&mut self, message: usize, position: &Position) -> Result<bool> {
        self.subject = message;
        let was_read = self.fill_slot(message, position.is_direct)?;
        if was_read {
            self.stages(When::Output)?;
            if self.verdict != Verdict::Reject {
                return Ok(true);
            }
        }
        let reason = self.settled;
        if position.is_direct || position.rejections >= self.setup.settings.limits.answer_retries()
        {
            let (reason, text) = (
                as_text(self.transcript.since(reason)),
                self.text_at(message),
            );
            return Err(match was_read {
                true => error!(Guard, "the answer was not accepted: {reason}").with_reply(text),
                false => unreadable(reason, text),
            });
        }
        self.audience.withdraw()?;
        let end = self.transcript.len();
        self.transcript.split(0, |mut split| {
            let reason = as_text(split.turn.get(reason..).unwrap_or_default());
            let (before, after) = match was_read {
                true => ("", ""),
                false => (
                    "That could not be read: ",
                    ".\nAnswer again, in the format that was asked for.",
                ),
            };
            write_text(
                &mut split.out,
                tag::USER | tag::TRANSIENT,
                format_args!("{before}{reason}{after}"),
            )
        })?;
        self.transcript.remove(reason..end);
        if let Some(rejected) = self.transcript.since_mut(message).first_mut() {
            *rejected |= tag::TRANSIENT;
        }
        Ok(false)
    }

    /// If it returns false, the reason ends the turn.
    fn fill_slot(&mut self, message: usize, is_direct: bool) -> Result<bool> {
        let setup = self.setup;
        let is_wrapped = self.asking.is_wrapped() && !is_direct;
        let task = Task {
            schema: setup.schema,
            parser: setup.manner.parser,
            bare_answer_parser: setup.manner.bare_answer_parser,
            purpose: if is_wrapped {
                Purpose::WrappedAnswer
            } else {
                Purpose::Answer
            },
            strict: setup.is_strict(),
            depth: setup.settings.limits.json_depth(),
        };
        let slot = &mut *self.slot;
        let parsed = self.transcript.split(0, |mut split| {
            let message = message_at(split.turn, message);
            task.read(message.text(), &mut split.out, &mut |reader| {
                slot.fill(Reply { reader, message })
            })
        })?;
        Ok(matches!(parsed, crate::output::Parsed::Accepted(())))
    }

    /// Puts the text at `new_text` in the place of the answer, and reads that.
    pub(super) fn rewrite_answer(&mut self, message: usize, new_text: usize) -> Result<()> {
        self.audience.withdraw()?;
        self.replace_answer(message, new_text)?;
        self.settled = self.transcript.len();
        if !self.fill_slot(message, false)? {
            let reason = as_text(self.transcript.since(self.settled));
            let error = error!(
                Guard,
                "a guard's rewritten answer could not be read: {reason}"
            );
            return Err(error.with_reply(self.text_at(message)));
        }
        self.narrate(Scene::Text(message))
    }

    /// Makes the text that ends the turn, from `new_text` on, the whole of the last message. Reasoning
    /// and provider state go, since their signatures would not match.
    pub(super) fn replace_answer(&mut self, message: usize, new_text: usize) -> Result<()> {
        let end = self.transcript.len();
        self.transcript.split(0, |mut split| {
            let (old, text) = split.turn.split_at_checked(new_text).unwrap_or_default();
            write_text(
                &mut split.out,
                tag::ASSISTANT,
                format_args!("{}", as_text(text)),
            )?;
            match Records(old.get(message..).unwrap_or_default()).seek(tag::METADATA) {
                Some(metadata) => split.out.record(tag::METADATA, metadata),
                None => Ok(()),
            }
        })?;
        self.transcript.remove(message..end);
        Ok(())
    }

    /// Adds an answer that repeats the tool result at `result`, so that the turn ends like any other.
    pub(super) fn return_directly(&mut self, result: usize) -> Result<()> {
        let message = self.transcript.len();
        self.transcript.split(0, |mut split| {
            let text = message_at(split.turn, result).text();
            write_text(&mut split.out, tag::ASSISTANT, format_args!("{text}"))
        })?;
        self.narrate(Scene::Text(message))
    }

    pub(super) fn report(&mut self, message: usize, tools: &Toolset<'_>) {
        self.slot.complete(&Report {
            usage: self.usage,
            response: ResponseRef::new(self.transcript.since(message), self.summary),
            records: self.transcript.since(self.layout.question),
            tools,
        });
    }

    fn text_at(&self, message: usize) -> &str {
        message_at(self.transcript.turn(), message).text()
    }
}

impl super::Setup<'_> {
    pub(super) fn is_strict(&self) -> bool {
        self.settings.strict || self.prompt.method.strict
    }
}
