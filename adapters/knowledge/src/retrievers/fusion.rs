use std::fmt;
use std::sync::Arc;

use bespeak::Result;
use bespeak::retrieval::{Retriever, Search};

use super::Shared;
use crate::builder::DEFAULT_PASSAGES;
use crate::fuse::fuse;

/// Asks several retrievers, and merges their rankings into one.
///
/// A passage scores 1 / (60 + rank) for each ranking that it is in, so the retrievers need no common
/// scale. Passages with the same source and text are one.
#[derive(Clone)]
#[must_use]
pub struct Fusion {
    retrievers: Vec<Shared>,
    max_passages: usize,
}

impl Fusion {
    /// Starts with one retriever.
    pub fn new(first: impl Retriever + Send + Sync + 'static) -> Self {
        Self {
            retrievers: vec![Arc::new(first)],
            max_passages: DEFAULT_PASSAGES,
        }
    }

    /// Adds another. Where passages tie, the earlier retriever's comes first.
    pub fn with_retriever(mut self, retriever: impl Retriever + Send + Sync + 'static) -> Self {
        self.retrievers.push(Arc::new(retriever));
        self
    }

    /// The most passages that it gives. The default is 4.
    pub fn with_max_passages(mut self, count: usize) -> Self {
        self.max_passages = count;
        self
    }
}

impl Retriever for Fusion {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        push_fused(&self.retrievers, self.max_passages, search)
    }
}

impl fmt::Debug for Fusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fusion")
            .field("retrievers", &self.retrievers.len())
            .field("max_passages", &self.max_passages)
            .finish()
    }
}

pub(super) fn push_fused<'a>(
    retrievers: impl IntoIterator<Item = &'a Shared>,
    count: usize,
    search: &mut Search<'_>,
) -> Result<()> {
    let question = search.question();
    let rankings = retrievers
        .into_iter()
        .map(|each| search.ask(each, question));
    let rankings = rankings.collect::<Result<Vec<_>>>()?;
    let fused = fuse(&rankings, |passage| (passage.source(), passage.text()));
    for (passage, score) in fused.into_iter().take(count) {
        search.push(passage.view().with_score(score))?;
    }
    Ok(())
}
