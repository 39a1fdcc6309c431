//! Keeping paused turns beside the conversations that they belong to.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;
use core::hash::{BuildHasher, Hasher};
use std::hash::RandomState;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::error::error;
use crate::pause::Paused;
use crate::pause::format::{Names, flag};
use crate::{Error, Result};

/// A [`Store`](super::Store) that can keep paused turns. An entry is an id, a conversation, a revision
/// and bytes, which the journal need not look inside.
///
/// Claiming a turn is a [`swap`](Self::swap) of its entry, so of two processes that resume it at once
/// only one goes on. Check your own with `bespeak::testing::check_store`.
pub trait Journal {
    /// Makes the change if the entry is as it expects, in one atomic and durable step. Returns whether
    /// it did.
    fn swap(&self, swap: &Swap<'_>) -> Result<bool>;

    /// Pushes the entries that `entries` asks for, in the order of the bytes of their ids.
    fn entries(&self, entries: &mut Entries<'_>) -> Result<()>;
}

/// A change to one entry of a [`Journal`].
#[derive(Clone, Copy, Debug)]
pub struct Swap<'a> {
    id: &'a str,
    conversation: &'a str,
    expected: Option<u64>,
    bytes: Option<&'a [u8]>,
}

impl<'a> Swap<'a> {
    /// The entry's key: 32 hexadecimal digits, unique among all conversations.
    pub fn id(&self) -> &'a str {
        self.id
    }

    /// The conversation that the entry belongs to, which never changes.
    pub fn conversation(&self) -> &'a str {
        self.conversation
    }

    /// The revision that the entry must have, or `None` if there must be no entry.
    pub fn expected(&self) -> Option<u64> {
        self.expected
    }

    /// The entry's new revision and bytes, or `None` to remove it. Revisions count up from 1.
    pub fn replacement(&self) -> Option<(u64, &'a [u8])> {
        let revision = self.expected.unwrap_or(0) + 1;
        self.bytes.map(|bytes| (revision, bytes))
    }
}

/// Takes entries from a [`Journal`].
pub struct Entries<'a> {
    conversation: Option<&'a str>,
    after: Option<&'a str>,
    limit: usize,
    found: Vec<Found>,
}

/// An entry that a journal gave. One that cannot be read can still be passed over, or removed.
pub(super) struct Found {
    pub(super) id: String,
    revision: u64,
    pub(super) turn: Result<Paused>,
}

impl<'a> Entries<'a> {
    /// Whose entries are wanted, or `None` for those of all conversations.
    pub fn conversation(&self) -> Option<&'a str> {
        self.conversation
    }

    /// The last id of the previous page.
    pub fn after(&self) -> Option<&'a str> {
        self.after
    }

    /// How many more entries are wanted. It may be `usize::MAX`.
    pub fn limit(&self) -> usize {
        self.limit - self.found.len()
    }

    /// Offers an entry, and tells whether another is wanted.
    pub fn push(&mut self, id: &str, revision: u64, bytes: &[u8]) -> bool {
        if self.limit() > 0 {
            let unreadable = |why| error!(Store, "the entry {id} cannot be read: {why}");
            self.found.push(Found {
                id: id.into(),
                revision,
                turn: Paused::from_bytes(bytes).map_err(unreadable),
            });
        }
        self.limit() > 0
    }
}

impl fmt::Debug for Entries<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entries").finish_non_exhaustive()
    }
}

impl dyn Journal + '_ {
    pub(super) fn read(
        &self,
        conversation: Option<&str>,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<Found>> {
        let mut entries = Entries {
            conversation,
            after,
            limit,
            found: Vec::new(),
        };
        if limit > 0 {
            self.entries(&mut entries)?;
        }
        Ok(entries.found)
    }

    /// Writes `turn` over the revision that it was made from, and makes it the next one. If the entry
    /// has changed since, the error is a `Conflict`.
    pub(crate) fn write(&self, turn: &mut Paused, is_running: bool) -> Result<()> {
        let before = turn.saved().head();
        if before.revision >= i64::MAX as u64 {
            return Err(conflict());
        }
        turn.change_head(|head| {
            head.revision += 1;
            head.saved_at = millis_since_1970();
            head.set(flag::IS_RUNNING, is_running);
        });
        let written = self.apply(turn.saved().names(), before.revision, Some(turn.as_bytes()));
        written.inspect_err(|_| turn.change_head(|head| *head = before))
    }

    pub(crate) fn remove(&self, turn: &Paused) -> Result<()> {
        self.apply(turn.saved().names(), turn.saved().head().revision, None)
    }

    pub(super) fn remove_found(&self, conversation: &str, found: &Found) -> Result<()> {
        let names = Names {
            id: &found.id,
            conversation,
            ..Names::default()
        };
        self.apply(names, found.revision, None)
    }

    /// Ends the turn whose entry is `turn`, which `append` adds to history.
    pub(crate) fn finish(
        &self,
        turn: &mut Paused,
        append: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        turn.change_head(|head| head.set(flag::IS_ENDING, true));
        // Fails if another process has taken the turn over, which will then store it.
        self.write(turn, true)?;
        append()?;
        // An entry that stays is harmless: whoever takes it over finds the turn in history.
        let _ = self.remove(turn);
        Ok(())
    }

    fn apply(&self, names: Names<'_>, revision: u64, bytes: Option<&[u8]>) -> Result<()> {
        let swap = Swap {
            id: names.id,
            conversation: names.conversation,
            expected: (revision > 0).then_some(revision),
            bytes,
        };
        match crate::nesting::without_cancel(|| self.swap(&swap))? {
            true => Ok(()),
            false => Err(conflict()),
        }
    }
}

pub(crate) fn conflict() -> Error {
    error!(
        Conflict,
        "the paused turn has already been resumed or ended"
    )
}

/// It begins with the time, so that a journal lists the oldest turn first.
pub(crate) fn new_turn_id() -> String {
    let random = || RandomState::new().build_hasher().finish();
    let (time, more) = (millis_since_1970(), random() as u16);
    alloc::format!("{time:012x}{more:04x}{:016x}", random())
}

fn millis_since_1970() -> u64 {
    let time = SystemTime::now().duration_since(UNIX_EPOCH);
    time.map_or(0, |time| time.as_millis() as u64)
}
