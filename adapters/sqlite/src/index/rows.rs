//! Writing, reading and deleting the rows of one document.

use bespeak_knowledge::index::{Entry, Fingerprint, Key, Stored};
use rusqlite::{Connection, OptionalExtension};

use super::stems::Stemmer;
use super::{search, terms};
use crate::failure::Failure;

/// Whether the index has a fingerprint yet. It is an error if that is another one.
pub(super) fn check_fingerprint(
    connection: &Connection,
    fingerprint: &Fingerprint,
) -> Result<bool, Failure> {
    let Some(stored) = stored_fingerprint(connection)? else {
        return Ok(false);
    };
    fingerprint.check(&stored)?;
    Ok(true)
}

fn stored_fingerprint(connection: &Connection) -> Result<Option<Fingerprint>, Failure> {
    let stored: Option<(String, u32)> = connection
        .prepare_cached("SELECT name, dimensions FROM bespeak_embedder")?
        .query_row([], |row| row.try_into())
        .optional()?;
    Ok(stored.map(|(embedder, dimensions)| Fingerprint::new(embedder, dimensions as usize)))
}

pub(super) fn stored(connection: &Connection, key: &Key) -> Result<Option<Stored>, Failure> {
    let document: Option<(i64, String)> = connection
        .prepare_cached(
            "SELECT document, metadata FROM bespeak_documents WHERE tenant = ? AND id = ?",
        )?
        .query_row((key.tenant(), key.id()), |row| row.try_into())
        .optional()?;
    let Some(((document, metadata), fingerprint)) = document.zip(stored_fingerprint(connection)?)
    else {
        return Ok(None);
    };
    let vector_bytes = fingerprint.dimensions() * size_of::<f32>();
    let mut stored = Stored::new(fingerprint, search::parse(&metadata)?);
    let mut select = connection.prepare_cached(
        "SELECT passage, text, vector FROM bespeak_passages LEFT JOIN bespeak_vectors USING (passage)
         WHERE document = ? ORDER BY position",
    )?;
    for row in select.query_map([document], |row| row.try_into())? {
        let (passage, text, bytes): (i64, String, Option<Vec<u8>>) = row?;
        if bytes.as_ref().map_or(0, Vec::len) != vector_bytes {
            return Err(search::damaged_vector(passage));
        }
        let numbers = |bytes: Vec<u8>| {
            bytes
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect()
        };
        stored.push(text, bytes.map(numbers));
    }
    Ok(Some(stored))
}

pub(super) fn insert(
    connection: &Connection,
    stemmer: &Stemmer,
    entry: &Entry<'_>,
) -> Result<(), Failure> {
    let metadata = serde_json::to_string(entry.metadata());
    let metadata = metadata.map_err(|error| Failure::Contents(error.to_string()))?;
    let document = connection
        .prepare_cached("INSERT INTO bespeak_documents (tenant, id, metadata) VALUES (?, ?, ?)")?
        .insert((entry.key().tenant(), entry.key().id(), metadata))?;
    let mut passages = Vec::new();
    for chunk in entry.chunks() {
        let passage = connection
            .prepare_cached(
                "INSERT INTO bespeak_passages (document, position, text) VALUES (?, ?, ?)",
            )?
            .insert((document, chunk.position() as i64, chunk.text()))?;
        passages.push((passage, chunk.text()));
        if let Some(vector) = chunk.vector() {
            let bytes: Vec<_> = vector.iter().flat_map(|x| x.to_le_bytes()).collect();
            connection
                .prepare_cached("INSERT INTO bespeak_vectors (passage, vector) VALUES (?, ?)")?
                .execute((passage, bytes))?;
        }
    }
    terms::insert(connection, stemmer, entry.key().tenant(), &passages)
}

pub(super) fn delete(
    connection: &Connection,
    stemmer: &Stemmer,
    key: &Key,
) -> Result<bool, Failure> {
    let document: Option<i64> = connection
        .prepare_cached(
            "DELETE FROM bespeak_documents WHERE tenant = ? AND id = ? RETURNING document",
        )?
        .query_row((key.tenant(), key.id()), |row| row.get(0))
        .optional()?;
    let Some(document) = document else {
        return Ok(false);
    };
    terms::delete(connection, stemmer, key.tenant(), document)?;
    for table in ["bespeak_vectors", "bespeak_passages"] {
        let delete = format!(
            "DELETE FROM {table} WHERE rowid IN (SELECT passage FROM bespeak_passages WHERE document = ?)"
        );
        connection.prepare_cached(&delete)?.execute([document])?;
    }
    Ok(true)
}
