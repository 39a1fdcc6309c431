use core::fmt;
use core::time::Duration;

use crate::json::whole_part;
use crate::token::Inline;

/// What matters in a response's status line and headers.
///
/// It borrows nothing, so a transport can read headers one at a time into one small buffer.
#[derive(Clone)]
pub struct Head {
    pub(super) status: u16,
    pub(super) request_id: Inline<{ if cfg!(feature = "alloc") { 128 } else { 0 } }>,
    retry_after_seconds: Option<u32>,
    retry_after_millis: Option<u32>,
}

impl Head {
    /// The head of a response with a final `status`.
    pub fn new(status: u16) -> Self {
        Head {
            status,
            request_id: Inline::default(),
            retry_after_seconds: None,
            retry_after_millis: None,
        }
    }

    /// Takes note of one header, if it is a request id or a delay. A delay that is given as a date
    /// needs a clock, and so is left to the transport.
    pub fn header(&mut self, name: &str, value: &[u8]) {
        const IDS: [&str; 3] = ["x-request-id", "request-id", "mistral-correlation-id"];
        let is = |known: &str| name.eq_ignore_ascii_case(known);
        let value = value.trim_ascii();
        if is("retry-after") {
            self.retry_after_seconds = whole_part(value);
        } else if is("retry-after-ms") {
            self.retry_after_millis = whole_part(value);
        } else if cfg!(feature = "alloc") && IDS.into_iter().any(is) {
            self.request_id.clear();
            self.request_id.push(value);
        }
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.status
    }

    pub(super) fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        match self.retry_after_millis {
            Some(millis) => Some(Duration::new(
                (millis / 1000).into(),
                millis % 1000 * 1_000_000,
            )),
            None => Some(Duration::from_secs(self.retry_after_seconds?.into())),
        }
    }
}

impl fmt::Debug for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Head")
            .field("status", &self.status)
            .field("retry_after", &self.retry_after())
            .finish_non_exhaustive()
    }
}
