use alloc::vec::Vec;
use core::any::Any;

use super::{Passage, PassageRef, Retriever, Search};
use crate::model::Usage;
use crate::transcript::{Bytes, Marks, Transcript};
use crate::{Result, Scope};

/// Asks a retriever directly, with no service around it and no limit on the passages.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Query<'a> {
    question: &'a str,
    scope: Scope<'a>,
}

impl<'a> Query<'a> {
    /// A search for `question`.
    pub fn new(question: &'a str) -> Self {
        Self {
            question,
            scope: Scope::NONE,
        }
    }

    /// Gives the retriever a context.
    pub fn with_context<T: Any>(mut self, context: &'a T) -> Self {
        self.scope.context = Some(context);
        self
    }

    /// Gives the retriever the memory id and context of a call.
    pub fn with_scope(self, scope: Scope<'a>) -> Self {
        Self { scope, ..self }
    }

    /// What `retriever` finds.
    pub fn run(self, retriever: &dyn Retriever) -> Result<Vec<Passage>> {
        self.run_after(&[], retriever).0
    }

    /// The usage comes apart from the result, since a retriever that fails may have had some.
    fn run_after(self, history: &[u8], retriever: &dyn Retriever) -> (Result<Vec<Passage>>, Usage) {
        let mut buffer = Vec::new();
        let bytes = Bytes::Growing(&mut buffer);
        let mut marks = Marks::new(&bytes, usize::MAX);
        let mut transcript = Transcript::new(bytes, &mut marks);
        let mut usage = Usage::default();
        let outcome = transcript.split(0, |split| {
            let mut search = Search::new(self.question, self.scope, split, usize::MAX);
            search.outer_history = Some(history);
            let outcome = retriever.retrieve(&mut search);
            usage = search.usage;
            outcome
        });
        let passages = PassageRef::among(transcript.turn()).map(Passage::from);
        (outcome.map(|()| passages.collect()), usage)
    }
}

impl Search<'_> {
    /// What another retriever finds for `question`, for a retriever that wraps it. It sees the same
    /// memory id, context and history, and its usage counts. Nothing is added to this search.
    pub fn ask(&mut self, retriever: &dyn Retriever, question: &str) -> Result<Vec<Passage>> {
        let query = Query::new(question).with_scope(self.scope);
        let (passages, usage) = query.run_after(self.history_records(), retriever);
        self.add_usage(usage);
        passages
    }
}
