//! A request as it goes on the wire.

use std::fmt::Write;

use bespeak::{Error, Result};
use bespeak_providers::transport::Exchange;
use ureq::http::Uri;

use crate::config_error;

const DEFAULT_HEADERS: [(&str, &str); 3] = [
    ("user-agent", concat!("bespeak/", env!("CARGO_PKG_VERSION"))),
    ("accept", "*/*"),
    // A compressor holds back the pieces of a stream.
    ("accept-encoding", "identity"),
];

/// The whole body. Writing it fails on what the provider cannot take, so it comes before connecting.
pub(crate) fn body_of(exchange: &Exchange<'_>) -> Result<Vec<u8>> {
    let mut body = Vec::with_capacity(8 << 10);
    exchange.write_body(&mut |piece| {
        body.extend_from_slice(piece);
        Ok(())
    })?;
    Ok(body)
}

pub(super) struct Request<'a> {
    pub(super) url: Uri,
    /// The request line and the headers, with the empty line after them.
    pub(super) head: String,
    pub(super) body: &'a [u8],
}

impl<'a> Request<'a> {
    /// The `POST` that `exchange` describes.
    pub(super) fn of(exchange: &Exchange<'_>, body: &'a [u8]) -> Result<Self> {
        let mut url = String::with_capacity(128);
        let _ = write!(url, "{}", exchange.url());
        let headers = |head: &mut String| write_headers(head, exchange);
        Ok(Self::new("POST", parse_url(url)?, headers, body))
    }

    /// `write_headers` adds a line for each header but `Host` and `Content-Length`.
    pub(super) fn new(
        method: &str,
        url: Uri,
        write_headers: impl FnOnce(&mut String),
        body: &'a [u8],
    ) -> Self {
        let mut head = String::with_capacity(512);
        head.extend([method, " ", url.path()]);
        if let Some(query) = url.query() {
            head.extend(["?", query]);
        }
        head.push_str(" HTTP/1.1\r\n");
        if method == "POST" || !body.is_empty() {
            let _ = write!(head, "content-length: {}\r\n", body.len());
        }
        head.extend(["host: ", host_header(&url), "\r\n"]);
        write_headers(&mut head);
        head.push_str("\r\n");
        Self { url, head, body }
    }
}

fn write_headers(head: &mut String, exchange: &Exchange<'_>) {
    let mut defaults = DEFAULT_HEADERS.map(Some);
    for header in exchange.headers() {
        for default in &mut defaults {
            default.take_if(|(name, _)| name.eq_ignore_ascii_case(header.name()));
        }
        let _ = write!(head, "{}: {}\r\n", header.name(), header.value());
    }
    for (name, value) in defaults.into_iter().flatten() {
        head.extend([name, ": ", value, "\r\n"]);
    }
}

/// The host, with its port unless that is the scheme's own.
fn host_header(url: &Uri) -> &str {
    let usual_port = match url.scheme_str() {
        Some("https") => ":443",
        _ => ":80",
    };
    let authority = authority(url);
    authority.strip_suffix(usual_port).unwrap_or(authority)
}

pub(super) fn authority(url: &Uri) -> &str {
    url.authority().map_or("", |authority| authority.as_str())
}

/// Refuses a URL that this build cannot connect to.
pub(crate) fn check_url(url: &str) -> Result<()> {
    parse_url(url.to_owned()).map(drop)
}

pub(super) fn parse_url(url: String) -> Result<Uri> {
    if url.starts_with("https:") && !cfg!(feature = "tls") {
        return Err(needs_tls("an https URL"));
    }
    let url = Uri::try_from(url)
        .map_err(|error| config_error(format_args!("the URL is not valid: {error}")))?;
    if !has_valid_port(&url) {
        return Err(config_error("the URL's port is not a number up to 65535"));
    }
    Ok(url)
}

/// A port that cannot be read would count as none, and the request would go to the default one.
pub(super) fn has_valid_port(url: &Uri) -> bool {
    let host_and_port = authority(url).rsplit('@').next();
    url.port_u16().is_some() || host_and_port == url.host()
}

pub(super) fn needs_tls(what: &str) -> Error {
    config_error(format_args!(
        "{what} needs the `tls` feature of bespeak-ureq"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_head_names_the_target_and_leaves_out_the_usual_port() {
        for (url, target, host) in [
            ("http://a.test", "/", "a.test"),
            ("http://a.test:80?b=c", "/?b=c", "a.test"),
            ("http://a.test:443/b#c", "/b", "a.test:443"),
            ("https://a.test:443/b/?c", "/b/?c", "a.test"),
            ("http://[::80]:8080/b", "/b", "[::80]:8080"),
        ] {
            let request = Request::new("GET", Uri::from_static(url), |_| (), b"");
            let expected = format!("GET {target} HTTP/1.1\r\nhost: {host}\r\n\r\n");
            assert_eq!(request.head, expected);
        }
    }
}
