//! The seam between the protocol and the transports.

use std::prelude::rust_2024::*;
use std::time::{Duration, Instant};

use bespeak::{Error, ErrorKind, Result};

use super::settings::Settings;
use crate::json::{Json, OwnedJson};
use crate::protocol::{INVALID_PARAMS, METHOD_NOT_FOUND, UNSUPPORTED_VERSION};

/// Carries messages to one running server.
pub(super) trait Link: Send + Sync {
    /// Sends a request, and waits for its answer on this thread.
    fn request(
        &self,
        id: u64,
        message: Outgoing<'_>,
        timer: Timer,
        on_progress: OnProgress<'_>,
    ) -> Result<Answer>;

    fn notify(&self, message: Outgoing<'_>, timer: Timer) -> Result<()>;

    /// Sends `notifications/cancelled` where the transport needs it, and does not wait.
    fn cancel(&self, notification: Outgoing<'_>);

    fn is_open(&self) -> bool;

    /// Whether any answer has come since `time`, even one that nobody waited for any more.
    fn has_answered_since(&self, time: Instant) -> bool;

    /// Marks the server as one that need not be given time to finish when the link is dropped.
    fn give_up(&self);
}

/// A request or a notification, before the session has put its own members in.
#[derive(Clone, Copy)]
#[cfg_attr(
    not(feature = "http"),
    expect(dead_code, reason = "headers are HTTP's")
)]
pub(super) struct Question<'a> {
    pub(super) method: &'static str,
    /// The members of `params`, without the braces.
    pub(super) params: &'a str,
    /// The tool, resource or prompt.
    pub(super) name: Option<&'a str>,
    /// The arguments that a tool wants repeated in headers.
    pub(super) mirrored: &'a [(&'a str, String)],
}

impl<'a> Question<'a> {
    pub(super) fn new(method: &'static str, params: &'a str) -> Self {
        Self {
            method,
            params,
            name: None,
            mirrored: &[],
        }
    }

    pub(super) fn about(self, name: &'a str) -> Self {
        Self {
            name: Some(name),
            ..self
        }
    }

    pub(super) fn is_call(self) -> bool {
        self.method == "tools/call"
    }
}

#[cfg_attr(
    not(feature = "http"),
    expect(dead_code, reason = "headers are HTTP's")
)]
pub(super) struct Outgoing<'a> {
    pub(super) question: Question<'a>,
    pub(super) version: &'static str,
    pub(super) body: String,
}

pub(super) enum Answer {
    Result(OwnedJson),
    Refusal(Refusal),
}

/// A JSON-RPC error.
pub(super) struct Refusal {
    pub(super) code: i32,
    pub(super) message: String,
    pub(super) data: OwnedJson,
    /// The request was turned away unread, because the server no longer knows the session or its revision.
    pub(super) is_session_lost: bool,
}

impl Refusal {
    pub(super) fn new(code: i32, message: String) -> Self {
        Self {
            code,
            message,
            data: Json::NULL.to_owned(),
            is_session_lost: false,
        }
    }

    pub(super) fn of(error: Json<'_>) -> Self {
        let message = error.get("message").string();
        let message = message.unwrap_or_else(|| error.raw().into());
        Self {
            data: error.get("data").to_owned(),
            ..Self::new(error.get("code").scalar().unwrap_or(0), message)
        }
    }

    pub(super) fn into_error(self, settings: &Settings, method: &str) -> Error {
        /// The handshake revisions' code for a resource that does not exist.
        const NOT_FOUND: i32 = -32002;
        let kind = match self.code {
            METHOD_NOT_FOUND | UNSUPPORTED_VERSION => ErrorKind::Unsupported,
            INVALID_PARAMS | NOT_FOUND => ErrorKind::BadRequest,
            _ => ErrorKind::Server,
        };
        let (message, code) = (settings.excerpt(&self.message), self.code);
        settings.error(kind, format_args!("refused `{method}`: {message} ({code})"))
    }
}

pub(super) struct Progress {
    pub(super) done: f64,
    pub(super) total: Option<f64>,
    pub(super) message: Option<String>,
}

/// An error from it abandons the request.
pub(super) type OnProgress<'a> = &'a mut dyn FnMut(Progress) -> Result<()>;

/// A time limit that has begun to run.
#[derive(Clone, Copy)]
pub(super) struct Timer {
    start: Instant,
    limit: Duration,
    /// The setter that changes the limit.
    name: &'static str,
}

impl Timer {
    pub(super) fn start(limit: Duration, name: &'static str) -> Self {
        Self {
            start: Instant::now(),
            limit,
            name,
        }
    }

    pub(super) fn left(self) -> Duration {
        self.limit.saturating_sub(self.start.elapsed())
    }

    /// A timer from now, which ends no later than this one.
    pub(super) fn at_most(self, limit: Duration) -> Self {
        Self::start(limit.min(self.left()), self.name)
    }

    pub(super) fn expired(self, settings: &Settings, clues: &str) -> Error {
        let Self { limit, name, .. } = self;
        let what = format_args!("did not answer within its {name} of {limit:?}{clues}");
        settings.error(ErrorKind::Timeout, what)
    }
}
