use super::Fingerprint;
use crate::Metadata;

/// A document as an index [gives it back](super::Index::stored).
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub(crate) fingerprint: Fingerprint,
    pub(crate) metadata: Metadata,
    pub(crate) passages: Vec<(String, Option<Vec<f32>>)>,
}

impl Stored {
    /// A document with no passages yet, from an index that has `fingerprint`.
    pub fn new(fingerprint: Fingerprint, metadata: Metadata) -> Self {
        Self {
            fingerprint,
            metadata,
            passages: Vec::new(),
        }
    }

    /// Adds the next passage.
    pub fn push(&mut self, text: impl Into<String>, vector: Option<Vec<f32>>) {
        self.passages.push((text.into(), vector));
    }
}
