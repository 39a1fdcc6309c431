use std::path::Path;

use bespeak::{Error, ErrorKind};
use rusqlite::ErrorCode;

pub(crate) const NOT_A_DATABASE: &str = "the file is not a SQLite database";

/// Why some work on the file failed, before the error is given the file's name.
pub(crate) enum Failure {
    Sqlite(rusqlite::Error),
    Bespeak(Error),
    /// The file holds something that this release cannot use.
    Contents(String),
}

impl Failure {
    pub(crate) fn is_busy(&self) -> bool {
        matches!(self, Self::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }

    pub(crate) fn into_error(self, kind: ErrorKind, path: &Path) -> Error {
        let path = path.display();
        match self {
            Self::Contents(problem) => Error::new(kind, format_args!("{path}: {problem}")),
            Self::Bespeak(error) => Error::new(error.kind(), format_args!("{path}: {error}")),
            Self::Sqlite(error) => {
                let problem = match error.sqlite_error_code() {
                    Some(ErrorCode::NotADatabase) => NOT_A_DATABASE.into(),
                    Some(ErrorCode::DatabaseCorrupt) => "the file is damaged".into(),
                    Some(ErrorCode::DatabaseBusy) => {
                        "another connection kept the file locked until the `timeout`".into()
                    }
                    Some(ErrorCode::CannotOpen) => {
                        "the file cannot be opened; its folder must exist and be writable".into()
                    }
                    _ => error.to_string(),
                };
                Error::new(kind, format_args!("{path}: {problem}")).with_source(error)
            }
        }
    }
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Bespeak(error)
    }
}
