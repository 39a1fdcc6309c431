//! Framing messages: as lines, as a JSON body, as events, or as the items of a batch.

use core::fmt::{self, Write};

use bespeak::{Error, ErrorKind, Result};

use super::Sink;
use super::fault::Fault;
use crate::json::Json;

pub(super) const JSON: &str = "application/json";
pub(super) const EVENTS: &str = "text/event-stream";

pub(super) struct Output<'a> {
    sink: &'a mut dyn Sink,
    is_http: bool,
    /// An HTTP response becomes a stream only when there is something to say before the result.
    is_stream: bool,
    pub(super) is_batch: bool,
    has_begun: bool,
    /// The first failure, after which nothing more is written.
    failure: Option<Error>,
}

impl<'a> Output<'a> {
    pub(super) fn new(sink: &'a mut dyn Sink, is_http: bool) -> Self {
        Self {
            sink,
            is_http,
            is_stream: false,
            is_batch: false,
            has_begun: false,
            failure: None,
        }
    }

    pub(super) fn notification(&mut self, members: fmt::Arguments<'_>) -> fmt::Result {
        self.is_stream = self.is_http;
        self.message(200, members)
    }

    pub(super) fn result(&mut self, id: Json<'_>, members: fmt::Arguments<'_>) -> fmt::Result {
        self.message(
            200,
            format_args!(r#""id":{},"result":{{{members}}}"#, id.raw()),
        )
    }

    pub(super) fn fault(&mut self, id: Json<'_>, fault: Fault<'_>) -> fmt::Result {
        let status = if self.is_batch { 200 } else { fault.status };
        self.message(status, format_args!(r#""id":{},"error":{fault}"#, id.raw()))
    }

    pub(super) fn finish(mut self, written: fmt::Result) -> Result<()> {
        let ended = written.and_then(|()| match self.has_begun {
            true if self.is_batch => self.end_message("]\n"),
            false if self.is_http => self.attempt(|sink| sink.start(202, None)),
            _ => Ok(()),
        });
        match (self.failure, ended) {
            (Some(error), _) => Err(error),
            (None, Err(_)) => Err(Error::new(
                ErrorKind::Config,
                "a tool's schema cannot be written",
            )),
            (None, Ok(())) => Ok(()),
        }
    }

    fn message(&mut self, status: u16, members: fmt::Arguments<'_>) -> fmt::Result {
        let is_first = !core::mem::replace(&mut self.has_begun, true);
        if is_first && self.is_http {
            let content_type = if self.is_stream { EVENTS } else { JSON };
            self.attempt(|sink| sink.start(status, Some(content_type)))?;
        }
        let before = match (self.is_batch, is_first) {
            (true, true) => "[",
            (true, false) => ",",
            _ if self.is_stream => "data: ",
            _ => "",
        };
        write!(self, r#"{before}{{"jsonrpc":"2.0",{members}}}"#)?;
        match self.is_batch {
            true => Ok(()),
            false => self.end_message(if self.is_stream { "\n\n" } else { "\n" }),
        }
    }

    fn end_message(&mut self, ending: &str) -> fmt::Result {
        self.write_str(ending)?;
        self.attempt(|sink| sink.flush())
    }

    fn attempt(&mut self, step: impl FnOnce(&mut dyn Sink) -> Result<()>) -> fmt::Result {
        if self.failure.is_none() {
            self.failure = step(self.sink).err();
        }
        self.failure.as_ref().map_or(Ok(()), |_| Err(fmt::Error))
    }
}

impl Write for Output<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        match text {
            "" => Ok(()),
            _ => self.attempt(|sink| sink.write(text.as_bytes())),
        }
    }
}
