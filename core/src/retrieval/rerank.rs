use alloc::vec::Vec;

use crate::Result;
use crate::error::error;
use crate::model::Usage;

/// Judges how well each of some texts answers a question. Call it through [`rerank`], which checks
/// what it gives.
pub trait Reranker {
    /// Pushes one score for each of the candidates' texts, in order. More is better, on any scale.
    fn rerank(&self, candidates: &mut Candidates<'_>) -> Result<()>;
}

crate::forward_through_pointers!(Reranker {
    fn rerank(&self, candidates: &mut Candidates<'_>) -> Result<()>;
});

/// A question, the texts that may answer it, and the place for their scores.
#[derive(Debug)]
pub struct Candidates<'a> {
    question: &'a str,
    texts: &'a [&'a str],
    scores: Scores,
}

impl<'a> Candidates<'a> {
    /// The question.
    pub fn question(&self) -> &'a str {
        self.question
    }

    /// The texts. There is at least one.
    pub fn texts(&self) -> &'a [&'a str] {
        self.texts
    }

    /// Adds the score of the next text.
    pub fn push(&mut self, score: f32) {
        self.scores.values.push(score);
    }

    /// Counts the tokens that judging took.
    pub fn add_usage(&mut self, usage: Usage) {
        self.scores.usage += usage;
    }
}

/// What a [`Reranker`] made of some texts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scores {
    values: Vec<f32>,
    usage: Usage,
}

impl Scores {
    /// One for each text, in the order of the texts.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// The tokens that it took.
    pub fn usage(&self) -> Usage {
        self.usage
    }
}

/// A finite score for each of `texts`, as an answer to `question`.
pub fn rerank(reranker: &dyn Reranker, question: &str, texts: &[&str]) -> Result<Scores> {
    let mut candidates = Candidates {
        question,
        texts,
        scores: Scores::default(),
    };
    if !texts.is_empty() {
        reranker.rerank(&mut candidates)?;
    }
    let scores = candidates.scores;
    let (got, wanted) = (scores.values.len(), texts.len());
    if got != wanted {
        return Err(error!(
            Malformed,
            "the re-ranker gave {got} scores for {wanted} texts"
        ));
    }
    if !scores.values.iter().all(|score| score.is_finite()) {
        return Err(error!(
            Malformed,
            "the re-ranker gave a score that is not a finite number"
        ));
    }
    Ok(scores)
}
