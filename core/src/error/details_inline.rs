//! What an error keeps without an allocator: the start of its message.

use core::error::Error;
use core::fmt;

use super::Reason;
use crate::model::Usage;

pub(super) struct Details(Reason<103>);

impl Details {
    pub(super) fn new(message: fmt::Arguments<'_>) -> Self {
        Self(Reason::of(message))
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

    #[cfg(feature = "alloc")]
    pub(super) fn is_after_tool(&self) -> bool {
        false
    }

    #[cfg(feature = "alloc")]
    pub(super) fn set_after_tool(&mut self) {}

    pub(super) fn add_preface(&mut self, preface: fmt::Arguments<'_>) {
        *self = Self::new(format_args!("{preface}: {}", self.message()));
    }

    pub(super) fn set_usage(&mut self, _: Usage) {}

    pub(super) fn set_lost_record(&mut self, _: Option<&str>) {}

    pub(super) fn set_request_id(&mut self, _: &str) {}

    pub(super) fn set_reply(&mut self, _: &str) {}

    pub(super) fn set_source(&mut self, _: impl Error) {}
}
