use std::fmt::Write;

use bespeak::{Error, Result};
use bespeak_providers::transport::{Exchange, Url};
use ureq::http::{Method, Request, Uri};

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

/// The request without its headers.
pub(super) fn bare<'a>(url: Url<'_>, body: &'a [u8]) -> Result<Request<&'a [u8]>> {
    let mut text = String::with_capacity(128);
    let _ = write!(text, "{url}");
    let mut request = Request::new(body);
    *request.method_mut() = Method::POST;
    *request.uri_mut() = parse_url(text)?;
    Ok(request)
}

/// All headers but `Host` and `Content-Length`, as they go on the wire.
pub(super) fn header_lines(exchange: &Exchange<'_>) -> String {
    let mut lines = String::with_capacity(512);
    let mut defaults = DEFAULT_HEADERS.map(Some);
    for header in exchange.headers() {
        for default in &mut defaults {
            default.take_if(|(name, _)| name.eq_ignore_ascii_case(header.name()));
        }
        let _ = write!(lines, "{}: {}\r\n", header.name(), header.value());
    }
    for (name, value) in defaults.into_iter().flatten() {
        lines.extend([name, ": ", value, "\r\n"]);
    }
    lines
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
    let authority = url.authority().map_or("", |authority| authority.as_str());
    let host_and_port = authority.rsplit('@').next();
    url.port_u16().is_some() || host_and_port == url.host()
}

pub(super) fn needs_tls(what: &str) -> Error {
    config_error(format_args!(
        "{what} needs the `tls` feature of bespeak-ureq"
    ))
}
