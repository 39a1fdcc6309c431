use core::cell::Cell;
use core::fmt;

/// A moment on a calendar and a wall clock, with no time zone: what a service's clock returns.
///
/// ```
/// use bespeak::template::DateTime;
///
/// let leap_day = DateTime::new((2024, 2, 29), (7, 8, 9));
/// assert_eq!(leap_day, Some(DateTime::from_unix(1_709_190_489)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DateTime {
    date: (u16, u8, u8),
    time: (u8, u8, u8),
}

const SECONDS_PER_DAY: u32 = 86_400;

impl DateTime {
    /// From `(year, month, day)` and `(hour, minute, second)`, if there is such a moment before the
    /// year 10000.
    pub const fn new(date: (u16, u8, u8), time: (u8, u8, u8)) -> Option<Self> {
        let days = days_in_month(date.0 as u32, date.1 as u32);
        let is_date = date.0 <= 9999 && date.2 >= 1 && date.2 as u32 <= days;
        let is_time = time.0 < 24 && time.1 < 60 && time.2 < 60;
        if is_date && is_time {
            Some(Self { date, time })
        } else {
            None
        }
    }

    /// From seconds since 1970, in UTC; add your offset for local time. It stops at the end of 9999.
    pub fn from_unix(seconds: u64) -> Self {
        const END_OF_9999: u64 = 253_402_300_799;
        let seconds = seconds.min(END_OF_9999);
        let mut days = (seconds / u64::from(SECONDS_PER_DAY)) as u32;
        let in_day = (seconds % u64::from(SECONDS_PER_DAY)) as u32;
        let (mut year, mut month) = (1970, 1);
        while let Some(left) = days.checked_sub(days_in_month(year, month)) {
            (days, year, month) = (left, year + month / 12, month % 12 + 1);
        }
        let [hour, minute, second] =
            [in_day / 3600, in_day / 60 % 60, in_day % 60].map(|n| n as u8);
        Self {
            date: (year as u16, month as u8, days as u8 + 1),
            time: (hour, minute, second),
        }
    }

    pub(super) fn write(
        self,
        out: &mut dyn fmt::Write,
        has_date: bool,
        has_time: bool,
    ) -> fmt::Result {
        let (year, month, day) = self.date;
        let (hour, minute, second) = self.time;
        let [month, day, hour, minute, second] =
            [month, day, hour, minute, second].map(usize::from);
        if has_date {
            write!(out, "{:04}-{month:02}-{day:02}", usize::from(year))?;
        }
        if has_time {
            let separator = if has_date { "T" } else { "" };
            write!(out, "{separator}{hour:02}:{minute:02}:{second:02}")?;
        }
        Ok(())
    }
}

/// As `2024-02-29T07:08:09`.
impl fmt::Display for DateTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, true, true)
    }
}

/// Zero for a month that does not exist.
pub(crate) const fn days_in_month(year: u32, month: u32) -> u32 {
    let is_leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 => 28 + is_leap as u32,
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    }
}

/// On the web, std has no clock and would panic.
#[cfg(all(
    feature = "std",
    not(all(target_family = "wasm", target_os = "unknown"))
))]
pub(crate) const SYSTEM_CLOCK: Option<&dyn Fn() -> DateTime> = Some(&|| {
    // A system clock that is set before 1970 reads as 1970.
    let since_1970 = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    DateTime::from_unix(since_1970.as_secs())
});

#[cfg(not(all(
    feature = "std",
    not(all(target_family = "wasm", target_os = "unknown"))
)))]
pub(crate) const SYSTEM_CLOCK: Option<&dyn Fn() -> DateTime> = None;

/// The time of one call. Its source is read at most once, so that all the variables agree.
pub(crate) struct Clock<'a> {
    source: Option<&'a dyn Fn() -> DateTime>,
    read: Cell<Option<DateTime>>,
}

impl<'a> Clock<'a> {
    pub(crate) fn new(source: Option<&'a dyn Fn() -> DateTime>) -> Self {
        Self {
            source,
            read: Cell::new(None),
        }
    }

    pub(super) fn stopped(now: Option<DateTime>) -> Self {
        Self {
            source: None,
            read: Cell::new(now),
        }
    }

    pub(super) fn now(&self) -> Option<DateTime> {
        self.read
            .set(self.read.get().or_else(|| self.source.map(|now| now())));
        self.read.get()
    }
}
