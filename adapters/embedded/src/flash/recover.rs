//! Finding the end of the log, wherever the power failed.

use embedded_storage::nor_flash::NorFlash;

use super::failure::Step;
use super::format::PageHeader;
use super::log::Log;
use super::read::Record;
use super::region::Region;

impl<F: NorFlash> Log<F> {
    /// Makes an empty log into the one that its region holds.
    pub(super) fn recover(&mut self) -> Step {
        let region = &mut self.region;
        let Some((page, header)) = last_opened(region)? else {
            return Ok(());
        };
        let room = Region::<F>::ROOM;
        self.sequence = header.sequence;
        self.end = region.advance(page * room, room);
        let Some(start) = newest_record(region, page, header)? else {
            return Ok(());
        };
        let Some(record) = Record::read(region, start, "")? else {
            return Ok(());
        };
        let end = region.advance(record.mark, Region::<F>::UNIT);
        // Anything after the newest record is a torn one, which spoils the page.
        let is_in_last_page = Some(start) != header.newest;
        let can_go_on = is_in_last_page && region.is_blank(end, Region::<F>::left_in_page(end))?;
        self.newest = Some(start);
        self.end = match can_go_on {
            true => end,
            false => region.page_boundary(end),
        };
        Ok(())
    }
}

fn last_opened<F: NorFlash>(region: &mut Region<F>) -> Step<Option<(u32, PageHeader)>> {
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

/// The position of the last record that was committed in `page`, or else the one that its header names.
fn newest_record<F: NorFlash>(
    region: &mut Region<F>,
    page: u32,
    header: PageHeader,
) -> Step<Option<u32>> {
    let (unit, room) = (Region::<F>::UNIT, Region::<F>::ROOM);
    let (mut newest, mut start) = (header.newest, header.first);
    while let Some(record) = Record::read(region, start, "")? {
        if record.mark / room != page || region.is_blank(record.mark, unit)? {
            break;
        }
        if record.read_turn(region, &mut [])? {
            newest = Some(start);
        }
        start = record.mark + unit;
        if start.is_multiple_of(room) {
            break;
        }
    }
    Ok(newest)
}
