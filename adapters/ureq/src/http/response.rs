use std::time::{Duration, SystemTime};

use bespeak::{Error, ErrorKind, Result};
use bespeak_providers::transport::{Body, Exchange, Head};
use ureq::http::header::{DATE, RETRY_AFTER};
use ureq::http::{HeaderMap, Response};

use super::failure::Failure;
use super::framing::BodyReader;

/// A copy of a response, as far as it was read.
#[derive(Clone, Default)]
pub(crate) struct Capture {
    /// `None` if no response came.
    pub(crate) status: Option<u16>,
    /// Only the request id and the delay. The rest may hold cookies and account names.
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
    /// What ended the response early, or kept it from coming.
    pub(crate) failure: Option<(ErrorKind, String)>,
}

impl Capture {
    pub(super) fn fail(&mut self, error: &Error) {
        self.failure = Some((error.kind(), error.to_string()));
    }

    fn header(&mut self, name: &str, value: &[u8]) {
        let is_id = name.ends_with("request-id") || name.ends_with("correlation-id");
        if is_id || name.starts_with("retry-after") {
            let value = String::from_utf8_lossy(value).into_owned();
            self.headers.push((name.to_owned(), value));
        }
    }
}

/// Hands `response` to the exchange, and then frees or closes its connection.
pub(super) fn deliver(
    response: Response<BodyReader>,
    exchange: &mut Exchange<'_>,
    mut capture: Option<&mut Capture>,
) -> Result<(), Failure> {
    let (parts, reader) = response.into_parts();
    let mut head = Head::new(parts.status.as_u16());
    let mut note = |name: &str, value: &[u8]| {
        head.header(name, value);
        if let Some(capture) = capture.as_deref_mut() {
            capture.header(name, value);
        }
    };
    for (name, value) in &parts.headers {
        note(name.as_str(), value.as_bytes());
    }
    if let Some(wait) = wait_until_date(&parts.headers) {
        note("retry-after", wait.as_secs().to_string().as_bytes());
    }
    if let Some(capture) = capture.as_deref_mut() {
        capture.status = Some(head.status());
    }

    let mut body = Incoming {
        reader,
        capture,
        has_failed: false,
        has_timed_out: false,
    };
    let result = exchange.receive(&head, &mut body);
    // Closing is the only way to stop a model that is still writing.
    if !body.has_failed && (result.is_ok() || !parts.status.is_success()) {
        body.reader.skip_rest();
    }
    result.map_err(|error| {
        let advice = parts.headers.get("x-should-retry");
        match advice.map(|value| value.as_bytes()) {
            _ if body.has_timed_out => Failure::permanent(error),
            Some(b"false") => Failure::permanent(error),
            Some(b"true") if !parts.status.is_success() => Failure::advised_to_retry(error),
            _ => Failure::from(error),
        }
    })
}

/// The wait, if `Retry-After` is a date. It counts from the server's own clock where that is told.
fn wait_until_date(headers: &HeaderMap) -> Option<Duration> {
    let date = |name| httpdate::parse_http_date(headers.get(name)?.to_str().ok()?).ok();
    let then = date(RETRY_AFTER)?;
    let now = date(DATE).unwrap_or_else(SystemTime::now);
    Some(then.duration_since(now).unwrap_or_default())
}

struct Incoming<'a> {
    reader: BodyReader,
    capture: Option<&'a mut Capture>,
    has_failed: bool,
    has_timed_out: bool,
}

impl Body for Incoming<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        match self.reader.read(buffer) {
            Ok(len) => {
                if let Some(capture) = &mut self.capture {
                    capture.body.extend(buffer.iter().take(len));
                }
                Ok(len)
            }
            Err(error) => {
                let error = Failure::of_body(error, self.reader.timeouts());
                self.has_failed = true;
                self.has_timed_out = error.kind() == ErrorKind::Timeout;
                if let Some(capture) = &mut self.capture {
                    capture.fail(&error);
                }
                Err(error)
            }
        }
    }
}
