//! Conversations: where they are kept, and how much of them the model sees.
//!
//! ```
//! use bespeak::memory::Memory;
//! use bespeak::message::Message;
//!
//! let memory = Memory::in_process().last_messages(10);
//! memory.seed("ada", &[Message::user("I am Ada."), Message::assistant("Hello, Ada!")])?;
//! assert_eq!(memory.messages("ada")?.len(), 2);
//! memory.clear("ada")?;
//! # Ok::<(), bespeak::Error>(())
//! ```

mod archive;
#[cfg(feature = "std")]
mod compact;
mod fixed;
#[cfg(feature = "alloc")]
mod flow;
#[cfg(feature = "alloc")]
mod flow_log;
mod id;
#[cfg(feature = "std")]
mod in_process;
#[cfg(feature = "std")]
mod in_process_ages;
#[cfg(feature = "std")]
mod in_process_journal;
#[cfg(feature = "std")]
mod journal;
#[cfg(feature = "alloc")]
mod owned;
mod paused;
mod store;
mod turn;
mod window;

#[cfg(feature = "std")]
use alloc::sync::Arc;
use core::fmt;

#[cfg(feature = "alloc")]
pub use archive::Page;
pub use archive::{Archive, Listing, Paging};
#[cfg(feature = "std")]
pub use compact::Summariser;
#[cfg(feature = "std")]
use compact::{Compaction, Purpose};
pub use fixed::FixedStore;
#[cfg(feature = "alloc")]
pub use flow::Flow;
#[cfg(feature = "alloc")]
pub(crate) use flow_log::FlowLog;
pub(crate) use id::Key;
pub use id::MemoryId;
#[cfg(feature = "std")]
pub use in_process::{Dropped, InProcessStore};
#[cfg(feature = "std")]
pub use journal::{Entries, Journal, Swap};
#[cfg(feature = "std")]
pub(crate) use journal::{conflict, new_turn_id};
pub use store::{Load, Store};
pub use turn::Turn;
pub(crate) use turn::{check_messages, parts_fault};
pub use window::{Window, estimate_tokens};

use crate::Result;
use crate::message::MessageRef;
use crate::transcript::Transcript;

/// The id of the one conversation that `#[memory]` methods share. It is refused as a
/// `#[memory_id]`, so that no user can join that conversation by choosing a name.
pub const SHARED: &str = "bespeak:shared";

/// Closes a turn that failed, so that history never ends with a question or a tool result.
pub(crate) const FAILURE_NOTE: &str =
    "(This turn ended with an error, before an answer was given.)";

/// A store with a window. It is a cheap handle: the application and its tools keep clones to read,
/// seed and clear conversations.
#[derive(Clone)]
pub struct Memory<S = AnyStore> {
    store: S,
    policy: Policy,
}

#[derive(Clone, Default)]
pub(crate) struct Policy {
    window: Window,
    /// Set with a window that may count tokens, so that other programs do not link the counting.
    weigh: Option<fn(&Policy, MessageRef<'_>) -> usize>,
    #[cfg(feature = "std")]
    window_for: Option<Callback<Window>>,
    #[cfg(feature = "std")]
    count_tokens: Option<Callback<usize>>,
    #[cfg(feature = "std")]
    compaction: Compaction,
}

impl Policy {
    fn set_window(&mut self, window: Window) {
        self.window = window;
        self.weigh = Some(Self::tokens);
    }

    #[cfg_attr(not(feature = "std"), expect(unused_variables))]
    fn window_of(&self, conversation: &str) -> Window {
        #[cfg(feature = "std")]
        if let Some(choose) = &self.window_for {
            return choose(conversation);
        }
        self.window
    }

    fn tokens(&self, message: MessageRef<'_>) -> usize {
        #[cfg(feature = "std")]
        if let Some(count) = self.count_tokens.as_deref() {
            return window::weigh(message, count);
        }
        window::weigh(message, &estimate_tokens)
    }
}

#[cfg(feature = "std")]
type Callback<T> = Arc<dyn Fn(&str) -> T + Send + Sync>;

/// The store of a plain [`Memory`], whatever its type. It needs `std`.
#[derive(Clone)]
pub struct AnyStore {
    #[cfg(feature = "std")]
    store: Arc<dyn Store + Send + Sync>,
    #[cfg(not(feature = "std"))]
    _never: core::convert::Infallible,
}

#[cfg(feature = "std")]
impl Memory {
    /// Keeps conversations in `store`.
    pub fn new(store: impl Store + Send + Sync + 'static) -> Self {
        Memory::inline(AnyStore {
            store: Arc::new(store),
        })
    }

    /// Keeps conversations in an [`InProcessStore`] with its default bounds.
    pub fn in_process() -> Self {
        Self::new(InProcessStore::new())
    }
}

impl<S: Store> Memory<S> {
    /// Keeps conversations in `store`, without allocating. Give a reference to keep a handle.
    pub fn inline(store: S) -> Self {
        Self {
            store,
            policy: Policy::default(),
        }
    }

    /// Shows the model the last `count` stored messages, in whole turns. The default is 20.
    #[must_use]
    pub fn last_messages(mut self, count: usize) -> Self {
        self.policy.window = Window::Messages(count);
        self
    }

    /// Shows the model the last `count` tokens, in whole turns. They are counted by
    /// [`estimate_tokens`] unless there is a `token_counter`.
    #[must_use]
    pub fn last_tokens(mut self, count: usize) -> Self {
        self.policy.set_window(Window::Tokens(count));
        self
    }

    /// Counts the tokens of a text with your own tokenizer.
    #[cfg(feature = "std")]
    #[must_use]
    pub fn token_counter(mut self, count: impl Fn(&str) -> usize + Send + Sync + 'static) -> Self {
        self.policy.count_tokens = Some(Arc::new(count));
        self
    }

    /// Chooses the window for each conversation, by its id.
    #[cfg(feature = "std")]
    #[must_use]
    pub fn window_for(mut self, choose: impl Fn(&str) -> Window + Send + Sync + 'static) -> Self {
        self.policy.window_for = Some(Arc::new(choose));
        self.policy.weigh = Some(Policy::tokens);
        self
    }

    /// Forgets a conversation. A memory with a summariser forgets its summary too.
    pub fn clear(&self, id: impl MemoryId) -> Result<()> {
        let key = id.key();
        #[cfg(feature = "std")]
        self.clear_paused_turns(key.as_str())?;
        self.store.clear(key.as_str())?;
        #[cfg(feature = "std")]
        (self.policy.compaction).clear_marks(&self.store, key.as_str())?;
        Ok(())
    }

    /// The store.
    pub fn store(&self) -> &S {
        &self.store
    }

    pub(crate) fn erased(&self) -> MemoryRef<'_> {
        MemoryRef {
            store: &self.store,
            policy: &self.policy,
        }
    }
}

impl<S> fmt::Debug for Memory<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory")
            .field("window", &self.policy.window)
            .finish_non_exhaustive()
    }
}

/// A [`Memory`] without its type.
#[derive(Clone, Copy)]
pub(crate) struct MemoryRef<'a> {
    pub(crate) store: &'a dyn Turns,
    policy: &'a Policy,
}

/// All that a service needs of a [`Store`], so that the rest of it is linked only where it is called.
pub(crate) trait Turns {
    fn load_turns(&self, load: &mut Load<'_>) -> Result<()>;
    fn append_turn(&self, turn: &Turn<'_>) -> Result<()>;
    #[cfg(feature = "std")]
    fn as_store(&self) -> &dyn Store;
}

impl<S: Store> Turns for S {
    fn load_turns(&self, load: &mut Load<'_>) -> Result<()> {
        self.load(load)
    }

    /// A store that heeds `Cancel` would otherwise lose the record of a call that was stopped.
    fn append_turn(&self, turn: &Turn<'_>) -> Result<()> {
        #[cfg(feature = "std")]
        return crate::nesting::without_cancel(|| self.append(turn));
        #[cfg(not(feature = "std"))]
        self.append(turn)
    }

    #[cfg(feature = "std")]
    fn as_store(&self) -> &dyn Store {
        self
    }
}

impl MemoryRef<'_> {
    /// Loads what a call sends of the conversation as the history of `transcript`.
    pub(crate) fn load(self, conversation: &str, transcript: Transcript<'_>) -> Result<()> {
        #[cfg(feature = "std")]
        if let Some(load) = self.policy.compaction.load {
            return load(self, conversation, Purpose::Call, transcript);
        }
        self.load_window(conversation, transcript)
    }

    /// Like [`load`](Self::load), but it asks no summariser and writes nothing.
    #[cfg(feature = "alloc")]
    fn inspect(self, conversation: &str, transcript: Transcript<'_>) -> Result<()> {
        #[cfg(feature = "std")]
        if let Some(load) = self.policy.compaction.load {
            return load(self, conversation, Purpose::Inspection, transcript);
        }
        self.load_window(conversation, transcript)
    }

    fn load_window(self, conversation: &str, transcript: Transcript<'_>) -> Result<()> {
        let window = self.policy.window_of(conversation);
        let weigh = |message: MessageRef<'_>| {
            (self.policy.weigh).map_or(0, |weigh| weigh(self.policy, message))
        };
        let meter = window::Meter::new(window, &weigh);
        self.store
            .load_turns(&mut Load::new(conversation, transcript, meter))
    }
}

#[cfg(feature = "std")]
impl Store for AnyStore {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        self.store.load(load)
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        self.store.append(turn)
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.store.clear(conversation)
    }

    fn evicts(&self) -> bool {
        self.store.evicts()
    }

    fn archive(&self) -> Option<&dyn Archive> {
        self.store.archive()
    }

    fn journal(&self) -> Option<&dyn Journal> {
        self.store.journal()
    }
}

impl fmt::Debug for AnyStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyStore").finish_non_exhaustive()
    }
}
