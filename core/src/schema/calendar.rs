//! Dates and times as people write them.

use core::fmt;

use super::{Format, Kind};
use crate::template::days_in_month;
use crate::text::{after, between};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// Ways to say before noon and after noon, in turn.
const HALVES: [&str; 10] = [
    "a.m.",
    "p.m.",
    "a.m",
    "p.m",
    "am",
    "pm",
    "in the morning",
    "in the afternoon",
    "this morning",
    "in the evening",
];

/// The parser, for a kind that is a date or a time.
#[derive(Clone, Copy)]
pub(crate) struct Calendar(Option<Parse>);

type Parse = fn(&str, Format) -> Option<(Result<Moment<'_>, BadMoment>, &str)>;

impl Calendar {
    pub(crate) const fn of(kind: Kind) -> Self {
        Self(match kind {
            Kind::Text(Format::Date | Format::Time | Format::DateTime | Format::Timestamp) => {
                Some(parse)
            }
            _ => None,
        })
    }

    pub(crate) fn parse(
        self,
        text: &str,
        format: Format,
    ) -> Option<(Result<Moment<'_>, BadMoment>, &str)> {
        self.0?(text, format)
    }
}

/// Why something that looks like a date or a time was not read.
#[derive(Clone, Copy)]
pub(crate) enum BadMoment {
    /// It does not exist, or has more or fewer parts than the format.
    Mismatch,
    /// The day and the month could be either way round.
    Swappable,
}

/// Displays in ISO 8601.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment<'t> {
    date: Option<[u32; 3]>,
    time: Option<[u32; 3]>,
    /// With its point.
    fraction: &'t str,
    /// The sign, hours and minutes.
    offset: Option<(char, u32, u32)>,
}

/// The date or time that `text` starts with, and what follows it. It is an error if it has less or more
/// than `format` holds, or does not exist.
fn parse(text: &str, format: Format) -> Option<(Result<Moment<'_>, BadMoment>, &str)> {
    let mut cursor = Cursor(text);
    let mut moment = Moment::default();
    let date = cursor.attempt(Cursor::date);
    moment.date = date.and_then(Result::ok);
    cursor.attempt(|cursor| {
        let gap = match date {
            Some(_) => Some(cursor.any(&["T", ", at ", " at ", ", ", " "])?),
            None => None,
        };
        let start = cursor.0;
        (moment.time, moment.fraction) = cursor
            .time()
            .map(|(time, fraction)| (Some(time), fraction))?;
        // In `09:00-10:00` the second time ends a range, unless the text is as formal as ISO 8601.
        let is_formal = gap == Some(0) || start.len() - cursor.0.len() >= "00:00:00".len();
        if is_formal || !cursor.0.starts_with('-') {
            moment.offset = cursor.attempt(Cursor::offset);
        }
        Some(())
    });
    let wanted = match format {
        Format::Date => (date?, [true, false, false]),
        Format::Time => (moment.time.ok_or(BadMoment::Mismatch), [false, true, false]),
        Format::DateTime => (date?, [true, true, false]),
        Format::Timestamp => (date?, [true, true, true]),
        _ => return None,
    };
    if date.is_none() && moment.time.is_none() {
        return None;
    }
    let found = [
        date.is_some(),
        moment.time.is_some(),
        moment.offset.is_some(),
    ];
    let checked = wanted
        .0
        .and_then(|_| match found == wanted.1 && moment.exists() {
            true => Ok(moment),
            false => Err(BadMoment::Mismatch),
        });
    Some((checked, cursor.0))
}

impl Moment<'_> {
    fn exists(&self) -> bool {
        let is_date =
            |[year, month, day]: [u32; 3]| (1..=days_in_month(year, month)).contains(&day);
        let is_time = |[hour, minute, second]: [u32; 3]| hour < 24 && minute < 60 && second < 60;
        self.date.is_none_or(is_date)
            && self.time.is_none_or(is_time)
            && self
                .offset
                .is_none_or(|(_, hour, minute)| is_time([hour, minute, 0]))
    }
}

impl fmt::Display for Moment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some([year, month, day]) = self.date {
            let separator = if self.time.is_some() { "T" } else { "" };
            write!(f, "{year:04}-{month:02}-{day:02}{separator}")?;
        }
        if let Some([hour, minute, second]) = self.time {
            write!(f, "{hour:02}:{minute:02}:{second:02}{}", self.fraction)?;
        }
        match self.offset {
            Some(('Z', ..)) => f.write_str("Z"),
            Some((sign, hour, minute)) => write!(f, "{sign}{hour:02}:{minute:02}"),
            None => Ok(()),
        }
    }
}

/// Whether `text` starts with `start`, in any case.
fn starts_like(text: &str, start: &str) -> bool {
    (text.get(..start.len())).is_some_and(|head| head.eq_ignore_ascii_case(start))
}

struct Cursor<'t>(&'t str);

impl<'t> Cursor<'t> {
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.0;
        let result = read(self);
        if result.is_none() {
            self.0 = start;
        }
        result
    }

    /// The index of the first option that comes next, in any case.
    fn any(&mut self, options: &[&str]) -> Option<usize> {
        let is_next = |option: &&str| starts_like(self.0, option);
        let (index, option) = options
            .iter()
            .enumerate()
            .find(|(_, option)| is_next(option))?;
        self.0 = after(self.0, option.len());
        Some(index)
    }

    fn number(&mut self, lengths: core::ops::RangeInclusive<usize>) -> Option<u32> {
        let len = self
            .0
            .bytes()
            .take(10)
            .take_while(u8::is_ascii_digit)
            .count();
        let number = between(self.0, 0, len)
            .parse()
            .ok()
            .filter(|_| lengths.contains(&len))?;
        self.0 = after(self.0, len);
        Some(number)
    }

    /// The number of a name in `names`, from 1. Three letters of it are enough.
    fn name(&mut self, names: &[&str]) -> Option<u32> {
        let len = self
            .0
            .bytes()
            .take(10)
            .take_while(u8::is_ascii_alphabetic)
            .count();
        let word = between(self.0, 0, len);
        let is_meant = |name: &&str| len >= 3 && starts_like(name, word);
        let index = names.iter().position(is_meant)?;
        self.0 = after(self.0, len);
        Some(index as u32 + 1)
    }

    fn gap(&mut self) -> Option<usize> {
        self.any(&["., ", ". ", ", ", " of ", " ", "-", ","])
    }

    fn day(&mut self) -> Option<u32> {
        let day = self.number(1..=2)?;
        self.any(&["st", "nd", "rd", "th"]);
        Some(day)
    }

    fn date(&mut self) -> Option<Result<[u32; 3], BadMoment>> {
        self.attempt(|cursor| cursor.name(&WEEKDAYS).and_then(|_| cursor.gap()));
        let plain = self
            .attempt(Self::year_first)
            .or_else(|| self.attempt(Self::in_words));
        plain.map(Ok).or_else(|| self.year_last())
    }

    fn year_first(&mut self) -> Option<[u32; 3]> {
        if let Some(packed) = self.number(8..=8) {
            return Some([packed / 10_000, packed / 100 % 100, packed % 100]);
        }
        let year = self.number(4..=4)?;
        self.any(&["-", "/", ".", "年"])?;
        let month = self.number(1..=2)?;
        self.any(&["-", "/", ".", "月"])?;
        let day = self.number(1..=2)?;
        self.any(&["日", "号"]);
        Some([year, month, day])
    }

    fn in_words(&mut self) -> Option<[u32; 3]> {
        self.any(&["the "]);
        let early_day = self.attempt(|cursor| cursor.day().filter(|_| cursor.gap().is_some()));
        let month = self.name(&MONTHS)?;
        self.gap()?;
        let day = early_day.or_else(|| self.day().filter(|_| self.gap().is_some()))?;
        Some([self.number(4..=4)?, month, day])
    }

    fn year_last(&mut self) -> Option<Result<[u32; 3], BadMoment>> {
        let first = self.number(1..=2)?;
        self.any(&["-", "/", "."])?;
        let second = self.number(1..=2)?;
        self.any(&["-", "/", "."])?;
        let year = self.number(4..=4)?;
        Some(match (first, second) {
            (13.., _) => Ok([year, second, first]),
            (_, 13..) => Ok([year, first, second]),
            _ if first == second => Ok([year, first, second]),
            _ => Err(BadMoment::Swappable),
        })
    }

    fn time(&mut self) -> Option<([u32; 3], &'t str)> {
        let hour = self.number(1..=2)?;
        let sixtieth = |cursor: &mut Self| cursor.any(&[":"]).and_then(|_| cursor.number(2..=2));
        let minute = self.attempt(sixtieth);
        let second = self.attempt(sixtieth);
        let rest = self.0;
        if second.is_some() {
            self.attempt(|cursor| cursor.any(&["."]).and_then(|_| cursor.number(1..=9)));
        }
        let fraction = between(rest, 0, rest.len() - self.0.len());
        let half = self.attempt(|cursor| {
            cursor.any(&[" ", "\u{a0}", "\u{202f}"]);
            let half = cursor.any(&HALVES)?;
            (!cursor
                .0
                .starts_with(|next: char| next.is_ascii_alphabetic()))
            .then_some(half as u32 % 2)
        });
        let hour = match half {
            Some(half) if (1..=12).contains(&hour) => hour % 12 + half * 12,
            Some(0) if hour > 12 => return None,
            _ => minute.map(|_| hour)?,
        };
        Some(([hour, minute.unwrap_or(0), second.unwrap_or(0)], fraction))
    }

    fn offset(&mut self) -> Option<(char, u32, u32)> {
        let is_utc = self.any(&["Z", " UTC", " GMT"]).is_some();
        let shift = self.attempt(|cursor| {
            let sign = ['+', '-'][cursor.any(&["+", "-", " +", "−"])? % 2];
            if let Some(packed) = cursor.number(4..=4) {
                return Some((sign, packed / 100, packed % 100));
            }
            let hour = cursor.number(1..=2)?;
            let minute = cursor
                .any(&[":"])
                .map_or(Some(0), |_| cursor.number(2..=2))?;
            Some((sign, hour, minute))
        });
        shift.or(is_utc.then_some(('Z', 0, 0)))
    }
}
