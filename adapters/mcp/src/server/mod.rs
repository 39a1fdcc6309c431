//! Serving a toolbox.
//!
//! The handler keeps no state between messages, and knows no socket: a [`Request`] goes in, and the
//! response is written to a [`Sink`]. Serving over stdio and the endpoint are loops around it.

#[cfg(feature = "endpoint")]
mod endpoint;
mod exchange;
mod fault;
mod http;
mod output;
mod request;
mod sink;
#[cfg(feature = "std")]
mod stdio;
mod tools;

use core::fmt;

use bespeak::tool::{Dispatch, Tools};
use bespeak::{Error, Label, Limits, Result};

#[cfg(feature = "endpoint")]
pub use endpoint::Endpoint;
use exchange::Exchange;
pub use request::Request;
#[cfg(feature = "std")]
pub use sink::Response;
pub use sink::Sink;
use tools::Workspace;

/// A toolbox, as an MCP server.
///
/// ```
/// use bespeak_mcp::server::{Request, Server};
///
/// /// Add two numbers.
/// #[bespeak::tool]
/// fn add(a: i32, b: i32) -> i32 {
///     a.saturating_add(b)
/// }
///
/// let server = Server::new("calculator", "1.0.0", AddTool);
/// let line = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","arguments":{"a":2,"b":3}}}"#;
/// let mut wire = Vec::new();
/// server.handle_in(&mut [0; 256], Request::line(line), &mut |bytes: &[u8]| Ok(wire.extend(bytes)))?;
/// assert!(wire.ends_with(b"[{\"type\":\"text\",\"text\":\"5\"}],\"isError\":false}}\n"));
/// # Ok::<(), bespeak::Error>(())
/// ```
#[must_use]
pub struct Server<T> {
    settings: Settings,
    tools: T,
}

struct Settings {
    name: Label,
    version: Label,
    instructions: Option<Label>,
    memory_id: Option<Label>,
    limits: Limits,
    /// Chosen by a pointer, so that the reader which is not used is not linked.
    dispatch: for<'a> fn(&'a dyn Tools) -> Dispatch<'a>,
    on_error: fn(&Error),
    #[cfg(feature = "std")]
    max_message_bytes: usize,
}

impl<T: Tools> Server<T> {
    /// A server of `tools`, which tells clients its `name` and `version`.
    #[inline(always)]
    pub fn new(name: impl Into<Label>, version: impl Into<Label>, tools: T) -> Self {
        let settings = Settings {
            name: name.into(),
            version: version.into(),
            instructions: None,
            memory_id: None,
            limits: Limits::new(),
            dispatch: |tools| Dispatch::new(tools),
            on_error: |_| {},
            #[cfg(feature = "std")]
            max_message_bytes: crate::protocol::MESSAGE_BYTES,
        };
        Self { settings, tools }
    }

    /// Advice on how to use the tools, which a client may show to its model.
    pub fn with_instructions(mut self, instructions: impl Into<Label>) -> Self {
        self.settings.instructions = Some(instructions.into());
        self
    }

    /// The memory id for requests that [bring none](Request::with_memory_id). Without one, tools that
    /// take it are not listed.
    pub fn with_memory_id(mut self, id: impl Into<Label>) -> Self {
        self.settings.memory_id = Some(id.into());
        self
    }

    /// Sets the limits on the depth of arguments and the size of a result.
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Takes arguments only as the schema has them, so `"2"` is no number. The tolerant reader is then
    /// not linked, which saves flash.
    #[inline(always)]
    pub fn with_json_only(mut self) -> Self {
        self.settings.dispatch = |tools| Dispatch::json_only(tools);
        self
    }

    /// The size of one message, over stdio and in the endpoint: 16 MiB.
    #[cfg(feature = "std")]
    pub fn with_max_message_bytes(mut self, limit: usize) -> Self {
        self.settings.max_message_bytes = limit;
        self
    }

    /// Gets the error of a tool that aborts or panics. The client learns only that it failed.
    ///
    /// With `std` it also gets a [`Config`](bespeak::ErrorKind::Config) error for each tool that is
    /// hidden from a listing or a call, because the request lacks its context or a memory id.
    pub fn on_error(mut self, report: fn(&Error)) -> Self {
        self.settings.on_error = report;
        self
    }

    /// Answers one message, if it needs an answer. Whatever is wrong with it is told to the client, so
    /// an `Err` means that the response could not be written.
    #[cfg(feature = "std")]
    pub fn handle(&self, request: Request<'_>, sink: &mut dyn Sink) -> Result<()> {
        Exchange::new(&self.settings, &self.tools, Workspace::Heap, request, sink).run()
    }

    /// Like `handle`, with no allocator. `buffer` must hold a call's arguments twice, and its result;
    /// if it does not, the call fails with a tool error that says so.
    pub fn handle_in(
        &self,
        buffer: &mut [u8],
        request: Request<'_>,
        sink: &mut dyn Sink,
    ) -> Result<()> {
        Exchange::new(
            &self.settings,
            &self.tools,
            Workspace::Fixed(buffer),
            request,
            sink,
        )
        .run()
    }
}

impl Settings {
    /// Arguments that are a little too deep are read, so that the tool can say so.
    fn max_depth(&self) -> usize {
        self.limits.json_depth().saturating_add(8)
    }
}

impl<T> fmt::Debug for Server<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server")
            .field("name", &self.settings.name.as_str())
            .finish_non_exhaustive()
    }
}
