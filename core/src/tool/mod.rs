//! Functions that a model can call.
//!
//! Most tools are written with [`#[tools]`](macro@crate::tools) or [`#[tool]`](macro@crate::tool).
//! Those that are known only at run time are a `Tool`, or an implementation of [`Tools`].

mod caller;
mod catalog;
mod dispatch;
pub(crate) mod exclusive;
mod execution;
mod extras;
mod hints;
#[cfg(feature = "alloc")]
mod history;
mod invocation;
#[cfg(feature = "std")]
mod locked;
mod progress;
pub(crate) mod returned;
#[cfg(feature = "alloc")]
mod runtime;
mod search;
mod spec;

pub(crate) use caller::{Aborted, Caller, Executed, Prepared, cannot_pause};
pub(crate) use catalog::{Catalog, Cursor, Entry, NoTools};
pub use dispatch::Dispatch;
#[cfg(feature = "alloc")]
pub use execution::Execution;
pub use execution::ExecutionRef;
pub use hints::Hints;
#[cfg(feature = "alloc")]
pub use history::HistoryTool;
pub use invocation::Invocation;
pub(crate) use invocation::Status;
#[cfg(feature = "std")]
pub use locked::Locked;
pub use progress::ToolProgress;
pub use returned::ToolError;
#[cfg(feature = "alloc")]
pub use runtime::Tool;
pub use search::RetrieverTool;
pub use spec::ToolSpec;
pub(crate) use spec::WireName;

use crate::Result;

/// A toolbox.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a toolbox",
    note = "put `#[bespeak::tools]` on its `impl` block, and `#[tool]` on the methods",
    note = "a toolbox with `&mut self` tools goes in `bespeak::tool::Locked::new(…)`, or for `build_inline` in a `RefCell`",
    note = "for `#[tool] fn get_time`, give `GetTimeTool`"
)]
pub trait Tools {
    /// The tool at `index`, counting from zero without gaps.
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>>;

    /// Runs the tool at [`Invocation::index`]. An `Err` ends the turn; to tell the model of a failure,
    /// use [`Invocation::fail`].
    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()>;
}

crate::forward_through_pointers!(Tools {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>>;
    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()>;
});

/// `None` has no tools, so a toolbox can depend on a setting.
impl<T: Tools> Tools for Option<T> {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        self.as_ref()?.spec(index)
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        self.as_ref().map_or(Ok(()), |tools| tools.call(invocation))
    }
}
