//! BM25, with each word weighed by how rare it is in the whole file.

use std::collections::HashMap;

use bespeak_knowledge::index::{Hit, Lookup};
use rusqlite::Connection;

use super::question::{Question, Word};
use super::search::{Scores, best};
use crate::failure::Failure;

/// FTS5's constants: how quickly a repeated term stops to count, and the weight of a term that over
/// half of the passages have.
const K1: f64 = 1.2;
const LEAST_WEIGHT: f64 = 1e-6;

pub(super) fn search(
    connection: &Connection,
    question: &Question,
    lookup: &Lookup<'_>,
) -> Result<Vec<Hit>, Failure> {
    let Question { words, passages } = question;
    let hits_of = |words: &[&Word]| best(connection, bm25(connection, words, *passages)?, lookup);
    // A word such as "the" has the least weight. Scoring its passages takes most of a search's time,
    // and matters only where nothing else is found.
    let telling = Vec::from_iter(words.iter().filter(|word| word.passages <= passages / 2));
    let hits = hits_of(&telling)?;
    if hits.len() == lookup.limit() || telling.len() == words.len() {
        return Ok(hits);
    }
    hits_of(&Vec::from_iter(words))
}

/// To FTS5's own `bm25`, every term of a small tenant looks rare, since no other tenant has its mark.
/// Dividing by the score of a passage that had the term endlessly often takes that weight out, and
/// leaves how near this passage comes to that, from 0 to 1.
fn bm25(connection: &Connection, words: &[&Word], passages: i64) -> Result<Scores, Failure> {
    let mut select = connection.prepare_cached(
        "SELECT rowid, bm25(bespeak_terms) / bm25(bespeak_terms, 1e30)
         FROM bespeak_terms WHERE bespeak_terms MATCH ?",
    )?;
    let mut scores = HashMap::<i64, f64>::new();
    for word in words {
        let (with, without) = (word.passages as f64, (passages - word.passages) as f64);
        let weight = ((without + 0.5) / (with + 0.5)).ln().max(LEAST_WEIGHT);
        for row in select.query_map([&word.query], |row| row.try_into())? {
            let (passage, nearness): (i64, f64) = row?;
            *scores.entry(passage).or_default() += weight * (K1 + 1.0) * nearness;
        }
    }
    let scores = scores.into_iter();
    Ok(scores.map(|(passage, sum)| (passage, sum as f32)).collect())
}
