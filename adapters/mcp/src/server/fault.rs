//! The errors of the protocol, as opposed to those of a tool.

use core::fmt::{self, Display};

use crate::json::Json;
use crate::protocol::*;

#[derive(Clone, Copy)]
pub(super) struct Fault<'a> {
    pub(super) status: u16,
    code: i32,
    /// It needs no escaping.
    message: &'static str,
    /// The string that the message is about, or null.
    subject: Json<'a>,
}

impl<'a> Fault<'a> {
    pub(super) const NOT_JSON: Self = Self::new(
        400,
        PARSE_ERROR,
        "The message is not JSON, or nests too deep",
    );
    #[cfg(feature = "std")]
    pub(super) const TOO_LONG: Self = Self::new(413, PARSE_ERROR, "The message is too long");
    pub(super) const NOT_A_REQUEST: Self = Self::new(
        400,
        INVALID_REQUEST,
        "The message is not a JSON-RPC request",
    );
    pub(super) const NO_META: Self = Self::new(
        400,
        INVALID_PARAMS,
        "The request's _meta lacks the protocol version or the client's capabilities",
    );

    pub(super) const fn new(status: u16, code: i32, message: &'static str) -> Self {
        Self {
            status,
            code,
            message,
            subject: Json::NULL,
        }
    }

    pub(super) fn invalid_params(message: &'static str, subject: Json<'a>) -> Self {
        Self {
            subject,
            ..Self::new(200, INVALID_PARAMS, message)
        }
    }

    /// To a client with a session, 404 would mean that the session is lost.
    pub(super) fn unknown_method(method: Json<'a>, is_stateless: bool) -> Self {
        let status = if is_stateless { 404 } else { 200 };
        Self {
            subject: method,
            ..Self::new(status, METHOD_NOT_FOUND, "Method not found")
        }
    }

    pub(super) fn unsupported_version(version: Json<'a>) -> Self {
        Self {
            subject: version,
            ..Self::new(400, UNSUPPORTED_VERSION, "Unsupported protocol version")
        }
    }
}

/// The `error` object.
impl Display for Fault<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"{{"code":{},"message":"{}"#, self.code, self.message)?;
        if let Some(subject) = self.subject.chars() {
            write!(f, ": {}", subject.as_written())?;
        }
        f.write_str("\"")?;
        if self.code == UNSUPPORTED_VERSION {
            let requested = self.subject.raw();
            write!(
                f,
                r#","data":{{"supported":{},"requested":{requested}}}"#,
                Revisions
            )?;
        }
        f.write_str("}")
    }
}

/// Displays every revision, as a JSON array.
pub(super) struct Revisions;

impl Display for Revisions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, r#"["{STATELESS}""#)?;
        HANDSHAKE
            .iter()
            .try_for_each(|version| write!(f, r#","{version}""#))?;
        f.write_str("]")
    }
}
