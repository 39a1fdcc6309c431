//! Reading and seeding conversations as owned messages.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Archive, Memory, MemoryId, MemoryRef, Page, Store, Turn, Window};
use super::{archive, turn};
use crate::Result;
use crate::error::error;
use crate::message::{Message, Messages, Role};
use crate::transcript::{Bytes, Marks, Transcript};

impl<S: Store> Memory<S> {
    /// What the model would see of a conversation: its window, oldest first.
    pub fn messages(&self, id: impl MemoryId) -> Result<Vec<Message>> {
        read(self.erased(), id.key().as_str())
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
        archive::list(self.archive()?, after, limit)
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
        let mut turns = turns.iter();
        turns.try_for_each(|encoded| self.store.append(&Turn::trusted(key.as_str(), encoded)))
    }

    pub(crate) fn read_window(&self, conversation: &str, window: Window) -> Result<Vec<Message>> {
        let mut memory = Memory::inline(&self.store);
        memory.policy.set_window(window);
        read(memory.erased(), conversation)
    }

    fn archive(&self) -> Result<&dyn Archive> {
        let archive = self.store.archive();
        archive.ok_or_else(|| error!(Unsupported, "this store cannot list or page"))
    }
}

fn read(memory: MemoryRef<'_>, conversation: &str) -> Result<Vec<Message>> {
    let mut buffer = Vec::new();
    let bytes = Bytes::Growing(&mut buffer);
    let mut marks = Marks::new(&bytes, usize::MAX);
    let mut transcript = Transcript::new(bytes, &mut marks);
    memory.load(conversation, transcript.reborrow())?;
    Ok(Messages::new(transcript.history())
        .map(Message::from)
        .collect())
}
