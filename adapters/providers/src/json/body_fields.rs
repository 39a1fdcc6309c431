//! Merges the user's extra body fields into what a format writes, so that no format knows of them.

use bespeak_syntax::OrBug;
use bespeak_syntax::json::{Chars, entries};

use super::Writer;

/// One for each bit of [`Merge::written`].
pub(crate) const MAX_BODY_FIELDS: usize = 32;

/// What a writer is about to write.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    Key,
    /// A value, or its opening bracket.
    Value,
    Close,
}

/// How far the merging of one body has come.
#[derive(Default)]
pub(super) struct Merge<'a> {
    /// The user's value for the top-level field that is being written, or nothing.
    extra: &'a str,
    /// The member that the output is muted for.
    replaced: Option<Replaced>,
    /// The user's fields that have been written, by their positions.
    written: u32,
}

/// A member of the format's that the user has one in place of.
#[derive(Clone, Copy)]
struct Replaced {
    depth: u8,
    was_comma_due: bool,
}

/// Runs before each `step` of the writer, whose key, value or bracket is `text`.
pub(crate) fn merge_body_fields(out: &mut Writer<'_>, step: Step, text: &str) {
    match (out.merge.replaced, step) {
        (Some(member), Step::Key | Step::Close) if out.depth <= member.depth => {
            set_replaced(out, None);
            out.json.set_comma_due(member.was_comma_due);
        }
        (Some(_), _) => return,
        (None, _) => {}
    }

    let (fields, extra) = (&out.provider.body_fields, out.merge.extra);
    let member = Replaced {
        depth: out.depth,
        was_comma_due: out.depth == 1 || out.json.is_comma_due(),
    };
    match (step, out.depth) {
        (Step::Key, 1) => {
            let found = fields.find(text);
            out.merge.extra = found.map_or("", |(_, json)| json.trim_ascii());
            out.merge.written |= found.map_or(0, |(index, _)| 1 << index);
        }
        (Step::Close, 1) => {
            for (index, (name, _)) in fields.iter() {
                if out.merge.written >> index & 1 == 0 {
                    // The user's value takes the place of this null, like that of any other value.
                    out.key(name).raw("null");
                }
            }
            set_replaced(out, None);
        }
        _ if extra.is_empty() => {}
        (Step::Value, 1) if !(matches!(text, "{" | "[") && extra.starts_with(text)) => {
            out.put(extra);
            set_replaced(out, Some(member));
        }
        (Step::Key, 2) if entries(extra).any(|(key, _)| Chars::quoted(key).eq_str(text)) => {
            set_replaced(out, Some(member));
        }
        (Step::Close, 2) => {
            let inside = extra.get(1..extra.len() - 1).or_bug();
            if !inside.trim_ascii().is_empty() {
                out.raw(inside);
            }
        }
        _ => {}
    }
}

fn set_replaced(out: &mut Writer<'_>, member: Option<Replaced>) {
    out.merge.replaced = member;
    out.json.out().is_muted = member.is_some();
}
