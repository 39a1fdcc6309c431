//! The readers, of which a program links those that it names.

use super::{Fill, Parsed, Task, exact, normalize};
use crate::model::{SortText, sort_text};
use crate::transcript::{Full, Span, Transcript};

#[expect(missing_debug_implementations)]
pub struct Parser {
    pub(super) rewrite: fn(&str, &Task<'_>, &mut Transcript<'_>) -> Result<Parsed<Span>, Full>,
    pub(super) shortcut: Option<Shortcut>,
    /// Finds the answer in a reply that is wanted as plain text, or says why there is none.
    pub(super) plain_text: fn(&str) -> Result<&str, &'static str>,
    /// Keeps reasoning out of streams and history too.
    pub(crate) sort_text: Option<SortText>,
}

type Shortcut = fn(&Task<'_>, &str, &mut Transcript<'_>, Fill<'_>) -> bool;

impl Parser {
    pub(crate) const TOLERANT: &Self = &Self {
        rewrite: normalize::normalize,
        shortcut: Some(|task, text, out, fill| task.read_clean(text, out, fill)),
        plain_text: normalize::plain_text,
        sort_text: Some(sort_text),
    };

    /// For an answer that is wanted as it came. Tool arguments are still mended.
    #[cfg(feature = "alloc")]
    pub(crate) const VERBATIM: &Self = &Self {
        plain_text: Self::EXACT.plain_text,
        sort_text: None,
        ..*Self::TOLERANT
    };

    pub(crate) const EXACT: &Self = &Self {
        rewrite: exact::check,
        shortcut: None,
        plain_text: |text| Ok(text),
        sort_text: None,
    };
}
