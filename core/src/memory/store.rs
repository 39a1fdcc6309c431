use core::fmt;

use super::window::Meter;
use super::{Archive, Turn};
use crate::Result;
use crate::transcript::{Transcript, copy};

/// Where conversations are kept. A store moves whole turns, and need not look inside them.
///
/// Check your own with `bespeak::testing::check_store`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a store",
    note = "a constructor such as `SqliteStore::open(…)` returns a `Result`: add `?`"
)]
pub trait Store {
    /// Pushes the conversation's turns, **newest first**, until `load` wants no more.
    fn load(&self, load: &mut Load<'_>) -> Result<()>;

    /// Adds a turn to the end of its conversation: all of it or, with an error, none of it.
    fn append(&self, turn: &Turn<'_>) -> Result<()>;

    /// Forgets a conversation. One that does not exist is no error.
    fn clear(&self, conversation: &str) -> Result<()>;

    /// Whether turns can vanish without being cleared, to make room or with time.
    fn evicts(&self) -> bool {
        false
    }

    /// `Some(self)` if the store can list and page.
    fn archive(&self) -> Option<&dyn Archive> {
        None
    }

    /// `Some(self)` if the store can keep paused turns.
    #[cfg(feature = "std")]
    fn journal(&self) -> Option<&dyn super::Journal> {
        None
    }
}

crate::forward_through_pointers!(Store {
    fn load(&self, load: &mut Load<'_>) -> Result<()>;
    fn append(&self, turn: &Turn<'_>) -> Result<()>;
    fn clear(&self, conversation: &str) -> Result<()>;
    fn evicts(&self) -> bool;
    fn archive(&self) -> Option<&dyn Archive>;
    #[cfg(feature = "std")]
    fn journal(&self) -> Option<&dyn super::Journal>;
});

/// Takes a conversation's turns from a [`Store`], newest first, until the window is full.
///
/// Each `push` checks the turn, and tells whether an older one is wanted.
pub struct Load<'a> {
    conversation: &'a str,
    transcript: Transcript<'a>,
    meter: Meter<'a>,
    is_full: bool,
}

impl<'a> Load<'a> {
    pub(super) fn new(conversation: &'a str, transcript: Transcript<'a>, meter: Meter<'a>) -> Self {
        Self {
            conversation,
            transcript,
            meter,
            is_full: false,
        }
    }

    /// Which conversation to load.
    pub fn conversation(&self) -> &'a str {
        self.conversation
    }

    /// The most turns that can still be taken. It may be `usize::MAX`, so fetch in batches.
    pub fn max_turns(&self) -> usize {
        if self.is_full {
            0
        } else {
            self.meter.max_turns()
        }
    }

    /// Offers a turn as [`Turn::encoded`] gave it.
    pub fn push(&mut self, encoded: &[u8]) -> Result<bool> {
        self.push_with(encoded.len(), &mut |room| {
            copy(room, encoded);
            Ok(())
        })
    }

    /// Offers an encoded turn of `len` bytes, which `fill` reads straight into place. It is not
    /// called if there is no room.
    pub fn push_with(
        &mut self,
        len: usize,
        fill: &mut dyn FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<bool> {
        self.admit(len, &mut |room| {
            fill(room)?;
            Turn::check(room)
        })
    }

    /// Like [`push`](Self::push), for bytes that were taken from a [`Turn`] and have not left the
    /// process since, and so need no second check.
    pub(super) fn push_trusted(&mut self, encoded: &[u8]) -> Result<bool> {
        self.admit(encoded.len(), &mut |room| {
            copy(room, encoded);
            Ok(())
        })
    }

    #[inline(never)]
    fn admit(&mut self, len: usize, fill: &mut dyn FnMut(&mut [u8]) -> Result<()>) -> Result<bool> {
        // After a turn that was left out, an older one would leave a hole.
        if core::mem::replace(&mut self.is_full, true) {
            return Ok(false);
        }
        let Some(room) = self.transcript.prepend_history(len) else {
            return Ok(false);
        };
        let filled = fill(room);
        let turn = Turn::trusted(self.conversation, room);
        match filled.is_ok() && self.meter.admit(turn.messages()) {
            true => self.is_full = self.meter.max_turns() == 0,
            false => self.transcript.shed_oldest(),
        }
        filled.map(|()| !self.is_full)
    }

    /// Offers a turn as its messages, oldest first.
    #[cfg(feature = "alloc")]
    pub fn push_messages(&mut self, messages: &[crate::message::Message]) -> Result<bool> {
        self.push(&super::turn::encode(messages))
    }
}

impl fmt::Debug for Load<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Load")
            .field("conversation", &self.conversation)
            .finish_non_exhaustive()
    }
}
