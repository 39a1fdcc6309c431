//! Decides an error's kind from its codes, then its status, then its wording.

use bespeak::ErrorKind::{self, *};

use crate::json::whole_part;
use crate::token::mentions;

/// Parts of codes that say more than the status. An earlier row beats a later one: exhausted
/// credit comes as a 429, and Gemini's bad key as a 400.
const CODES: [(ErrorKind, &str); 6] = [
    (
        Quota,
        "insufficient_quota|credit_balance|billing|spend_limit|arrearage|PerDay",
    ),
    (Auth, "api_key|authenticat|permission"),
    (ContextTooLong, "context_length|context_size"),
    (ContentFilter, "content_filter|content_policy|inspection"),
    (Overloaded, "overloaded|unavailable"),
    (RateLimit, "rate_limit|resource_exhausted"),
];

/// Phrases that refine a plain 400 or 500. Local servers answer 500 to requests that can never
/// succeed.
const PHRASES: [(ErrorKind, &str); 4] = [
    (
        ContextTooLong,
        "context length|context size|context window|context limit|prompt is too long|\
         too large to process|maximum number of tokens|input length",
    ),
    (Quota, "credit balance|usage limits"),
    (Overloaded, "overloaded"),
    (BadRequest, "--jinja|json.exception|invalid JSON schema"),
];

#[derive(Default)]
pub(super) struct Evidence {
    decided: Option<ErrorKind>,
    /// The best row of [`CODES`] so far.
    row: Option<u8>,
    /// What a code inside a 200 says that the status should have been.
    status: Option<u16>,
    has_code: bool,
    /// What a code means to the [clues](super::Clues).
    pub(super) clue: Option<ErrorKind>,
}

impl Evidence {
    pub(super) fn decide(&mut self, kind: ErrorKind) {
        self.decided = Some(kind);
    }

    pub(super) fn has_code(&self) -> bool {
        self.has_code
    }

    pub(super) fn code(&mut self, code: &[u8]) {
        self.has_code |= !matches!(code, b"" | b"0");
        if let Some(status @ 400..600) = whole_part(code) {
            self.status = Some(status as u16);
        } else if let Some(row) = CODES.iter().position(|row| mentions(code, row.1)) {
            self.row = Some(self.row.unwrap_or(u8::MAX).min(row as u8));
        } else if mentions(code, "invalid|not_found") {
            self.status.get_or_insert(400);
        }
    }

    pub(super) fn kind(&self, status: u16, message: &[u8]) -> ErrorKind {
        if let Some(row) = self.row.and_then(|row| CODES.get(usize::from(row))) {
            return row.0;
        }
        let general = self.kind_by_status(status);
        let is_decided = (200..300).contains(&status) && self.status.is_none();
        let is_vague = general == Server || (general == BadRequest && !is_decided);
        let refined = PHRASES
            .iter()
            .find(|row| is_vague && mentions(message, row.1));
        refined.map_or(general, |row| row.0)
    }

    pub(super) fn kind_by_status(&self, status: u16) -> ErrorKind {
        let status = match (status, self.status, self.decided) {
            (200..300, Some(inner), _) => inner,
            (200..300, None, Some(kind)) => return kind,
            _ => status,
        };
        match status {
            300..400 => Config,
            401 | 403 | 407 => Auth,
            402 => Quota,
            408 | 504 => Timeout,
            413 => ContextTooLong,
            429 => RateLimit,
            503 | 529 => Overloaded,
            // A conflict is a lock that the server could not take in time.
            409 => Server,
            400..500 => BadRequest,
            _ => Server,
        }
    }
}
