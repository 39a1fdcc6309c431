//! The codes and wordings of particular providers. A device's own server has none of them, so the
//! presets for that do without, to save flash.

use bespeak::ErrorKind::{self, *};

use crate::token::mentions;

/// A preset holds these as functions, so that only the presets that have them link the tables.
pub(crate) struct Clues {
    /// The kind that a code stands for, if the general rules find nothing more exact.
    pub(super) of_code: fn(&[u8]) -> Option<ErrorKind>,
    /// Corrects a kind, given the kind of a code and the message.
    pub(super) correct: fn(ErrorKind, Option<ErrorKind>, &[u8]) -> ErrorKind,
}

pub(crate) static CLUES: Clues = Clues { of_code, correct };

const CODES: [(ErrorKind, &str); 4] = [
    (ContentFilter, "bio_policy|cyber_policy|policy_violation"),
    // Groq checks what the model wrote, and reports the model's mistake as the request's.
    (
        Unreadable,
        "tool_use_failed|json_validate_failed|output_parse_failed",
    ),
    (ContextTooLong, "context_window|prompt_too_long"),
    (BadRequest, "image|not_supported_error"),
];

/// The kinds that each wording overrules, the wording, and the kind that it means.
const WORDINGS: [(&[ErrorKind], &str, ErrorKind); 5] = [
    (
        &[BadRequest, Server],
        "messages is too long|input is too long|prompt too long|maximum prompt length|\
         length of the messages|input token count|input tokens exceed|too large for model|\
         maximum model length|model token limit|context overflow|exceeds the context",
        ContextTooLong,
    ),
    // It is more than the account may send in a minute, so no wait would help.
    (&[RateLimit], "request too large", ContextTooLong),
    // DashScope's limit on tokens a minute comes with the code of exhausted credit.
    (
        &[Quota],
        "#token-limit|increase your quota limit",
        RateLimit,
    ),
    (
        &[Auth, BadRequest, Server],
        "was flagged|requires moderation",
        ContentFilter,
    ),
    // llama.cpp answers 500 to media that it will never take.
    (
        &[Server],
        "input is not supported|cannot make GET request|failed to download|failed to load image",
        BadRequest,
    ),
];

fn of_code(code: &[u8]) -> Option<ErrorKind> {
    let found = CODES.iter().find(|row| mentions(code, row.1));
    found.map(|row| row.0)
}

fn correct(kind: ErrorKind, of_code: Option<ErrorKind>, message: &[u8]) -> ErrorKind {
    let applies = |row: &&(&[_], _, _)| row.0.contains(&kind) && mentions(message, row.1);
    let of_wording = WORDINGS.iter().find(applies).map(|row| row.2);
    let of_code = of_code.filter(|_| matches!(kind, BadRequest | Server | Auth));
    of_code.or(of_wording).unwrap_or(kind)
}
