//! What the prose round a bracket says of it.

use super::layout::{bullet, is_remark};
use super::scan::Scan;
use super::token;
use super::words::{is_letter, lines, undressed};
use crate::output::Purpose;
use crate::schema::{Format, Kind, View};
use crate::text::after;

/// Where a bracket stands.
#[derive(Clone, Copy)]
pub(super) struct Place<'t> {
    /// The prose since the last structure.
    pub(super) prose: &'t str,
    /// Its line, up to it.
    pub(super) line: &'t str,
    /// Whether only a fence comes before it, if anything.
    pub(super) is_first: bool,
}

/// What is needed only where the answer may be a list, and so is linked only then.
pub(super) struct ListCode {
    pub(super) bullet: fn(&str) -> Option<&str>,
    pub(super) has_items: fn(&str) -> bool,
    pub(super) is_bare_list: fn(Place<'_>, &str, &str, &View<'_>) -> bool,
}

impl ListCode {
    pub(super) const ALL: &Self = &Self {
        bullet,
        has_items,
        is_bare_list: |place, inside, rest, view| place.is_bare_list(inside, rest, view),
    };
}

impl Place<'_> {
    pub(super) fn opens_value(self) -> bool {
        let before = self.line.trim_ascii_end().trim_end_of("*");
        before.is_empty() || before.ends_with_one_of(":：`") || before.ends_with("```json")
    }

    /// Whether the brackets that `rest` follows have their line to themselves, and end the reply.
    pub(super) fn is_last(self, rest: &str) -> bool {
        let is_end = is_fence(rest) || rest.len() < 4 && undressed(rest).is_empty();
        self.opens_value() && ends_line(rest) && is_end
    }

    /// Whether brackets with bare words in them are a list, and not a footnote, a link or an aside.
    fn is_bare_list(self, inside: &str, rest: &str, view: &View<'_>) -> bool {
        let is_apart = self.opens_value() && ends_line(rest);
        let is_text = view.inner(0).view().kind == Kind::Text(Format::Plain);
        match inside.strip_prefix('(') {
            Some(items) => is_apart && (!is_text || token::open_quote(items).is_some()),
            None if inside.has_byte(b',') => {
                is_apart
                    || !view.is_lines() && ends_line(rest)
                    || self.is_first && !rest.starts_with('(')
            }
            None if is_text && inside.has_byte(b' ') => false,
            None => {
                let is_only_line = self.prose.len() == self.line.len();
                self.is_last(rest) && (self.is_first || is_fence(rest) || is_only_line)
            }
        }
    }
}

fn is_fence(text: &str) -> bool {
    text.trim_ascii_start().starts_with("```")
}

pub(super) fn ends_line(rest: &str) -> bool {
    let rest = rest.trim_start_of(" \r.*,;。");
    rest.is_empty() || rest.starts_with_one_of("\n`<")
}

/// Whether `prose` has lines that could be the items of a list.
fn has_items(prose: &str) -> bool {
    lines(prose).any(|line| bullet(line).is_some())
        || lines(prose)
            .filter(|line| !is_remark(line))
            .nth(1)
            .is_some()
}

/// Whether the bracket that `text` starts with can only be meant as JSON.
pub(super) fn looks_like_json(text: &str, place: Place<'_>) -> bool {
    let inside = after(text, 1).trim_ascii_start();
    let is_quoted = inside.starts_with_one_of("\"'“");
    // As in LaTeX's `\text{Total: }`.
    let is_attached = place.line.ends_if(is_letter) && !place.line.ends_with("json");
    match text.bytes().next() {
        Some(b'{') => {
            let is_commented = inside.starts_with("//") || inside.starts_with("/*");
            is_quoted
                || is_commented
                || inside.is_empty()
                || !is_attached && token::key(inside, 0).is_ok()
        }
        Some(b'[') => is_quoted || inside.is_empty() || inside.starts_with_one_of("{["),
        _ => false,
    }
}

/// Whether a structure was closed too early, and its entries or items go on after it.
pub(super) fn runs_on(structure: &str, rest: &str) -> bool {
    let next = rest.trim_ascii_start();
    let beyond = token::strip_comma(next).map(str::trim_ascii_start);
    let has_key = token::key(beyond.unwrap_or(next), 256)
        .is_ok_and(|(key, _)| key.quoted || beyond.is_some() && !key.body.has_byte(b' '));
    let is_item = |item: &str| item.starts_if(|first| first == '"' || first.is_ascii_digit());
    has_key || structure.starts_with('[') && beyond.is_some_and(is_item)
}

/// Whether `prose` is the rest of a string, which a bare quote and a bracket seemed to end.
pub(super) fn is_left_over(prose: &str, purpose: Purpose) -> bool {
    let (mut has_quote, mut open_brackets) = (false, 0_usize);
    prose.bytes().any(|byte| match byte {
        b'"' | b'\'' => {
            has_quote = true;
            byte == b'"' && purpose == Purpose::Arguments
        }
        b'{' | b'[' => {
            open_brackets += 1;
            false
        }
        b'}' | b']' if open_brackets > 0 => {
            open_brackets -= 1;
            false
        }
        b'}' | b']' => has_quote,
        _ => false,
    })
}
