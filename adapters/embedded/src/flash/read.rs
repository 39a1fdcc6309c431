//! Reading records, and following them back in time.

use embedded_storage::nor_flash::NorFlash;

use super::failure::Step;
use super::format::{CRC, RecordHeader};
use super::region::{Region, fill};

/// A record whose header and id pass their checksum.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub(super) header: RecordHeader,
    turn: u32,
    /// The position of its commit mark, which is its last unit.
    pub(super) mark: u32,
    is_wanted: bool,
}

impl Record {
    /// Reads the record at `start`, noting whether it belongs to the conversation `wanted`.
    pub(super) fn read<F: NorFlash>(
        region: &mut Region<F>,
        start: u32,
        wanted: &str,
    ) -> Step<Option<Self>> {
        if !region.is_position(start) {
            return Ok(None);
        }
        let mut bytes = [0; RecordHeader::LEN];
        region.read(start, RecordHeader::LEN as u32, &mut fill(&mut bytes))?;
        let header = RecordHeader::parse(&bytes);
        let Some(len) = region.record_len(header.id_len as usize, header.turn_len as usize) else {
            return Ok(None);
        };

        let id = region.advance(start, RecordHeader::LEN as u32);
        let mut unmatched = Some(wanted.as_bytes());
        let mut digest = CRC.digest();
        digest.update(&bytes[..RecordHeader::CHECKED]);
        region.read(id, header.id_len, &mut |piece| {
            digest.update(piece);
            unmatched = unmatched.and_then(|rest| rest.strip_prefix(piece));
        })?;
        Ok((digest.finalize() == header.crc).then(|| Self {
            header,
            turn: region.advance(id, header.id_len),
            mark: region.advance(start, len - Region::<F>::UNIT),
            is_wanted: unmatched.is_some_and(<[u8]>::is_empty),
        }))
    }

    /// Copies as much of the turn as fits to `room`, and tells whether it passes its checksum.
    pub(super) fn read_turn<F: NorFlash>(
        &self,
        region: &mut Region<F>,
        room: &mut [u8],
    ) -> Step<bool> {
        let (mut copy, mut digest) = (fill(room), CRC.digest());
        region.read(self.turn, self.header.turn_len, &mut |piece| {
            digest.update(piece);
            copy(piece);
        })?;
        Ok(digest.finalize() == self.header.turn_crc)
    }
}

/// Goes from the newest record to the oldest.
pub(super) struct Walk {
    next: Option<u32>,
    /// The page's sequence number and the position of the last record seen.
    last: (u32, u32),
}

impl Walk {
    pub(super) fn back_from(newest: Option<u32>) -> Self {
        Self {
            next: newest,
            last: (u32::MAX, u32::MAX),
        }
    }

    /// The conversation's next older turn, unless it was cleared or has been overwritten.
    pub(super) fn next_turn<F: NorFlash>(
        &mut self,
        region: &mut Region<F>,
        conversation: &str,
    ) -> Step<Option<Record>> {
        while let Some(start) = self.next.take().filter(|&at| region.is_position(at)) {
            // A pointer into a page that was opened later leads to new bytes, which are somebody's
            // text and may well be made to look like a record.
            match region.read_header(start / Region::<F>::ROOM)? {
                Some(page) if (page.sequence, start) < self.last => {
                    self.last = (page.sequence, start);
                }
                _ => break,
            }
            let Some(record) = Record::read(region, start, conversation)? else {
                break;
            };
            self.next = record.header.previous;
            if record.is_wanted {
                return Ok((record.header.turn_len > 0).then_some(record));
            }
        }
        Ok(None)
    }
}
