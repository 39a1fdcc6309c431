//! A request that is not for a provider, under the same proxies, trust roots and timeouts.

use std::io::{self, Read};
use std::time::Duration;

use bespeak::Result;
use ureq::http::Response;

use super::connection::Deadline;
use super::failure::Failure;
use super::framing::BodyReader;
use super::request::{self, Request};
use super::{Http, Timeouts};
use crate::config_error;

/// A response whose body fails with an [`io::Error`] that holds a [`bespeak::Error`].
pub(crate) type PlainResponse = Response<Box<dyn Read + Send>>;

impl Http {
    pub(crate) fn send_plain(
        &self,
        (method, url): (&str, &str),
        header_lines: &str,
        body: &[u8],
        time_left: Duration,
        is_repeatable: bool,
    ) -> Result<PlainResponse> {
        let url = request::parse_url(url.to_owned())?;
        let authority = request::authority(&url);
        // A password there would show in errors.
        if authority.is_empty() || authority.contains('@') {
            return Err(config_error("the URL needs a host, and no user name"));
        }
        if !matches!(url.scheme_str(), Some("http" | "https")) {
            return Err(config_error("the URL must start with http:// or https://"));
        }
        let dialer = self.routes.dialer(&url)?;
        let request = Request::new(method, url, |head| head.push_str(header_lines), body);
        let deadline = Deadline::start(Timeouts {
            overall: self.timeouts.overall.min(time_left),
            ..self.timeouts
        });
        let attempt = || self.round_trip(dialer, &request, deadline);
        let response = match attempt() {
            Err(first) if first.is_stale && is_repeatable => attempt(),
            result => result,
        };
        let response = response.map_err(|failure| failure.error)?;
        Ok(response.map(|body| Box::new(PlainBody(body)) as _))
    }
}

struct PlainBody(BodyReader);

impl Read for PlainBody {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer);
        read.map_err(|error| io::Error::other(Failure::of_body(error, self.0.timeouts())))
    }
}
