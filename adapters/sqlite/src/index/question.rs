//! A question as queries to FTS5, for each version of the format.

use std::collections::BTreeSet;

use bespeak_knowledge::Filter;
use rusqlite::{Connection, OptionalExtension};

use super::stems::Stemmer;
use super::words::{self, Kana};
use super::{FORMAT, counts, terms};
use crate::failure::Failure;

pub(super) struct Question {
    pub(super) words: Vec<Word>,
    /// How many passages the words are weighed against.
    pub(super) passages: i64,
}

pub(super) struct Word {
    /// Finds it in the tenants that are searched.
    pub(super) query: String,
    /// How many of the passages that it is weighed against have it.
    pub(super) passages: i64,
}

impl Question {
    /// A file has an earlier version only where it cannot be written.
    pub(super) fn new(
        connection: &Connection,
        stemmer: &Stemmer,
        text: &str,
        filter: &Filter,
    ) -> Result<Self, Failure> {
        match FORMAT.stored_version(connection)? {
            Some(1) => {
                let count = "SELECT count(*) FROM bespeak_passages";
                let passages = connection.query_row(count, [], |row| row.get(0))?;
                let words = words::of_question(text, Kana::AsWritten);
                Self::prefixed(connection, words, &[String::new()], passages)
            }
            Some(2) => {
                let (marks, passages) = tenants(connection, filter)?;
                let words = words::of_question(text, Kana::Widened);
                Self::prefixed(connection, words, &marks, passages)
            }
            _ => Self::counted(connection, stemmer, text, &tenants(connection, filter)?.0),
        }
    }

    fn counted(
        connection: &Connection,
        stemmer: &Stemmer,
        text: &str,
        marks: &[String],
    ) -> Result<Self, Failure> {
        let passages = counts::of(connection, counts::EVERY_PASSAGE)?;
        let texts = Vec::from_iter(words::of_question(text, Kana::Widened));
        let mut words = Vec::new();
        for (text, stems) in texts.iter().zip(stemmer.stems(&texts)?) {
            // FTS5 parts a few words further, which then are as rare as their rarest part.
            let mut rarest = passages;
            for stem in &stems {
                rarest = rarest.min(counts::of(connection, stem)?);
            }
            let spellings = marks.iter().map(|mark| terms::marked(text, &stems, mark));
            words.extend(any_of(spellings).map(|query| Word {
                query,
                passages: rarest,
            }));
        }
        Ok(Self { words, passages })
    }

    /// Earlier versions have no counts, so a word's rows are counted.
    fn prefixed(
        connection: &Connection,
        texts: BTreeSet<String>,
        prefixes: &[String],
        passages: i64,
    ) -> Result<Self, Failure> {
        let mut count = connection.prepare_cached("SELECT count(*) FROM bespeak_terms(?)")?;
        let mut words = Vec::new();
        for text in texts {
            if let Some(query) = any_of(prefixes.iter().map(|prefix| format!("{prefix}{text}"))) {
                let passages = count.query_row([&query], |row| row.get(0))?;
                words.push(Word { query, passages });
            }
        }
        Ok(Self { words, passages })
    }
}

/// The marks of the filter's tenants, and how many passages they have together.
fn tenants(connection: &Connection, filter: &Filter) -> Result<(Vec<String>, i64), Failure> {
    let mut select = connection
        .prepare_cached("SELECT number, passages FROM bespeak_tenants WHERE tenant = ?")?;
    let (mut marks, mut total) = (Vec::new(), 0);
    for tenant in filter.tenants().collect::<BTreeSet<_>>() {
        let row: Option<(i64, i64)> = select.query_row([tenant], |r| r.try_into()).optional()?;
        if let Some((number, passages)) = row {
            marks.push(terms::mark(tenant, number));
            total += passages;
        }
    }
    Ok((marks, total))
}

fn any_of(phrases: impl Iterator<Item = String>) -> Option<String> {
    let quoted: Vec<_> = phrases.map(|phrase| format!("\"{phrase}\"")).collect();
    (!quoted.is_empty()).then(|| quoted.join(" OR "))
}
