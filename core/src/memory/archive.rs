//! Looking through a store, beyond the window.

#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};
use core::fmt;

use super::Turn;
use crate::Result;
#[cfg(feature = "alloc")]
use crate::message::Message;

/// A [`Store`](super::Store) that can list its conversations and page through one.
pub trait Archive {
    /// Pushes the ids that come after [`Listing::after`], in the order of their bytes.
    fn list(&self, listing: &mut Listing<'_>) -> Result<()>;

    /// Pushes the turns that come before [`Paging::before`], **newest first**.
    fn page(&self, paging: &mut Paging<'_>) -> Result<()>;
}

/// Takes the ids of conversations from an [`Archive`].
pub struct Listing<'a> {
    pub(super) after: Option<&'a str>,
    pub(super) left: usize,
    pub(super) take: &'a mut dyn FnMut(&str),
}

impl<'a> Listing<'a> {
    /// The last id of the previous page.
    pub fn after(&self) -> Option<&'a str> {
        self.after
    }

    /// How many more ids are wanted.
    pub fn limit(&self) -> usize {
        self.left
    }

    /// Offers an id, and tells whether another is wanted.
    pub fn push(&mut self, conversation: &str) -> bool {
        if self.left > 0 {
            self.left -= 1;
            (self.take)(conversation);
        }
        self.left > 0
    }
}

/// Takes a page of turns from an [`Archive`].
///
/// A turn's position is any number that grows with each turn of the conversation and never changes.
pub struct Paging<'a> {
    pub(super) conversation: &'a str,
    pub(super) before: Option<u64>,
    pub(super) left: usize,
    pub(super) take: &'a mut dyn FnMut(u64, Turn<'_>),
}

impl<'a> Paging<'a> {
    /// Which conversation to read.
    pub fn conversation(&self) -> &'a str {
        self.conversation
    }

    /// The position of the oldest turn of the previous page.
    pub fn before(&self) -> Option<u64> {
        self.before
    }

    /// How many more turns are wanted.
    pub fn limit(&self) -> usize {
        self.left
    }

    /// Offers an encoded turn, and tells whether an older one is wanted.
    pub fn push(&mut self, position: u64, encoded: &[u8]) -> Result<bool> {
        if self.left > 0 {
            self.left -= 1;
            (self.take)(position, Turn::decode(self.conversation, encoded)?);
        }
        Ok(self.left > 0)
    }

    /// Offers a turn as its messages, oldest first, and tells whether an older one is wanted.
    #[cfg(feature = "alloc")]
    pub fn push_messages(&mut self, position: u64, messages: &[Message]) -> Result<bool> {
        self.push(position, &super::turn::encode(messages))
    }
}

impl fmt::Debug for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listing").finish_non_exhaustive()
    }
}

impl fmt::Debug for Paging<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Paging").finish_non_exhaustive()
    }
}

/// Some turns of a conversation.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    messages: Vec<Message>,
    older: Option<u64>,
}

#[cfg(feature = "alloc")]
impl Page {
    /// The messages, oldest first.
    pub fn messages(&self) -> &[Message] {
        &self.messages
    }

    /// What to pass as `before` for the next page, if there is one.
    pub fn older(&self) -> Option<u64> {
        self.older
    }

    pub(super) fn read(
        archive: &dyn Archive,
        conversation: &str,
        before: Option<u64>,
        turns: usize,
    ) -> Result<Self> {
        let turns = turns.max(1);
        let mut found: Vec<(u64, Vec<Message>)> = Vec::new();
        archive.page(&mut Paging {
            conversation,
            before,
            // One more tells whether there is another page.
            left: turns.saturating_add(1),
            take: &mut |position, turn| {
                found.push((position, turn.messages().map(Message::from).collect()));
            },
        })?;
        let has_more = found.len() > turns;
        found.truncate(turns);
        Ok(Self {
            older: found.last().map(|turn| turn.0).filter(|_| has_more),
            messages: found.into_iter().rev().flat_map(|turn| turn.1).collect(),
        })
    }
}

#[cfg(feature = "alloc")]
pub(super) fn list(
    archive: &dyn Archive,
    after: Option<&str>,
    limit: usize,
) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    if limit > 0 {
        archive.list(&mut Listing {
            after,
            left: limit,
            take: &mut |id| ids.push(id.into()),
        })?;
    }
    Ok(ids)
}
