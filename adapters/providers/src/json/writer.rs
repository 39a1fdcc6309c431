//! Writes a request body straight to the transport.
//!
//! No method fails, so that a format reads as straight-line code: the first error goes to the
//! [`Fault`], and nothing is sent after it.
//!
//! The formats call these methods in hundreds of places, so the common ones are never inlined.

use core::fmt::{self, Display, Write};

use bespeak::{Error, ErrorKind};
use bespeak_syntax::OrBug;
use bespeak_syntax::json::{self, EscapeStyle};

use super::body_fields::{Merge, Step};
use super::output::{Output, Sink};
use crate::fault::Fault;
use crate::{Provider, WireFormat};

pub(crate) struct Writer<'a> {
    pub(super) json: json::Writer<Output<'a>>,
    pub(super) provider: &'a Provider,
    /// The format that errors name. A request may be moved to another than the provider's.
    pub(crate) format: WireFormat,
    pub(super) depth: u8,
    pub(super) merge: Merge<'a>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(sink: Sink<'a>, provider: &'a Provider, fault: &'a Fault) -> Self {
        Writer {
            json: json::Writer::new(Output::new(sink, fault), EscapeStyle::Numeric),
            provider,
            format: provider.format,
            depth: 0,
            merge: Merge::default(),
        }
    }

    pub(crate) fn flush(&mut self) {
        self.json.out().flush_with(&[]);
    }

    /// Refuses the request, because the provider cannot take `what`.
    #[cold]
    pub(crate) fn unsupported(&mut self, what: &str) {
        self.refuse(&what);
    }

    #[cold]
    pub(crate) fn refuse(&mut self, what: &dyn Display) {
        let (name, format) = (self.provider.name(), self.format.name());
        let message = format_args!("{name} ({format} format) cannot take {what}");
        let error = Error::new(ErrorKind::Unsupported, message);
        self.json.out().fault.set(error);
    }

    /// Starts a member, whose `name` must need no escaping.
    pub(crate) fn key(&mut self, name: &str) -> &mut Self {
        self.before(Step::Key, name);
        self.json.plain_key(name).or_bug();
        self
    }

    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn object(&mut self) -> &mut Self {
        self.open("{")
    }

    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn array(&mut self) -> &mut Self {
        self.open("[")
    }

    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn end_object(&mut self) -> &mut Self {
        self.close("}")
    }

    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn end_array(&mut self) -> &mut Self {
        self.close("]")
    }

    /// A member whose value is a string.
    pub(crate) fn field(&mut self, name: &str, text: &str) -> &mut Self {
        self.key(name).string(text)
    }

    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn string(&mut self, text: &str) -> &mut Self {
        self.start_value("\"");
        self.escaped(text);
        self.put_bytes(b"\"");
        self
    }

    /// A string that needs no escaping.
    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn word(&mut self, text: &str) -> &mut Self {
        // One way to write a string takes less flash than two.
        if !cfg!(feature = "std") {
            return self.string(text);
        }
        self.start_value("\"");
        self.put_bytes(text.as_bytes());
        self.put_bytes(b"\"");
        self
    }

    pub(crate) fn flag(&mut self, flag: bool) -> &mut Self {
        self.raw(if flag { "true" } else { "false" })
    }

    /// A value that is JSON already, or the start of one that [`put`](Self::put) continues.
    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn raw(&mut self, json: &str) -> &mut Self {
        self.start_value(json);
        self
    }

    /// A value that displays as JSON.
    pub(crate) fn display(&mut self, json: &dyn Display) -> &mut Self {
        self.raw("");
        if write!(self, "{json}").is_err() {
            let message = "a schema cannot be written as JSON";
            self.json
                .out()
                .fault
                .raise(ErrorKind::InvalidInput, message);
        }
        self
    }

    /// Continues a string.
    pub(crate) fn escaped(&mut self, text: &str) {
        self.json.escaped(text).or_bug();
    }

    /// Continues a value with text that needs no escaping.
    #[cfg_attr(feature = "std", inline(never))]
    pub(crate) fn put(&mut self, text: &str) {
        self.put_bytes(text.as_bytes());
    }

    #[inline]
    pub(crate) fn put_bytes(&mut self, bytes: &[u8]) {
        self.json.out().put(bytes);
    }

    /// Where `json` is a constant, this copies it without a call.
    #[cfg_attr(feature = "std", inline(always))]
    fn start_value(&mut self, json: &str) {
        self.before(Step::Value, json);
        self.json.value(json).or_bug();
    }

    #[inline]
    fn before(&mut self, step: Step, text: &str) {
        if let Some(merge) = self.provider.merge_body_fields {
            merge(self, step, text);
        }
    }

    #[inline]
    fn open(&mut self, bracket: &str) -> &mut Self {
        self.start_value(bracket);
        self.json.set_comma_due(false);
        self.depth += 1;
        self
    }

    #[inline]
    fn close(&mut self, bracket: &str) -> &mut Self {
        self.before(Step::Close, bracket);
        self.json.close(bracket).or_bug();
        self.depth -= 1;
        self
    }
}

impl Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text);
        Ok(())
    }
}
