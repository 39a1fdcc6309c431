use std::error::Error as _;
use std::fmt;
use std::time::Duration;

use bespeak::{Error, ErrorKind};

/// Why some work failed, before the error is given the server's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", explain(.0))]
    Postgres(#[from] tokio_postgres::Error),
    #[error(transparent)]
    Bespeak(#[from] Error),
    #[error("no answer within the `timeout` of {0:?}")]
    Timeout(Duration),
    #[error("no connection within the `timeout` of {0:?} ({1})")]
    NoConnection(Duration, r2d2::Error),
    #[error("{0}")]
    Other(String),
}

impl Failure {
    pub(crate) fn other(problem: impl fmt::Display) -> Self {
        Self::Other(problem.to_string())
    }

    pub(crate) fn into_error(self, kind: ErrorKind, server: &str) -> Error {
        let message = format!("{server}: {self}");
        match self {
            Self::Postgres(source) => Error::new(kind, message).with_source(source),
            Self::Bespeak(error) => Error::new(error.kind(), message),
            _ => Error::new(kind, message),
        }
    }
}

/// The driver's own text is only a category, such as "db error".
fn explain(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().into(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}
