use core::cell::{RefCell, RefMut};
use core::fmt;

use bespeak_syntax::OrBug;

use super::{Load, Store, Turn};
use crate::Result;
use crate::error::error;
use crate::transcript::record::{HEADER, Records, header, tag};
use crate::transcript::{copy, move_down, move_up};

/// Conversations in `N` bytes, with no allocator. When it is full, the oldest turns make room,
/// whichever conversation they belong to.
///
/// ```
/// use bespeak::memory::{FixedStore, Memory};
///
/// let store = FixedStore::<2048>::new();
/// let memory = Memory::inline(&store).last_messages(8);
/// ```
pub struct FixedStore<const N: usize>(RefCell<Entries<[u8; N]>>);

/// Pairs of records, a conversation's id and then a turn, with the newest pair first.
struct Entries<B: ?Sized> {
    len: usize,
    bytes: B,
}

impl<const N: usize> FixedStore<N> {
    /// An empty store.
    pub const fn new() -> Self {
        Self(RefCell::new(Entries {
            len: 0,
            bytes: [0; N],
        }))
    }
}

impl<const N: usize> Default for FixedStore<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> Store for FixedStore<N> {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        for (id, turn) in open(&self.0)?.entries() {
            if id == load.conversation().as_bytes() && !load.push_trusted(turn)? {
                break;
            }
        }
        Ok(())
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        open(&self.0)?.prepend(turn.conversation().as_bytes(), turn.encoded())
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        open(&self.0)?.remove(conversation.as_bytes());
        Ok(())
    }

    fn evicts(&self) -> bool {
        true
    }
}

fn open(entries: &RefCell<Entries<[u8]>>) -> Result<RefMut<'_, Entries<[u8]>>> {
    let entries = entries.try_borrow_mut();
    entries.map_err(|_| error!(Busy, "the store is in use"))
}

fn size(id: &[u8], turn: &[u8]) -> usize {
    2 * HEADER + id.len() + turn.len()
}

impl Entries<[u8]> {
    fn entries_from(&self, start: usize) -> impl Iterator<Item = (&[u8], &[u8])> {
        let mut records = Records(self.bytes.get(start..self.len).or_bug());
        core::iter::from_fn(move || Some((records.next()?.body, records.next()?.body)))
    }

    fn entries(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.entries_from(0)
    }

    fn prepend(&mut self, id: &[u8], turn: &[u8]) -> Result<()> {
        let (new, capacity) = (size(id, turn), self.bytes.len());
        let Some(room) = capacity.checked_sub(new) else {
            return Err(error!(
                Store,
                "a turn of {new} bytes does not fit in a store of {capacity}"
            ));
        };
        let mut kept = 0;
        for (id, turn) in self.entries() {
            if kept + size(id, turn) > room {
                break;
            }
            kept += size(id, turn);
        }
        self.len = kept + new;
        move_up(self.bytes.get_mut(..self.len).or_bug(), new);
        let mut free = &mut self.bytes;
        for body in &[id, turn] {
            for piece in &[&header(tag::FIELD, body.len())[..], body] {
                copy(free.split_off_mut(..piece.len()).or_bug(), piece);
            }
        }
        Ok(())
    }

    fn remove(&mut self, conversation: &[u8]) {
        let mut start = 0;
        loop {
            let Some((id, turn)) = self.entries_from(start).next() else {
                return;
            };
            let size = size(id, turn);
            if id == conversation {
                move_down(self.bytes.get_mut(start..self.len).or_bug(), size);
                self.len -= size;
            } else {
                start += size;
            }
        }
    }
}

impl<const N: usize> fmt::Debug for FixedStore<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedStore").finish_non_exhaustive()
    }
}
