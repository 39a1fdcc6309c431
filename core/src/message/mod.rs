//! Messages and their parts.
//!
//! A [`MessageRef`] is a view into a request, a reply or a stored turn, and exists on every tier.
//! With an allocator, a `Message` is the same thing owned: it can be built, cloned and serialised.

#[cfg(feature = "alloc")]
mod json;
mod media;
#[cfg(feature = "alloc")]
mod owned;
mod part;
#[cfg(feature = "alloc")]
mod shorten;
mod write;

use core::fmt;

use bespeak_syntax::OrBug;
pub(crate) use media::CallMedia;
pub use media::{Attachments, Detail, Media, MediaKind, MediaSource};
#[cfg(feature = "alloc")]
pub use owned::Message;
pub use part::{Part, ProviderState, ToolCall, ToolResult};
#[cfg(feature = "alloc")]
pub(crate) use shorten::Shortening;
pub(crate) use write::{ResultRecords, write_cut_mark, write_text};

use crate::text::as_text;
use crate::transcript::Offset;
use crate::transcript::record::{Record, Records, tag};

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Role {
    /// The application's standing instructions.
    System,
    /// The person, or the program, that asks.
    User,
    /// The model.
    Assistant,
    /// A tool. Such a message holds exactly one [`ToolResult`].
    Tool,
}

impl Role {
    const ALL: [Self; 4] = [Self::System, Self::User, Self::Assistant, Self::Tool];

    /// `system`, `user`, `assistant` or `tool`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
        }
    }

    pub(crate) fn tag(self) -> u8 {
        match self {
            Self::System => tag::SYSTEM,
            Self::User => tag::USER,
            Self::Assistant => tag::ASSISTANT,
            Self::Tool => tag::TOOL,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A borrowed message. It has at most one name, one text and one reasoning, and any number of
/// other [`Part`]s.
#[derive(Clone, Copy)]
pub struct MessageRef<'a> {
    role: Role,
    parts: &'a [u8],
    /// What is sent in place of the text that was said.
    sent_text: Option<&'a [u8]>,
    /// What is sent in place of the media among its parts, which are only those to be stored.
    sent_media: Option<&'a CallMedia<'a>>,
}

impl<'a> MessageRef<'a> {
    pub(crate) fn new(role: Role, parts: &'a [u8]) -> Self {
        Self {
            role,
            parts,
            sent_text: None,
            sent_media: None,
        }
    }

    pub(crate) fn at(turn: &'a [u8], message: Offset) -> Self {
        let record = Records(message.onwards(turn)).next();
        let found = record.and_then(Self::from_record);
        found.or_bug_use(Self::new(Role::User, &[]))
    }

    pub(crate) fn from_record(record: Record<'a>) -> Option<Self> {
        let is_role = |role: &Role| role.tag() == record.tag & !tag::TRANSIENT;
        Some(Self::new(Role::ALL.into_iter().find(is_role)?, record.body))
    }

    pub(crate) fn with_sent_text(self, sent_text: Option<&'a [u8]>) -> Self {
        Self { sent_text, ..self }
    }

    pub(crate) fn with_sent_media(self, sent_media: Option<&'a CallMedia<'a>>) -> Self {
        Self { sent_media, ..self }
    }

    /// Who it is from.
    pub fn role(self) -> Role {
        self.role
    }

    /// The user's name, if one was given.
    pub fn name(self) -> Option<&'a str> {
        Records(self.parts).seek(tag::NAME).map(as_text)
    }

    /// The text, which may be empty. That of a tool message is its result.
    pub fn text(self) -> &'a str {
        if self.role == Role::Tool {
            return self.tool_result().map_or("", |result| result.text());
        }
        let text = self.sent_text.or(Records(self.parts).seek(tag::TEXT));
        as_text(text.unwrap_or_default())
    }

    /// What the model thought aloud, where the provider shows it.
    pub fn reasoning(self) -> Option<&'a str> {
        Records(self.parts).seek(tag::REASONING).map(as_text)
    }

    /// Images, audio and documents.
    pub fn media(self) -> impl Iterator<Item = Media<'a>> + Clone {
        let mut stored = self.bodies(tag::MEDIA).filter_map(Media::decode);
        let mut sent = self.sent_media.map(CallMedia::iter);
        core::iter::from_fn(move || match &mut sent {
            Some(sent) => sent.next(),
            None => stored.next(),
        })
    }

    /// The tools that the model asks for, in order.
    pub fn tool_calls(self) -> impl Iterator<Item = ToolCall<'a>> + Clone {
        self.bodies(tag::CALL).map(ToolCall::decode)
    }

    /// The result, in a tool message.
    pub fn tool_result(self) -> Option<ToolResult<'a>> {
        Records(self.parts).find_map(ToolResult::decode)
    }

    /// What providers need to see again. Each must take only its own.
    pub fn states(self) -> impl Iterator<Item = ProviderState<'a>> + Clone {
        self.bodies(tag::STATE).map(ProviderState::decode)
    }

    /// Every part, in order.
    pub fn parts(self) -> impl Iterator<Item = Part<'a>> + Clone {
        let sent_media = self.sent_media.into_iter().flat_map(CallMedia::iter);
        let own =
            Records(self.parts).filter_map(move |record| match (record.tag, self.sent_text) {
                (tag::TEXT, Some(text)) => Some(Part::Text(as_text(text))),
                (tag::MEDIA, _) if self.sent_media.is_some() => None,
                _ => Part::decode(record),
            });
        sent_media.map(Part::Media).chain(own)
    }

    pub(crate) fn records(self) -> Records<'a> {
        Records(self.parts)
    }

    pub(crate) fn has_media(self) -> bool {
        Records(self.parts).seek(tag::MEDIA).is_some()
    }

    pub(crate) fn has_tool_calls(self) -> bool {
        Records(self.parts).seek(tag::CALL).is_some()
    }

    fn bodies(self, tag: u8) -> impl Iterator<Item = &'a [u8]> + Clone {
        let mut records = Records(self.parts);
        core::iter::from_fn(move || records.seek(tag))
    }
}

impl PartialEq for MessageRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.role == other.role && self.name() == other.name() && self.parts().eq(other.parts())
    }
}

impl Eq for MessageRef<'_> {}

/// A stable form for snapshots and logs: `[role]`, then a line for each part.
impl fmt::Display for MessageRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => write!(f, "[{} {name}]", self.role)?,
            None => write!(f, "[{}]", self.role)?,
        }
        self.parts().try_for_each(|part| write!(f, "\n{part}"))
    }
}

impl fmt::Debug for MessageRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.role)?;
        if let Some(name) = self.name() {
            write!(f, "({name:?})")?;
        }
        f.debug_list().entries(self.parts()).finish()
    }
}

/// The messages among a run of records, with those of the turns of history that are sent whole.
#[derive(Clone)]
pub(crate) struct Messages<'a> {
    records: Records<'a>,
    turn: Records<'a>,
}

impl<'a> Messages<'a> {
    pub(crate) fn new(records: &'a [u8]) -> Self {
        Self {
            records: Records(records),
            turn: Records(&[]),
        }
    }

    /// The messages of one turn of history, whether it is to be sent or not.
    pub(crate) fn of_turn(turn: Record<'a>) -> Self {
        // They follow the version byte.
        Self::new(turn.body.get(1..).or_bug())
    }
}

impl<'a> Iterator for Messages<'a> {
    type Item = MessageRef<'a>;

    fn next(&mut self) -> Option<MessageRef<'a>> {
        loop {
            let record = self.turn.next().or_else(|| self.records.next())?;
            if record.tag == tag::TURN {
                self.turn = Records(record.body.get(1..)?);
            } else if let Some(message) = MessageRef::from_record(record) {
                return Some(message);
            }
        }
    }
}
