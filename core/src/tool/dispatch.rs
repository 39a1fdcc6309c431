use core::any::Any;
use core::fmt;

use super::{Caller, Catalog, Cursor, Entry, ToolSpec, Tools};
use crate::error::error;
use crate::message::{MessageRef, ToolCall};
use crate::output::Parser;
use crate::transcript::record::HEADER;
use crate::transcript::{Bytes, Marks, Offset, Transcript};
use crate::{Event, Limits, Listener, Result, Scope};

/// Runs a toolbox with no model: for a server of tools, a command line, or a test.
///
/// A call goes the way of a model's. Its arguments are read and checked, and an unknown tool, bad
/// arguments or the tool's own failure give a result that [is an error](crate::message::ToolResult::is_error).
/// Only an abort, a panic or a full buffer is an `Err`.
///
/// ```
/// use bespeak::message::ToolCall;
/// use bespeak::{tool, tool::Dispatch};
///
/// struct User(&'static str);
///
/// #[tool]
/// fn greet(greeting: &str, #[context] user: &User) -> String {
///     format!("{greeting}, {}!", user.0)
/// }
///
/// let mut dispatch = Dispatch::new(&GreetTool).with_context(&User("Ada"));
/// let result = dispatch.call(ToolCall::new("1", "greet", r#"{"greeting": "Hello"}"#))?;
/// assert_eq!(result.text(), "Hello, Ada!");
/// # Ok::<(), bespeak::Error>(())
/// ```
#[must_use]
pub struct Dispatch<'a> {
    toolbox: Toolbox<'a>,
    limits: Limits,
    parser: &'static Parser,
    listener: Option<&'a mut dyn Listener>,
}

/// The tools whose hidden inputs `scope` can supply.
struct Toolbox<'a> {
    tools: &'a dyn Tools,
    scope: Scope<'a>,
}

impl<'a> Dispatch<'a> {
    /// Reads arguments as tolerantly as a service does.
    pub fn new(tools: &'a dyn Tools) -> Self {
        Self::with_parser(tools, Parser::TOLERANT)
    }

    /// Takes only plain JSON for arguments, as a [`json_only`](crate::service::Builder::json_only)
    /// service does. The tolerant reader is not linked.
    pub fn json_only(tools: &'a dyn Tools) -> Self {
        Self::with_parser(tools, Parser::EXACT)
    }

    fn with_parser(tools: &'a dyn Tools, parser: &'static Parser) -> Self {
        Self {
            toolbox: Toolbox {
                tools,
                scope: Scope::NONE,
            },
            limits: Limits::new(),
            parser,
            listener: None,
        }
    }

    /// Gives the tools a context.
    pub fn with_context(mut self, context: &'a dyn Any) -> Self {
        self.toolbox.scope.context = Some(context);
        self
    }

    /// Gives the tools a memory id.
    pub fn with_memory_id(mut self, id: &'a str) -> Self {
        self.toolbox.scope.memory_id = Some(id);
        self
    }

    /// Sets the limits.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Passes the tools' [progress](Event::ToolProgress) to `listener`.
    pub fn with_listener(mut self, listener: &'a mut dyn Listener) -> Self {
        self.listener = Some(listener);
        self
    }

    /// The tools that can be called. One that needs a memory id or a context that was not given is
    /// not among them.
    pub fn specs(&self) -> impl Iterator<Item = ToolSpec<'_>> + Clone {
        <dyn Catalog>::iter(&self.toolbox).map(|entry| entry.spec)
    }

    /// Runs `call`, and gives the tool message that answers it.
    #[cfg(feature = "alloc")]
    pub fn call(&mut self, call: ToolCall<'_>) -> Result<crate::message::Message> {
        let mut buffer = alloc::vec::Vec::new();
        let result = self.run(Bytes::Growing(&mut buffer), call)?;
        Ok(MessageRef::at(&buffer, result).into())
    }

    /// Like `call`, with no allocator. `buffer` must hold the call twice, and its result.
    pub fn call_in<'b>(
        &mut self,
        buffer: &'b mut [u8],
        call: ToolCall<'_>,
    ) -> Result<MessageRef<'b>> {
        let result = self.run(Bytes::Fixed(buffer), call)?;
        Ok(MessageRef::at(buffer, result))
    }

    fn run(&mut self, bytes: Bytes<'_>, call: ToolCall<'_>) -> Result<Offset> {
        let mut marks = Marks::new(&bytes, self.limits.transcript_bytes());
        let mut transcript = Transcript::new(bytes, &mut marks);
        call.encode(&mut transcript)?;
        let call = transcript.span_since(HEADER);
        let caller = Caller {
            tools: &self.toolbox,
            scope: self.toolbox.scope,
            limits: &self.limits,
            parser: self.parser,
            is_strict: false,
            keeps_passages: false,
        };
        let mut nobody = |_: Event<'_>| ();
        let listener: &mut dyn Listener = match &mut self.listener {
            Some(listener) => *listener,
            None => &mut nobody,
        };
        let prepared = caller.prepare(&mut transcript, call)?;
        let executed = caller.execute(&mut transcript, call, &prepared, listener);
        match executed.map_err(|aborted| aborted.error)? {
            executed if executed.is_deferred => Err(error!(
                Unsupported,
                "the tool deferred its result, which only a service can wait for"
            )),
            executed => Ok(executed.result),
        }
    }
}

impl Catalog for Toolbox<'_> {
    fn next(&self, cursor: &mut Cursor) -> Option<Entry<'_>> {
        loop {
            let at = *cursor;
            cursor.tool += 1;
            let spec = self.tools.spec(at.tool)?;
            let context = self.scope.context.map(Any::type_id);
            if spec.can_run_with(self.scope.memory_id.is_some(), context) {
                return Some(Entry {
                    spec,
                    toolbox: Some(self.tools),
                    at,
                });
            }
        }
    }
}

impl fmt::Debug for Dispatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatch")
            .field("scope", &self.toolbox.scope)
            .finish_non_exhaustive()
    }
}
