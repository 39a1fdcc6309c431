//! The requests for one file on the hub.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result};
use ureq::http::{Method, Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body};

use super::Hub;
use super::repository::is_plain;
use crate::error::unusable;

const MAX_REDIRECTS: usize = 10;

pub(super) struct Remote<'a> {
    pub(super) hub: &'a Hub,
    pub(super) model: &'a str,
    pub(super) file: &'a str,
    revision: &'a str,
    agent: Agent,
}

/// What the hub says of a file.
pub(super) struct Description {
    pub(super) exists: bool,
    pub(super) commit: Option<String>,
    pub(super) size: Option<u64>,
    /// Changes whenever the content does.
    pub(super) etag: Option<String>,
    pub(super) sha256: Option<String>,
}

impl<'a> Remote<'a> {
    pub(super) fn new(hub: &'a Hub, model: &'a str, revision: &'a str, file: &'a str) -> Self {
        #[allow(
            deprecated,
            reason = "aws-lc, the alternative, takes far longer to build"
        )]
        let ring = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(ring);
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("bespeak-local/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(10)))
            .timeout_per_read(Some(Duration::from_secs(300)));
        Self {
            hub,
            model,
            file,
            revision,
            agent: config.build().into(),
        }
    }

    pub(super) fn describe(&self) -> Result<Description> {
        let responses = self.follow(Method::HEAD, 0)?;
        // The hub's own headers come first, before those of the store it redirects to.
        let first = |name| responses.iter().find_map(|response| header(response, name));
        let last = responses.last();
        let status = last.map_or(0, |response| response.status().as_u16());
        if status != 404 {
            self.check(status)?;
        }
        let unquote = |tag: &str| tag.trim_matches('"').to_ascii_lowercase();
        let linked = first("x-linked-etag").map(unquote);
        let is_sha256 =
            |tag: &String| tag.len() == 64 && tag.bytes().all(|b| b.is_ascii_hexdigit());
        let length = last.and_then(|response| header(response, "content-length"));
        Ok(Description {
            exists: status != 404,
            commit: (first("x-repo-commit").filter(|commit| is_plain(commit))).map(str::to_owned),
            size: (first("x-linked-size").or(length)).and_then(|size| size.parse().ok()),
            sha256: linked.clone().filter(is_sha256),
            etag: linked.or(first("etag").map(unquote)),
        })
    }

    /// Asks for the file from byte `start` on.
    pub(super) fn get(&self, start: u64) -> Result<Response<Body>> {
        let response = self.follow(Method::GET, start)?.pop();
        let response = response.ok_or_else(|| self.failed("there was no response"))?;
        self.check(response.status().as_u16())?;
        Ok(response)
    }

    /// Every response on the way to the file. Redirects are followed here, because the hub's
    /// facts are in their headers, and to keep the token from every other host.
    fn follow(&self, method: Method, start: u64) -> Result<Vec<Response<Body>>> {
        let Self { model, file, .. } = self;
        let endpoint = &self.hub.endpoint;
        let mut url = format!("{endpoint}/{model}/resolve/{}/{file}", self.revision);
        let home = origin(&url).ok_or_else(|| self.failed("that is not an HTTP address"))?;
        let mut responses = Vec::new();
        while responses.len() <= MAX_REDIRECTS {
            let here = origin(&url).ok_or_else(|| self.failed("it sent an invalid redirect"))?;
            if home.starts_with("https:") && !here.starts_with("https:") {
                return Err(self.failed("it redirected to an address without TLS"));
            }
            let mut request = Request::builder().method(method.clone()).uri(&url);
            if let Some(token) = self.hub.token.as_ref().filter(|_| here == home) {
                request = request.header("authorization", format!("Bearer {token}"));
            }
            if start > 0 {
                request = request.header("range", format!("bytes={start}-"));
            }
            let request = request
                .body(())
                .map_err(|_| unusable("the hub's token has characters that HTTP does not allow"))?;
            let response = self.agent.run(request).map_err(|e| self.failed(e))?;
            let next = header(&response, "location").filter(|_| response.status().is_redirection());
            let next = next.map(str::to_owned);
            responses.push(response);
            match next {
                None => return Ok(responses),
                Some(path) if path.starts_with('/') => url = here + &path,
                Some(address) => url = address,
            }
        }
        Err(self.failed("it redirected too often"))
    }

    fn check(&self, status: u16) -> Result<()> {
        match status {
            200 | 206 => Ok(()),
            401 | 403 => Err(Error::new(
                ErrorKind::Auth,
                format_args!(
                    "{} refused {} (HTTP {status}): check the name; a gated or private model needs HF_TOKEN",
                    self.hub.public_endpoint(),
                    self.model
                ),
            )),
            _ => Err(self.failed(format_args!("it answered HTTP {status}"))),
        }
    }

    pub(super) fn no_such_model(&self) -> Error {
        unusable(format_args!(
            "{} has no model {} with a {} at revision {}",
            self.hub.public_endpoint(),
            self.model,
            self.file,
            self.revision
        ))
    }

    pub(super) fn failed(&self, cause: impl Display) -> Error {
        Error::new(
            ErrorKind::Connection,
            format_args!(
                "cannot download {}/{} from {}: {cause}",
                self.model,
                self.file,
                self.hub.public_endpoint()
            ),
        )
    }
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

fn origin(url: &str) -> Option<String> {
    let url: Uri = url.parse().ok()?;
    Some(format!("{}://{}", url.scheme_str()?, url.authority()?))
}
