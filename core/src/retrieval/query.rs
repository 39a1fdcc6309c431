use alloc::vec::Vec;
use core::any::Any;

use super::{Passage, PassageRef, Retriever, Search};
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

    /// Gives the retriever the memory id and context of a call, as a retriever that wraps another does.
    pub fn with_scope(self, scope: Scope<'a>) -> Self {
        Self { scope, ..self }
    }

    /// What `retriever` finds.
    pub fn run(self, retriever: &dyn Retriever) -> Result<Vec<Passage>> {
        let mut buffer = Vec::new();
        let bytes = Bytes::Growing(&mut buffer);
        let mut marks = Marks::new(&bytes, usize::MAX);
        let mut transcript = Transcript::new(bytes, &mut marks);
        transcript.split(0, |split| {
            retriever.retrieve(&mut Search {
                question: self.question,
                scope: self.scope,
                split,
                budget: usize::MAX,
            })
        })?;
        Ok(PassageRef::among(transcript.turn())
            .map(Passage::from)
            .collect())
    }
}
