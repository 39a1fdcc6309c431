//! The step that answers one tool call.

use core::fmt::Write;

use super::audience::{Place, Scene};
use super::prepare::message_at;
use super::toolset::Entry;
use super::{Effects, Run, Setup, Toolset};
use crate::Result;
use crate::error::error;
use crate::json::Reader;
use crate::message::ToolCall;
use crate::output::{BareAnswerParser, Purpose, Task};
use crate::service::parts::Kind;
use crate::text::as_text;
use crate::tool::{Invocation, Status, Tools, WireName};
use crate::transcript::record::tag;
use crate::transcript::{Full, Open, Transcript};

impl Run<'_> {
    #[inline(never)]
    pub(super) fn call_tool(
        &mut self,
        tools: &Toolset<'_>,
        message: usize,
        index: usize,
        round: usize,
    ) -> Result<()> {
        self.reserve_for_closing(Some((message, index)))?;
        let setup = self.setup;
        let limit = setup.settings.limits.tool_rounds();
        if round > limit {
            return Err(error!(
                Limit,
                "the model still calls tools after {limit} rounds, the tool_rounds limit"
            ));
        }
        let place = Place {
            tools,
            message,
            index,
        };
        let entry = tools.find(call_at(self.transcript.turn(), message, index));
        self.narrate(Scene::Call(&place))?;

        // The arguments as strict JSON, or what is wrong with them, stay here until the result is written.
        let arguments = self.transcript.len();
        let are_valid = match &entry {
            Some(entry) => self.normalize_arguments(entry, message, index)?,
            None => false,
        };
        let result = self.transcript.len();
        let scratch_len = Reader::scratch_len(self.transcript.since(arguments));
        let effects = &mut self.effects;
        self.transcript.split(scratch_len, |mut split| {
            let call = call_at(split.turn, message, index);
            let records = ResultRecords::open(&mut split.out, call)?;
            let is_direct = entry.as_ref().is_some_and(|entry| entry.spec.is_direct);
            let mut invocation = Invocation {
                index: 0,
                name: entry
                    .as_ref()
                    .map_or(call.name(), |entry| entry.spec.name()),
                json: as_text(split.turn.get(arguments..).unwrap_or_default()),
                scratch: split.scratch,
                scope: setup.scope,
                start: split.out.len(),
                out: split.out.reborrow(),
                limit: if is_direct {
                    usize::MAX
                } else {
                    setup.settings.limits.tool_result_bytes()
                },
                passage_bytes: setup.settings.limits.passage_bytes(),
                status: Status::Unanswered,
            };
            match entry.as_ref().map(|entry| entry.home) {
                None => explain_unknown(&mut invocation, tools)?,
                Some(None) => {
                    invocation.fail("Call this tool alone, when you have the other results.")?
                }
                Some(Some(_)) if !are_valid => reject_arguments(&mut invocation)?,
                Some(Some((toolbox, index))) => {
                    invocation.index = index;
                    if is_approved(setup, &mut invocation)? {
                        invoke(toolbox, &mut invocation, effects)?;
                    }
                }
            }
            let succeeded = invocation.status == Status::Succeeded;
            records.close(&mut split.out, succeeded);
            if succeeded && is_direct {
                split.out.record(tag::DIRECT, &[])?;
            }
            Ok::<_, crate::Error>(())
        })?;
        self.transcript.remove(arguments..result);
        self.settled = self.transcript.len();
        if self.effects == Effects::Unrecorded {
            self.effects = Effects::Recorded;
        }
        self.narrate(Scene::Result(&place, arguments))
    }

    fn normalize_arguments(
        &mut self,
        entry: &Entry<'_>,
        message: usize,
        index: usize,
    ) -> Result<bool, Full> {
        let task = Task {
            schema: entry.spec.parameters(),
            parser: self.setup.manner.parser,
            bare_answer_parser: BareAnswerParser::NONE,
            purpose: Purpose::Arguments,
            strict: self.setup.is_strict(),
            depth: self.setup.settings.limits.json_depth(),
        };
        self.transcript
            .split(0, |mut split| {
                let text = call_at(split.turn, message, index).arguments();
                let is_absent = matches!(text.trim_ascii(), "" | "null");
                task.rewrite(if is_absent { "{}" } else { text }, &mut split.out)
            })
            .map(|parsed| matches!(parsed, crate::output::Parsed::Accepted(_)))
    }
}

pub(super) fn call_at(turn: &[u8], message: usize, index: usize) -> ToolCall<'_> {
    let call = message_at(turn, message).tool_calls().nth(index);
    call.unwrap_or(ToolCall::new("", "", ""))
}

/// A tool message whose text is still to be written: the message, its part, and the text's field.
pub(super) struct ResultRecords([Open; 3]);

impl ResultRecords {
    pub(super) fn open(out: &mut Transcript<'_>, call: ToolCall<'_>) -> Result<Self, Full> {
        let (message, part) = (out.open(tag::TOOL)?, out.open(tag::FAILURE)?);
        out.record(tag::FIELD, call.id().as_bytes())?;
        out.record(tag::FIELD, call.name().as_bytes())?;
        Ok(Self([message, part, out.open(tag::FIELD)?]))
    }

    pub(super) fn close(self, out: &mut Transcript<'_>, succeeded: bool) {
        for record in self.0 {
            out.close(record);
        }
        if let (Some(part), true) = (out.since_mut(self.0[1].start()).first_mut(), succeeded) {
            *part = tag::RESULT;
        }
    }
}

fn explain_unknown(invocation: &mut Invocation<'_>, tools: &Toolset<'_>) -> Result<()> {
    let name = invocation.name;
    invocation.answer(Status::Rejected, &mut |out: &mut dyn Write| {
        write!(out, "There is no tool named `{name}`. ")?;
        let mut separator = "The tools are: ";
        for entry in tools.iter() {
            write!(
                out,
                "{separator}{}",
                WireName::of(entry.spec.name()).as_str()
            )?;
            separator = ", ";
        }
        Ok(out.write_str(if tools.is_empty() {
            "Answer without tools."
        } else {
            "."
        })?)
    })
}

fn reject_arguments(invocation: &mut Invocation<'_>) -> Result<()> {
    let reason = invocation.json;
    let error = invocation.reject(format_args!("{reason}"));
    if invocation.status == Status::Rejected {
        Ok(())
    } else {
        Err(error)
    }
}

fn is_approved(setup: &Setup<'_>, invocation: &mut Invocation<'_>) -> Result<bool> {
    for part in setup.parts.iter() {
        if let Kind::Approver(approver) = part
            && !approver.approves(invocation)?
        {
            return Ok(false);
        }
    }
    Ok(true)
}

fn invoke(
    toolbox: &dyn Tools,
    invocation: &mut Invocation<'_>,
    effects: &mut Effects,
) -> Result<()> {
    let result = call_without_unwinding(toolbox, invocation);
    if invocation.status == Status::Rejected {
        return Ok(());
    }
    *effects = Effects::Unrecorded;
    match invocation.status {
        Status::Unanswered => result.and_then(|()| invocation.succeed(&())),
        _ => result,
    }
}

#[cfg(feature = "std")]
fn call_without_unwinding(toolbox: &dyn Tools, invocation: &mut Invocation<'_>) -> Result<()> {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    // After a panic, all that the tool wrote is dropped unread.
    catch_unwind(AssertUnwindSafe(|| toolbox.call(invocation))).unwrap_or_else(|panic| {
        invocation.status = Status::Unanswered;
        let owned = panic
            .downcast_ref::<alloc::string::String>()
            .map(|text| &**text);
        let message = owned
            .or(panic.downcast_ref().copied())
            .unwrap_or("no message");
        Err(error!(
            Tool,
            "the tool `{}` panicked: {message}", invocation.name
        ))
    })
}

#[cfg(not(feature = "std"))]
fn call_without_unwinding(toolbox: &dyn Tools, invocation: &mut Invocation<'_>) -> Result<()> {
    toolbox.call(invocation)
}
