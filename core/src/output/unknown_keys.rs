//! What both readers do with a key that is no field of its object.

use super::{Purpose, Task};
use crate::schema::View;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum UnknownKeys {
    /// An answer does without them.
    Dropped,
    /// A declared tool has no place for them. One goes back to the model if a field was left out,
    /// since it could be another word for that field, or if it [`resembles_field`].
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

/// Whether an unknown `key` could wrap fields of `object`, or be one of them again, as `paths` beside
/// `path` could. `value` starts with its value.
pub(super) fn resembles_field(key: &str, value: &str, object: &View<'_>) -> bool {
    object.fields().any(|field| {
        let mut pairs = key.bytes().zip(field.name.bytes());
        value.starts_with('{') || pairs.all(|(a, b)| a.eq_ignore_ascii_case(&b))
    })
}
