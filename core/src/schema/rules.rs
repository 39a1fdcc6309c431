//! Constraints on a value. Bounds are decimal text, which compares exactly for every number type.

#![allow(missing_docs, reason = "only generated code names these")]

use core::fmt;

use bespeak_syntax::json::Writer;

use super::Dialect;
use super::restriction::Restriction;
use crate::json::Decimal;

#[derive(Clone, Copy, Debug)]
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
    pub(super) restriction: Option<&'static Restriction>,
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
        restriction: None,
    };

    pub const fn min(self, min: &'a str) -> Self {
        Self {
            min,
            restriction: Some(Restriction::BOUNDS),
            ..self
        }
    }

    pub const fn max(self, max: &'a str) -> Self {
        Self {
            max,
            restriction: Some(Restriction::BOUNDS),
            ..self
        }
    }

    pub const fn min_len(self, min_len: usize) -> Self {
        Self { min_len, ..self }
    }

    pub const fn max_len(self, max_len: usize) -> Self {
        Self { max_len, ..self }
    }

    pub const fn restricted(self, restriction: &'static Restriction) -> Self {
        Self {
            restriction: Some(restriction),
            ..self
        }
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
        if let Some(restriction) = other.restriction {
            (restriction.tighten)(self, other);
        }
        self.min_len = self.min_len.max(other.min_len);
        self.max_len = self.max_len.min(other.max_len);
        self.max_bytes = self.max_bytes.min(other.max_bytes);
    }

    /// These rules within the range of an integer type, to tell a model and not to check a value.
    pub(super) fn told_within(mut self, min: &'a str, max: &'a str) -> Self {
        let range = Self {
            min,
            max,
            restriction: Some(Restriction::RANGE_OF_TYPE),
            ..Self::NONE
        };
        match self.restriction {
            Some(own) => (own.tighten)(&mut self, &range),
            None => return range,
        }
        self
    }

    pub(crate) fn allows(&self, number: Decimal<'_>) -> bool {
        (self.restriction).is_none_or(|restriction| (restriction.allows_number)(self, number))
    }

    pub(crate) fn allows_json(&self, number: &str) -> bool {
        (self.restriction).is_none_or(|restriction| (restriction.allows_json_number)(self, number))
    }

    /// Whether a text has the form that is asked for. Its length is another matter.
    #[cfg(feature = "alloc")]
    pub(crate) fn allows_form(&self, text: impl Iterator<Item = char>) -> bool {
        self.restriction.is_none_or(|restriction| {
            (restriction.allows_text)(restriction, &text.collect::<alloc::string::String>())
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.restriction.is_none() && !self.limits_len()
    }

    /// Whether there is a restriction that `dialect` has no keyword for.
    pub(super) fn needs_words(&self, dialect: Dialect) -> bool {
        (self.restriction).is_some_and(|restriction| !dialect.takes(restriction.keyword))
    }

    pub(crate) fn limits_len(&self) -> bool {
        self.min_len > 0 || self.max_len < usize::MAX
    }

    pub(crate) fn allows_len(&self, len: usize) -> bool {
        (self.min_len..=self.max_len).contains(&len)
    }

    pub(super) fn tighten_bounds(&mut self, other: &Self) {
        self.restriction = other.restriction;
        if !other.min.is_empty() && self.above_min(Decimal::new(other.min)) {
            (self.min, self.min_excluded) = (other.min, other.min_excluded);
        }
        if !other.max.is_empty() && self.below_max(Decimal::new(other.max)) {
            (self.max, self.max_excluded) = (other.max, other.max_excluded);
        }
    }

    pub(super) fn is_within_bounds(&self, number: Decimal<'_>) -> bool {
        self.above_min(number) && self.below_max(number)
    }

    fn above_min(&self, number: Decimal<'_>) -> bool {
        let order = number.compare(Decimal::new(self.min));
        self.min.is_empty() || order.is_gt() || (order.is_eq() && !self.min_excluded)
    }

    fn below_max(&self, number: Decimal<'_>) -> bool {
        let order = number.compare(Decimal::new(self.max));
        self.max.is_empty() || order.is_lt() || (order.is_eq() && !self.max_excluded)
    }

    /// The restriction as keywords, if `dialect` takes them.
    pub(super) fn write_keywords(
        &self,
        json: &mut Writer<&mut dyn fmt::Write>,
        dialect: Dialect,
    ) -> fmt::Result {
        match self.restriction {
            Some(restriction) if dialect.takes(restriction.keyword) => {
                (restriction.write_keywords)(restriction, self, json)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn write_bound_keywords(
        &self,
        json: &mut Writer<&mut dyn fmt::Write>,
    ) -> fmt::Result {
        let bounds = [
            (self.min, self.min_excluded, "minimum", "exclusiveMinimum"),
            (self.max, self.max_excluded, "maximum", "exclusiveMaximum"),
        ];
        for (bound, excluded, inclusive, exclusive) in bounds {
            if !bound.is_empty() {
                json.key(if excluded { exclusive } else { inclusive })?;
                json.value(bound)?;
            }
        }
        Ok(())
    }

    /// The restriction in words, with a leading space: ` in range [1, 5]`.
    pub(super) fn write_restriction(&self, out: &mut dyn fmt::Write) -> fmt::Result {
        (self.restriction).map_or(Ok(()), |restriction| {
            (restriction.write_words)(restriction, self, out)
        })
    }

    pub(super) fn write_bounds(&self, out: &mut dyn fmt::Write) -> fmt::Result {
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
