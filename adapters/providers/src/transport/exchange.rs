use core::fmt;

use bespeak::{Error, ErrorKind, Result};

use super::header::KEY_INDEX;
use super::{Body, Head, Header, Transport, Url};
use crate::Provider;
use crate::assembly::Decoding;
use crate::failure::{self, Failure};
use crate::fault::Fault;
use crate::json::{BUFFER, Reader, Writer};

/// More of an error page than this says nothing new.
const ERROR_BODY_BYTES: usize = 64 << 10;

/// What earlier parts of a response have left, if it is read in parts.
pub(crate) type Kept<'a> = Option<&'a mut Decoding>;

/// One kind of request and the reading of its response.
pub(crate) trait Job {
    fn url<'u>(&'u self, base: &'u str) -> Url<'u>;

    /// Writes the members of the request's object.
    fn write(&self, out: &mut Writer<'_>);

    /// Reads a response whose status is a success, forgetting any earlier one.
    fn read(&mut self, json: &mut Reader<'_>, failure: &mut Failure<'_>, kept: Kept<'_>);

    /// Whether a response can be read before all of it has arrived.
    fn reads_parts(&self) -> bool {
        false
    }

    fn is_streamed(&self) -> bool {
        false
    }

    /// Whether the response is many times as long as what it carries.
    fn has_framing_overhead(&self) -> bool {
        self.is_streamed()
    }

    fn has_delivered(&self) -> bool {
        false
    }
}

/// Which part of a response a body is. The default is all of it.
#[derive(Default)]
pub(super) struct Part<'a> {
    pub(super) offset: usize,
    pub(super) goes_on: bool,
    pub(super) kept: Kept<'a>,
}

/// One request to a provider, and the place for its response.
pub struct Exchange<'a> {
    provider: &'a Provider,
    /// This and the key are the provider's, unless a model that borrows them has replaced them.
    base_url: &'a str,
    key: &'a str,
    job: &'a mut dyn Job,
}

impl<'a> Exchange<'a> {
    pub(crate) fn run(
        transport: &dyn Transport,
        provider: &'a Provider,
        job: &'a mut dyn Job,
    ) -> Result<()> {
        #[cfg(feature = "std")]
        if let Some(provider) = provider.with_fresh_key()? {
            return Exchange::run(transport, &provider, job);
        }
        provider.check()?;
        let mut exchange = Exchange {
            provider,
            base_url: provider.base_url(),
            key: provider.key(),
            job,
        };
        if !exchange.url().has_safe_name {
            let message = "the model's name cannot be part of a URL";
            return Err(Error::new(ErrorKind::Config, message));
        }
        transport.send(&mut exchange)
    }

    pub(crate) fn readdressed<'b>(
        &'b mut self,
        base_url: Option<&'b str>,
        key: Option<&'b str>,
    ) -> Exchange<'b> {
        Exchange {
            provider: self.provider,
            base_url: base_url.unwrap_or(self.base_url),
            key: key.unwrap_or(self.key),
            job: self.job,
        }
    }

    pub(super) fn reborrow(&mut self) -> Exchange<'_> {
        self.readdressed(None, None)
    }

    /// Where to post the request.
    pub fn url(&self) -> Url<'_> {
        self.job.url(self.base_url)
    }

    /// The content type, the key, and the provider's and the user's own headers. The transport
    /// adds `Host` and the framing.
    pub fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        let header_at = |index| match (self.provider.header_at)(self.provider, index) {
            Some(Some(header)) if index == KEY_INDEX => Some(Some(header.with_key(self.key))),
            other => other,
        };
        (0..).map_while(header_at).flatten()
    }

    /// Whether the response is expected to arrive over time.
    pub fn is_streamed(&self) -> bool {
        self.job.is_streamed()
    }

    /// Counts the bytes of the body, by writing it to nowhere.
    pub fn body_len(&self) -> Result<usize> {
        let mut len = 0;
        self.write_body(&mut |piece| {
            len += piece.len();
            Ok(())
        })?;
        Ok(len)
    }

    /// Writes the body in pieces, the same ones each time. Without `std` they are a few bytes each.
    ///
    /// It fails on what the provider cannot take, so buffer the body or [count](Self::body_len)
    /// it before you connect.
    pub fn write_body(&self, sink: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let fault = Fault::default();
        let mut out = Writer::new(sink, self.provider, &fault);
        self.job.write(out.object());
        out.end_object().flush();
        fault.into_result()
    }

    /// Reads the response. An error from the server comes back classified, with no key in it.
    ///
    /// It may return before the end of `body`; the transport then drains or closes the connection.
    pub fn receive(&mut self, head: &Head, body: &mut dyn Body) -> Result<()> {
        self.receive_part(head, body, Part::default())
    }

    pub(super) fn reads_parts(&self) -> bool {
        self.job.reads_parts()
    }

    pub(super) fn receive_part(
        &mut self,
        head: &Head,
        body: &mut dyn Body,
        part: Part<'_>,
    ) -> Result<()> {
        let is_success = head.is_success();
        let allowance = match self.provider.max_response_bytes {
            _ if !is_success => ERROR_BODY_BYTES,
            limit if self.job.has_framing_overhead() => limit.saturating_mul(16),
            limit => limit,
        };
        let (mut buffer, fault) = ([0; BUFFER], Fault::default());
        let mut json = Reader::new(
            body,
            &mut buffer,
            allowance.saturating_sub(part.offset),
            &fault,
        );
        json.goes_on = part.goes_on;
        let mut failure = Failure::new(self.provider, self.key, head.status, head.retry_after());

        let mut result = if is_success {
            self.job.read(&mut json, &mut failure, part.kept);
            fault.into_result()
        } else {
            // The status says more than any trouble with the body would.
            failure.read_anything(&mut json);
            if cfg!(feature = "alloc") && head.status == 404 {
                failure.add_detail(format_args!("asked at {}", self.url()));
            }
            Err(failure.error())
        };
        if cfg!(feature = "alloc") && !head.request_id.is_empty() {
            result = result.map_err(|error| {
                let mut id = head.request_id.clone();
                failure::scrub(&mut id, self.provider, self.key);
                error.with_request_id(id.as_str())
            });
        }
        result
    }

    /// Whether part of a streamed reply has reached the caller. If so, do not send again.
    pub fn has_delivered(&self) -> bool {
        self.job.has_delivered()
    }
}

impl fmt::Debug for Exchange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange")
            .field("url", &self.url())
            .field("is_streamed", &self.is_streamed())
            .finish_non_exhaustive()
    }
}
