//! Scoring passages by their vectors, and reading the best that a filter admits.

use std::collections::BTreeSet;

use bespeak_knowledge::index::{Hit, Key, Lookup};
use bespeak_knowledge::{Filter, Metadata};
use rusqlite::Connection;

use crate::failure::Failure;

/// Row numbers of passages, each with its score.
pub(super) type Scores = Vec<(i64, f32)>;

pub(super) fn by_vector(
    connection: &Connection,
    question: &[f32],
    lookup: &Lookup<'_>,
) -> Result<Vec<Hit>, Failure> {
    let mut select = connection.prepare_cached(
        "SELECT passage, vector FROM bespeak_passages JOIN bespeak_vectors USING (passage) WHERE document = ?",
    )?;
    let mut scores = Vec::new();
    for document in admitted(connection, lookup.filter())? {
        let mut rows = select.query([document])?;
        while let Some(row) = rows.next()? {
            let passage = row.get(0)?;
            let vector = row.get_ref(1)?.as_blob().ok();
            let score = vector.and_then(|vector| dot(question, vector));
            scores.push((passage, score.ok_or_else(|| damaged_vector(passage))?));
        }
    }
    best(connection, scores, lookup)
}

/// The hits for the highest `scores` that the lookup's filter admits.
pub(super) fn best(
    connection: &Connection,
    mut scores: Scores,
    lookup: &Lookup<'_>,
) -> Result<Vec<Hit>, Failure> {
    scores.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    let mut select = connection.prepare_cached(
        "SELECT tenant, metadata, id, position, text
         FROM bespeak_passages JOIN bespeak_documents USING (document) WHERE passage = ?",
    )?;
    let mut hits = Vec::new();
    for (passage, score) in scores {
        let mut rows = select.query([passage])?;
        let Some(row) = rows.next()? else {
            continue;
        };
        let (tenant, metadata): (String, String) = row.try_into()?;
        let metadata = parse(&metadata)?;
        if lookup.filter().admits(&tenant, &metadata) {
            let (id, position, text): (String, u32, String) =
                (row.get(2)?, row.get(3)?, row.get(4)?);
            let hit = Hit::new(Key::new(tenant, id), position as usize, text);
            hits.push(hit.with_metadata(metadata).with_score(score));
        }
        if hits.len() == lookup.limit() {
            break;
        }
    }
    Ok(hits)
}

/// The row numbers of the documents that `filter` admits, in the order of the file.
fn admitted(connection: &Connection, filter: &Filter) -> Result<BTreeSet<i64>, Failure> {
    let mut select = connection
        .prepare_cached("SELECT document, metadata FROM bespeak_documents WHERE tenant = ?")?;
    let mut documents = BTreeSet::new();
    for tenant in filter.tenants() {
        for row in select.query_map([tenant], |row| row.try_into())? {
            let (document, metadata): (i64, String) = row?;
            if filter.admits(tenant, &parse(&metadata)?) {
                documents.insert(document);
            }
        }
    }
    Ok(documents)
}

pub(super) fn parse(metadata: &str) -> Result<Metadata, Failure> {
    serde_json::from_str(metadata)
        .map_err(|error| Failure::Contents(format!("a document's metadata is damaged: {error}")))
}

pub(super) fn damaged_vector(passage: i64) -> Failure {
    Failure::Contents(format!("the vector of passage {passage} is damaged"))
}

/// `None` unless `stored` is a vector like `question`.
fn dot(question: &[f32], stored: &[u8]) -> Option<f32> {
    // A sum for each lane, because the compiler may not reorder one sum of floats to use SIMD.
    let mut sums = [0.0; 16];
    let numbers = stored.as_chunks().0;
    for (xs, ys) in question.chunks(sums.len()).zip(numbers.chunks(sums.len())) {
        for ((sum, x), y) in sums.iter_mut().zip(xs).zip(ys) {
            *sum += x * f32::from_le_bytes(*y);
        }
    }
    let sum: f32 = sums.into_iter().sum();
    (stored.len() == size_of_val(question) && sum.is_finite()).then_some(sum)
}
