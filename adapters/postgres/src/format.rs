//! Versions of the tables.

use bespeak::{ErrorKind, Result};
use tokio_postgres::types::Type;

use crate::Pool;
use crate::connection::Connection;
use crate::failure::Failure;

/// An advisory lock that lets one machine at a time create tables.
const SETUP_LOCK: i64 = i64::from_be_bytes(*b"bespeak\0");

/// Tables that have one version, and the pool that reaches them.
pub(crate) struct Tables {
    pub(crate) pool: Pool,
    pub(crate) name: String,
    pub(crate) version: i32,
    /// What a failure to use them is to the caller.
    pub(crate) error_kind: ErrorKind,
}

impl Tables {
    /// Runs `definition` if they are missing. If they are not, it takes no right to create tables.
    pub(crate) fn create(self, definition: &str) -> Result<Self> {
        self.create_if_missing(definition).map(|()| self)
    }

    pub(crate) fn create_if_missing(&self, definition: &str) -> Result<()> {
        self.pool.transact(self.error_kind, |connection| {
            connection.execute(&format!("SELECT pg_advisory_xact_lock({SETUP_LOCK})"))?;
            let find = "SELECT FROM pg_tables
                        WHERE schemaname = ANY (current_schemas(false)) AND tablename = 'bespeak_formats'";
            if connection.query(find, &[])?.is_empty() {
                connection.execute(
                    "CREATE TABLE bespeak_formats (name text PRIMARY KEY, version integer NOT NULL)",
                )?;
            }
            if !self.are_recorded(connection)? {
                connection.execute(definition)?;
                connection.query(
                    "INSERT INTO bespeak_formats (name, version) VALUES ($1, $2)",
                    &[(&self.name, Type::TEXT), (&self.version, Type::INT4)],
                )?;
            }
            Ok(())
        })
    }

    /// Checks the version each time, since a newer release on another machine may upgrade them.
    pub(crate) fn transact<T>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<T> {
        self.pool.transact(self.error_kind, |connection| {
            if !self.are_recorded(connection)? {
                let problem = format!("`{}` is missing from bespeak_formats", self.name);
                return Err(Failure::Other(problem));
            }
            work(connection)
        })
    }

    /// Like [`transact`](Self::transact), for tables that may not have been created yet.
    pub(crate) fn transact_if_created<T>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T, Failure>,
    ) -> Result<Option<T>> {
        self.pool.transact(self.error_kind, |connection| {
            let are_created = self.are_recorded(connection)?;
            are_created.then(|| work(connection)).transpose()
        })
    }

    fn are_recorded(&self, connection: &Connection) -> Result<bool, Failure> {
        let Self { name, version, .. } = self;
        let select = "SELECT version FROM bespeak_formats WHERE name = $1";
        let rows = connection.query(select, &[(name, Type::TEXT)])?;
        let found: Option<i32> = rows.first().map(|row| row.try_get(0)).transpose()?;
        match found {
            Some(other) if other != *version => Err(Failure::Other(format!(
                "`{name}` has format version {other}, and this bespeak-postgres reads version {version}"
            ))),
            _ => Ok(found.is_some()),
        }
    }
}
