//! Exchanges kept in a file. docs/transport.md specifies its format.

mod format;
mod record;
mod replay;
mod secrets;

use std::fmt::Display;
use std::path::Path;

use bespeak::{Error, ErrorKind, Result};
use bespeak_providers::transport::Exchange;
use serde_json::Value;

pub(crate) use record::Recorder;
pub(crate) use replay::Replayer;
use secrets::Secrets;

/// What a response is looked up by. The host is left out, as a test server's port changes.
#[derive(PartialEq)]
struct Request {
    path: String,
    body: Value,
}

impl Request {
    fn new(exchange: &Exchange<'_>, body: &[u8], secrets: &Secrets) -> Result<Self> {
        let body = serde_json::from_slice(&secrets.hide_whole(body)).map_err(|error| {
            let message = format_args!("the request cannot be recorded or replayed: {error}");
            Error::new(ErrorKind::InvalidInput, message)
        })?;
        let path = secrets.hide_whole(exchange.url().target().to_string().as_bytes());
        let path = String::from_utf8_lossy(&path).into_owned();
        Ok(Self { path, body })
    }
}

fn file_error(path: &Path, problem: impl Display) -> Error {
    let message = format_args!("the recording {}: {problem}", path.display());
    Error::new(ErrorKind::InvalidInput, message)
}
