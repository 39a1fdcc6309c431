//! Finding, abandoning and expiring the paused turns of a [`Memory`].

#[cfg(feature = "std")]
use alloc::vec::Vec;

use super::{Memory, Store, Turn, Turns};
use crate::Result;
use crate::error::error;
use crate::pause::closing::write_abandoned;
use crate::pause::format::flag;
use crate::pause::storage::Held;
use crate::pause::{Paused, Storage};

impl<S: Store> Memory<S> {
    /// Ends a paused turn without an answer. If a tool ran in it, it is stored like a turn that failed,
    /// so that the next one does not repeat that work.
    pub fn abandon<B: Storage>(&self, turn: &Paused<B>) -> Result<()> {
        let saved = turn.saved();
        let Some(conversation) = saved.conversation() else {
            return Err(error!(InvalidInput, "the paused turn has no conversation"));
        };
        saved.check_is_not_running()?;
        let append = || {
            if !saved.head().has(flag::HAS_RUN_TOOL) {
                return Ok(());
            }
            #[cfg(feature = "std")]
            if saved.head().has(flag::IS_ENDING) && self.erased().has_stored(saved)? {
                return Ok(());
            }
            let closed = Held::<B>::new(&mut |out| Ok(write_abandoned(out, saved)?))?;
            (self.store).append_turn(&Turn::trusted(conversation, closed.as_bytes()))
        };
        #[cfg(feature = "std")]
        if turn.id().is_some() {
            let mut entry = Paused::from_bytes(turn.as_bytes())?;
            return self.journal()?.finish(&mut entry, &mut { append });
        }
        append()
    }
}

#[cfg(feature = "std")]
impl<S: Store> Memory<S> {
    /// The paused turns of a conversation, oldest first, with any that are
    /// [running](Paused::is_running). The store must be a [`Journal`](super::Journal).
    pub fn paused_turns(&self, id: impl super::MemoryId) -> Result<Vec<Paused>> {
        let found = (self.journal()?).read(Some(id.key().as_str()), None, usize::MAX)?;
        found.into_iter().map(|found| found.turn).collect()
    }

    /// The paused turn of `conversation` whose [id](Paused::id) is `turn`, unless it has ended. An id
    /// that a client sent therefore reaches nobody else's turn.
    pub fn paused_turn(
        &self,
        conversation: impl super::MemoryId,
        turn: &str,
    ) -> Result<Option<Paused>> {
        let found = (self.journal()?).read(Some(conversation.key().as_str()), None, usize::MAX)?;
        let found = found.into_iter().find(|found| found.id == turn);
        found.map(|found| found.turn).transpose()
    }

    /// At most `limit` paused turns of any conversation, oldest first, from after the one whose
    /// [id](Paused::id) is `after`.
    pub fn all_paused_turns(&self, after: Option<&str>, limit: usize) -> Result<Vec<Paused>> {
        let found = self.journal()?.read(None, after, limit)?;
        found.into_iter().map(|found| found.turn).collect()
    }

    /// [Abandons](Self::abandon) every turn that was last saved `age` ago or more, and returns them.
    /// One that is running is taken over, so `age` must be longer than any request or tool takes.
    /// One that cannot be read is left, since a newer release may have written it.
    pub fn expire_paused_turns(&self, age: core::time::Duration) -> Result<Vec<Paused>> {
        const PAGE: usize = 100;
        let (mut expired, mut after) = (Vec::new(), None::<alloc::string::String>);
        loop {
            let page = self.journal()?.read(None, after.as_deref(), PAGE)?;
            let Some(last) = page.last() else {
                return Ok(expired);
            };
            after = Some(last.id.clone());
            for mut turn in page.into_iter().filter_map(|found| found.turn.ok()) {
                let waited = turn.saved_at().and_then(|time| time.elapsed().ok());
                if waited.is_none_or(|waited| waited < age) {
                    continue;
                }
                turn.take_over();
                match self.abandon(&turn) {
                    Ok(()) => expired.push(turn),
                    Err(error) if error.kind() == crate::ErrorKind::Conflict => {}
                    Err(error) => return Err(error),
                }
            }
        }
    }

    /// A turn that is running meanwhile changes its entry, so this tries until none is left.
    pub(super) fn clear_paused_turns(&self, conversation: &str) -> Result<()> {
        const ATTEMPTS: usize = 8;
        let Some(journal) = self.store.journal() else {
            return Ok(());
        };
        for _ in 0..ATTEMPTS {
            let turns = journal.read(Some(conversation), None, usize::MAX)?;
            match turns
                .iter()
                .try_for_each(|found| journal.remove_found(conversation, found))
            {
                Err(error) if error.kind() == crate::ErrorKind::Conflict => {}
                removed => return removed,
            }
        }
        Err(super::journal::conflict())
    }

    fn journal(&self) -> Result<&dyn super::Journal> {
        let journal = self.store.journal();
        journal.ok_or_else(|| error!(Unsupported, "this store cannot keep paused turns"))
    }
}

#[cfg(feature = "std")]
impl super::MemoryRef<'_> {
    /// Whether history has a turn that begins as `saved` does. A process that died after storing its
    /// turn, and before removing its entry, leaves both.
    pub(crate) fn has_stored(self, saved: crate::pause::format::Saved<'_>) -> Result<bool> {
        let begun = saved
            .messages()
            .filter_map(crate::message::MessageRef::from_record);
        let begun: Vec<crate::message::Message> = begun.map(Into::into).collect();
        let window = Memory::inline(self.store.as_store())
            .read_window(saved.names().conversation, super::Window::Messages(1000))?;
        Ok(window.windows(begun.len()).any(|stored| stored == begun))
    }
}
