#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use super::answer::Report;
use crate::model::{FinishReason, Usage};
#[cfg(feature = "alloc")]
use crate::{
    model::{Metadata, OwnedMetadata},
    retrieval::{Passage, PassageRef},
    tool::Execution,
};

/// An answer with what it took: return `Result<Outcome<T>>` in place of `Result<T>`.
///
/// Without an allocator it has no sources, tool executions or metadata; a
/// [`Listener`](crate::Listener) sees them.
#[derive(Clone, Debug)]
pub struct Outcome<T> {
    value: T,
    details: Details,
}

#[derive(Clone, Debug, Default)]
struct Details {
    usage: Usage,
    finish_reason: FinishReason,
    #[cfg(feature = "alloc")]
    sources: Vec<Passage>,
    #[cfg(feature = "alloc")]
    tool_executions: Vec<Execution>,
    #[cfg(feature = "alloc")]
    metadata: OwnedMetadata,
}

impl<T> Outcome<T> {
    /// An outcome that took nothing, for a mock of a service's trait.
    pub fn new(value: T) -> Self {
        Self {
            value,
            details: Details::default(),
        }
    }

    pub(super) fn from_report(value: T, report: &Report<'_>) -> Self {
        let details = Details {
            usage: report.usage,
            finish_reason: report.response.finish_reason(),
            #[cfg(feature = "alloc")]
            sources: PassageRef::among(report.records)
                .map(Passage::from)
                .collect(),
            #[cfg(feature = "alloc")]
            tool_executions: report.executions().map(Execution::from).collect(),
            #[cfg(feature = "alloc")]
            metadata: OwnedMetadata::new(report.response.metadata()),
        };
        Self { value, details }
    }

    /// The answer.
    pub fn value(&self) -> &T {
        &self.value
    }

    /// The answer, alone.
    pub fn into_value(self) -> T {
        self.value
    }

    /// Tokens used, over all tool rounds and attempts.
    pub fn usage(&self) -> Usage {
        self.details.usage
    }

    /// Why the model stopped, the last time.
    pub fn finish_reason(&self) -> FinishReason {
        self.details.finish_reason
    }

    /// The retrieved passages that the model was given.
    #[cfg(feature = "alloc")]
    pub fn sources(&self) -> &[Passage] {
        &self.details.sources
    }

    /// Every tool call with its result, in order.
    #[cfg(feature = "alloc")]
    pub fn tool_executions(&self) -> &[Execution] {
        &self.details.tool_executions
    }

    /// The provider's labels for the last reply.
    #[cfg(feature = "alloc")]
    pub fn metadata(&self) -> Metadata<'_> {
        self.details.metadata.view()
    }
}
