//! Why a completion ended. The basic codec and the full one both read it here.

use bespeak::ErrorKind;
use bespeak::model::FinishReason;

use crate::failure::Failure;
use crate::json::Reader;
use crate::token::Inline;

/// Reads the value of `finish_reason`. One that names an error is reported to `failure`.
pub(super) fn read(json: &mut Reader<'_>, failure: &mut Failure<'_>) -> Option<FinishReason> {
    let mut word = Inline::<32>::default();
    json.token(&mut word);
    let kind = match word.as_str() {
        "" | "null" => return None,
        "stop" | "eos" | "end_turn" => return Some(FinishReason::Stop),
        "tool_calls" | "function_call" => return Some(FinishReason::ToolCalls),
        "length" | "model_length" | "max_tokens" => return Some(FinishReason::Length),
        "content_filter" => return Some(FinishReason::ContentFilter),
        "error" => ErrorKind::Server,
        "abort" => ErrorKind::Truncated,
        "insufficient_system_resource" => ErrorKind::Overloaded,
        _ => return Some(FinishReason::Other),
    };
    failure.report(kind, word.as_str());
    None
}
