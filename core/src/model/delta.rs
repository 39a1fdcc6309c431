use super::reply::key;

/// A piece of a tool call that the model is still writing.
///
/// Append its id, name and arguments to those of the call at its [`index`](Self::index); the parts
/// that it does not add to are empty. They are as the model wrote them, and unchecked. The
/// [`ToolCall`](crate::Event::ToolCall) that follows has the tool's own name in place of an alias, and
/// a new id if the model gave none or one that was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ToolCallDelta<'a> {
    pub(super) index: u16,
    /// Which part of the call `text` belongs to, as an offset among a slot's keys.
    pub(super) field: u16,
    pub(super) text: &'a str,
}

impl<'a> ToolCallDelta<'a> {
    /// The call's place among those of its reply, from 0. Pieces of several calls may alternate.
    pub fn index(self) -> usize {
        self.index.into()
    }

    /// More of the call's id.
    pub fn id(self) -> &'a str {
        self.part(key::ID)
    }

    /// More of the tool's name.
    pub fn name(self) -> &'a str {
        self.part(key::NAME)
    }

    /// More of the arguments' JSON.
    pub fn arguments(self) -> &'a str {
        self.part(key::BODY)
    }

    fn part(self, field: u16) -> &'a str {
        if self.field == field { self.text } else { "" }
    }
}
