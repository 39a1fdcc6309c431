//! Versions of the tables. They are rows, because `user_version` belongs to the application.

use bespeak::ErrorKind;
use rusqlite::{Connection, OptionalExtension};

use crate::failure::Failure;

const VERSIONS: &str = "
    CREATE TABLE IF NOT EXISTS bespeak_formats (
        name    TEXT PRIMARY KEY,
        version INTEGER NOT NULL
    )";

/// Tables that have one version.
pub(crate) struct Format {
    pub(crate) name: &'static str,
    /// The newest. Whoever uses the tables reads or upgrades every earlier one.
    pub(crate) version: i64,
    pub(crate) tables: &'static str,
    /// What a failure to use them is to the caller.
    pub(crate) error_kind: ErrorKind,
}

impl Format {
    /// Whether the tables exist. It is an error if they have an unknown version.
    pub(crate) fn exists(&self, connection: &Connection) -> Result<bool, Failure> {
        // `table_exists` would answer from a schema that another process may have changed since.
        let select = "SELECT count(*) FROM sqlite_schema WHERE name = 'bespeak_formats'";
        Ok(connection.query_row(select, [], |row| row.get(0))? && self.is_recorded(connection)?)
    }

    /// Creates the tables, unless another process just has.
    pub(crate) fn create(&self, connection: &Connection) -> Result<(), Failure> {
        if !self.exists(connection)? {
            connection.execute_batch(VERSIONS)?;
            connection.execute_batch(self.tables)?;
            self.record(connection)?;
        }
        Ok(())
    }

    /// Notes that the tables have the newest version.
    pub(crate) fn record(&self, connection: &Connection) -> Result<(), Failure> {
        let record = "INSERT OR REPLACE INTO bespeak_formats (name, version) VALUES (?, ?)";
        connection.execute(record, (self.name, self.version))?;
        Ok(())
    }

    /// Run in every transaction, since a newer release may upgrade the file while it is open here.
    pub(crate) fn check(&self, connection: &Connection) -> Result<(), Failure> {
        if self.is_recorded(connection)? {
            return Ok(());
        }
        let problem = format!("the format version of its {} is missing", self.name);
        Err(Failure::Contents(problem))
    }

    fn is_recorded(&self, connection: &Connection) -> Result<bool, Failure> {
        Ok(self.stored_version(connection)?.is_some())
    }

    pub(crate) fn stored_version(&self, connection: &Connection) -> Result<Option<i64>, Failure> {
        let Self { name, version, .. } = *self;
        let found: Option<i64> = connection
            .prepare_cached("SELECT version FROM bespeak_formats WHERE name = ?")?
            .query_row([name], |row| row.get(0))
            .optional()?;
        match found {
            Some(other) if !(1..=version).contains(&other) => Err(Failure::Contents(format!(
                "its {name} have format version {other}, and this bespeak-sqlite reads version {version}"
            ))),
            _ => Ok(found),
        }
    }
}
