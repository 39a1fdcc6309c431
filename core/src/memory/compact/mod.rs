//! What a [`Memory`] can do for a conversation that outgrows its window, instead of dropping one turn
//! at a time: shorten old tool results, move the window in steps, and summarise what leaves it.
//!
//! None of it changes a stored turn. A step only records a [`Mark`], which says where the window
//! now begins and holds the summary of all before that.

mod attempts;
mod mark;
mod summariser;
mod turns;
mod view;

use alloc::string::String;
use alloc::sync::Arc;

pub use summariser::Summariser;
use view::View;

use super::{Memory, MemoryId, MemoryRef, Store};
use crate::Result;
use crate::error::error;
use crate::transcript::Transcript;

#[derive(Clone, Default)]
pub(super) struct Compaction {
    /// Set with any of the others, so that a program that uses none does not link their code.
    pub(super) load: Option<Loader>,
    max_result_bytes: Option<usize>,
    moves_in_steps: bool,
    summariser: Option<Arc<Summariser>>,
}

type Loader = fn(MemoryRef<'_>, &str, Purpose, Transcript<'_>) -> Result<()>;

/// Why a window is loaded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// To send it. That may first take a step, and ask the summariser.
    Call,
    /// To show it to the application. Nothing is asked or written.
    Inspection,
}

impl<S: Store> Memory<S> {
    /// Once a conversation outgrows the window, cuts the tool results of all but its newest turn to
    /// `bytes`, before any turn is dropped. A window of messages then no longer counts tool rounds.
    #[must_use]
    pub fn shorten_results(mut self, bytes: usize) -> Self {
        self.compaction().max_result_bytes = Some(bytes);
        self
    }

    /// Drops the older half of the window when it is full, instead of a turn for each new one.
    /// Between those steps each request begins like the last, so a provider's prompt cache hits.
    #[must_use]
    pub fn in_steps(mut self) -> Self {
        self.compaction().moves_in_steps = true;
        self
    }

    /// Folds the turns that leave the window into a summary, which is sent before the others. The
    /// window then moves [in steps](Self::in_steps).
    ///
    /// ```
    /// use bespeak::memory::{Memory, Summariser};
    /// use bespeak::message::Message;
    /// use bespeak::testing::ScriptedModel;
    ///
    /// let model = ScriptedModel::new(["The user is Ada."]);
    /// let memory = Memory::in_process().last_messages(2).with_summariser(Summariser::new(model));
    /// for text in ["I am Ada.", "Good night."] {
    ///     memory.seed("ada", &[Message::user(text), Message::assistant("Thank you.")])?;
    /// }
    ///
    /// // A service's next call would do this by itself.
    /// memory.summarise("ada")?;
    /// assert_eq!(memory.summary("ada")?.unwrap(), "The user is Ada.");
    /// assert_eq!(memory.all_messages("ada")?.len(), 4);
    /// # Ok::<(), bespeak::Error>(())
    /// ```
    #[must_use]
    pub fn with_summariser(mut self, summariser: Summariser) -> Self {
        self.compaction().summariser = Some(Arc::new(summariser));
        self
    }

    /// If the conversation has outgrown the window, brings its summary up to date now, in as many
    /// requests as that takes. After an error the summary is whole, but may still be behind.
    pub fn summarise(&self, id: impl MemoryId) -> Result<()> {
        let Some(summariser) = &self.policy.compaction.summariser else {
            return Err(error!(Config, "this memory has no summariser"));
        };
        let key = id.key();
        View::open(self.erased(), key.as_str())?.summarise(summariser, usize::MAX)
    }

    /// The conversation's summary, if this memory has a summariser and has made one.
    pub fn summary(&self, id: impl MemoryId) -> Result<Option<String>> {
        let key = id.key();
        let view = View::open(self.erased(), key.as_str())?;
        Ok(view.summary().map(String::from))
    }

    fn compaction(&mut self) -> &mut Compaction {
        self.policy.compaction.load = Some(load);
        &mut self.policy.compaction
    }
}

impl Compaction {
    /// What the ids of this memory's marks begin with, if it keeps any.
    fn mark_prefix(&self) -> Option<&'static str> {
        match self.summariser {
            Some(_) => Some(mark::SUMMARY_PREFIX),
            None => self.moves_in_steps.then_some(mark::STEP_PREFIX),
        }
    }

    /// Whether `id` names marks, and so no conversation.
    pub(super) fn reserves(&self, id: &str) -> bool {
        self.mark_prefix().is_some() && mark::PREFIXES.iter().any(|start| id.starts_with(start))
    }

    /// Refuses an id through which one user could read or write another's summary.
    pub(super) fn check_id(&self, id: &str) -> Result<()> {
        match self.reserves(id) {
            true => Err(error!(InvalidInput, "the memory id `{id}` is reserved")),
            false => Ok(()),
        }
    }

    /// Clears both kinds of mark, since the memory may have been set up otherwise before.
    pub(super) fn clear_marks(&self, store: &dyn Store, conversation: &str) -> Result<()> {
        if self.mark_prefix().is_none() {
            return Ok(());
        }
        let mut prefixes = mark::PREFIXES.iter();
        prefixes.try_for_each(|prefix| store.clear(&[prefix, conversation].concat()))
    }
}

fn load(
    memory: MemoryRef<'_>,
    conversation: &str,
    purpose: Purpose,
    transcript: Transcript<'_>,
) -> Result<()> {
    let compaction = &memory.policy.compaction;
    let mut view = View::open(memory, conversation)?;
    match &compaction.summariser {
        Some(summariser) if purpose == Purpose::Call => {
            summariser.during_call(conversation, |most| view.summarise(summariser, most))
        }
        None if compaction.moves_in_steps => view.step(purpose)?,
        _ => {}
    }
    view.load_into(transcript)
}
