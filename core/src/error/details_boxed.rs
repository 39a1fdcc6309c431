//! What an error keeps when there is an allocator: everything.

use alloc::boxed::Box;
use alloc::string::String;
use core::error::Error;
use core::fmt::{self, Write};

use crate::model::Usage;

pub(super) struct Details(Box<Fields>);

#[derive(Default)]
struct Fields {
    message: String,
    request_id: Option<String>,
    reply: Option<String>,
    usage: Usage,
    lost_record: String,
    is_after_tool: bool,
    source: Option<Box<dyn Error + Send + Sync>>,
}

impl Details {
    pub(super) fn new(message: fmt::Arguments<'_>) -> Self {
        let mut fields = Box::<Fields>::default();
        // A `Display` that fails still leaves what it wrote.
        let _ = fields.message.write_fmt(message);
        Self(fields)
    }

    pub(super) fn message(&self) -> &str {
        &self.0.message
    }

    pub(super) fn request_id(&self) -> Option<&str> {
        self.0.request_id.as_deref()
    }

    pub(super) fn reply(&self) -> Option<&str> {
        self.0.reply.as_deref()
    }

    pub(super) fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }

    pub(super) fn usage(&self) -> Usage {
        self.0.usage
    }

    pub(super) fn lost_record(&self) -> &str {
        &self.0.lost_record
    }

    pub(super) fn is_after_tool(&self) -> bool {
        self.0.is_after_tool
    }

    pub(super) fn set_after_tool(&mut self) {
        self.0.is_after_tool = true;
    }

    pub(super) fn add_preface(&mut self, preface: fmt::Arguments<'_>) {
        self.0.message = alloc::format!("{preface}: {}", self.0.message);
    }

    pub(super) fn set_usage(&mut self, usage: Usage) {
        self.0.usage = usage;
    }

    /// `None` if the message is the reason.
    pub(super) fn set_lost_record(&mut self, reason: Option<&str>) {
        self.0.lost_record = reason.unwrap_or(&self.0.message).into();
    }

    pub(super) fn set_request_id(&mut self, id: &str) {
        self.0.request_id = Some(id.into());
    }

    pub(super) fn set_reply(&mut self, reply: &str) {
        self.0.reply = Some(reply.into());
    }

    pub(super) fn set_source(&mut self, source: impl Error + Send + Sync + 'static) {
        self.0.source = Some(Box::new(source));
    }
}
