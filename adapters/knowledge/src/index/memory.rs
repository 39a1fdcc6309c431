use std::collections::BTreeMap;
use std::fmt;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use bespeak::{Error, ErrorKind, Result};

use super::{Entry, Fingerprint, Hit, Index, Key, Lookup, Method, Needle, Stored};
use crate::Metadata;

/// A vector index in this process. Search is exact: it compares the question with every passage
/// that the filter admits.
#[derive(Default)]
pub struct MemoryIndex(RwLock<State>);

#[derive(Default)]
struct State {
    fingerprint: Option<Fingerprint>,
    /// By tenant, then by id.
    documents: BTreeMap<String, BTreeMap<String, Document>>,
}

struct Document {
    metadata: Metadata,
    passages: Vec<(String, Vec<f32>)>,
}

/// A hit that has not been copied out yet.
struct Candidate<'a> {
    score: f32,
    /// The tenant, the id and the position, which also break ties.
    place: (&'a str, &'a str, usize),
    text: &'a str,
    metadata: &'a Metadata,
}

impl MemoryIndex {
    /// An empty index.
    pub fn new() -> Self {
        Self::default()
    }

    // Each change is one insertion or removal, so a panic cannot leave one half done.
    fn read(&self) -> RwLockReadGuard<'_, State> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, State> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Index for MemoryIndex {
    fn supports(&self, method: Method) -> bool {
        method == Method::Vectors
    }

    fn replace(&self, entry: &Entry<'_>) -> Result<()> {
        let passages = entry.chunks().map(|chunk| {
            let vector = chunk.vector().ok_or_else(vectors_only)?;
            Ok((chunk.text().to_owned(), vector.to_vec()))
        });
        let document = Document {
            metadata: entry.metadata().clone(),
            passages: passages.collect::<Result<_>>()?,
        };
        let (key, fingerprint) = (entry.key(), entry.fingerprint());

        let mut state = self.write();
        fingerprint.check(state.fingerprint.get_or_insert(fingerprint.clone()))?;
        let documents = state.documents.entry(key.tenant().into()).or_default();
        documents.insert(key.id().into(), document);
        Ok(())
    }

    fn remove(&self, key: &Key) -> Result<bool> {
        let mut state = self.write();
        let Some(documents) = state.documents.get_mut(key.tenant()) else {
            return Ok(false);
        };
        let was_there = documents.remove(key.id()).is_some();
        if documents.is_empty() {
            state.documents.remove(key.tenant());
        }
        Ok(was_there)
    }

    fn list(&self, tenant: &str) -> Result<Vec<String>> {
        let state = self.read();
        let documents = state.documents.get(tenant).into_iter();
        Ok(documents.flat_map(BTreeMap::keys).cloned().collect())
    }

    fn search(&self, lookup: &Lookup<'_>) -> Result<Vec<Hit>> {
        let Needle::Vector(question, fingerprint) = lookup.needle() else {
            return Err(vectors_only());
        };
        let state = self.read();
        if let Some(stored) = &state.fingerprint {
            fingerprint.check(stored)?;
        }

        let filter = lookup.filter();
        let mut names: Vec<_> = filter.tenants().collect();
        names.sort_unstable();
        names.dedup();

        let mut candidates = Vec::new();
        for tenant in names {
            for (id, document) in state.documents.get(tenant).into_iter().flatten() {
                if !filter.admits(tenant, &document.metadata) {
                    continue;
                }
                let passages = document.passages.iter().enumerate();
                candidates.extend(passages.map(|(position, (text, vector))| Candidate {
                    score: dot(question, vector),
                    place: (tenant, id, position),
                    text,
                    metadata: &document.metadata,
                }));
            }
        }
        Ok(best(candidates, lookup.limit()))
    }

    fn stored(&self, key: &Key) -> Result<Option<Stored>> {
        let state = self.read();
        let documents = state.documents.get(key.tenant());
        let document = documents.and_then(|documents| documents.get(key.id()));
        let (Some(document), Some(fingerprint)) = (document, &state.fingerprint) else {
            return Ok(None);
        };
        let mut stored = Stored::new(fingerprint.clone(), document.metadata.clone());
        for (text, vector) in &document.passages {
            stored.push(text, Some(vector.clone()));
        }
        Ok(Some(stored))
    }
}

impl fmt::Debug for MemoryIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryIndex")
            .field("fingerprint", &self.read().fingerprint)
            .finish_non_exhaustive()
    }
}

fn best(mut candidates: Vec<Candidate<'_>>, limit: usize) -> Vec<Hit> {
    let best_first = |a: &Candidate<'_>, b: &Candidate<'_>| {
        let by_score = b.score.total_cmp(&a.score);
        by_score.then_with(|| a.place.cmp(&b.place))
    };
    if limit < candidates.len() {
        candidates.select_nth_unstable_by(limit, best_first);
        candidates.truncate(limit);
    }
    candidates.sort_unstable_by(best_first);

    let hits = candidates.into_iter().map(|candidate| {
        let (tenant, id, position) = candidate.place;
        Hit::new(Key::new(tenant, id), position, candidate.text)
            .with_metadata(candidate.metadata.clone())
            .with_score(candidate.score)
    });
    hits.collect()
}

/// Keeps a sum for each lane, because the compiler may not reorder one sum of floats to use SIMD.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    const LANES: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for ((sum, x), y) in sums.iter_mut().zip(a).zip(b) {
            *sum += x * y;
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(x, y)| x * y);
    sums.into_iter().chain(rest).sum()
}

fn vectors_only() -> Error {
    Error::new(
        ErrorKind::Config,
        "the in-memory index searches by vectors only, so it needs an embedder",
    )
}
