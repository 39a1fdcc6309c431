mod search;
mod words;

use std::fmt;
use std::path::Path;
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result};
use bespeak_knowledge::index::{Entry, Fingerprint, Hit, Index, Key, Lookup, Method, Needle};
use rusqlite::{Connection, OptionalExtension};

use crate::database::Database;
use crate::failure::Failure;
use crate::format::Format;

const FORMAT: Format = Format {
    name: "passages",
    version: 1,
    tables: r#"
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
            tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
        )"#,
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
}

impl SqliteIndex {
    /// Opens the file as [`SqliteStore::open`](crate::SqliteStore::open) does. A file holds one
    /// index, and may hold a store too.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let database = Database::open(path.as_ref(), &FORMAT)?;
        Ok(Self { database })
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
            delete(connection, entry.key())?;
            insert(connection, entry)
        })
    }

    fn remove(&self, key: &Key) -> Result<bool> {
        self.database.write(|connection| delete(connection, key))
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
            Needle::Keywords(question) => search::by_keywords(connection, question, lookup),
            Needle::Vector(vector, fingerprint) => {
                check_fingerprint(connection, fingerprint)?;
                search::by_vector(connection, vector, lookup)
            }
            _ => Err(Error::new(ErrorKind::Unsupported, "it cannot search this way").into()),
        })
    }
}

impl fmt::Debug for SqliteIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqliteIndex")
            .field("path", &self.database.path())
            .finish_non_exhaustive()
    }
}

/// Whether the index has a fingerprint yet. It is an error if that is another one.
fn check_fingerprint(connection: &Connection, fingerprint: &Fingerprint) -> Result<bool, Failure> {
    let stored: Option<(String, u32)> = connection
        .prepare_cached("SELECT name, dimensions FROM bespeak_embedder")?
        .query_row([], |row| row.try_into())
        .optional()?;
    let Some((embedder, dimensions)) = stored else {
        return Ok(false);
    };
    fingerprint.check(&Fingerprint::new(embedder, dimensions as usize))?;
    Ok(true)
}

fn insert(connection: &Connection, entry: &Entry<'_>) -> Result<(), Failure> {
    let metadata = serde_json::to_string(entry.metadata());
    let metadata = metadata.map_err(|error| Failure::Contents(error.to_string()))?;
    let document = connection
        .prepare_cached("INSERT INTO bespeak_documents (tenant, id, metadata) VALUES (?, ?, ?)")?
        .insert((entry.key().tenant(), entry.key().id(), metadata))?;
    for chunk in entry.chunks() {
        let passage = connection
            .prepare_cached(
                "INSERT INTO bespeak_passages (document, position, text) VALUES (?, ?, ?)",
            )?
            .insert((document, chunk.position() as i64, chunk.text()))?;
        connection
            .prepare_cached("INSERT INTO bespeak_terms (rowid, terms) VALUES (?, ?)")?
            .execute((passage, words::of_passage(chunk.text())))?;
        if let Some(vector) = chunk.vector() {
            let bytes: Vec<_> = vector.iter().flat_map(|x| x.to_le_bytes()).collect();
            connection
                .prepare_cached("INSERT INTO bespeak_vectors (passage, vector) VALUES (?, ?)")?
                .execute((passage, bytes))?;
        }
    }
    Ok(())
}

fn delete(connection: &Connection, key: &Key) -> Result<bool, Failure> {
    let document: Option<i64> = connection
        .prepare_cached(
            "DELETE FROM bespeak_documents WHERE tenant = ? AND id = ? RETURNING document",
        )?
        .query_row((key.tenant(), key.id()), |row| row.get(0))
        .optional()?;
    let Some(document) = document else {
        return Ok(false);
    };
    for table in ["bespeak_terms", "bespeak_vectors", "bespeak_passages"] {
        let delete = format!(
            "DELETE FROM {table} WHERE rowid IN (SELECT passage FROM bespeak_passages WHERE document = ?)"
        );
        connection.prepare_cached(&delete)?.execute([document])?;
    }
    Ok(true)
}
