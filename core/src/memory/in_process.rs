use alloc::boxed::Box;
use alloc::collections::{BTreeMap, VecDeque};
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::ops::Bound;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bespeak_syntax::OrBug;

use super::in_process_ages::Ages;
use super::in_process_journal::InProcessJournal;
use super::{Archive, Journal, Listing, Load, Paging, Store, Turn};
use crate::Result;

/// Conversations in this process's memory, within bounds. The newest turn is always kept, and so is
/// a paused turn until it is resumed, abandoned or [expired](super::Memory::expire_paused_turns).
///
/// ```
/// use bespeak::memory::{InProcessStore, Memory};
///
/// let store = InProcessStore::new()
///     .with_max_conversations(500)
///     .on_drop(|dropped| eprintln!("forgot {} turns of {}", dropped.turns(), dropped.conversation()));
/// let memory = Memory::new(store);
/// ```
pub struct InProcessStore {
    state: Mutex<State>,
    journal: InProcessJournal,
    max_conversations: usize,
    max_bytes: usize,
    max_conversation_bytes: usize,
    on_drop: Option<Box<Observer>>,
}

type Observer = dyn Fn(&Dropped) + Send + Sync;

/// Turns that an [`InProcessStore`] dropped to stay within its bounds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dropped {
    conversation: String,
    turns: usize,
    is_whole: bool,
}

impl Dropped {
    /// Whose turns they were.
    pub fn conversation(&self) -> &str {
        &self.conversation
    }

    /// How many of its oldest turns were dropped.
    pub fn turns(&self) -> usize {
        self.turns
    }

    /// Whether nothing of the conversation is left.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }
}

#[derive(Default)]
struct State {
    conversations: BTreeMap<Arc<str>, Conversation>,
    ages: Ages,
    bytes: usize,
    next_position: u64,
}

#[derive(Default)]
struct Conversation {
    turns: VecDeque<(u64, Box<[u8]>)>,
    bytes: usize,
}

impl InProcessStore {
    /// An empty store for 10,000 conversations and 256 MiB, with 4 MiB for each conversation.
    pub fn new() -> Self {
        Self {
            state: Mutex::default(),
            journal: InProcessJournal::default(),
            max_conversations: 10_000,
            max_bytes: 256 << 20,
            max_conversation_bytes: 4 << 20,
            on_drop: None,
        }
    }

    /// Beyond this many conversations, the one that was idle longest is dropped.
    #[must_use]
    pub fn with_max_conversations(mut self, count: usize) -> Self {
        self.max_conversations = count;
        self
    }

    /// Beyond this many bytes in all, the conversation that was idle longest is dropped.
    #[must_use]
    pub fn with_max_bytes(mut self, bytes: usize) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// Beyond this many bytes, a conversation loses its oldest turns.
    #[must_use]
    pub fn with_max_conversation_bytes(mut self, bytes: usize) -> Self {
        self.max_conversation_bytes = bytes;
        self
    }

    /// Calls `observer` with whatever is dropped.
    #[must_use]
    pub fn on_drop(mut self, observer: impl Fn(&Dropped) + Send + Sync + 'static) -> Self {
        self.on_drop = Some(Box::new(observer));
        self
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        // Only a caller's token counter can panic under the lock, and loading changes nothing.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for InProcessStore {
    fn default() -> Self {
        Self::new()
    }
}

impl State {
    fn take(&mut self, id: &str) -> Option<Conversation> {
        let conversation = self.conversations.remove(id)?;
        self.bytes -= id.len() + conversation.bytes;
        self.ages.remove(conversation.turns.back()?.0);
        Some(conversation)
    }

    /// Adds a turn, and returns how many old ones it pushed out of its conversation.
    fn push(&mut self, turn: &Turn<'_>, max_bytes: usize) -> usize {
        let position = self.next_position;
        self.next_position += 1;
        let known = self.conversations.get_mut(turn.conversation());
        let newest = known.as_ref().and_then(|known| known.turns.back());
        let id = newest.and_then(|newest| self.ages.remove(newest.0));
        let (id, conversation) = match id.zip(known) {
            Some(found) => found,
            None => {
                let id = Arc::<str>::from(turn.conversation());
                self.bytes += id.len();
                (Arc::clone(&id), self.conversations.entry(id).or_default())
            }
        };
        self.ages.push(position, id);
        self.bytes -= conversation.bytes;
        conversation.bytes += turn.encoded().len();
        conversation
            .turns
            .push_back((position, turn.encoded().into()));
        let trimmed = conversation.trim(max_bytes);
        self.bytes += conversation.bytes;
        trimmed
    }

    fn newest_first(&self, id: &str) -> impl Iterator<Item = &(u64, Box<[u8]>)> {
        let conversation = self.conversations.get(id).into_iter();
        conversation.flat_map(|conversation| conversation.turns.iter().rev())
    }
}

impl Conversation {
    /// Drops the oldest turns down to `max_bytes`, and returns how many.
    fn trim(&mut self, max_bytes: usize) -> usize {
        let before = self.turns.len();
        while self.bytes > max_bytes && self.turns.len() > 1 {
            self.bytes -= self.turns.pop_front().map(|turn| turn.1.len()).or_bug();
        }
        before - self.turns.len()
    }
}

impl Store for InProcessStore {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        for (_, turn) in self.lock().newest_first(load.conversation()) {
            if !load.push_trusted(turn)? {
                break;
            }
        }
        Ok(())
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let mut dropped = Vec::new();
        let mut report = |conversation: &str, turns, is_whole| {
            if turns > 0 && self.on_drop.is_some() {
                dropped.push(Dropped {
                    conversation: conversation.into(),
                    turns,
                    is_whole,
                });
            }
        };

        let mut state = self.lock();
        let trimmed = state.push(turn, self.max_conversation_bytes.min(self.max_bytes));
        report(turn.conversation(), trimmed, false);

        while state.conversations.len() > 1
            && (state.conversations.len() > self.max_conversations || state.bytes > self.max_bytes)
            && let Some(idlest) = state.ages.pop_idlest()
        {
            let turns = state.take(&idlest).map(|taken| taken.turns.len()).or_bug();
            report(&idlest, turns, true);
        }

        // Unlocked, so that the observer may use the store.
        drop(state);
        if let Some(observer) = &self.on_drop {
            dropped.iter().for_each(observer);
        }
        Ok(())
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.lock().take(conversation);
        Ok(())
    }

    fn evicts(&self) -> bool {
        true
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }

    fn journal(&self) -> Option<&dyn Journal> {
        Some(&self.journal)
    }
}

impl Archive for InProcessStore {
    fn list(&self, listing: &mut Listing<'_>) -> Result<()> {
        let start = listing.after().map_or(Bound::Unbounded, Bound::Excluded);
        let state = self.lock();
        for (id, _) in state
            .conversations
            .range::<str, _>((start, Bound::Unbounded))
        {
            if !listing.push(id) {
                break;
            }
        }
        Ok(())
    }

    fn page(&self, paging: &mut Paging<'_>) -> Result<()> {
        let before = paging.before().unwrap_or(u64::MAX);
        for (position, turn) in self.lock().newest_first(paging.conversation()) {
            if *position < before && !paging.push(*position, turn)? {
                break;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for InProcessStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InProcessStore")
            .field("max_conversations", &self.max_conversations)
            .field("max_bytes", &self.max_bytes)
            .finish_non_exhaustive()
    }
}
