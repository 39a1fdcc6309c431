//! Writes a request body straight to the transport. Commas place themselves.
//!
//! The user's extra body fields are woven in here, so that no format has to know of them.

use core::fmt::{self, Display, Write};

use bespeak::{Error, ErrorKind, Result};

use super::{plain_run, walk::has_member};
use crate::Provider;
use crate::fault::Fault;

/// One for each bit of [`Writer::written_fields`].
pub(crate) const MAX_BODY_FIELDS: usize = 32;

pub(crate) struct Writer<'a> {
    sink: &'a mut dyn FnMut(&[u8]) -> Result<()>,
    provider: &'a Provider,
    fault: &'a Fault,
    depth: u8,
    needs_comma: bool,
    /// The user's value for the top-level field that is being written, or nothing.
    extra: &'a str,
    /// The depth of the field whose value the user replaced, or 0.
    muted_at: u8,
    /// What `needs_comma` was before that.
    needed_comma: bool,
    written_fields: u32,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(
        sink: &'a mut dyn FnMut(&[u8]) -> Result<()>,
        provider: &'a Provider,
        fault: &'a Fault,
    ) -> Self {
        Writer {
            sink,
            provider,
            fault,
            depth: 0,
            needs_comma: false,
            extra: "",
            muted_at: 0,
            needed_comma: false,
            written_fields: 0,
        }
    }

    /// Writes the whole object: the format's `members`, then the user's remaining fields.
    pub(crate) fn body(&mut self, members: &mut dyn FnMut(&mut Self)) {
        self.object();
        members(self);
        for (index, (name, _)) in self.provider.body_fields.iter() {
            if self.written_fields >> index & 1 == 0 {
                self.key(name).raw("null");
            }
        }
        self.end_object();
    }

    /// Refuses the request, because the provider cannot take `what`.
    #[cold]
    pub(crate) fn unsupported(&mut self, what: &str) {
        self.refuse([what, "", ""]);
    }

    #[cold]
    pub(crate) fn refuse(&mut self, [what, joint, how]: [&str; 3]) {
        let (name, format) = (self.provider.name(), self.provider.format.name());
        let message = format_args!("{name} ({format} format) cannot take {what}{joint}{how}");
        self.fault.set(Error::new(ErrorKind::Unsupported, message));
    }

    pub(crate) fn key(&mut self, name: &str) -> &mut Self {
        self.unmute();
        if self.depth == 1 {
            let found = self.provider.body_fields.find(name);
            self.extra = found.map_or("", |(_, json)| json.trim_ascii());
            self.written_fields |= found.map_or(0, |(index, _)| 1 << index);
        } else if self.depth == 2 && self.is_merging() && has_member(self.extra, name) {
            self.mute();
        }
        self.separate();
        self.put("\"");
        self.escaped(name);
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
    pub(crate) fn raw(&mut self, json: &str) -> &mut Self {
        if self.depth == 1 && !self.extra.is_empty() {
            self.replace();
        }
        self.separate();
        self.put(json);
        self
    }

    /// A value that displays as JSON.
    pub(crate) fn display(&mut self, json: &dyn Display) -> &mut Self {
        self.raw("");
        if write!(self, "{json}").is_err() {
            let message = "a schema or parameter cannot be written as JSON";
            self.fault.raise(ErrorKind::InvalidInput, message);
        }
        self
    }

    /// Continues a string.
    pub(crate) fn escaped(&mut self, mut text: &str) {
        while let Some((plain, rest)) = text.split_at_checked(plain_run(text.as_bytes())) {
            self.put(plain);
            let Some(byte) = rest.bytes().next() else {
                return;
            };
            match byte {
                b'"' => self.put("\\\""),
                b'\\' => self.put("\\\\"),
                b'\n' => self.put("\\n"),
                _ => {
                    let digit = |value: u8| b"0123456789abcdef"[usize::from(value & 15)];
                    self.put("\\u00");
                    self.put_bytes(&[digit(byte >> 4), digit(byte)]);
                }
            }
            text = rest.get(1..).unwrap_or_default();
        }
    }

    /// Continues a value with text that needs no escaping.
    pub(crate) fn put(&mut self, text: &str) {
        self.put_bytes(text.as_bytes());
    }

    pub(crate) fn put_bytes(&mut self, bytes: &[u8]) {
        if self.muted_at == 0 && !bytes.is_empty() && !self.fault.is_set() {
            self.fault.check((self.sink)(bytes));
        }
    }

    fn separate(&mut self) {
        if self.needs_comma {
            self.put(",");
        }
        self.needs_comma = true;
    }

    fn is_merging(&self) -> bool {
        self.muted_at == 0 && !self.extra.is_empty()
    }

    /// Writes the user's value, and drops the format's.
    fn replace(&mut self) {
        self.put(self.extra);
        self.needs_comma = true;
        self.mute();
    }

    fn mute(&mut self) {
        self.muted_at = self.depth;
        self.needed_comma = self.needs_comma;
    }

    /// Resumes writing, if the dropped value is over.
    fn unmute(&mut self) {
        if self.depth <= self.muted_at {
            self.muted_at = 0;
            self.needs_comma = self.needed_comma;
        }
    }

    fn open(&mut self, bracket: &str) -> &mut Self {
        if self.depth == 1 && !self.extra.is_empty() && !self.extra.starts_with(bracket) {
            self.replace();
        }
        self.separate();
        self.put(bracket);
        self.depth += 1;
        self.needs_comma = false;
        self
    }

    fn close(&mut self, bracket: &str) -> &mut Self {
        self.unmute();
        if self.depth == 2 && self.is_merging() {
            let inside = self.extra.get(1..self.extra.len() - 1).unwrap_or_default();
            if !inside.trim_ascii().is_empty() {
                self.raw(inside);
            }
        }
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
