//! Weaves the user's extra body fields into what a format writes, so that no format knows of them.

use super::Writer;
use super::walk::has_member;

/// One for each bit of [`Weaving::written`].
pub(crate) const MAX_BODY_FIELDS: usize = 32;

/// What a writer is about to write.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Key,
    /// A value, or its opening bracket.
    Value,
    Close,
}

#[derive(Default)]
pub(super) struct Weaving<'a> {
    /// The user's value for the top-level field that is being written, or nothing.
    extra: &'a str,
    /// The depth of a member that the user replaced, and whether a comma was due before it.
    muted: Option<(u8, bool)>,
    written: u32,
}

impl Weaving<'_> {
    pub(super) fn is_muted(&self) -> bool {
        self.muted.is_some()
    }
}

pub(crate) fn weave(out: &mut Writer<'_>, step: Step, text: &str) {
    match (out.weaving.muted, step) {
        (Some((depth, needs_comma)), Step::Key | Step::Close) if out.depth <= depth => {
            (out.weaving.muted, out.needs_comma) = (None, needs_comma);
        }
        (Some(_), _) => return,
        (None, _) => {}
    }

    let (fields, extra) = (&out.provider.body_fields, out.weaving.extra);
    match (step, out.depth) {
        (Step::Key, 1) => {
            let found = fields.find(text);
            out.weaving.extra = found.map_or("", |(_, json)| json.trim_ascii());
            out.weaving.written |= found.map_or(0, |(index, _)| 1 << index);
        }
        (Step::Close, 1) => {
            for (index, (name, _)) in fields.iter() {
                if out.weaving.written >> index & 1 == 0 {
                    // The user's value takes the place of this one, like that of any other.
                    out.key(name).raw("null");
                }
            }
            out.weaving.muted = None;
        }
        _ if extra.is_empty() => {}
        (Step::Value, 1) if !(matches!(text, "{" | "[") && extra.starts_with(text)) => {
            out.put(extra);
            out.weaving.muted = Some((1, true));
        }
        (Step::Key, 2) if has_member(extra, text) => {
            out.weaving.muted = Some((2, out.needs_comma));
        }
        (Step::Close, 2) => {
            let inside = extra.get(1..extra.len() - 1).unwrap_or_default();
            if !inside.trim_ascii().is_empty() {
                out.raw(inside);
            }
        }
        _ => {}
    }
}
