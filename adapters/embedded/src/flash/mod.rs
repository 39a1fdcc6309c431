//! History in NOR flash: one log of records that goes round a ring of pages.
//!
//! ```text
//! ┌────┬───────────┐┌────┬───────────┐┌────┬───────────┐
//! │page│ ← F ← G   ││page│ B ← C ← D…││page│…D ← E ← F…│
//! │ 12 │     blank ││ 10 │           ││ 11 │           │
//! └────┴───────────┘└────┴───────────┘└────┴───────────┘
//! ```
//!
//! Each record points to the one before it, so turns load newest first with no index in RAM.
//! `docs/embedded.md` specifies the bytes.

mod failure;
mod format;
mod log;
mod read;
mod recover;
mod region;

use core::cell::{RefCell, RefMut};
use core::fmt;
use core::ops::Range;

use bespeak::memory::{Load, Store, Turn};
use bespeak::{Error, ErrorKind, Result};
use embedded_storage::nor_flash::NorFlash;

use failure::Failed;
use log::Log;
use region::Region;

/// Conversations in a region of NOR flash.
///
/// Power may fail at any moment: a turn that was acknowledged stays, and half a turn never
/// appears. Pages are erased in rotation, so they wear evenly. When the region is full the oldest
/// turns make room, whichever conversation they belong to. If a record fails its checksum, its
/// conversation starts after it.
///
/// ```
/// use bespeak::Result;
/// use bespeak::memory::{Memory, Store};
/// use bespeak_embedded::FlashStore;
/// use embedded_storage::nor_flash::NorFlash;
///
/// fn memory(flash: impl NorFlash) -> Result<Memory<impl Store>> {
///     let store = FlashStore::open(flash, 0x3_8000..0x4_0000)?;
///     Ok(Memory::inline(store).last_messages(8))
/// }
/// ```
pub struct FlashStore<F>(RefCell<Log<F>>);

impl<F: NorFlash> FlashStore<F> {
    /// Opens the history in `region`, which must be two or more whole pages. It writes nothing.
    ///
    /// A region that holds no history counts as empty, and will be overwritten. History from a
    /// newer release, or from a region of another place or shape, is an error.
    pub fn open(flash: F, region: Range<u32>) -> Result<Self> {
        let mut log = Log::empty(Region::new(flash, region)?);
        log.recover().or_else(|Failed| log.region.outcome())?;
        Ok(Self(RefCell::new(log)))
    }

    /// Erases all of `region`, and opens it empty. If it is interrupted, call it again.
    ///
    /// [`Store::clear`] only hides a conversation until its pages are reused; this removes the
    /// bytes.
    pub fn format(flash: F, region: Range<u32>) -> Result<Self> {
        let mut region = Region::new(flash, region)?;
        let erased = (0..region.pages()).try_for_each(|page| region.erase(page));
        erased.or_else(|Failed| region.outcome())?;
        Ok(Self(RefCell::new(Log::empty(region))))
    }

    /// Gives the flash back.
    pub fn into_inner(self) -> F {
        self.0.into_inner().region.into_inner()
    }

    fn log(&self) -> Result<RefMut<'_, Log<F>>> {
        let log = self.0.try_borrow_mut();
        log.map_err(|_| Error::new(ErrorKind::Busy, "the flash store is in use"))
    }
}

impl<F: NorFlash> Store for FlashStore<F> {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        let mut log = self.log()?;
        let mut walk = log.walk();
        let region = &mut log.region;
        while let Ok(Some(record)) = walk.next_turn(region, load.conversation()) {
            let mut is_damaged = false;
            let wants_more = load.push_with(record.header.turn_len as usize, &mut |room| {
                is_damaged = matches!(record.read_turn(region, room), Ok(false));
                match is_damaged {
                    true => Err(Error::new(ErrorKind::Store, "")),
                    false => region.outcome(),
                }
            });
            // A device that nobody attends must go on. Older turns would leave a hole.
            if is_damaged || !wants_more? {
                break;
            }
        }
        region.outcome()
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let mut log = self.log()?;
        let appended = log.append(turn.conversation(), turn.encoded());
        appended.or_else(|Failed| log.region.outcome())
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        let mut log = self.log()?;
        let cleared = log.clear(conversation);
        cleared.or_else(|Failed| log.region.outcome())
    }

    fn evicts(&self) -> bool {
        true
    }
}

impl<F> fmt::Debug for FlashStore<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlashStore").finish_non_exhaustive()
    }
}
