use alloc::vec::Vec;
use core::cell::RefCell;

use crate::error::error;
use crate::message::ToolCall;
use crate::tool::{Execution, Tools};
use crate::{Event, Prompt, Result, Service, model};

/// Calls one tool as a service would if a model had written `arguments`: they are read, checked, and
/// either refused or handed to the tool. It is all that a fuzz target needs.
///
/// An abort or a panic in the tool is an error. A tool that needs a memory id or a context is not found.
///
/// ```
/// use bespeak::{testing::call_tool, tool};
///
/// #[tool]
/// fn double(number: u8) -> u16 {
///     u16::from(number) * 2
/// }
///
/// assert_eq!(call_tool(&DoubleTool, "double", "{number: '21'}")?.result(), "42");
/// assert!(!call_tool(&DoubleTool, "double", r#"{"number": 256}"#)?.succeeded());
/// # Ok::<(), bespeak::Error>(())
/// ```
pub fn call_tool(tools: &dyn Tools, name: &str, arguments: &str) -> Result<Execution> {
    let model = model::from_fn(|call| match call.request().messages().count() {
        1 => call
            .reply()
            .tool_call(ToolCall::new("call", name, arguments)),
        _ => Ok(()),
    });
    let executions = RefCell::new(Vec::new());
    let listener = |event: Event<'_>| {
        if let Event::ToolResult(execution) = event {
            executions.borrow_mut().push(execution.into());
        }
    };
    let service = Service::builder(model)
        .tools(tools)
        .listener(listener)
        .build_inline()?;
    service.ask::<()>(Prompt::text("Call the tool.").with_tools(&[name]))?;
    executions
        .take()
        .pop()
        .ok_or_else(|| error!(Other, "the tool was not called"))
}
