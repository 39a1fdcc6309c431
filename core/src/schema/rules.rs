//! Constraints on a value. Bounds are decimal text, which compares exactly for every number type.

#![allow(missing_docs, reason = "only generated code names these")]

use core::fmt;

use crate::json::Decimal;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rules<'a> {
    /// Empty when there is no bound.
    pub(crate) min: &'a str,
    pub(crate) max: &'a str,
    pub(crate) min_excluded: bool,
    pub(crate) max_excluded: bool,
    /// In characters, items or entries.
    pub(crate) min_len: usize,
    pub(crate) max_len: usize,
    /// The capacity of a fixed string.
    pub(crate) max_bytes: usize,
    bounding: Bounding,
}

/// The code for bounds on a number. It comes with a bound, so a program that has none does not link it.
#[derive(Clone, Copy, Debug)]
struct Bounding(Option<&'static BoundingCode>);

#[derive(Debug)]
struct BoundingCode {
    tighten: for<'a> fn(&mut Rules<'a>, &Rules<'a>),
    allows: fn(&Rules<'_>, Decimal<'_>) -> bool,
    write: fn(&Rules<'_>, &mut dyn fmt::Write) -> fmt::Result,
    list: fn(&Rules<'_>, EachBound<'_>) -> fmt::Result,
}

/// Takes a keyword of JSON Schema, and its number.
type EachBound<'e> = &'e mut dyn FnMut(&str, &str) -> fmt::Result;

const BOUNDING: Bounding = Bounding(Some(&BoundingCode {
    tighten: |rules, other| rules.tighten_bounds(other),
    allows: |rules, number| rules.above_min(number) && rules.below_max(number),
    write: |rules, out| rules.write_bounds(out),
    list: |rules, each| rules.list_bounds(each),
}));

/// It says nothing that the bounds do not.
impl PartialEq for Bounding {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<'a> Rules<'a> {
    pub const NONE: Self = Self {
        min: "",
        max: "",
        min_excluded: false,
        max_excluded: false,
        min_len: 0,
        max_len: usize::MAX,
        max_bytes: usize::MAX,
        bounding: Bounding(None),
    };

    pub const fn min(self, min: &'a str) -> Self {
        Self {
            min,
            bounding: BOUNDING,
            ..self
        }
    }

    pub const fn max(self, max: &'a str) -> Self {
        Self {
            max,
            bounding: BOUNDING,
            ..self
        }
    }

    pub const fn min_len(self, min_len: usize) -> Self {
        Self { min_len, ..self }
    }

    pub const fn max_len(self, max_len: usize) -> Self {
        Self { max_len, ..self }
    }

    pub(crate) const fn capacity(self, bytes: usize) -> Self {
        Self {
            max_len: bytes,
            max_bytes: bytes,
            ..self
        }
    }

    /// Adds `other`, keeping the tighter of each pair of bounds.
    pub(crate) fn tighten(&mut self, other: &Self) {
        if let Some(code) = other.bounding.0 {
            (code.tighten)(self, other);
        }
        self.min_len = self.min_len.max(other.min_len);
        self.max_len = self.max_len.min(other.max_len);
        self.max_bytes = self.max_bytes.min(other.max_bytes);
    }

    pub(crate) fn allows(&self, number: Decimal<'_>) -> bool {
        self.bounding
            .0
            .is_none_or(|code| (code.allows)(self, number))
    }

    pub(crate) fn limits_len(&self) -> bool {
        self.min_len > 0 || self.max_len < usize::MAX
    }

    pub(crate) fn allows_len(&self, len: usize) -> bool {
        (self.min_len..=self.max_len).contains(&len)
    }

    fn tighten_bounds(&mut self, other: &Self) {
        self.bounding = other.bounding;
        if !other.min.is_empty() && self.above_min(Decimal::new(other.min)) {
            (self.min, self.min_excluded) = (other.min, other.min_excluded);
        }
        if !other.max.is_empty() && self.below_max(Decimal::new(other.max)) {
            (self.max, self.max_excluded) = (other.max, other.max_excluded);
        }
    }

    fn above_min(&self, number: Decimal<'_>) -> bool {
        let order = number.compare(Decimal::new(self.min));
        self.min.is_empty() || order.is_gt() || (order.is_eq() && !self.min_excluded)
    }

    fn below_max(&self, number: Decimal<'_>) -> bool {
        let order = number.compare(Decimal::new(self.max));
        self.max.is_empty() || order.is_lt() || (order.is_eq() && !self.max_excluded)
    }

    pub(super) fn bounds(&self, each: EachBound<'_>) -> fmt::Result {
        self.bounding
            .0
            .map_or(Ok(()), |code| (code.list)(self, each))
    }

    fn list_bounds(&self, each: EachBound<'_>) -> fmt::Result {
        let bounds = [
            (self.min, self.min_excluded, "minimum", "exclusiveMinimum"),
            (self.max, self.max_excluded, "maximum", "exclusiveMaximum"),
        ];
        for (bound, excluded, inclusive, exclusive) in bounds {
            if !bound.is_empty() {
                each(if excluded { exclusive } else { inclusive }, bound)?;
            }
        }
        Ok(())
    }

    /// The bounds on a number in words, with a leading space: ` in range [1, 5]`.
    pub(crate) fn write_range(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        self.bounding
            .0
            .map_or(Ok(()), |code| (code.write)(self, out))
    }

    fn write_bounds(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        let (open, above) = match self.min_excluded {
            true => ("(", "above"),
            false => ("[", "of at least"),
        };
        let (close, below) = match self.max_excluded {
            true => (")", "below"),
            false => ("]", "of at most"),
        };
        match (self.min, self.max) {
            ("", "") => Ok(()),
            (min, "") => write!(out, " {above} {min}"),
            ("", max) => write!(out, " {below} {max}"),
            (min, max) => write!(out, " in range {open}{min}, {max}{close}"),
        }
    }

    /// The bounds on a length in words, with a leading space: ` with at most 3 items`.
    pub(crate) fn write_len(&self, out: &mut dyn fmt::Write, unit: &str) -> fmt::Result {
        let last = match (self.min_len, self.max_len) {
            (0, usize::MAX) => return Ok(()),
            (min, usize::MAX) => write!(out, " with at least {min}").map(|()| min),
            (0, max) => write!(out, " with at most {max}").map(|()| max),
            (min, max) if min == max => write!(out, " with exactly {max}").map(|()| max),
            (min, max) => write!(out, " with {min} to {max}").map(|()| max),
        }?;
        write!(out, " {unit}{}", if last == 1 { "" } else { "s" })
    }
}
