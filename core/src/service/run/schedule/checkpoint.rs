//! Keeping a turn in its store's journal: while it is paused, and around each tool while it runs.
//!
//! Each write names the revision that it replaces. So only one process can take a turn further, and
//! one that has lost its turn to another learns so before it runs a tool or stores anything.

use super::save::Saver;
use super::{Run, Toolset};
use crate::Result;
use crate::error::error;
use crate::memory::{Journal, conflict, new_turn_id};
use crate::pause::Paused;
use crate::pause::format::{Saved, flag};

/// The entry that this call last wrote, if it has one.
#[derive(Default)]
pub(in crate::service) struct Claim(Option<Paused>);

impl<'a> Run<'a> {
    /// Makes a turn that came from the journal ours.
    pub(super) fn claim(&mut self, saved: Saved<'_>) -> Result<()> {
        if saved.names().id.is_empty() {
            return Ok(());
        }
        let (Some(journal), Some(conversation)) = (self.journal(), self.setup.stores_in()) else {
            return Err(error!(
                Config,
                "the paused turn is kept by a store that this service does not have"
            ));
        };
        let mut entry: Paused = Paused::new(&mut |out| Ok(out.push(saved.0)?))?;
        if saved.head().has(flag::IS_ENDING) && conversation.memory.has_stored(saved)? {
            journal.remove(&entry)?;
            return Err(conflict());
        }
        journal.write(&mut entry, true)?;
        self.claim.0 = Some(entry);
        Ok(())
    }

    /// A turn that is in the journal is always kept up to date there. Otherwise a crash would leave
    /// a call that has run as merely approved.
    pub(super) fn checkpoint(&mut self, tools: &Toolset<'_>) -> Result<()> {
        match self.journal() {
            Some(journal) if self.claim.0.is_some() || self.setup.settings.is_durable => {
                self.write_entry(journal, tools, true)
            }
            _ => Ok(()),
        }
    }

    /// `None` if there is no journal.
    pub(super) fn pause_in_journal(&mut self, tools: &Toolset<'_>) -> Result<Option<Paused>> {
        if let Some(journal) = self.journal() {
            self.write_entry(journal, tools, false)?;
        }
        Ok(self.claim.0.clone())
    }

    fn write_entry(
        &mut self,
        journal: &dyn Journal,
        tools: &Toolset<'_>,
        is_running: bool,
    ) -> Result<()> {
        let (id, revision) = match self.claim.0.as_ref().map(Paused::saved) {
            Some(last) => (last.names().id.into(), last.head().revision),
            None => (new_turn_id(), 0),
        };
        let mut saver = Saver {
            transcript: self.transcript.reborrow(),
            state: &self.state,
            setup: self.setup,
            tools,
        };
        let mut entry = Paused::new(&mut |out| saver.save(&id, revision, out))?;
        journal.write(&mut entry, is_running)?;
        self.claim.0 = Some(entry);
        Ok(())
    }

    pub(in crate::service::run) fn journal(&self) -> Option<&'a dyn Journal> {
        self.setup.stores_in()?.memory.store.as_store().journal()
    }
}

impl Claim {
    /// Ends the turn, which `append` adds to history if it has anything to add.
    pub(in crate::service::run) fn finish(
        &mut self,
        journal: Option<&dyn Journal>,
        append: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        match journal.zip(self.0.as_mut()) {
            Some((journal, entry)) => journal.finish(entry, append),
            None => append(),
        }
    }
}
