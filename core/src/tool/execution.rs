#[cfg(feature = "alloc")]
use alloc::string::String;

use crate::message::{ToolCall, ToolResult};

/// A tool call with its result, borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecutionRef<'a> {
    /// With the tool's own name, never its alias.
    pub(crate) call: ToolCall<'a>,
    pub(crate) result: ToolResult<'a>,
}

impl<'a> ExecutionRef<'a> {
    /// The call's id.
    pub fn id(self) -> &'a str {
        self.call.id()
    }

    /// The tool's name.
    pub fn name(self) -> &'a str {
        self.call.name()
    }

    /// The arguments, as the model wrote them.
    pub fn arguments(self) -> &'a str {
        self.call.arguments()
    }

    /// What the model was told.
    pub fn result(self) -> &'a str {
        self.result.text()
    }

    /// Whether the tool ran and succeeded.
    pub fn succeeded(self) -> bool {
        !self.result.is_error()
    }
}

/// A tool call with its result, owned.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    id: String,
    name: String,
    arguments: String,
    result: String,
    succeeded: bool,
}

#[cfg(feature = "alloc")]
impl Execution {
    /// The call's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The arguments, as the model wrote them.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// What the model was told.
    pub fn result(&self) -> &str {
        &self.result
    }

    /// Whether the tool ran and succeeded.
    pub fn succeeded(&self) -> bool {
        self.succeeded
    }
}

#[cfg(feature = "alloc")]
impl From<ExecutionRef<'_>> for Execution {
    fn from(execution: ExecutionRef<'_>) -> Self {
        Self {
            id: execution.id().into(),
            name: execution.name().into(),
            arguments: execution.arguments().into(),
            result: execution.result().into(),
            succeeded: execution.succeeded(),
        }
    }
}
