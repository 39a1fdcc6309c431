use bespeak::Result;
use bespeak::retrieval::{Passage, Reranker, Retriever, Search, rerank};

use crate::builder::DEFAULT_PASSAGES;

/// Has a [`Reranker`] judge what a retriever finds, and keeps the best. Each passage gets the
/// re-ranker's score.
///
/// It can only choose among what it is given, so have the retriever give more than you want, such as
/// 20 by [`max_passages`](crate::KnowledgeBuilder::max_passages).
#[derive(Clone, Debug)]
#[must_use]
pub struct Reranking<J, R> {
    reranker: J,
    retriever: R,
    max_passages: usize,
    min_score: f32,
}

impl<J: Reranker, R: Retriever> Reranking<J, R> {
    /// Has `reranker` put in order what `retriever` finds.
    pub fn new(reranker: J, retriever: R) -> Self {
        Self {
            reranker,
            retriever,
            max_passages: DEFAULT_PASSAGES,
            min_score: f32::NEG_INFINITY,
        }
    }

    /// The most passages that it gives. The default is 4.
    pub fn with_max_passages(mut self, count: usize) -> Self {
        self.max_passages = count;
        self
    }

    /// The least score, on the re-ranker's own scale, at which a passage is kept.
    pub fn with_min_score(mut self, score: f32) -> Self {
        self.min_score = score;
        self
    }
}

impl<J: Reranker, R: Retriever> Retriever for Reranking<J, R> {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        let question = search.question();
        let found = search.ask(&self.retriever, question)?;
        let texts: Vec<_> = found.iter().map(Passage::text).collect();
        let scores = rerank(&self.reranker, question, &texts)?;
        search.add_usage(scores.usage());

        let mut ranked: Vec<_> = found.iter().zip(scores.values()).collect();
        ranked.retain(|(_, score)| **score >= self.min_score);
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        for (passage, score) in ranked.into_iter().take(self.max_passages) {
            search.push(passage.view().with_score(*score))?;
        }
        Ok(())
    }
}
