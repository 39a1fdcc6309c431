//! The results of calls that are still open when their turn fails or is abandoned.

use super::format::{CallState, Saved};
use crate::memory::FAILURE_NOTE;
use crate::message::{ResultRecords, ToolCall, write_text};
use crate::transcript::record::{VERSION, tag};
use crate::transcript::{Full, Transcript};

pub(crate) const NOT_RUN: &str = "not run";
pub(crate) const RESULT_LOST: &str = "started, but its result was lost";

/// Writes the tool message that says all that is known of `call`. `data` is what its state holds.
pub(crate) fn write_last_word(
    out: &mut Transcript<'_>,
    call: ToolCall<'_>,
    state: CallState,
    data: &[u8],
) -> Result<(), Full> {
    let text = match state {
        CallState::Finished => return out.record(tag::TOOL, data),
        CallState::Succeeded | CallState::Failed => data,
        CallState::Started | CallState::AwaitsResult | CallState::Retried => RESULT_LOST.as_bytes(),
        _ => NOT_RUN.as_bytes(),
    };
    let records = ResultRecords::open(out, call)?;
    out.push(text)?;
    records.close(out, state == CallState::Succeeded);
    Ok(())
}

/// Writes a saved turn as the history of a turn that failed.
pub(crate) fn write_abandoned(out: &mut Transcript<'_>, saved: Saved<'_>) -> Result<(), Full> {
    out.push(&[VERSION])?;
    for message in saved.messages() {
        out.record(message.tag, message.body)?;
    }
    for open in saved.open_calls() {
        write_last_word(out, open.call, open.state, open.record.body)?;
    }
    write_text(out, tag::ASSISTANT, format_args!("{FAILURE_NOTE}"))
}
