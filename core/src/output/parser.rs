//! The two readers, of which a program links those that it names.

use super::{Fill, Parsed, Task, exact, normalize};
use crate::transcript::{Full, Span, Transcript};

#[expect(missing_debug_implementations)]
pub struct Parser {
    pub(super) rewrite: fn(&str, &Task<'_>, &mut Transcript<'_>) -> Result<Parsed<Span>, Full>,
    pub(super) shortcut: Option<Shortcut>,
    pub(super) without_thinking: fn(&str) -> Option<&str>,
}

type Shortcut = fn(&Task<'_>, &str, &mut Transcript<'_>, Fill<'_>) -> bool;

impl Parser {
    pub(crate) const TOLERANT: &Self = &Self {
        rewrite: normalize::normalize,
        shortcut: Some(|task, text, out, fill| task.read_clean(text, out, fill)),
        without_thinking: normalize::without_thinking,
    };

    pub(crate) const EXACT: &Self = &Self {
        rewrite: exact::check,
        shortcut: None,
        without_thinking: |text| Some(text),
    };
}
