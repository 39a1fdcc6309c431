//! How a service asks for answers and reads them.

use super::{Asking, Setup};
use crate::output::{Loose, Reading};
use crate::schema::{Kind, Schema};

/// The turn loop reaches the readers and the format instruction only through this, so a program links
/// those of the manners that it uses.
pub(in crate::service) struct Manner {
    /// Takes whether the call has tools.
    pub(super) choose: fn(&Setup<'_>, bool) -> Asking,
    pub(super) reading: Reading,
    pub(super) loose: Loose,
}

impl Manner {
    pub(in crate::service) const fn json_only(answer: &Schema) -> Self {
        Self {
            choose: match answer.essence() {
                Kind::Text(_) => |setup, _| Asking::by_schema_or_length(setup),
                _ => |setup, _| Asking::by_schema_alone(setup),
            },
            reading: Reading::EXACT,
            loose: Loose::NONE,
        }
    }

    /// Asks in whatever way suits the model, and reads whatever has only one meaning.
    pub(in crate::service) const fn adaptive(answer: &Schema) -> Self {
        Self {
            choose: Asking::choose,
            reading: Reading::TOLERANT,
            loose: Loose::of(answer),
        }
    }
}
