mod counts;
mod keywords;
mod question;
mod rows;
mod search;
mod stems;
mod terms;
mod words;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result};
use bespeak_knowledge::index::{Entry, Hit, Index, Key, Lookup, Method, Needle, Stored};
use rusqlite::Connection;

use self::question::Question;
use self::rows::{check_fingerprint, delete, insert, stored};
use self::stems::Stemmer;
use crate::database::Database;
use crate::format::Format;

/// The tables that an upgrade creates. These are macros so that they can be joined to other SQL.
macro_rules! count_tables {
    () => {
        "CREATE TABLE bespeak_tenants (
            number   INTEGER PRIMARY KEY,
            tenant   TEXT NOT NULL UNIQUE,
            passages INTEGER NOT NULL
        );
        CREATE TABLE bespeak_stems (
            stem     TEXT PRIMARY KEY,
            passages INTEGER NOT NULL
        ) WITHOUT ROWID"
    };
}
macro_rules! tokenizer {
    () => {
        r#"tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'""#
    };
}
use {count_tables, tokenizer};

const FORMAT: Format = Format {
    name: "passages",
    version: 3,
    tables: concat!(
        count_tables!(),
        ";
        CREATE TABLE bespeak_embedder (
            name       TEXT NOT NULL,
            dimensions INTEGER NOT NULL
        );
        CREATE TABLE bespeak_documents (
            document INTEGER PRIMARY KEY,
            tenant   TEXT NOT NULL,
            id       TEXT NOT NULL,
            metadata TEXT NOT NULL,
            UNIQUE (tenant, id)
        );
        CREATE TABLE bespeak_passages (
            passage  INTEGER PRIMARY KEY,
            document INTEGER NOT NULL,
            position INTEGER NOT NULL,
            text     TEXT NOT NULL,
            UNIQUE (document, position)
        );
        CREATE TABLE bespeak_vectors (
            passage INTEGER PRIMARY KEY,
            vector  BLOB NOT NULL
        );
        CREATE VIRTUAL TABLE bespeak_terms USING fts5 (
            terms, content = '', contentless_delete = 1,
            ",
        tokenizer!(),
        ")"
    ),
    error_kind: ErrorKind::Retrieval,
};

/// Passages in a SQLite file, found by keywords (FTS5 with BM25), by vectors, or by both.
///
/// Keywords match whatever their case, accents and English endings. Vector search is exact: it
/// compares the question with every passage that the filter admits.
///
/// ```
/// use bespeak_knowledge::{Document, Filter, Knowledge};
/// use bespeak_sqlite::SqliteIndex;
///
/// let knowledge = Knowledge::builder(SqliteIndex::open(":memory:")?).build()?;
/// knowledge.add(&Document::from_passages("shelf", ["Two red umbrellas", "A scarf"]))?;
///
/// let hits = knowledge.search("Where's my umbrella?", &Filter::new())?;
/// assert_eq!(hits[0].text(), "Two red umbrellas");
/// # Ok::<(), bespeak::Error>(())
/// ```
pub struct SqliteIndex {
    database: Database,
    stemmer: Stemmer,
}

impl SqliteIndex {
    /// Opens the file as [`SqliteStore::open`](crate::SqliteStore::open) does. A file holds one
    /// index, and may hold a store too.
    ///
    /// An index of an earlier format version is upgraded, unless the file can only be read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let database = Database::open(path.as_ref(), &FORMAT)?;
        let stemmer = Stemmer::new();
        let stemmer =
            stemmer.map_err(|failure| failure.into_error(FORMAT.error_kind, database.path()))?;
        let is_old = |connection: &Connection| {
            Ok(FORMAT.stored_version(connection)? != Some(FORMAT.version))
        };
        if database.is_writable() && database.read(is_old)? {
            database.write(|connection| {
                // Another process may have been quicker.
                if is_old(connection)? {
                    terms::upgrade(connection, &stemmer)?;
                    FORMAT.record(connection)?;
                }
                Ok(())
            })?;
        }
        Ok(Self { database, stemmer })
    }

    /// How long to wait while another connection writes to the file. The default is 30 seconds.
    #[must_use]
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.database.set_timeout(timeout);
        self
    }
}

impl Index for SqliteIndex {
    fn supports(&self, method: Method) -> bool {
        matches!(method, Method::Keywords | Method::Vectors)
    }

    fn replace(&self, entry: &Entry<'_>) -> Result<()> {
        self.database.write(|connection| {
            let fingerprint = entry.fingerprint();
            if !check_fingerprint(connection, fingerprint)? {
                connection.execute(
                    "INSERT INTO bespeak_embedder (name, dimensions) VALUES (?, ?)",
                    (fingerprint.embedder(), fingerprint.dimensions() as i64),
                )?;
            }
            delete(connection, &self.stemmer, entry.key())?;
            insert(connection, &self.stemmer, entry)
        })
    }

    fn remove(&self, key: &Key) -> Result<bool> {
        self.database
            .write(|connection| delete(connection, &self.stemmer, key))
    }

    fn list(&self, tenant: &str) -> Result<Vec<String>> {
        self.database.read(|connection| {
            let mut select =
                connection.prepare("SELECT id FROM bespeak_documents WHERE tenant = ?")?;
            let ids = select.query_map([tenant], |row| row.get(0))?;
            Ok(ids.collect::<Result<_, _>>()?)
        })
    }

    fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Hit>> {
        self.database.read(|connection| match lookup.needle() {
            Needle::Keywords(text) => {
                let question = Question::new(connection, &self.stemmer, text, lookup.filter())?;
                keywords::search(connection, &question, lookup)
            }
            Needle::Vector(vector, fingerprint) => {
                check_fingerprint(connection, fingerprint)?;
                search::by_vector(connection, vector, lookup)
            }
            _ => Err(Error::new(ErrorKind::Unsupported, "it cannot search this way").into()),
        })
    }

    fn stored(&self, key: &Key) -> Result<Option<Stored>> {
        self.database.read(|connection| stored(connection, key))
    }
}

impl fmt::Debug for SqliteIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqliteIndex")
            .field("path", &self.database.path())
            .finish_non_exhaustive()
    }
}
