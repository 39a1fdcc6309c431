//! What the previews of a value and of a list's items share: where the answer is, and how often it may
//! be read again.

use alloc::string::String;

use serde_json::Value;

use super::scan::{Container, Scanner};
use super::source::Reply;
use crate::output::{is_wrapper_key, member_named, read_as};
use crate::schema::{Kind, SchemaRef};
use crate::text::{after, between};

/// Follows one attempt at an answer.
#[derive(Default)]
pub(super) struct Attempt {
    pub(super) scanner: Scanner,
    /// What the user has been shown.
    pub(super) shown: Shown,
    /// The text that reads as what was shown.
    pub(super) shown_text: String,
    /// How far the text went when it was last read.
    read_to: usize,
    /// How much has been read in all.
    bytes_read: usize,
    /// How far the text has been searched for line ends, and where the last whole line ends.
    searched_to: usize,
    lines_end: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Shown {
    #[default]
    Nothing,
    /// A list with one item on each line.
    Lines,
    /// The start of something in brackets.
    Part,
    /// Something in brackets, up to its end. Only the whole reply can change it.
    Whole,
}

impl Attempt {
    /// Whether the text up to `end` is worth reading from its start again.
    ///
    /// Doing so at each piece would take quadratic time. So the text must have grown by a 512th, and
    /// beyond a first allowance all the readings together may take 32 times its length.
    pub(super) fn may_read(&mut self, end: usize) -> bool {
        const ALLOWANCE: usize = 16 << 20;
        let has_grown = end > self.read_to + self.read_to / 512;
        let may_read = has_grown && self.bytes_read / 32 <= end + ALLOWANCE / 32;
        if may_read {
            self.read_to = end;
            self.count_reading(end);
        }
        may_read
    }

    pub(super) fn count_reading(&mut self, len: usize) {
        self.bytes_read = self.bytes_read.saturating_add(len);
    }

    /// The whole lines of `text`, if there are new ones and they read as some items of `list`.
    pub(super) fn new_lines(&mut self, text: &str, list: SchemaRef<'_>) -> Option<String> {
        let view = list.view();
        let has_plain_items =
            matches!(view.kind, Kind::List { .. }) && !is_container(view.inner(0).view().kind);
        let may_be_lines = match self.shown {
            Shown::Nothing => has_plain_items && self.scanner.open().is_empty(),
            shown => shown == Shown::Lines,
        };
        if !may_be_lines {
            return None;
        }
        if let Some(at) = after(text, self.searched_to).rfind('\n') {
            self.lines_end = self.searched_to + at + 1;
        }
        self.searched_to = text.len();
        // The first lines may only introduce the list. That shows in how the next one starts.
        let next = after(text, self.lines_end).chars().next();
        let may_be_preface = self.shown == Shown::Nothing
            && next.is_none_or(|next| matches!(next, '`' | '[' | '{') || next.is_whitespace());
        if may_be_preface || !self.may_read(self.lines_end) {
            return None;
        }
        // Lines are read four times, to compare them with those that were shown, and cost about twice
        // as much as JSON. `may_read` has counted one reading.
        self.count_reading(self.lines_end.saturating_mul(7));
        let mut lines = String::from(between(text, 0, self.lines_end));
        let only_line = Some(lines.trim()).filter(|lines| !lines.contains('\n'));
        if only_line.is_some_and(|line| line.ends_with(['!', '.', '！', '。'])) {
            return None;
        }
        if lines.matches("```").count() % 2 == 1 {
            lines += "```";
        }
        let has_items = !comparable(list, &lines)?.as_array()?.is_empty();
        has_items.then_some(lines)
    }
}

/// How many of the `open` containers are a wrapper around the answer: none or one.
pub(super) fn wrappers(reply: Reply<'_>, open: &[Container], schema: SchemaRef<'_>) -> usize {
    let Some((root, key)) = open
        .first()
        .and_then(|root| Some((root, root.last_key(reply.text)?)))
    else {
        return 0;
    };
    let view = schema.view();
    let is_field = |object: SchemaRef<'_>| {
        let object = object.view();
        match object.kind {
            Kind::Object { .. } => member_named(&mut object.fields(), key).is_some(),
            kind => is_container(kind) && !matches!(kind, Kind::List { .. }),
        }
    };
    let is_wrapper = match (reply.wrapper_key, view.kind) {
        (Some(asked), _) if asked == key => true,
        _ if root.entries.len() > 1 => false,
        // An object where a list is wanted is one of its items, or else has it.
        (_, Kind::List { .. }) => !is_field(view.inner(0)),
        _ => !is_field(schema) && is_wrapper_key(key, &view),
    };
    usize::from(is_wrapper)
}

fn is_container(kind: Kind) -> bool {
    matches!(
        kind,
        Kind::Object { .. } | Kind::Map | Kind::List { .. } | Kind::Tuple | Kind::Union | Kind::Any
    )
}

/// What `text` reads as, in a form that can be compared although the user's type cannot.
pub(super) fn comparable(schema: SchemaRef<'_>, text: &str) -> Option<Value> {
    read_as(schema, text).ok()
}
