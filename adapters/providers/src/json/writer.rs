//! Writes a request body straight to the transport. Commas place themselves.

use core::fmt::{self, Display, Write};

use bespeak::{Error, ErrorKind};

use super::output::{Output, Sink};
use super::plain_run;
use super::weave::{Step, Weaving};
use crate::Provider;
use crate::fault::Fault;

pub(crate) struct Writer<'a> {
    output: Output<'a>,
    pub(super) provider: &'a Provider,
    pub(super) depth: u8,
    pub(super) needs_comma: bool,
    pub(super) weaving: Weaving<'a>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(sink: Sink<'a>, provider: &'a Provider, fault: &'a Fault) -> Self {
        Writer {
            output: Output::new(sink, fault),
            provider,
            depth: 0,
            needs_comma: false,
            weaving: Weaving::default(),
        }
    }

    pub(crate) fn flush(&mut self) {
        self.output.flush_with(&[]);
    }

    /// Refuses the request, because the provider cannot take `what`.
    #[cold]
    pub(crate) fn unsupported(&mut self, what: &str) {
        self.refuse(&what);
    }

    #[cold]
    pub(crate) fn refuse(&mut self, what: &dyn Display) {
        let (name, format) = (self.provider.name(), self.provider.format.name());
        let message = format_args!("{name} ({format} format) cannot take {what}");
        self.output
            .fault
            .set(Error::new(ErrorKind::Unsupported, message));
    }

    /// Starts a member, whose `name` must need no escaping.
    pub(crate) fn key(&mut self, name: &str) -> &mut Self {
        self.weave(Step::Key, name);
        self.separate();
        self.put("\"");
        self.put(name);
        self.put("\":");
        self.needs_comma = false;
        self
    }

    pub(crate) fn object(&mut self) -> &mut Self {
        self.open("{")
    }

    pub(crate) fn array(&mut self) -> &mut Self {
        self.open("[")
    }

    pub(crate) fn end_object(&mut self) -> &mut Self {
        self.close("}")
    }

    pub(crate) fn end_array(&mut self) -> &mut Self {
        self.close("]")
    }

    /// A member whose value is a string.
    pub(crate) fn field(&mut self, name: &str, text: &str) -> &mut Self {
        self.key(name).string(text)
    }

    pub(crate) fn string(&mut self, text: &str) -> &mut Self {
        self.raw("\"");
        self.escaped(text);
        self.put("\"");
        self
    }

    pub(crate) fn flag(&mut self, flag: bool) -> &mut Self {
        self.raw(if flag { "true" } else { "false" })
    }

    /// A value that is JSON already, or the start of one that [`put`](Self::put) continues.
    #[inline]
    pub(crate) fn raw(&mut self, json: &str) -> &mut Self {
        self.weave(Step::Value, json);
        self.separate();
        self.put(json);
        self
    }

    /// A value that displays as JSON.
    pub(crate) fn display(&mut self, json: &dyn Display) -> &mut Self {
        self.raw("");
        if write!(self, "{json}").is_err() {
            let message = "a schema cannot be written as JSON";
            self.output.fault.raise(ErrorKind::InvalidInput, message);
        }
        self
    }

    /// Continues a string.
    pub(crate) fn escaped(&mut self, text: &str) {
        let mut bytes = text.as_bytes();
        while let Some((plain, rest)) = bytes.split_at_checked(plain_run(bytes)) {
            self.put_bytes(plain);
            let Some((&byte, rest)) = rest.split_first() else {
                return;
            };
            let digit = |value: u8| value + if value < 10 { b'0' } else { b'a' - 10 };
            match byte {
                b'"' | b'\\' => self.put_bytes(&[b'\\', byte]),
                b'\n' => self.put("\\n"),
                _ => {
                    self.put("\\u00");
                    self.put_bytes(&[digit(byte >> 4), digit(byte & 15)]);
                }
            }
            bytes = rest;
        }
    }

    /// Continues a value with text that needs no escaping.
    #[inline]
    pub(crate) fn put(&mut self, text: &str) {
        self.put_bytes(text.as_bytes());
    }

    #[inline]
    pub(crate) fn put_bytes(&mut self, bytes: &[u8]) {
        if !self.weaving.is_muted() {
            self.output.put(bytes);
        }
    }

    #[inline]
    fn weave(&mut self, step: Step, text: &str) {
        if let Some(weave) = self.provider.weave {
            weave(self, step, text);
        }
    }

    #[inline]
    fn separate(&mut self) {
        if self.needs_comma {
            self.put(",");
        }
        self.needs_comma = true;
    }

    #[inline]
    fn open(&mut self, bracket: &str) -> &mut Self {
        self.raw(bracket);
        self.depth += 1;
        self.needs_comma = false;
        self
    }

    #[inline]
    fn close(&mut self, bracket: &str) -> &mut Self {
        self.weave(Step::Close, bracket);
        self.put(bracket);
        self.depth -= 1;
        self.needs_comma = true;
        self
    }
}

impl Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text);
        Ok(())
    }
}
