use std::fmt;
use std::sync::Arc;

use bespeak::retrieval::Embedder;
use bespeak::{Error, ErrorKind, Result, Scope};

#[cfg(feature = "ingest")]
use crate::ingest::Splitter;
use crate::{Filter, Index, Knowledge, Method};

pub(crate) const DEFAULT_PASSAGES: usize = 4;

/// Far more than any prompt holds, and small enough for every database's `LIMIT`.
const MOST_PASSAGES: usize = 10_000;

type ChooseFilter = dyn Fn(Scope<'_>) -> Result<Filter> + Send + Sync;

/// What all clones of a [`Knowledge`] share.
pub(crate) struct Settings {
    pub(crate) index: Box<dyn Index>,
    pub(crate) embedder: Option<Box<dyn Embedder + Send + Sync>>,
    pub(crate) filter: Box<ChooseFilter>,
    pub(crate) max_passages: usize,
    pub(crate) min_score: Option<f32>,
    pub(crate) min_keyword_score: Option<f32>,
    only: Option<Method>,
    #[cfg(feature = "ingest")]
    pub(crate) splitter: Splitter,
}

impl Settings {
    pub(crate) fn searches_by(&self, method: Method) -> bool {
        self.only.is_none_or(|only| only == method)
            && self.index.supports(method)
            && (method != Method::Vectors || self.embedder.is_some())
    }

    fn fault(&self) -> Option<&'static str> {
        let by_keywords = self.searches_by(Method::Keywords);
        let by_vectors = self.searches_by(Method::Vectors);
        let is_cosine = |score| (-1.0..=1.0).contains(&score);
        #[cfg(feature = "ingest")]
        if let Some(fault) = self.splitter.fault() {
            return Some(fault);
        }
        Some(match self.only {
            Some(method) if !self.index.supports(method) => {
                "the index does not support the method given to `search_by`"
            }
            _ if self.embedder.is_some() && !self.index.supports(Method::Vectors) => {
                "the index holds no vectors, so it cannot use an `embedder`"
            }
            _ if !by_keywords && !by_vectors => "searching by vectors needs an `embedder`",
            _ if self.min_score.is_some() && !by_vectors => {
                "`min_score` is for a search by vectors; by keywords, use `min_keyword_score`"
            }
            _ if self.min_keyword_score.is_some() && !by_keywords => {
                "`min_keyword_score` is for a search by keywords; by vectors, use `min_score`"
            }
            _ if !self.min_score.is_none_or(is_cosine) => "`min_score` is a cosine, from -1 to 1",
            _ if self.min_keyword_score.is_some_and(f32::is_nan) => {
                "`min_keyword_score` must be a number"
            }
            _ if !(1..=MOST_PASSAGES).contains(&self.max_passages) => {
                "`max_passages` must be from 1 to 10,000"
            }
            _ => return None,
        })
    }
}

/// Sets up a [`Knowledge`].
#[must_use]
#[derive(Debug)]
pub struct KnowledgeBuilder(Settings);

impl KnowledgeBuilder {
    pub(crate) fn new(index: Box<dyn Index>) -> Self {
        Self(Settings {
            index,
            embedder: None,
            filter: Box::new(|_| Ok(Filter::new())),
            max_passages: DEFAULT_PASSAGES,
            min_score: None,
            min_keyword_score: None,
            only: None,
            #[cfg(feature = "ingest")]
            splitter: Splitter::default(),
        })
    }

    /// Gives passages vectors, so that they are found by meaning. On an index that also has
    /// keywords, the search becomes a hybrid of both.
    pub fn embedder(mut self, embedder: impl Embedder + Send + Sync + 'static) -> Self {
        self.0.embedder = Some(Box::new(embedder));
        self
    }

    /// Searches by one method, even where two are at hand.
    pub fn search_by(mut self, method: Method) -> Self {
        self.0.only = Some(method);
        self
    }

    /// The most passages that a search gives. The default is 4.
    pub fn max_passages(mut self, count: usize) -> Self {
        self.0.max_passages = count;
        self
    }

    /// The least cosine, from -1 to 1, at which a passage is found by its vector.
    pub fn min_score(mut self, cosine: f32) -> Self {
        self.0.min_score = Some(cosine);
        self
    }

    /// The least score, on the index's own scale, at which a passage is found by its words.
    pub fn min_keyword_score(mut self, score: f32) -> Self {
        self.0.min_keyword_score = Some(score);
        self
    }

    /// Chooses what each service call may see, in place of the documents that have no tenant.
    /// If `choose` fails, as it does when the context is missing, so does the call.
    ///
    /// ```
    /// use bespeak_knowledge::{Filter, Knowledge, MemoryIndex};
    ///
    /// struct User {
    ///     company: String,
    /// }
    ///
    /// let builder = Knowledge::builder(MemoryIndex::new())
    ///     .filter(|call| Ok(Filter::tenant(&call.context::<User>()?.company)));
    /// ```
    pub fn filter(
        mut self,
        choose: impl Fn(Scope<'_>) -> Result<Filter> + Send + Sync + 'static,
    ) -> Self {
        self.0.filter = Box::new(choose);
        self
    }

    /// The size that documents are split to, by [`estimate_tokens`](bespeak::memory::estimate_tokens).
    /// The default is 200. The headings above a Markdown passage add up to a quarter to it.
    #[cfg(feature = "ingest")]
    pub fn passage_tokens(mut self, tokens: usize) -> Self {
        self.0.splitter.size = tokens;
        self
    }

    /// How much of a passage's end the next one may repeat. The default is 0.
    #[cfg(feature = "ingest")]
    pub fn overlap_tokens(mut self, tokens: usize) -> Self {
        self.0.splitter.overlap = tokens;
        self
    }

    /// The knowledge base. A setting that could have no effect is an error.
    pub fn build(self) -> Result<Knowledge> {
        match self.0.fault() {
            Some(fault) => Err(Error::new(ErrorKind::Config, fault)),
            None => Ok(Knowledge(Arc::new(self.0))),
        }
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings")
            .field("embedder", &self.embedder.as_ref().map(|e| e.name()))
            .field("max_passages", &self.max_passages)
            .field("min_score", &self.min_score)
            .finish_non_exhaustive()
    }
}
