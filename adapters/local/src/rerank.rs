//! The re-ranker: a BERT encoder that reads a question and a passage together, and gives one number.

use std::fmt;
use std::sync::Arc;

use bespeak::Result;
use bespeak::cancel::Cancel;
use bespeak::model::Usage;
use bespeak::retrieval::{Candidates, Reranker};
use candle_core::Module;
use candle_nn::Linear;
use rayon::prelude::*;
use tokenizers::{Encoding, Tokenizer, TruncationDirection};

use crate::Source;
use crate::bert::{self, Bert, Config};
use crate::error::{Computed, unusable};
use crate::weights::Weights;

/// A BERT cross-encoder in this process. Its scores are the model's own: for the default, from about
/// -11 for a passage that is beside the point to about 11 for one that answers.
///
/// A passage that is longer than the model reads at once gets the score of its best part. A question
/// may take half of that room, and is cut there. Clones share the weights.
///
/// ```no_run
/// use bespeak::retrieval::rerank;
/// use bespeak_local::LocalReranker;
///
/// let reranker = LocalReranker::load(LocalReranker::DEFAULT)?;
/// let scores = rerank(&reranker, "When do you open?", &["We open at nine.", "We sell tea."])?;
/// assert!(scores.values()[0] > scores.values()[1]);
/// # Ok::<(), bespeak::Error>(())
/// ```
#[derive(Clone)]
pub struct LocalReranker(Arc<CrossEncoder>);

struct CrossEncoder {
    name: String,
    tokenizer: Tokenizer,
    network: Bert,
    pooler: Linear,
    classifier: Linear,
    /// How many tokens of the two texts the network reads at once, besides the marks around them.
    room: usize,
}

/// `[CLS] question [SEP] passage [SEP]`
const MARKS: usize = 3;

impl LocalReranker {
    /// A small English model. It is a download of 91 MB.
    pub const DEFAULT: &'static str = "cross-encoder/ms-marco-MiniLM-L6-v2";

    /// Loads a model by its name on Hugging Face, or from a folder, downloading what is missing.
    ///
    /// # Errors
    ///
    /// `Config` if the model cannot be found or run; `Connection` or `Auth` if a download fails.
    pub fn load(source: impl Into<Source>) -> Result<Self> {
        let source = source.into();
        let config = Config::read(&source, "a re-ranker")?;
        let tokenizer = bert::tokenizer(&source)?;
        let weights = Weights::open(&source)?;
        if !weights.contains("classifier.weight") {
            return Err(unusable(format_args!(
                "cannot run {source} as a re-ranker: it has no classifier; is it an embedder?"
            )));
        }
        let cannot_run = |error| unusable(format_args!("cannot run {source}: {error}"));
        let hidden = config.hidden_size;
        let linear = |name, outputs| bert::linear(&weights, name, outputs, hidden);
        Ok(Self(Arc::new(CrossEncoder {
            name: source.to_string(),
            tokenizer,
            network: Bert::load(&config, &weights).map_err(cannot_run)?,
            pooler: linear("bert.pooler.dense", hidden).map_err(cannot_run)?,
            classifier: linear("classifier", 1).map_err(cannot_run)?,
            room: bert::window(&source, config.max_position_embeddings)? - MARKS,
        })))
    }
}

impl Reranker for LocalReranker {
    fn rerank(&self, candidates: &mut Candidates<'_>) -> Result<()> {
        let question = self.0.tokenizer.encode_fast(candidates.question(), false);
        let mut question = question.computed()?;
        question.truncate(self.0.room / 2, 0, TruncationDirection::Right);
        question.take_overflowing();

        let texts = candidates.texts().par_iter();
        let cancel = Cancel::current().unwrap_or_default();
        let judged = texts.map(|text| {
            cancel.check()?;
            self.0.judge(&question, text).computed()
        });
        for (score, tokens) in judged.collect::<Result<Vec<_>>>()? {
            candidates.push(score);
            candidates.add_usage(Usage::new(tokens as u64, 0));
        }
        Ok(())
    }
}

impl CrossEncoder {
    /// The score, and how many tokens were read for it.
    fn judge(&self, question: &Encoding, text: &str) -> tokenizers::Result<(f32, usize)> {
        let mut first = self.tokenizer.encode_fast(text, false)?;
        let room = self.room - question.len();
        // Parts overlap, so that an answer is not cut in two.
        first.truncate(room, room / 4, TruncationDirection::Right);
        let others = first.take_overflowing();

        let (mut best, mut tokens) = (f32::NEG_INFINITY, 0);
        for mut part in [first].into_iter().chain(others) {
            part.set_type_ids(vec![1; part.len()]);
            let pair = self
                .tokenizer
                .post_process(question.clone(), Some(part), true)?;
            let states = self.network.encode(pair.get_ids(), pair.get_type_ids())?;
            let pooled = self.pooler.forward(&states.narrow(0, 0, 1)?)?.tanh()?;
            let score = self.classifier.forward(&pooled)?.sum_all()?;
            best = best.max(score.to_scalar()?);
            tokens += pair.len();
        }
        Ok((best, tokens))
    }
}

impl fmt::Debug for LocalReranker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalReranker")
            .field("name", &self.0.name)
            .finish_non_exhaustive()
    }
}
