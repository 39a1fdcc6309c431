use std::error::Error as _;
use std::fmt;
use std::time::Duration;

use bespeak::{Error, ErrorKind};

/// Why some work failed, before the error is given the server's name.
#[derive(Debug)]
pub(crate) enum Failure {
    Postgres(tokio_postgres::Error),
    Bespeak(Error),
    Timeout(Duration),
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
            Self::Timeout(_) | Self::Other(_) => Error::new(kind, message),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            // The driver's own text is a category, such as "db error".
            Self::Postgres(error) => match (error.as_db_error(), error.source()) {
                (Some(refusal), _) => f.write_str(refusal.message()),
                (None, Some(cause)) => write!(f, "{error}: {cause}"),
                (None, None) => error.fmt(f),
            },
            Self::Bespeak(error) => error.fmt(f),
            Self::Timeout(limit) => write!(f, "no answer within the `timeout` of {limit:?}"),
            Self::Other(problem) => f.write_str(problem),
        }
    }
}

impl std::error::Error for Failure {}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Postgres(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Bespeak(error)
    }
}
