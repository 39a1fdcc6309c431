//! A request that is not for a provider, under the same proxies, trust roots and timeouts.

use std::io::{self, Read};
use std::time::Duration;

use bespeak::Result;
use ureq::BodyReader;
use ureq::http::{Request, Response};

use super::failure::Failure;
use super::{Http, Timeouts, request, wire};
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
        let authority = url.authority().map_or("", |authority| authority.as_str());
        // ureq would make a header of a password, where its log would show it.
        if authority.is_empty() || authority.contains('@') {
            return Err(config_error("the URL needs a host, and no user name"));
        }
        let agent = (self.routes).agent_for(url.scheme_str() == Some("https"), authority)?;
        let timeouts = Timeouts {
            overall: self.timeouts.overall.min(time_left),
            ..self.timeouts
        };
        let attempt = || {
            let request = Request::builder().method(method).uri(&url).body(())?;
            let request = agent.configure_request(request);
            let request = request.timeout_global(Some(timeouts.overall)).build();
            wire::with_headers(header_lines.to_owned(), || match body {
                [] => agent.run(request),
                _ => agent.run(request.map(|()| body)),
            })
        };
        let failure =
            |error| Failure::of_request(error, authority, agent.config().proxy(), &timeouts);
        let response = match attempt().map_err(failure) {
            Err(first) if first.is_stale && is_repeatable => attempt().map_err(failure),
            result => result,
        };
        let response = response.map_err(|failure| failure.error)?;
        Ok(response.map(|body| Box::new(PlainBody(body.into_reader(), timeouts)) as _))
    }
}

struct PlainBody(BodyReader<'static>, Timeouts);

impl Read for PlainBody {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer);
        read.map_err(|error| io::Error::other(Failure::of_body(error.into(), &self.1)))
    }
}
