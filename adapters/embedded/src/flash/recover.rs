//! Finding the end of the log, wherever the power failed.

use embedded_storage::nor_flash::NorFlash;

use super::failure::{Failure, Result};
use super::format::PageHeader;
use super::log::Log;
use super::read::Record;
use super::region::Region;

impl<F: NorFlash> Log<F> {
    pub(super) fn recover(mut region: Region<F>) -> Result<Self, F::Error> {
        let Some((page, header)) = last_opened(&mut region)? else {
            return Ok(Self::empty(region));
        };
        let room = Region::<F>::ROOM;
        let (newest, end) = match newest_record(&mut region, page, header)? {
            None => (None, region.advance(page * room, room)),
            Some((start, record)) => {
                let end = region.advance(record.mark, Region::<F>::UNIT);
                // Anything after the newest record is a torn one, which spoils the page.
                let is_in_last_page = Some(start) != header.newest;
                let can_go_on =
                    is_in_last_page && region.is_blank(end, Region::<F>::left_in_page(end))?;
                let next_page = region.page_boundary(end);
                (Some(start), if can_go_on { end } else { next_page })
            }
        };
        Ok(Self {
            region,
            newest,
            end,
            sequence: header.sequence,
        })
    }
}

fn last_opened<F: NorFlash>(region: &mut Region<F>) -> Result<Option<(u32, PageHeader)>, F::Error> {
    let mut last: Option<(u32, PageHeader)> = None;
    for page in 0..region.pages() {
        if let Some(header) = region.read_header(page)?
            && last.is_none_or(|(_, last)| header.sequence > last.sequence)
        {
            last = Some((page, header));
        }
    }
    Ok(last)
}

/// The last record that was committed in `page`, or else the one that its header names.
fn newest_record<F: NorFlash>(
    region: &mut Region<F>,
    page: u32,
    header: PageHeader,
) -> Result<Option<(u32, Record)>, F::Error> {
    let (unit, room) = (Region::<F>::UNIT, Region::<F>::ROOM);
    let (mut newest, mut start) = (header.newest, header.first);
    while let Some(record) = Record::read(region, start, "")? {
        if record.mark / room != page || region.is_blank(record.mark, unit)? {
            break;
        }
        match record.read_turn(region, &mut []) {
            Ok(()) => newest = Some(start),
            Err(Failure::Checksum) => {}
            Err(failure) => return Err(failure),
        }
        start = record.mark + unit;
        if start.is_multiple_of(room) {
            break;
        }
    }
    let Some(start) = newest else {
        return Ok(None);
    };
    Ok(Record::read(region, start, "")?.map(|record| (start, record)))
}
