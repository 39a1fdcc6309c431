//! A conversation's turns with their positions, from any store.

use alloc::vec::Vec;

use crate::Result;
use crate::memory::{Memory, Paging, Store, Turn, Window};
use crate::text::hash;
use crate::transcript::record::Records;

/// More than the default window holds, so that most calls need one page.
const PAGE: usize = 16;

/// Index 0 is the newest turn. Older ones are read from the store when they are first asked for.
pub(super) struct Turns<'a> {
    store: &'a dyn Store,
    conversation: &'a str,
    /// Each turn's position and encoded form.
    read: Vec<(u64, Vec<u8>)>,
    has_read_all: bool,
}

impl<'a> Turns<'a> {
    pub(super) fn new(store: &'a dyn Store, conversation: &'a str) -> Self {
        Self {
            store,
            conversation,
            read: Vec::new(),
            has_read_all: false,
        }
    }

    pub(super) fn get(&mut self, index: usize) -> Result<Option<Turn<'_>>> {
        self.read_to(index)?;
        let entry = self.read.get(index);
        Ok(entry.map(|(_, encoded)| Turn::trusted(self.conversation, encoded)))
    }

    /// At most `count` turns, newest first.
    pub(super) fn newest(&mut self, count: usize) -> Result<Vec<Turn<'_>>> {
        self.read_to(count.saturating_sub(1))?;
        let entries = self.read.iter().take(count);
        let turns = entries.map(|(_, encoded)| Turn::trusted(self.conversation, encoded));
        Ok(turns.collect())
    }

    /// The position that the store's archive gives, or else the turn's number among those it has.
    pub(super) fn position(&mut self, index: usize) -> Result<Option<u64>> {
        self.read_to(index)?;
        Ok(self.read.get(index).map(|(position, _)| *position))
    }

    /// Whether a turn's position falls when an older turn is evicted.
    pub(super) fn positions_can_fall(&self) -> bool {
        self.store.archive().is_none() && self.store.evicts()
    }

    /// A hash of the turn and of the one before it, since a single "Thanks" is easily repeated.
    pub(super) fn fingerprint(&mut self, index: usize) -> Result<Option<u32>> {
        self.read_to(index + 1)?;
        let pair = self.read.get(index + 1).zip(self.read.get(index));
        Ok(pair.map(|((_, older), (_, newer))| hash(0, &[&older[..], newer].concat())))
    }

    fn read_to(&mut self, index: usize) -> Result<()> {
        while self.read.len() <= index && !self.has_read_all {
            let Some(archive) = self.store.archive() else {
                return self.read_all();
            };
            let known = self.read.len();
            let wanted = known.max(PAGE);
            archive.page(&mut Paging {
                conversation: self.conversation,
                before: self.read.last().map(|(position, _)| *position),
                left: wanted,
                take: &mut |position, turn| self.read.push((position, turn.encoded().into())),
            })?;
            self.has_read_all = self.read.len() < known + wanted;
        }
        Ok(())
    }

    /// A store without an archive has no positions, so its turns have to be counted.
    fn read_all(&mut self) -> Result<()> {
        let everything = Window::Messages(usize::MAX);
        let history = Memory::inline(self.store).history_in(self.conversation, everything)?;
        let numbered = (1..).zip(Records(&history));
        self.read = numbered
            .map(|(number, turn)| (number, turn.body.into()))
            .collect();
        self.read.reverse();
        self.has_read_all = true;
        Ok(())
    }
}
