use std::fmt::{Display, Write};

use bespeak::{Error, Result};
use bespeak_providers::transport::Exchange;
use ureq::http::header::{ACCEPT, ACCEPT_ENCODING, USER_AGENT};
use ureq::http::{HeaderName, HeaderValue, Method, Request, Uri};

use crate::config_error;

const OUR_NAME: &str = concat!("bespeak/", env!("CARGO_PKG_VERSION"));

/// The whole body. Writing it fails on what the provider cannot take, so it comes before connecting.
pub(crate) fn body_of(exchange: &Exchange<'_>) -> Result<Vec<u8>> {
    let mut body = Vec::with_capacity(8 << 10);
    exchange.write_body(&mut |piece| {
        body.extend_from_slice(piece);
        Ok(())
    })?;
    Ok(body)
}

/// The request for ureq, and apart from it the header lines that hold a secret.
pub(super) fn build<'a>(
    exchange: &Exchange<'_>,
    body: &'a [u8],
) -> Result<(Request<&'a [u8]>, String)> {
    let mut request = Request::new(body);
    *request.method_mut() = Method::POST;
    *request.uri_mut() = parse_url(text_of(exchange.url()))?;

    let headers = request.headers_mut();
    headers.insert(USER_AGENT, HeaderValue::from_static(OUR_NAME));
    headers.insert(ACCEPT, HeaderValue::from_static("*/*"));
    // A compressor holds back the pieces of a stream.
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));

    let mut secrets = String::new();
    for header in exchange.headers() {
        let refused = || {
            let name = header.name();
            config_error(format_args!("the header {name} is not valid HTTP"))
        };
        let name = HeaderName::try_from(header.name()).map_err(|_| refused())?;
        if let Some(secret) = header.secret() {
            secrets.reserve(secret.len() + 64);
            write!(secrets, "{name}: {}\r\n", header.value()).map_err(|_| refused())?;
        } else {
            let value = HeaderValue::try_from(text_of(header.value()));
            headers.insert(name, value.map_err(|_| refused())?);
        }
    }
    Ok((request, secrets))
}

/// Refuses a URL that this build cannot connect to.
pub(crate) fn check_url(url: &str) -> Result<()> {
    parse_url(url.to_owned()).map(drop)
}

fn parse_url(url: String) -> Result<Uri> {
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

/// Like `to_string`, but in one allocation for what is written in pieces.
fn text_of(value: impl Display) -> String {
    let mut text = String::with_capacity(128);
    let _ = write!(text, "{value}");
    text
}
