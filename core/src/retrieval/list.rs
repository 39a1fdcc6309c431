//! The passages as a list that a template can go through.

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::PassageRef;

/// The passages among these records.
pub(crate) struct PassageList<'a>(pub(crate) &'a [u8]);

struct Fields<'a>(PassageRef<'a>);

impl Serialize for PassageList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(PassageRef::among(self.0).map(Fields))
    }
}

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Passage", 2)?;
        fields.serialize_field("text", self.0.text())?;
        // A null would fail the call, and only on the day that a passage has no source.
        fields.serialize_field("source", self.0.source().unwrap_or(""))?;
        fields.end()
    }
}
