//! Which schemas Anthropic can enforce.

use core::fmt::{self, Write};

use bespeak::schema::{Dialect, Keyword, SchemaRef};

use crate::Capability;
use crate::draft::Draft;
use crate::provider::OPENAI_DIALECT;

pub(super) const STRICT: Dialect = OPENAI_DIALECT
    .without(Keyword::Range)
    .without(Keyword::ItemCount)
    .without(Keyword::ComplexPattern)
    .with_strict(true);
pub(super) const LOOSE: Dialect = Dialect::new().without(Keyword::CustomFormat);

/// The documented limit is 16, but a schema with that many is refused as too complex.
const MAX_UNIONS: usize = 15;

pub(super) fn can_enforce(schema: SchemaRef<'_>) -> bool {
    schema.fits_strict() && !schema.is_recursive() && unions(schema) <= MAX_UNIONS
}

/// The answer's schema, if it has to be given in words.
pub(super) fn in_words<'a>(draft: &Draft<'a>) -> Option<SchemaRef<'a>> {
    let is_enforced = |schema| draft.plan.has(Capability::Schemas) && can_enforce(schema);
    (draft.request.schema()).filter(|&schema| !is_enforced(schema))
}

/// Counts in the text that would be sent, where every optional field is a union with null.
fn unions(schema: SchemaRef<'_>) -> usize {
    let mut counter = UnionCounter::default();
    // A schema that cannot be written fails the request when that is written.
    let _ = write!(counter, "{}", schema.json_schema(STRICT));
    counter.count
}

#[derive(Default)]
struct UnionCounter {
    /// The latest eight bytes, which is the length of both marks.
    window: u64,
    count: usize,
}

impl Write for UnionCounter {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            self.window = self.window << 8 | u64::from(byte);
            let is_mark = matches!(&self.window.to_be_bytes(), br#""anyOf":"# | br#""type":["#);
            self.count += usize::from(is_mark);
        }
        Ok(())
    }
}
