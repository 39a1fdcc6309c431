//! Small helpers for text that neither allocate nor panic.

mod label;
mod name;
mod short;
pub(crate) mod thinking;

use bespeak_syntax::OrBug;
pub use label::Label;
pub(crate) use name::{can_continue_name, can_start_name, is_legal_name};
pub(crate) use short::Short;

/// `bytes` as text. Callers hold bytes that were written as text or validated on loading.
pub(crate) fn as_text(bytes: &[u8]) -> &str {
    core::str::from_utf8(bytes).or_bug()
}

/// The part of `text` between two offsets, which were measured on it.
pub(crate) fn between(text: &str, start: usize, end: usize) -> &str {
    text.get(start..end).or_bug()
}

/// The part of `text` from `start` on.
pub(crate) fn after(text: &str, start: usize) -> &str {
    between(text, start, text.len())
}

/// The longest start of `text` that has at most `bytes` bytes.
pub(crate) fn prefix(text: &str, bytes: usize) -> &str {
    between(text, 0, text.floor_char_boundary(bytes))
}

pub(crate) fn non_empty(text: &str) -> Option<&str> {
    (!text.is_empty()).then_some(text)
}

/// Whether to scan a word at a time. On small processors flash counts for more.
pub(crate) const SCANS_WORDS: bool = cfg!(target_pointer_width = "64");

pub(crate) fn contains_byte(bytes: &[u8], wanted: u8) -> bool {
    match SCANS_WORDS {
        true => bytes.contains(&wanted),
        false => bytes.iter().find(|&&byte| byte == wanted).is_some(),
    }
}

/// FNV-1a. Tool aliases are stored in history, so this must never change.
pub(crate) fn hash(seed: u32, bytes: &[u8]) -> u32 {
    bespeak_syntax::fnv(seed ^ 0x811c_9dc5, bytes)
}

/// Like `str::find` for a short needle, without the two kilobytes of code that its searcher takes.
pub(crate) fn find_text(text: &str, needle: &str) -> Option<usize> {
    let Some((&first, _)) = needle.as_bytes().split_first() else {
        return Some(0);
    };
    let starts_here = |at| after(text, at).starts_with(needle);
    let mut bytes = text.bytes().enumerate();
    bytes.position(|(at, byte)| byte == first && starts_here(at))
}
