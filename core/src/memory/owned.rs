//! Reading and seeding conversations as owned messages.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Archive, Memory, MemoryId, MemoryRef, Page, Store, Turn, Turns, Window};
use super::{archive, turn};
use crate::Result;
use crate::error::error;
use crate::message::{Message, Messages, Role};
use crate::transcript::{Bytes, Marks, Transcript};

impl<S: Store> Memory<S> {
    /// What the model would see of a conversation: its summary if it has one, and its window,
    /// oldest first.
    pub fn messages(&self, id: impl MemoryId) -> Result<Vec<Message>> {
        history(self.erased(), id.key().as_str()).map(messages_of)
    }

    /// Everything that the store has of a conversation, oldest first.
    pub fn all_messages(&self, id: impl MemoryId) -> Result<Vec<Message>> {
        self.read_window(id.key().as_str(), Window::Messages(usize::MAX))
    }

    /// At most `turns` turns from before the position `before`, or else the newest ones.
    /// The store must be an [`Archive`].
    pub fn page(&self, id: impl MemoryId, before: Option<u64>, turns: usize) -> Result<Page> {
        Page::read(self.archive()?, id.key().as_str(), before, turns)
    }

    /// At most `limit` ids of conversations, in order, from after the id `after`.
    /// The store must be an [`Archive`].
    pub fn conversations(&self, after: Option<&str>, limit: usize) -> Result<Vec<String>> {
        let archive = self.archive()?;
        #[cfg_attr(not(feature = "std"), expect(unused_mut))]
        let mut ids = archive::list(archive, after, limit)?;
        #[cfg(feature = "std")]
        while let Some(last) = ids.last().cloned()
            && ids.iter().any(|id| self.policy.compaction.reserves(id))
        {
            ids.retain(|id| !self.policy.compaction.reserves(id));
            ids.extend(archive::list(archive, Some(&last), limit - ids.len())?);
        }
        Ok(ids)
    }

    /// Adds messages to the end of a conversation, a turn at a time.
    ///
    /// They must be whole turns: each opens with the user and ends with an answer, and the results of
    /// tool calls follow those calls in order. If one is not, nothing is stored.
    pub fn seed(&self, id: impl MemoryId, messages: &[Message]) -> Result<()> {
        let continues = |a: &Message, b: &Message| a.role() == Role::User || b.role() != Role::User;
        let turns: Vec<_> = messages.chunk_by(continues).map(turn::encode).collect();
        for (number, encoded) in (1..).zip(&turns) {
            if let Some(fault) = turn::fault(&encoded[1..]) {
                return Err(error!(InvalidInput, "turn {number} of the seed {fault}"));
            }
        }
        let key = id.key();
        #[cfg(feature = "std")]
        self.policy.compaction.check_id(key.as_str())?;
        let mut turns = turns.iter();
        turns.try_for_each(|encoded| {
            self.store
                .append_turn(&Turn::trusted(key.as_str(), encoded))
        })
    }

    pub(crate) fn read_window(&self, conversation: &str, window: Window) -> Result<Vec<Message>> {
        self.history_in(conversation, window).map(messages_of)
    }

    /// The `TURN` records in a plain `window`, whatever this memory's own settings.
    pub(super) fn history_in(&self, conversation: &str, window: Window) -> Result<Vec<u8>> {
        let mut memory = Memory::inline(&self.store);
        memory.policy.set_window(window);
        history(memory.erased(), conversation)
    }

    fn archive(&self) -> Result<&dyn Archive> {
        let archive = self.store.archive();
        archive.ok_or_else(|| error!(Unsupported, "this store cannot list or page"))
    }
}

fn history(memory: MemoryRef<'_>, conversation: &str) -> Result<Vec<u8>> {
    let mut buffer = Vec::new();
    let bytes = Bytes::Growing(&mut buffer);
    let mut marks = Marks::new(&bytes, usize::MAX);
    let mut transcript = Transcript::new(bytes, &mut marks);
    memory.inspect(conversation, transcript.reborrow())?;
    let len = transcript.history().len();
    buffer.drain(..buffer.len() - len);
    Ok(buffer)
}

fn messages_of(history: Vec<u8>) -> Vec<Message> {
    Messages::new(&history).map(Message::from).collect()
}
