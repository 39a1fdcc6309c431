//! BM25, with each word weighed by how rare it is among the passages of the tenants that are searched.

use std::collections::HashMap;

use bespeak_knowledge::index::{Hit, Lookup};
use rusqlite::Connection;

use super::search::{Scores, best};
use super::terms::Scope;
use super::words;
use crate::failure::Failure;

/// FTS5's constants: how quickly a repeated term stops to count, and the weight of a term that over
/// half of the passages have.
const K1: f64 = 1.2;
const LEAST_WEIGHT: f64 = 1e-6;

pub(super) fn search(
    connection: &Connection,
    scope: &Scope,
    question: &str,
    lookup: &Lookup<'_>,
) -> Result<Vec<Hit>, Failure> {
    if scope.prefixes.is_empty() {
        return Ok(Vec::new());
    }
    let query = |term: &String| {
        let prefixed = scope.prefixes.iter().map(|p| format!("\"{p}{term}\""));
        prefixed.collect::<Vec<_>>().join(" OR ")
    };
    let terms = words::of_question(question, scope.kana);
    let queries: Vec<_> = terms.iter().map(query).collect();
    let telling = without_commonest(connection, scope, &queries)?;
    let hits = best(connection, bm25(connection, scope, &telling)?, lookup)?;
    if hits.len() == lookup.limit() || telling.len() == queries.len() {
        return Ok(hits);
    }
    best(connection, bm25(connection, scope, &queries)?, lookup)
}

/// A term such as "the" has the least weight. Scoring its passages takes most of a search's time, and
/// matters only where nothing else is found.
fn without_commonest(
    connection: &Connection,
    scope: &Scope,
    queries: &[String],
) -> Result<Vec<String>, Failure> {
    let mut is_common = connection.prepare_cached(
        "SELECT 1 FROM bespeak_terms WHERE bespeak_terms MATCH ? LIMIT 1 OFFSET ?",
    )?;
    let mut kept = Vec::new();
    for query in queries {
        if !is_common.exists((query, scope.passages / 2))? {
            kept.push(query.clone());
        }
    }
    Ok(kept)
}

/// FTS5's own `bm25` would weigh a term against the whole file, where every term of a small tenant
/// looks rare. Dividing by the score of a passage that had the term endlessly often takes that weight
/// out, and leaves how near this passage comes to that, from 0 to 1.
fn bm25(connection: &Connection, scope: &Scope, queries: &[String]) -> Result<Scores, Failure> {
    let mut select = connection.prepare_cached(
        "SELECT rowid, bm25(bespeak_terms) / bm25(bespeak_terms, 1e30)
         FROM bespeak_terms WHERE bespeak_terms MATCH ?",
    )?;
    let mut scores = HashMap::<i64, f64>::new();
    for query in queries {
        let rows = select.query_map([query], |row| row.try_into())?;
        let rows: Vec<(i64, f64)> = rows.collect::<Result<_, _>>()?;
        let (with, without) = (rows.len() as f64, scope.passages as f64 - rows.len() as f64);
        let weight = ((without + 0.5) / (with + 0.5)).ln().max(LEAST_WEIGHT);
        for (passage, nearness) in rows {
            *scores.entry(passage).or_default() += weight * (K1 + 1.0) * nearness;
        }
    }
    let scores = scores.into_iter();
    Ok(scores.map(|(passage, sum)| (passage, sum as f32)).collect())
}
