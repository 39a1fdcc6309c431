//! Tools.

mod execution;
mod spec;

#[cfg(feature = "alloc")]
pub use execution::Execution;
pub use execution::ExecutionRef;
pub use spec::ToolSpec;
pub(crate) use spec::{WireName, is_legal_name};
