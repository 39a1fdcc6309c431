//! Retrievers that wrap retrievers: a [`Knowledge`](crate::Knowledge), your own, or each other.
//!
//! Each hands the call's context, memory id and history to what it wraps, so tenants stay apart, and
//! adds the tokens that it uses to the call's usage. If any part fails, so does the call.
//!
//! ```
//! use bespeak::Model;
//! use bespeak::retrieval::{Reranker, Retriever};
//! use bespeak_knowledge::Knowledge;
//! use bespeak_knowledge::retrievers::{Reranking, Rewriting};
//!
//! // The rewriting is outermost, so that the re-ranker too sees a question that stands alone.
//! fn retriever(model: impl Model, knowledge: Knowledge, judge: impl Reranker) -> impl Retriever {
//!     Rewriting::new(model, Reranking::new(judge, knowledge))
//! }
//! ```

mod conversation;
mod fusion;
mod reranking;
mod rewriting;
mod routing;

use std::sync::Arc;

use bespeak::retrieval::Retriever;
pub use fusion::Fusion;
pub use reranking::Reranking;
pub use rewriting::Rewriting;
pub use routing::Routing;

type Shared = Arc<dyn Retriever + Send + Sync>;
