//! The pages of a region, and the driver's rules of alignment.
//!
//! A *position* counts the bytes of the ring that the pages form without their headers.

use core::ops::Range;

use bespeak::{Error, ErrorKind};
use bespeak_syntax::OrBug;
use embedded_storage::nor_flash::NorFlash;

use super::failure::{Failed, Failure, Step};
use super::format::{BLANK, PageHeader, PagePlace, RecordHeader};

/// What is done with each piece of a range, given its address.
type PieceWork<'w> = &'w mut dyn FnMut(u32, &mut [u8]) -> Step;

/// Gives the next byte to write.
pub(super) type Source<'s> = &'s mut dyn FnMut() -> Option<u8>;

const SMALL_UNIT: usize = 32;
const LARGEST_UNIT: usize = 512;

pub(super) struct Region<F> {
    flash: F,
    start: u32,
    pages: u32,
    /// Why the current operation has [`Failed`].
    error: Option<Error>,
}

impl<F: NorFlash> Region<F> {
    /// Every read and write is of whole units.
    pub(super) const UNIT: u32 = {
        let unit = max(F::READ_SIZE, F::WRITE_SIZE);
        assert!(
            F::READ_SIZE.is_power_of_two()
                && F::WRITE_SIZE.is_power_of_two()
                && unit <= LARGEST_UNIT,
            "FlashStore needs a READ_SIZE and a WRITE_SIZE that are powers of two up to 512"
        );
        unit as u32
    };

    /// One erase block, or several where the header would take too much of one.
    const PAGE: u32 = max(8 * Self::UNIT as usize, 256).next_multiple_of(F::ERASE_SIZE) as u32;

    const HEADER: u32 = (PageHeader::LEN as u32).next_multiple_of(Self::UNIT);

    /// How many positions a page has.
    pub(super) const ROOM: u32 = Self::PAGE - Self::HEADER;

    pub(super) fn new(flash: F, Range { start, end }: Range<u32>) -> bespeak::Result<Self> {
        let (len, page) = (end.saturating_sub(start), Self::PAGE);
        let fault = if end as usize > flash.capacity() {
            "ends beyond the flash"
        } else if !start.is_multiple_of(F::ERASE_SIZE as u32) || !len.is_multiple_of(page) {
            "is not whole pages"
        } else if len / page < 2 {
            "has fewer than two pages"
        } else if len > u32::MAX / 4 {
            "is a gibibyte or more"
        } else {
            let pages = len / page;
            return Ok(Self {
                flash,
                start,
                pages,
                error: None,
            });
        };
        Err(Error::new(
            ErrorKind::Config,
            format_args!("the flash region {start}..{end} {fault}; a page is {page} bytes"),
        ))
    }

    #[cold]
    pub(super) fn fail(&mut self, failure: Failure<'_>) -> Failed {
        self.error = Some(Error::new(ErrorKind::Store, failure));
        Failed
    }

    fn driver_failed(&mut self, action: &'static str, address: u32, cause: F::Error) -> Failed {
        self.fail(Failure::Driver {
            action,
            address,
            cause: &cause,
        })
    }

    /// Ends an operation, with its error if it has failed.
    pub(super) fn outcome(&mut self) -> bespeak::Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }

    pub(super) fn pages(&self) -> u32 {
        self.pages
    }

    /// How many positions a record takes with its commit mark, or `None` if it is so long that
    /// its end could erase its start.
    pub(super) fn record_len(&self, id_len: usize, turn_len: usize) -> Option<u32> {
        let len = RecordHeader::LEN
            .checked_add(id_len)?
            .checked_add(turn_len)?;
        let len = u32::try_from(len).ok()?;
        (len <= self.longest_record() - Self::UNIT)
            .then(|| len.next_multiple_of(Self::UNIT) + Self::UNIT)
    }

    pub(super) fn longest_record(&self) -> u32 {
        (self.pages - 1) * Self::ROOM
    }

    pub(super) fn is_position(&self, position: u32) -> bool {
        position < self.pages * Self::ROOM && position.is_multiple_of(Self::UNIT)
    }

    pub(super) fn advance(&self, position: u32, by: u32) -> u32 {
        (position + by) % (self.pages * Self::ROOM)
    }

    /// The first start of a page at or after `position`.
    pub(super) fn page_boundary(&self, position: u32) -> u32 {
        self.advance(position.next_multiple_of(Self::ROOM), 0)
    }

    pub(super) fn erase(&mut self, page: u32) -> Step {
        let address = self.page_address(page);
        let result = self.flash.erase(address, address + Self::PAGE);
        result.map_err(|error| self.driver_failed("erase", address, error))
    }

    pub(super) fn read_header(&mut self, page: u32) -> Step<Option<PageHeader>> {
        let mut bytes = [0; PageHeader::LEN];
        let address = self.page_address(page);
        self.read_at(address, PageHeader::LEN as u32, &mut fill(&mut bytes))?;
        PageHeader::parse(&bytes, self.place(page)).map_err(|failure| self.fail(failure))
    }

    pub(super) fn write_header(&mut self, page: u32, header: PageHeader) -> Step {
        let mut bytes = header.emit(self.place(page)).into_iter();
        self.write_at(self.page_address(page), Self::HEADER, &mut || bytes.next())
    }

    /// Shows `len` bytes from `position` on to `visit`, a few at a time.
    pub(super) fn read(
        &mut self,
        mut position: u32,
        mut len: u32,
        visit: &mut dyn FnMut(&[u8]),
    ) -> Step {
        while len > 0 {
            let step = len.min(Self::left_in_page(position));
            self.read_at(self.address(position), step, visit)?;
            position = self.advance(position, step);
            len -= step;
        }
        Ok(())
    }

    pub(super) fn is_blank(&mut self, position: u32, len: u32) -> Step<bool> {
        let mut is_blank = true;
        self.read(position, len, &mut |piece| {
            is_blank &= piece.iter().all(|&byte| byte == BLANK);
        })?;
        Ok(is_blank)
    }

    /// Writes whole units within one page, padded if `bytes` runs out.
    pub(super) fn write(&mut self, position: u32, len: u32, bytes: Source<'_>) -> Step {
        self.write_at(self.address(position), len, bytes)
    }

    pub(super) fn left_in_page(position: u32) -> u32 {
        Self::ROOM - position % Self::ROOM
    }

    fn read_at(&mut self, from: u32, len: u32, visit: &mut dyn FnMut(&[u8])) -> Step {
        let mut skip = from % Self::UNIT;
        let mut left = len as usize;
        let aligned_len = (skip + len).next_multiple_of(Self::UNIT);
        Self::in_pieces(from - skip, aligned_len, &mut |address, piece| {
            let result = self.flash.read(address, piece);
            result.map_err(|error| self.driver_failed("read", address, error))?;
            let piece = piece.get(skip as usize..).or_bug();
            let piece = piece.get(..left).unwrap_or(piece);
            visit(piece);
            (skip, left) = (0, left - piece.len());
            Ok(())
        })
    }

    /// Reads each piece back, since worn flash fails without a word.
    fn write_at(&mut self, from: u32, len: u32, bytes: Source<'_>) -> Step {
        Self::in_pieces(from, len, &mut |address, piece| {
            piece.fill_with(|| bytes().unwrap_or(BLANK));
            let result = self.flash.write(address, piece);
            result.map_err(|error| self.driver_failed("write", address, error))?;

            let (mut written, mut is_kept) = (piece.iter(), true);
            self.read_at(address, piece.len() as u32, &mut |read| {
                is_kept &= read.iter().all(|byte| written.next() == Some(byte));
            })?;
            match is_kept {
                true => Ok(()),
                false => Err(self.fail(Failure::WornOut { address })),
            }
        })
    }

    /// Covers `len` bytes with a scratch buffer that is aligned in RAM, as drivers with DMA need.
    fn in_pieces(from: u32, len: u32, work: PieceWork<'_>) -> Step {
        #[repr(align(8))]
        struct Aligned<B: ?Sized>(B);

        let scratch: &mut Aligned<[u8]> = if const { Self::UNIT as usize <= SMALL_UNIT } {
            &mut Aligned([0; SMALL_UNIT])
        } else {
            &mut Aligned([0; LARGEST_UNIT])
        };
        let mut done = 0;
        while done < len {
            let size = scratch.0.len().min((len - done) as usize);
            work(from + done, &mut scratch.0[..size])?;
            done += size as u32;
        }
        Ok(())
    }

    fn page_address(&self, page: u32) -> u32 {
        self.start + page * Self::PAGE
    }

    fn address(&self, position: u32) -> u32 {
        self.page_address(position / Self::ROOM) + Self::HEADER + position % Self::ROOM
    }

    fn place(&self, index: u32) -> PagePlace {
        PagePlace {
            unit: Self::UNIT,
            page_size: Self::PAGE,
            pages: self.pages,
            index,
        }
    }
}

impl<F> Region<F> {
    pub(super) fn into_inner(self) -> F {
        self.flash
    }
}

/// A visitor that copies what it sees to `room`.
pub(super) fn fill(room: &mut [u8]) -> impl FnMut(&[u8]) {
    let mut room = room.iter_mut();
    move |piece| {
        for (byte, slot) in piece.iter().zip(&mut room) {
            *slot = *byte;
        }
    }
}

const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
