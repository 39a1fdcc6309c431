use std::borrow::Cow;
use std::fmt;

use bespeak::Result;

use super::decode::{Named, decode};
use super::{Fault, Limits};
use crate::invalid;

/// A file, as it is handed to a [reader](super::Readers::with_reader).
pub struct Contents {
    pub(super) id: String,
    pub(super) bytes: Vec<u8>,
    pub(super) encoding: Option<Named>,
    pub(crate) limits: Limits,
}

impl Contents {
    /// The id that its document should have.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// All of its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its text, if it is in UTF-8, UTF-16 or the encoding that was named for it.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        let text = self.decode(None);
        text.map_err(|fault| invalid(format_args!("it {fault}")))
    }

    /// `declared` is what the file says of itself, and counts only where the program named nothing.
    pub(crate) fn decode(&self, declared: Option<Named>) -> Result<Cow<'_, str>, Fault> {
        decode(&self.bytes, self.encoding.or(declared))
    }
}

impl fmt::Debug for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Contents")
            .field("id", &self.id)
            .field("len", &self.bytes.len())
            .finish_non_exhaustive()
    }
}
