use std::path::Path;

use bespeak::{Error, ErrorKind};
use rusqlite::ErrorCode;

pub(crate) const NOT_A_DATABASE: &str = "the file is not a SQLite database";

/// Why some work on the file failed, before the error is given the file's name.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{}", explain(.0))]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Bespeak(#[from] Error),
    /// The file holds something that this release cannot use.
    #[error("{0}")]
    Contents(String),
    #[error("it was opened only to read, since the file or its folder is not writable")]
    ReadOnly,
}

impl Failure {
    pub(crate) fn is_busy(&self) -> bool {
        self.code() == Some(ErrorCode::DatabaseBusy)
    }

    /// Whether SQLite could not write to the file, or create the two that it keeps beside it.
    pub(crate) fn is_denied(&self) -> bool {
        matches!(
            self.code(),
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen)
        )
    }

    fn code(&self) -> Option<ErrorCode> {
        match self {
            Self::Sqlite(error) => error.sqlite_error_code(),
            _ => None,
        }
    }

    pub(crate) fn into_error(self, kind: ErrorKind, path: &Path) -> Error {
        let message = format!("{}: {self}", path.display());
        match self {
            Self::Sqlite(source) => Error::new(kind, message).with_source(source),
            Self::Bespeak(error) => Error::new(error.kind(), message),
            _ => Error::new(kind, message),
        }
    }
}

fn explain(error: &rusqlite::Error) -> String {
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase) => NOT_A_DATABASE.into(),
        Some(ErrorCode::DatabaseCorrupt) => "the file is damaged".into(),
        Some(ErrorCode::DatabaseBusy) => {
            "another connection kept the file locked until the `timeout`".into()
        }
        Some(ErrorCode::CannotOpen) => {
            "the file cannot be opened; its folder must exist and be writable".into()
        }
        _ => error.to_string(),
    }
}
