//! A simulated NOR flash that enforces the rules of the real thing, and can lose power.

use std::cell::{RefCell, RefMut};
use std::ops::Range;
use std::rc::Rc;

use embedded_storage::nor_flash::{self, ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// Clones share their cells, so a test keeps one while the store owns another.
#[derive(Clone)]
pub(crate) struct Chip<const READ: usize, const WRITE: usize, const ERASE: usize>(
    Rc<RefCell<Cells>>,
);

#[derive(Clone, Default)]
pub(crate) struct Cells {
    pub(crate) bytes: Vec<u8>,
    /// Which bytes must be erased before they are written.
    used: Vec<bool>,
    pub(crate) erasures: Vec<u32>,
    /// How many bytes have been written or erased.
    pub(crate) work: usize,
    cut: Option<(usize, Tear)>,
    /// A byte that stays blank whatever is written to it.
    pub(crate) worn: Option<usize>,
}

/// What an interrupted write or erase leaves behind.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Tear {
    /// The bytes before the cut are done, and the rest untouched.
    InOrder,
    /// The same, working from the last byte down.
    Reversed,
    /// Any bit of the whole operation may or may not have changed.
    Scattered,
}

impl Tear {
    pub(crate) const ALL: [Self; 3] = [Self::InOrder, Self::Reversed, Self::Scattered];
}

impl<const READ: usize, const WRITE: usize, const ERASE: usize> Chip<READ, WRITE, ERASE> {
    pub(crate) fn blank(len: usize) -> Self {
        Self::holding(vec![0xff; len])
    }

    pub(crate) fn holding(bytes: Vec<u8>) -> Self {
        Self(Rc::new(RefCell::new(Cells {
            used: bytes.iter().map(|&byte| byte != 0xff).collect(),
            erasures: vec![0; bytes.len() / ERASE],
            bytes,
            ..Cells::default()
        })))
    }

    /// A separate chip in the same state.
    pub(crate) fn twin(&self) -> Self {
        Self(Rc::new(RefCell::new(self.cells().clone())))
    }

    pub(crate) fn cells(&self) -> RefMut<'_, Cells> {
        self.0.borrow_mut()
    }

    pub(crate) fn whole(&self) -> Range<u32> {
        0..self.capacity() as u32
    }

    /// Fails the operation that reaches the byte after the next `bytes`.
    pub(crate) fn cut_after(&self, bytes: usize, tear: Tear) {
        let mut cells = self.cells();
        cells.cut = Some((cells.work + bytes, tear));
    }

    pub(crate) fn cancel_cut(&self) {
        self.cells().cut = None;
    }
}

impl Cells {
    /// Moves the bytes from `start` on towards `goal`, as far as the power lasts.
    fn change(&mut self, start: usize, goal: &[u8]) -> Result<(), NorFlashErrorKind> {
        let (work, len) = (self.work, goal.len());
        let cut = self.cut.take_if(|(at, _)| *at < work + len);
        self.work += len;
        for (index, goal) in goal.iter().enumerate() {
            let done = match cut {
                None => 0xff,
                Some((at, Tear::InOrder)) if index < at - work => 0xff,
                Some((at, Tear::Reversed)) if len - index <= at - work => 0xff,
                Some((at, Tear::Scattered)) => noise(at << 16 | index),
                Some(_) => 0,
            };
            let byte = &mut self.bytes[start + index];
            *byte = goal & done | *byte & !done;
        }
        cut.map_or(Ok(()), |_| Err(NorFlashErrorKind::Other))
    }
}

fn noise(seed: usize) -> u8 {
    ((seed as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

impl<const READ: usize, const WRITE: usize, const ERASE: usize> ErrorType
    for Chip<READ, WRITE, ERASE>
{
    type Error = NorFlashErrorKind;
}

impl<const READ: usize, const WRITE: usize, const ERASE: usize> ReadNorFlash
    for Chip<READ, WRITE, ERASE>
{
    const READ_SIZE: usize = READ;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        nor_flash::check_read(self, offset, bytes.len()).expect("a lawful read");
        bytes.copy_from_slice(&self.cells().bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.cells().bytes.len()
    }
}

impl<const READ: usize, const WRITE: usize, const ERASE: usize> NorFlash
    for Chip<READ, WRITE, ERASE>
{
    const WRITE_SIZE: usize = WRITE;
    const ERASE_SIZE: usize = ERASE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to).expect("a lawful erase");
        let (from, to) = (from as usize, to as usize);
        let mut cells = self.cells();
        for count in &mut cells.erasures[from / ERASE..to / ERASE] {
            *count += 1;
        }
        let result = cells.change(from, &vec![0xff; to - from]);
        // An erase that was cut short is no erase, however blank it looks.
        cells.used[from..to].fill(result.is_err());
        result
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len()).expect("a lawful write");
        let range = offset as usize..offset as usize + bytes.len();
        let mut cells = self.cells();
        let is_fresh = !cells.used[range.clone()].contains(&true);
        assert!(is_fresh, "{range:?} is written twice without an erase");

        let result = cells.change(range.start, bytes);
        if let Some(worn) = cells.worn {
            cells.bytes[worn] = 0xff;
        }
        let has_begun = cells.bytes[range.clone()].iter().any(|&byte| byte != 0xff);
        cells.used[range].fill(result.is_ok() || has_begun);
        result
    }
}
