//! Preparing and executing one tool call. It knows nothing of the turn around the call.

use core::fmt::Write;

use super::extras::Extras;
use super::{Catalog, Entry, Invocation, Status, Tools, WireName};
use crate::json::Reader;
use crate::message::{ResultRecords, ToolCall};
use crate::output::{BareAnswerParser, Parsed, Parser, Purpose, Task};
use crate::transcript::{Full, Offset, Span, Transcript};
use crate::{Error, Limits, Listener, Result, Scope};

/// What holds for every tool call of a turn. Its methods take a call as the body of its record.
#[derive(Clone, Copy)]
pub(crate) struct Caller<'a> {
    pub(crate) tools: &'a dyn Catalog,
    pub(crate) scope: Scope<'a>,
    pub(crate) limits: &'a Limits,
    pub(crate) parser: &'static Parser,
    pub(crate) is_strict: bool,
    /// Whether the passages that a result was made from stay in the turn, for an `Outcome`.
    pub(crate) keeps_passages: bool,
}

/// Whether a call can run. If it cannot, executing it tells the model why.
#[derive(Clone, Copy)]
#[repr(u32)] // A whole word takes less code to move and to test.
pub(crate) enum Prepared<'a> {
    /// `arguments` is strict JSON that fits the tool's schema.
    Ready {
        tool: Entry<'a>,
        arguments: Span,
    },
    UnknownTool,
    /// The answer tool was called beside others, whose results the answer should wait for.
    AnswerAmongCalls,
    InvalidArguments {
        reason: Span,
    },
    Declined {
        reason: Span,
    },
}

/// A call whose result has been written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Executed {
    /// The tool message.
    pub(crate) result: Offset,
    pub(crate) has_run: bool,
    pub(crate) succeeded: bool,
    pub(crate) is_direct: bool,
    /// The result will come later, so the message does not count.
    pub(crate) is_deferred: bool,
}

/// A call that ends the turn.
pub(crate) struct Aborted {
    pub(crate) error: Error,
    pub(crate) has_run: bool,
}

impl<'a> Caller<'a> {
    #[inline(never)]
    pub(crate) fn prepare(
        &self,
        transcript: &mut Transcript<'_>,
        call: Span,
    ) -> Result<Prepared<'a>, Full> {
        transcript.split(0, |mut split| {
            let call = ToolCall::decode(call.bytes(split.turn));
            let tool = match self.tools.find(call) {
                None => return Ok(Prepared::UnknownTool),
                Some(Entry { toolbox: None, .. }) => return Ok(Prepared::AnswerAmongCalls),
                Some(tool) => tool,
            };
            let task = Task {
                schema: tool.spec.parameters(),
                parser: self.parser,
                bare_answer_parser: BareAnswerParser::NONE,
                purpose: Purpose::Arguments,
                strict: self.is_strict,
                depth: self.limits.json_depth(),
            };
            let text = match call.arguments().trim_ascii() {
                "" | "null" => "{}",
                _ => call.arguments(),
            };
            Ok(match task.rewrite(text, &mut split.out)? {
                Parsed::Accepted(arguments) => Prepared::Ready { tool, arguments },
                Parsed::Rejected(reason) => Prepared::InvalidArguments { reason },
            })
        })
    }

    /// Adds the call's tool message to `transcript`.
    pub(crate) fn execute(
        &self,
        transcript: &mut Transcript<'_>,
        call: Span,
        prepared: &Prepared<'_>,
        listener: &mut dyn Listener,
    ) -> Result<Executed, Aborted> {
        let (tool, arguments) = match prepared {
            Prepared::Ready { tool, arguments } => (Some(tool), *arguments),
            _ => (None, Span::default()),
        };
        let mut executed = Executed {
            result: Offset(transcript.len()),
            is_direct: tool.is_some_and(|tool| tool.spec.is_direct),
            ..Executed::default()
        };
        let scratch_len = Reader::scratch_len(arguments.bytes(transcript.turn()));
        let written = transcript.split(scratch_len, |mut split| {
            let call = ToolCall::decode(call.bytes(split.turn));
            let records = ResultRecords::open(&mut split.out, call)?;
            let mut invocation = Invocation {
                index: tool.map_or(0, |tool| tool.at.tool),
                call_id: call.id(),
                name: tool.map_or(call.name(), |tool| tool.spec.name()),
                json: arguments.text(split.turn),
                scratch: split.scratch,
                scope: self.scope,
                start: split.out.len(),
                out: split.out.reborrow(),
                limit: match executed.is_direct {
                    true => usize::MAX,
                    false => self.limits.tool_result_bytes(),
                },
                limits: self.limits,
                listener: &mut *listener,
                keeps_passages: self.keeps_passages,
                extras: Extras::default(),
                status: Status::Unanswered,
            };
            match tool.and_then(|tool| tool.toolbox) {
                Some(toolbox) => {
                    let result = invoke(toolbox, &mut invocation);
                    executed.has_run = invocation.status != Status::Rejected;
                    result?;
                }
                None => self.explain_refusal(prepared, split.turn, &mut invocation)?,
            }
            executed.succeeded = invocation.status == Status::Succeeded;
            executed.is_deferred = invocation.status == Status::Deferred;
            let extras = invocation.extras;
            match extras.close_with_extras {
                Some(close) => close(extras, records, &mut split.out, executed.succeeded),
                None => drop(records.close(&mut split.out, executed.succeeded)),
            }
            Ok(())
        });
        match written {
            Ok(()) => Ok(executed),
            Err(error) => Err(Aborted {
                error,
                has_run: executed.has_run,
            }),
        }
    }

    fn explain_refusal(
        &self,
        prepared: &Prepared<'_>,
        turn: &[u8],
        invocation: &mut Invocation<'_>,
    ) -> Result<()> {
        match *prepared {
            Prepared::InvalidArguments { reason } => {
                invocation.explain_invalid_arguments(format_args!("{}", reason.text(turn)))
            }
            Prepared::Declined { reason } => Ok(invocation.out.push(reason.bytes(turn))?),
            Prepared::AnswerAmongCalls => {
                invocation.fail("Call this tool alone, when you have the other results.")
            }
            Prepared::UnknownTool | Prepared::Ready { .. } => self.explain_unknown(invocation),
        }
    }

    fn explain_unknown(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        let name = invocation.name;
        invocation.answer(Status::Rejected, &mut |out: &mut dyn Write| {
            write!(out, "There is no tool named `{name}`. ")?;
            let mut separator = "The tools are: ";
            for entry in self.tools.iter() {
                let name = WireName::of(entry.spec.name());
                write!(out, "{separator}{}", name.as_str())?;
                separator = ", ";
            }
            Ok(out.write_str(match self.tools.is_empty() {
                true => "Answer without tools.",
                false => ".",
            })?)
        })
    }
}

/// The error of deferring a call where nothing can take the paused turn.
pub(crate) fn cannot_pause() -> Error {
    crate::error::error!(
        Config,
        "a call was deferred: its method must return `Progress`, and not be in a flow"
    )
}

fn invoke(toolbox: &dyn Tools, invocation: &mut Invocation<'_>) -> Result<()> {
    let result = call_without_unwinding(toolbox, invocation);
    match invocation.status {
        // The tool only passed on the error of `arguments`, whose reason goes to the model.
        Status::Rejected => Ok(()),
        Status::Unanswered => result.and_then(|()| invocation.succeed(&())),
        Status::Succeeded | Status::Failed | Status::Deferred => result,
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
        Err(crate::error::error!(
            Tool,
            "the tool `{}` panicked: {message}",
            invocation.name
        ))
    })
}

#[cfg(not(feature = "std"))]
fn call_without_unwinding(toolbox: &dyn Tools, invocation: &mut Invocation<'_>) -> Result<()> {
    toolbox.call(invocation)
}
