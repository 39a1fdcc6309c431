//! What an error keeps without an allocator: the start of its message.
//!
//! A terse error does not keep even that. Since no message is ever formatted, link-time optimisation
//! then drops the texts and the code that fills them in.

use core::error::Error;
use core::fmt;

use crate::model::Usage;
use crate::text::Short;

const MESSAGE_BYTES: usize = if cfg!(bespeak_terse_errors) { 0 } else { 103 };

pub(super) struct Details(Short<MESSAGE_BYTES>);

impl Details {
    pub(super) fn new(message: fmt::Arguments<'_>) -> Self {
        match MESSAGE_BYTES {
            0 => Self(Short::EMPTY),
            _ => Self(Short::of(message)),
        }
    }

    pub(super) fn message(&self) -> &str {
        self.0.as_str()
    }

    pub(super) fn request_id(&self) -> Option<&str> {
        None
    }

    pub(super) fn reply(&self) -> Option<&str> {
        None
    }

    pub(super) fn source(&self) -> Option<&(dyn Error + 'static)> {
        None
    }

    pub(super) fn usage(&self) -> Usage {
        Usage::default()
    }

    pub(super) fn lost_record(&self) -> &str {
        self.message()
    }

    pub(super) fn add_preface(&mut self, preface: fmt::Arguments<'_>) {
        *self = Self::new(format_args!("{preface}: {}", self.0));
    }

    pub(super) fn set_usage(&mut self, _: Usage) {}

    pub(super) fn set_lost_record(&mut self, _: Option<&str>) {}

    pub(super) fn set_request_id(&mut self, _: &str) {}

    pub(super) fn set_reply(&mut self, _: &str) {}

    pub(super) fn set_source(&mut self, _: impl Error) {}
}
