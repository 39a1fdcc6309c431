//! What a client is told when something fails.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use bespeak::{Error, ErrorKind};
use serde_json::{Value, json};

pub struct Failure(StatusCode, &'static str);

impl Failure {
    pub const EMPTY_MESSAGE: Self = Self(StatusCode::BAD_REQUEST, "the message is empty");
    pub const NO_SUCH_REFUND: Self = Self(StatusCode::NOT_FOUND, "no such refund is waiting");
    pub const INTERNAL: Self = Self(StatusCode::INTERNAL_SERVER_ERROR, "something went wrong");

    pub fn to_json(&self) -> Value {
        json!({"type": "error", "message": self.1})
    }
}

/// The details go to the log, since they can quote the provider.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use ErrorKind::*;

        eprintln!("{error}");
        match error.kind() {
            InvalidInput => Self(StatusCode::BAD_REQUEST, "the request is not valid"),
            Conflict => Self(StatusCode::CONFLICT, "somebody else has just decided this"),
            ContentFilter | Refusal => Self(StatusCode::FORBIDDEN, "the model declined to answer"),
            RateLimit | Overloaded => Self(StatusCode::SERVICE_UNAVAILABLE, "try again later"),
            Timeout => Self(StatusCode::GATEWAY_TIMEOUT, "the model took too long"),
            Connection | Server | Malformed | Truncated => {
                Self(StatusCode::BAD_GATEWAY, "the model failed")
            }
            _ => Self::INTERNAL,
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(self.to_json())).into_response()
    }
}
