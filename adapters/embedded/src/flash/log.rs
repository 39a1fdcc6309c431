//! Adding to the log.

use embedded_storage::nor_flash::NorFlash;

use super::failure::{Failure, Step};
use super::format::{PageHeader, RecordHeader};
use super::read::Walk;
use super::region::{Region, Source};

pub(super) struct Log<F> {
    pub(super) region: Region<F>,
    /// The newest committed record.
    pub(super) newest: Option<u32>,
    /// Where the next record goes. At the start of a page, that page is yet to be erased.
    pub(super) end: u32,
    /// The highest sequence number of any page.
    pub(super) sequence: u32,
}

impl<F: NorFlash> Log<F> {
    pub(super) fn empty(region: Region<F>) -> Self {
        Self {
            region,
            newest: None,
            end: 0,
            sequence: 0,
        }
    }

    pub(super) fn walk(&self) -> Walk {
        Walk::back_from(self.newest)
    }

    /// Adds a record. With an empty `turn` it clears the conversation.
    pub(super) fn append(&mut self, id: &str, turn: &[u8]) -> Step {
        let Some(len) = self.region.record_len(id.len(), turn.len()) else {
            let (len, limit) = (id.len() + turn.len(), self.region.longest_record());
            return Err(self.region.fail(Failure::LongTurn { len, limit }));
        };
        let start = self.end;
        let result = self.write_record(id.as_bytes(), turn, len);
        if result.is_ok() {
            self.newest = Some(start);
            self.end = self.region.advance(start, len);
        } else {
            // A word cannot be written twice, so give up the rest of this page. Any pages that
            // the record went on to open are opened again: failing repeatedly costs no more history.
            self.end = self.region.page_boundary(start);
        }
        result
    }

    pub(super) fn clear(&mut self, id: &str) -> Step {
        match self.walk().next_turn(&mut self.region, id)? {
            Some(_) => self.append(id, &[]),
            // Writing would only wear the flash, and push other conversations out.
            None => Ok(()),
        }
    }

    fn write_record(&mut self, id: &[u8], turn: &[u8], len: u32) -> Step {
        let header = RecordHeader::new(id, turn, self.newest).emit();
        let mut parts = [header.iter(), id.iter(), turn.iter()];
        let mut content = || parts.iter_mut().find_map(Iterator::next).copied();
        let unit = Region::<F>::UNIT;
        self.write(self.end, len - unit, &mut content)?;

        // A write of its own: even one bit of the mark proves that all before it is complete.
        let mark = self.region.advance(self.end, len - unit);
        self.write(mark, unit, &mut || Some(0))
    }

    fn write(&mut self, mut position: u32, mut len: u32, bytes: Source<'_>) -> Step {
        while len > 0 {
            if position.is_multiple_of(Region::<F>::ROOM) {
                self.open_page(position / Region::<F>::ROOM)?;
            }
            let step = len.min(Region::<F>::left_in_page(position));
            self.region.write(position, step, bytes)?;
            position = self.region.advance(position, step);
            len -= step;
        }
        Ok(())
    }

    /// Erases even a page that looks blank: so does one whose erase was cut short.
    #[inline(never)]
    fn open_page(&mut self, page: u32) -> Step {
        let sequence = self.sequence.checked_add(1);
        self.sequence = sequence.ok_or_else(|| self.region.fail(Failure::OutOfSequenceNumbers))?;
        self.newest.take_if(|at| *at / Region::<F>::ROOM == page);
        self.region.erase(page)?;
        let header = PageHeader {
            sequence: self.sequence,
            newest: self.newest,
            first: self.end,
        };
        self.region.write_header(page, header)
    }
}
