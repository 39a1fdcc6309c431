use alloc::vec::Vec;
use core::fmt;

use super::{Media, MessageRef, Part, ProviderState, Role, ToolCall, ToolResult};
use crate::transcript::record::{Records, tag};
use crate::transcript::{Bytes, Full, Marks, Transcript};

/// An owned message. Its serde form is versioned, and specified in `docs/memory.md`.
///
/// As a service method's return type, it gives the model's reply as it came.
///
/// ```
/// use bespeak::message::{Message, Role};
///
/// let message = Message::user("Is my umbrella there?").with_name("Ada");
/// assert_eq!(message.role(), Role::User);
/// assert_eq!(message.to_string(), "[user Ada]\nIs my umbrella there?");
/// ```
///
/// # Panics
///
/// Building a message of 4 GiB or more panics.
#[derive(Clone)]
pub struct Message {
    role: Role,
    parts: Vec<u8>,
}

impl Message {
    /// Standing instructions.
    pub fn system(text: impl AsRef<str>) -> Self {
        Self::empty(Role::System).with_part(Part::Text(text.as_ref()))
    }

    /// What the user says.
    pub fn user(text: impl AsRef<str>) -> Self {
        Self::empty(Role::User).with_part(Part::Text(text.as_ref()))
    }

    /// What the model says. Give `""` for a message that only calls tools.
    pub fn assistant(text: impl AsRef<str>) -> Self {
        match text.as_ref() {
            "" => Self::empty(Role::Assistant),
            text => Self::empty(Role::Assistant).with_part(Part::Text(text)),
        }
    }

    /// The result of `call`.
    pub fn tool_success(call: ToolCall<'_>, text: impl AsRef<str>) -> Self {
        let result = ToolResult::new(call, text.as_ref(), false);
        Self::empty(Role::Tool).with_part(Part::ToolResult(result))
    }

    /// Why `call` failed.
    pub fn tool_error(call: ToolCall<'_>, text: impl AsRef<str>) -> Self {
        let result = ToolResult::new(call, text.as_ref(), true);
        Self::empty(Role::Tool).with_part(Part::ToolResult(result))
    }

    /// Sets the user's name.
    #[must_use]
    pub fn with_name(self, name: &str) -> Self {
        self.with(|out| out.record(tag::NAME, name.as_bytes()))
    }

    /// Sets what the model thought aloud.
    #[must_use]
    pub fn with_reasoning(self, reasoning: &str) -> Self {
        self.with_part(Part::Reasoning(reasoning))
    }

    /// Adds an image, a sound or a document.
    #[must_use]
    pub fn with_media(self, media: Media<'_>) -> Self {
        self.with_part(Part::Media(media))
    }

    /// Adds a tool call.
    #[must_use]
    pub fn with_tool_call(self, call: ToolCall<'_>) -> Self {
        self.with_part(Part::ToolCall(call))
    }

    /// Adds state for one provider.
    #[must_use]
    pub fn with_state(self, state: ProviderState<'_>) -> Self {
        self.with_part(Part::State(state))
    }

    /// The borrowed form.
    pub fn view(&self) -> MessageRef<'_> {
        MessageRef::new(self.role, &self.parts)
    }

    /// Who it is from.
    pub fn role(&self) -> Role {
        self.role
    }

    /// The user's name, if one was given.
    pub fn name(&self) -> Option<&str> {
        self.view().name()
    }

    /// The text, which may be empty. That of a tool message is its result.
    pub fn text(&self) -> &str {
        self.view().text()
    }

    /// What the model thought aloud, where the provider shows it.
    pub fn reasoning(&self) -> Option<&str> {
        self.view().reasoning()
    }

    /// The tools that the model asks for, in order.
    pub fn tool_calls(&self) -> impl Iterator<Item = ToolCall<'_>> + Clone {
        self.view().tool_calls()
    }

    /// The result, in a tool message.
    pub fn tool_result(&self) -> Option<ToolResult<'_>> {
        self.view().tool_result()
    }

    /// Every part, in order.
    pub fn parts(&self) -> impl Iterator<Item = Part<'_>> + Clone {
        self.view().parts()
    }

    pub(crate) fn encoded_parts(&self) -> &[u8] {
        &self.parts
    }

    pub(super) fn empty(role: Role) -> Self {
        Self {
            role,
            parts: Vec::new(),
        }
    }

    pub(super) fn with_part(self, part: Part<'_>) -> Self {
        self.with(|out| part.encode(out))
    }

    /// Adds the record that `write` makes, in place of an earlier one if there can be only one.
    fn with(mut self, write: impl FnOnce(&mut Transcript<'_>) -> Result<(), Full>) -> Self {
        let mut record = Vec::new();
        let bytes = Bytes::Growing(&mut record);
        let mut marks = Marks::new(&bytes, u32::MAX as usize - self.parts.len());
        let mut out = Transcript::new(bytes, &mut marks);
        assert!(write(&mut out).is_ok(), "a message must be under 4 GiB");

        let mut place = self.parts.len()..self.parts.len();
        if let Some(&single @ (tag::NAME | tag::TEXT | tag::REASONING)) = out.turn().first() {
            let mut start = 0;
            for old in Records(&self.parts) {
                if old.tag == single {
                    place = start..start + old.size();
                }
                start += old.size();
            }
        }
        self.parts.splice(place, out.turn().iter().copied());
        self
    }
}

impl From<MessageRef<'_>> for Message {
    fn from(view: MessageRef<'_>) -> Self {
        let mut message = Self::empty(view.role);
        if view.sent_text.is_none() && view.sent_media.is_none() {
            message.parts = view.parts.into();
            return message;
        }
        if let Some(name) = view.name() {
            message = message.with_name(name);
        }
        view.parts().fold(message, Self::with_part)
    }
}

impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        self.view() == other.view()
    }
}

impl Eq for Message {}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
