//! Words for the model, where a provider has no other way to tell it something. They are part of
//! one request only, and are not stored.

use core::fmt::Write;

use bespeak::model::{Call, FinishReason, Request, ToolChoice};
use bespeak::{Error, ErrorKind, Result};

use crate::token::{Inline, mentions};

/// The tool through which a service takes an answer. It takes the same answer as text too.
const ANSWER_TOOL: &str = "give_answer";

/// How Gemini, llama.cpp and Ollama report a call that they could not parse, as an error of theirs.
const BAD_CALLS: &str =
    "MALFORMED_FUNCTION_CALL|UNEXPECTED_TOOL_CALL|parse tool call|parsing tool call";

/// Asks in the system message for the call that cannot be forced.
///
/// There it stays the same from round to round, which keeps reasoning state and caches valid.
pub(super) fn ask_for_call(call: &mut Call<'_>) -> Result<()> {
    let mut note = Inline::<160>::default();
    let _ = match call.request().tool_choice() {
        ToolChoice::Named(name) => write!(note, "You must call the tool `{name}`."),
        _ => write!(note, "You must call one of the tools."),
    };
    let _ = write!(note, " Do not answer without a call.");
    let note = note.as_str();
    call.rewrite_system(|old, out| match old {
        "" => out.write_str(note),
        // An earlier attempt has added it.
        _ if old.ends_with(note) => out.write_str(old),
        _ => write!(out, "{old}\n\n{note}"),
    })
}

/// Fails if the model has ignored [`ask_for_call`], since the caller counts on the call.
pub(super) fn check_call(call: &mut Call<'_>) -> Result<()> {
    let request = call.request();
    let mut wanted = Inline::<72>::default();
    let takes_text = match request.tool_choice() {
        ToolChoice::Named(name) => {
            wanted.push(name.as_bytes());
            name == ANSWER_TOOL
        }
        _ => request.tools().any(|tool| tool.name() == ANSWER_TOOL),
    };
    if takes_text {
        return Ok(());
    }
    let (reply, wanted) = (call.response()?, wanted.as_str());
    let mut calls = reply.message().tool_calls();
    let is_met = calls.any(|call| wanted.is_empty() || call.name() == wanted);
    // A reply that was cut short or declined has an error of its own.
    let is_whole = matches!(
        reply.finish_reason(),
        FinishReason::Stop | FinishReason::ToolCalls | FinishReason::Other
    );
    if is_met || !is_whole {
        return Ok(());
    }
    let message = "the model did not make the tool call that was required, and cannot be forced to";
    Err(Error::new(ErrorKind::Unreadable, message))
}

/// Whether `error` is about what the model wrote, so that it may do better once it is told.
pub(super) fn is_mistake(error: &Error, wording: &str, request: Request<'_>) -> bool {
    let is_constrained = request.schema().is_some() || request.tools().next().is_some();
    is_constrained
        && match error.kind() {
            ErrorKind::Unreadable => true,
            ErrorKind::Server | ErrorKind::BadRequest => mentions(wording.as_bytes(), BAD_CALLS),
            _ => false,
        }
}

/// Tells the model of its mistake. The `report` quotes the model, and so must not get the authority
/// of the system message.
pub(super) fn report_mistake(call: &mut Call<'_>, report: &str) -> Result<()> {
    let reason = report.split_once(": ").map_or(report, |(_, reason)| reason);
    call.rewrite_user(|old, out| {
        write!(
            out,
            "{old}\n\nYour last reply was not accepted, and no tool ran for it. \
             Correct it and reply again. The reason: {reason}"
        )
    })
}
