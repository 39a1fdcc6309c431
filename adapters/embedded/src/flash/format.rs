//! The bytes of the two headers. Every field is a little-endian `u32`.

use crc::{CRC_32_ISO_HDLC, Crc, NoTable};

use super::failure::Failure;

/// A table would take a kilobyte of flash.
pub(super) static CRC: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);

/// What erased flash reads as.
pub(super) const BLANK: u8 = 0xff;

const MAGIC: u32 = u32::from_le_bytes(*b"BSPK");
const VERSION: u32 = 1;
const NO_RECORD: u32 = u32::MAX;

/// The region that a page was written for, and its place there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PagePlace {
    pub(super) unit: u32,
    pub(super) page_size: u32,
    pub(super) pages: u32,
    pub(super) index: u32,
}

/// Opens a page.
#[derive(Clone, Copy)]
pub(super) struct PageHeader {
    /// One more than that of any page opened before.
    pub(super) sequence: u32,
    /// The newest committed record at the time.
    pub(super) newest: Option<u32>,
    /// The record that the page was opened for, which may start in an earlier page.
    pub(super) first: u32,
}

impl PageHeader {
    pub(super) const LEN: usize = 40;
    const CHECKED: usize = Self::LEN - 4;

    pub(super) fn emit(&self, place: PagePlace) -> [u8; Self::LEN] {
        let mut bytes = pack(&[
            MAGIC,
            VERSION,
            place.unit,
            place.page_size,
            place.pages,
            place.index,
            self.sequence,
            self.newest.unwrap_or(NO_RECORD),
            self.first,
        ]);
        let (checked, crc) = bytes.split_at_mut(Self::CHECKED);
        crc.copy_from_slice(&CRC.checksum(checked).to_le_bytes());
        bytes
    }

    /// `None` if the page is blank, torn or not ours.
    pub(super) fn parse(
        bytes: &[u8; Self::LEN],
        expected: PagePlace,
    ) -> Result<Option<Self>, Failure<'static>> {
        let [magic, version, fields @ .., crc] = unpack::<10>(bytes);
        if magic != MAGIC || crc != CRC.checksum(&bytes[..Self::CHECKED]) {
            return Ok(None);
        }
        if version != VERSION {
            return Err(Failure::NewerFormat { version });
        }
        let [unit, page_size, pages, index, sequence, newest, first] = fields;
        let place = PagePlace {
            unit,
            page_size,
            pages,
            index,
        };
        if place != expected {
            return Err(Failure::OtherRegion { pages, page_size });
        }
        Ok(Some(Self {
            sequence,
            newest: record(newest),
            first,
        }))
    }
}

/// Opens a record. The conversation's id and the turn follow it.
#[derive(Clone, Copy)]
pub(super) struct RecordHeader {
    pub(super) id_len: u32,
    /// Zero in a record that clears its conversation.
    pub(super) turn_len: u32,
    pub(super) previous: Option<u32>,
    pub(super) turn_crc: u32,
    /// Covers the other fields and the id, so that a walk can pass a record without reading its turn.
    pub(super) crc: u32,
}

impl RecordHeader {
    pub(super) const LEN: usize = 20;
    pub(super) const CHECKED: usize = Self::LEN - 4;

    /// The lengths must fit in a region.
    pub(super) fn new(id: &[u8], turn: &[u8], previous: Option<u32>) -> Self {
        let mut header = Self {
            id_len: id.len() as u32,
            turn_len: turn.len() as u32,
            previous,
            turn_crc: CRC.checksum(turn),
            crc: 0,
        };
        let mut digest = CRC.digest();
        digest.update(&header.emit()[..Self::CHECKED]);
        digest.update(id);
        header.crc = digest.finalize();
        header
    }

    pub(super) fn emit(&self) -> [u8; Self::LEN] {
        let previous = self.previous.unwrap_or(NO_RECORD);
        pack(&[
            self.id_len,
            self.turn_len,
            previous,
            self.turn_crc,
            self.crc,
        ])
    }

    pub(super) fn parse(bytes: &[u8; Self::LEN]) -> Self {
        let [id_len, turn_len, previous, turn_crc, crc] = unpack(bytes);
        Self {
            id_len,
            turn_len,
            previous: record(previous),
            turn_crc,
            crc,
        }
    }
}

fn record(position: u32) -> Option<u32> {
    (position != NO_RECORD).then_some(position)
}

fn pack<const N: usize>(fields: &[u32]) -> [u8; N] {
    let mut bytes = [0; N];
    for (word, field) in bytes.as_chunks_mut().0.iter_mut().zip(fields) {
        *word = field.to_le_bytes();
    }
    bytes
}

fn unpack<const N: usize>(bytes: &[u8]) -> [u32; N] {
    let mut fields = [0; N];
    for (field, word) in fields.iter_mut().zip(bytes.as_chunks().0) {
        *field = u32::from_le_bytes(*word);
    }
    fields
}
