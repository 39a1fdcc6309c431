//! What both readers do with a key that is no field of its object.

use super::{Purpose, Task};
use crate::schema::{Field, View};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum UnknownKeys {
    /// An answer does without them.
    Dropped,
    /// A declared tool has no place for them. One goes back to the model if it could have been
    /// meant for a field, as [`Strays`] tells.
    Doubted,
    /// A run-time tool gets them.
    #[cfg(feature = "alloc")]
    Kept,
}

impl UnknownKeys {
    pub(super) fn of(task: &Task<'_>) -> Self {
        match task.purpose {
            #[cfg(feature = "alloc")]
            Purpose::Arguments if task.schema.is_run_time() => Self::Kept,
            Purpose::Arguments => Self::Doubted,
            _ => Self::Dropped,
        }
    }
}

/// The unknown keys of one object, by the fields that they could have been meant for.
#[derive(Default)]
pub(super) struct Strays<'t> {
    /// The first of them all.
    pub(super) any: Option<&'t str>,
    /// The first that could wrap fields, or be one of them again, as `paths` beside `path` could.
    pub(super) resembling: Option<&'t str>,
    /// The first that could be meant for a number.
    numeric: Option<&'t str>,
}

impl<'t> Strays<'t> {
    pub(super) fn note(&mut self, key: &'t str, value: &str, object: &View<'_>) {
        self.any.get_or_insert(key);
        let has_digits = value.bytes().any(|b| b.is_ascii_digit() || !b.is_ascii());
        for field in object.fields() {
            let mut pairs = key.bytes().zip(field.name.bytes());
            if value.starts_with('{') || pairs.all(|(a, b)| a.eq_ignore_ascii_case(&b)) {
                self.resembling.get_or_insert(key);
            }
            if has_digits || is_number(&field) && has_most_letters(key, field.name) {
                self.numeric.get_or_insert(key);
            }
        }
    }

    /// A key that could be another word for `field`, which was left out.
    pub(super) fn rival_of(&self, field: &Field<'_>) -> Option<&'t str> {
        if is_number(field) {
            self.numeric
        } else {
            self.any
        }
    }
}

fn is_number(field: &Field<'_>) -> bool {
    field.schema.view().kind.is_number()
}

/// Whether `key` could be `name` misspelt or lengthened, as `dyas` and `num_days` could be `days`.
fn has_most_letters(key: &str, name: &str) -> bool {
    let is_in_key = |letter: &u8| key.bytes().any(|b| b.eq_ignore_ascii_case(letter));
    2 * name.bytes().filter(is_in_key).count() > name.len()
}
