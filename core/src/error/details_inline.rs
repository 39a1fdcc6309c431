//! What an error keeps without an allocator: the start of its message.

use core::error::Error;
use core::fmt;

use crate::text::Short;

pub(super) struct Details(Short<103>);

impl Details {
    pub(super) fn new(message: fmt::Arguments<'_>) -> Self {
        Self(Short::of(message))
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

    pub(super) fn set_request_id(&mut self, _: &str) {}

    pub(super) fn set_reply(&mut self, _: &str) {}

    pub(super) fn set_source(&mut self, _: impl Error) {}
}
