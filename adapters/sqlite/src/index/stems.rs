//! Words as FTS5 indexes them: without case, accents and English endings.

use std::sync::{Mutex, PoisonError};

use rusqlite::Connection;

use crate::failure::Failure;

/// SQL has no function that runs a tokenizer, so texts pass through an empty index in memory.
pub(super) struct Stemmer(Mutex<Connection>);

impl Stemmer {
    pub(super) fn new() -> Result<Self, Failure> {
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(concat!(
            "PRAGMA temp_store = MEMORY;
             CREATE VIRTUAL TABLE texts USING fts5 (text, content = '', columnsize = 0, ",
            super::tokenizer!(),
            "); CREATE VIRTUAL TABLE stems USING fts5vocab (texts, instance)"
        ))?;
        Ok(Self(Mutex::new(connection)))
    }

    /// The stems of each text, in the order of its words.
    pub(super) fn stems(&self, texts: &[String]) -> Result<Vec<Vec<String>>, Failure> {
        let mut connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // It is never committed, so the index is empty again afterwards.
        let scratch = connection.transaction()?;
        let mut insert = scratch.prepare_cached("INSERT INTO texts (rowid, text) VALUES (?, ?)")?;
        for row in (0_i64..).zip(texts) {
            insert.execute(row)?;
        }
        let mut select = scratch
            .prepare_cached("SELECT doc, CAST(term AS BLOB) FROM stems ORDER BY doc, offset")?;
        let mut stems = vec![Vec::new(); texts.len()];
        for row in select.query_map([], |row| row.try_into())? {
            // A lone accent leaves no term.
            let (text, term): (u32, Option<Vec<u8>>) = row?;
            stems[text as usize].push(spelled(&term.unwrap_or_default()));
        }
        Ok(stems)
    }
}

/// Porter's rules work on bytes and can cut a character in two. What is left of it becomes digits.
fn spelled(term: &[u8]) -> String {
    let mut stem = String::new();
    for chunk in term.utf8_chunks() {
        stem.push_str(chunk.valid());
        stem.extend(chunk.invalid().iter().map(u8::to_string));
    }
    stem
}
