//! The table of terms, in which each tenant's are apart from the others'.
//!
//! A tenant's terms are stems that end in its number. To FTS5 they are then other words than a
//! neighbour's, so a search reads none of the neighbour's rows, however many there are.

use rusqlite::Connection;

use super::stems::Stemmer;
use super::{counts, words};
use crate::failure::Failure;

/// The row number of a passage, and its text.
pub(super) type Passage<T> = (i64, T);

/// How many passages are stemmed at once, which bounds the memory that it takes.
const BATCH: usize = 256;

/// The digits that mark a tenant's terms. The documents that have no tenant need none.
pub(super) fn mark(tenant: &str, number: i64) -> String {
    match tenant {
        "" => String::new(),
        _ => format!("{number:08}"),
    }
}

/// What FTS5 is given for `words`, which have `stems`. It stems no term that ends in digits.
pub(super) fn marked(words: &str, stems: &[String], mark: &str) -> String {
    match mark {
        "" => words.into(),
        _ => stems.iter().flat_map(|stem| [stem, mark, " "]).collect(),
    }
}

/// Changes a tenant's count of passages by `change`, and gives its mark.
fn count(connection: &Connection, tenant: &str, change: i64) -> Result<String, Failure> {
    let number = connection
        .prepare_cached(
            "INSERT INTO bespeak_tenants (tenant, passages) VALUES (?1, ?2)
             ON CONFLICT DO UPDATE SET passages = passages + ?2 RETURNING number",
        )?
        .query_row((tenant, change), |row| row.get(0))?;
    connection
        .prepare_cached("DELETE FROM bespeak_tenants WHERE number = ? AND passages = 0")?
        .execute([number])?;
    Ok(mark(tenant, number))
}

pub(super) fn insert(
    connection: &Connection,
    stemmer: &Stemmer,
    tenant: &str,
    passages: &[Passage<impl AsRef<str>>],
) -> Result<(), Failure> {
    let mark = count(connection, tenant, passages.len() as i64)?;
    let mut insert =
        connection.prepare_cached("INSERT INTO bespeak_terms (rowid, terms) VALUES (?, ?)")?;
    for batch in passages.chunks(BATCH) {
        let words = words_of(batch);
        let stems = stemmer.stems(&words)?;
        counts::change(connection, &stems, 1)?;
        for ((passage, _), (words, stems)) in batch.iter().zip(words.iter().zip(&stems)) {
            insert.execute((passage, marked(words, stems, &mark)))?;
        }
    }
    Ok(())
}

/// Call it while the document's passages are still stored.
pub(super) fn delete(
    connection: &Connection,
    stemmer: &Stemmer,
    tenant: &str,
    document: i64,
) -> Result<(), Failure> {
    let passages = passages_of(connection, document)?;
    count(connection, tenant, -(passages.len() as i64))?;
    for batch in passages.chunks(BATCH) {
        counts::change(connection, &stemmer.stems(&words_of(batch))?, -1)?;
    }
    let mut delete = connection.prepare_cached("DELETE FROM bespeak_terms WHERE rowid = ?")?;
    for (passage, _) in passages {
        delete.execute([passage])?;
    }
    Ok(())
}

/// Indexes every passage anew, in a file of an earlier version.
pub(super) fn upgrade(connection: &Connection, stemmer: &Stemmer) -> Result<(), Failure> {
    connection.execute_batch(concat!(
        "DROP TABLE IF EXISTS bespeak_tenants;
         INSERT INTO bespeak_terms (bespeak_terms) VALUES ('delete-all');",
        super::count_tables!()
    ))?;
    let mut select = connection.prepare("SELECT document, tenant FROM bespeak_documents")?;
    for row in select.query_map([], |row| row.try_into())? {
        let (document, tenant): (i64, String) = row?;
        insert(
            connection,
            stemmer,
            &tenant,
            &passages_of(connection, document)?,
        )?;
    }
    Ok(())
}

fn passages_of(connection: &Connection, document: i64) -> Result<Vec<Passage<String>>, Failure> {
    let mut select = connection.prepare_cached(
        "SELECT passage, text FROM bespeak_passages WHERE document = ? ORDER BY position",
    )?;
    let rows = select.query_map([document], |row| row.try_into())?;
    Ok(rows.collect::<Result<_, _>>()?)
}

fn words_of(passages: &[Passage<impl AsRef<str>>]) -> Vec<String> {
    let texts = passages.iter().map(|(_, text)| text.as_ref());
    texts.map(words::of_passage).collect()
}
