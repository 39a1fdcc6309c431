//! Keeping a turn in its store's journal: while it is paused, and around each tool while it runs.
//!
//! Each write names the revision that it replaces. So only one process can take a turn further, and
//! one that has lost its turn to another learns so before it runs a tool or stores anything.

use bespeak_syntax::OrBug;

use super::save::Saver;
use super::{Run, Toolset};
use crate::error::error;
use crate::memory::{Journal, conflict};
use crate::pause::Paused;
use crate::pause::format::{Saved, flag};
use crate::{ErrorKind, Result};

/// This call's entry in the journal.
#[derive(Default)]
pub(in crate::service) struct Claim {
    /// What it last wrote.
    entry: Option<Paused>,
    /// A later write that failed, which the store may have carried out all the same.
    unconfirmed: Option<Paused>,
}

impl Run<'_> {
    /// Makes a turn that came from the journal ours.
    pub(super) fn claim_entry(&mut self, saved: Saved<'_>) -> Result<()> {
        if saved.names().id.is_empty() {
            return Ok(());
        }
        let (Some(journal), Some(conversation)) = (self.setup.journal(), self.setup.stores_in())
        else {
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
        self.claim.entry = Some(entry);
        Ok(())
    }

    /// A turn that is in the journal is always kept up to date there. Otherwise a crash would leave
    /// a call that has run as merely approved.
    pub(super) fn checkpoint(&mut self, tools: &Toolset<'_>) -> Result<()> {
        match self.setup.journal() {
            Some(journal) if self.claim.entry.is_some() || self.setup.settings.is_durable => {
                self.write_entry(journal, tools, true)
            }
            _ => Ok(()),
        }
    }

    /// `None` if there is no journal.
    pub(super) fn pause_in_journal(&mut self, tools: &Toolset<'_>) -> Result<Option<Paused>> {
        if let Some(journal) = self.setup.journal() {
            self.write_entry(journal, tools, false)?;
        }
        Ok(self.claim.entry.clone())
    }

    fn write_entry(
        &mut self,
        journal: &dyn Journal,
        tools: &Toolset<'_>,
        is_running: bool,
    ) -> Result<()> {
        let id = self.setup.scope.turn_id.or_bug();
        let last = self.claim.entry.as_ref();
        let revision = last.map_or(0, |last| last.saved().head().revision);
        let mut saver = Saver {
            transcript: self.transcript.reborrow(),
            state: &self.state,
            setup: self.setup,
            tools,
        };
        let mut entry = Paused::new(&mut |out| saver.save(id, revision, out))?;
        let written = journal.write(&mut entry, is_running);
        match &written {
            Ok(()) => self.claim.entry = Some(entry),
            Err(error) if error.kind() == ErrorKind::Conflict => {}
            Err(_) => {
                entry.change_head(|head| head.revision += 1);
                self.claim.unconfirmed = Some(entry);
            }
        }
        written
    }
}

impl Claim {
    /// Ends the turn, which `append` adds to history if it has anything to add.
    pub(in crate::service::run) fn finish(
        &mut self,
        journal: Option<&dyn Journal>,
        append: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        if let Some((journal, mut entry)) = journal.zip(self.unconfirmed.take())
            && journal.write(&mut entry, true).is_ok()
        {
            self.entry = Some(entry);
        }
        match journal.zip(self.entry.as_mut()) {
            Some((journal, entry)) => journal.finish(entry, append),
            None => append(),
        }
    }
}
