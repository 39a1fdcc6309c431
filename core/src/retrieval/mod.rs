//! Finding passages that help to answer a question.
//!
//! ```
//! use bespeak::retrieval::{PassageRef, Retriever, Search};
//!
//! struct Notices(Vec<String>);
//!
//! impl Retriever for Notices {
//!     fn retrieve(&self, search: &mut Search<'_>) -> bespeak::Result<()> {
//!         let question = search.question();
//!         for notice in &self.0 {
//!             if question.split_whitespace().any(|word| notice.contains(word)) {
//!                 search.push(PassageRef::new(notice).with_source("notice board"))?;
//!             }
//!         }
//!         Ok(())
//!     }
//! }
//! ```

mod citation;
#[cfg(feature = "alloc")]
mod embed;
#[cfg(feature = "blocks")]
mod list;
mod passage;
#[cfg(feature = "alloc")]
mod query;
#[cfg(feature = "alloc")]
mod rerank;

use core::fmt;

#[cfg(feature = "alloc")]
pub use embed::{Batch, Embedder, Purpose, embed};
#[cfg(feature = "blocks")]
pub(crate) use list::PassageList;
#[cfg(feature = "alloc")]
pub use passage::Passage;
pub use passage::PassageRef;
#[cfg(feature = "alloc")]
pub use query::Query;
#[cfg(feature = "alloc")]
pub use rerank::{Candidates, Reranker, Scores, rerank};

use crate::message::{MessageRef, Messages};
use crate::model::Usage;
use crate::transcript::Split;
use crate::{Result, Scope};

/// A source of passages.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a retriever",
    note = "implement `bespeak::retrieval::Retriever`, or wrap a closure in `bespeak::retrieval::from_fn`"
)]
pub trait Retriever {
    /// Adds what helps with the search's question, best first.
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()>;
}

crate::forward_through_pointers!(Retriever {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()>;
});

/// A retriever that is a closure.
pub fn from_fn<F: Fn(&mut Search<'_>) -> Result<()>>(retrieve: F) -> FromFn<F> {
    FromFn(retrieve)
}

/// The retriever of [`from_fn`].
#[derive(Clone, Copy, Debug)]
pub struct FromFn<F>(F);

impl<F: Fn(&mut Search<'_>) -> Result<()>> Retriever for FromFn<F> {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        (self.0)(search)
    }
}

/// A question, and the place for the passages that answer it.
pub struct Search<'a> {
    question: &'a str,
    scope: Scope<'a>,
    split: Split<'a>,
    /// The conversation, where another retriever asks this one and `split` does not hold it.
    outer_history: Option<&'a [u8]>,
    pub(crate) usage: Usage,
    /// How many more bytes of text may be added.
    pub(crate) budget: usize,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        question: &'a str,
        scope: Scope<'a>,
        split: Split<'a>,
        budget: usize,
    ) -> Self {
        Self {
            question,
            scope,
            split,
            outer_history: None,
            usage: Usage::default(),
            budget,
        }
    }

    /// The user's message.
    pub fn question(&self) -> &'a str {
        self.question
    }

    /// The memory id and the context of the call.
    pub fn scope(&self) -> Scope<'a> {
        self.scope
    }

    /// The conversation before the question, oldest first.
    pub fn history(&self) -> impl Iterator<Item = MessageRef<'_>> + Clone {
        Messages::new(self.history_records())
    }

    /// Counts tokens toward the call's usage, such as those of a [`Chat`](crate::model::Chat) that
    /// the retriever sent.
    pub fn add_usage(&mut self, usage: Usage) {
        self.usage += usage;
    }

    /// Adds a passage, and tells whether it was taken: one that would cross the
    /// [`passage_bytes`](crate::Limits::passage_bytes) limit is left out whole.
    pub fn push(&mut self, passage: PassageRef<'_>) -> Result<bool> {
        let Some(budget) = self.budget.checked_sub(passage.text().len()) else {
            return Ok(false);
        };
        let start = self.split.out.len();
        let written = passage.encode(&mut self.split.out);
        written.inspect_err(|_| self.split.out.truncate(start))?;
        self.budget = budget;
        Ok(true)
    }

    fn history_records(&self) -> &[u8] {
        self.outer_history.unwrap_or_else(|| self.split.history())
    }
}

impl fmt::Debug for Search<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Search")
            .field("question", &self.question)
            .field("scope", &self.scope)
            .finish_non_exhaustive()
    }
}
