//! The reader's way of matching keys, for the preview of an answer that is still being written.

use super::token::Token;
use super::words::find_member;
use crate::schema::{Field, View};

/// The member that `written` names, and its index. `written` has no quotes, and may have escapes.
pub(crate) fn member_named<'s>(
    members: &mut dyn Iterator<Item = Field<'s>>,
    written: &str,
) -> Option<(usize, Field<'s>)> {
    find_member(members, quoted(written), false)
}

/// Whether an object with the key `written` may only wrap an answer of the type `answer`.
pub(crate) fn is_wrapper_key(written: &str, answer: &View<'_>) -> bool {
    super::wrappers::is_wrapper(quoted(written), answer)
}

fn quoted(body: &str) -> Token<'_> {
    Token {
        body,
        quoted: true,
        has_escapes: true,
    }
}
