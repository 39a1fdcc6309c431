//! The provider's labels for a reply. Streams repeat them, and the first real value is kept.

use super::{Assembly, Field};
use crate::json::{Reader, whole_part};
use crate::token::Inline;

/// The bit of [`Assembly::fields`] for the time. Those of the [`Field`]s are below it.
const CREATED: u8 = 1 << 7;

impl Assembly<'_, '_> {
    pub(crate) fn metadata(&mut self, json: &mut Reader<'_>, field: Field) {
        let bit = 1 << field as u8;
        if self.so_far.fields & bit != 0 {
            return json.skip();
        }
        let mut text = Inline::<96>::default();
        json.token(&mut text);
        // `auto` is what was asked for. The tier that was used comes later.
        let is_pending = field == Field::ServiceTier && text.as_str() == "auto";
        if !text.is_empty() && !text.is_cut() && !is_pending {
            self.so_far.fields |= bit;
            self.fault.check(self.reply.metadata(field, text.as_str()));
        }
    }

    /// Reads a time in seconds since 1970.
    pub(crate) fn created(&mut self, json: &mut Reader<'_>) {
        if self.so_far.fields & CREATED != 0 {
            return json.skip();
        }
        self.set_created(json.count().map(u64::from));
    }

    /// Reads a time in the form of RFC 3339.
    pub(crate) fn created_on(&mut self, json: &mut Reader<'_>) {
        if self.so_far.fields & CREATED != 0 {
            return json.skip();
        }
        let mut text = Inline::<40>::default();
        json.token(&mut text);
        self.set_created(seconds_since_1970(text.as_bytes()));
    }

    fn set_created(&mut self, seconds: Option<u64>) {
        if let Some(seconds @ 1..) = seconds {
            self.so_far.fields |= CREATED;
            self.reply.created(seconds);
        }
    }
}

fn seconds_since_1970(text: &[u8]) -> Option<u64> {
    let number = |at: usize| whole_part(text.get(at..)?).map(i64::from);
    let (year, month, day) = (number(0)?, number(5)?, number(8)?);
    let zone = text.len().checked_sub("+00:00".len())?;
    let minutes_east = match text.get(zone)? {
        b'+' => number(zone + 1)? * 60 + number(zone + 4)?,
        b'-' => -(number(zone + 1)? * 60 + number(zone + 4)?),
        _ => 0,
    };
    // In a year that starts in March, the leap day comes last.
    let (year, month) = (year - i64::from(month < 3), (month + 9) % 12);
    let leap_days = year / 4 - year / 100 + year / 400;
    let days = year * 365 + leap_days + (153 * month + 2) / 5 + day - 719_469;
    let minutes = (days * 24 + number(11)?) * 60 + number(14)? - minutes_east;
    u64::try_from(minutes * 60 + number(17)?).ok()
}
