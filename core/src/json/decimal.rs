//! Numbers as their digits, so that they can be compared exactly and without float code.

use core::cmp::Ordering;

use bespeak_syntax::OrBug;

/// `±0.DIGITS × 10^point`, with no zero at either end of the digits.
#[derive(Clone, Copy)]
pub(crate) struct Decimal<'a> {
    pub(crate) negative: bool,
    /// The significant digits, perhaps with a point or separators among them.
    significant: &'a [u8],
    pub(crate) point: i32,
}

impl<'a> Decimal<'a> {
    /// Takes apart a number whose syntax was checked. `mark` is its decimal point; any other
    /// byte among the digits is a separator.
    pub(crate) fn with_mark(text: &'a str, mark: u8) -> Self {
        let bytes = text.as_bytes();
        let end = bytes.iter().position(|byte| matches!(byte, b'e' | b'E'));
        let split = end.and_then(|end| bytes.split_at_checked(end));
        let (mantissa, exponent) = split.unwrap_or((bytes, &[]));

        let is_significant = |byte: &u8| matches!(byte, b'1'..=b'9');
        let first = mantissa.iter().position(is_significant).unwrap_or(0);
        let end = mantissa.iter().rposition(is_significant).map(|at| at + 1);
        let whole = mantissa.iter().take_while(|&&byte| byte != mark);
        let point = count(whole) - count(mantissa.iter().take(first));

        let power = digits(exponent).fold(0_i32, |power, digit| {
            power.saturating_mul(10).saturating_add(digit.into())
        });
        let sign = if exponent.get(1) == Some(&b'-') {
            -1
        } else {
            1
        };
        Self {
            negative: text.starts_with('-'),
            significant: mantissa.get(first..end.unwrap_or(0)).or_bug(),
            point: end.map_or(0, |_| point.saturating_add(sign * power)),
        }
    }

    pub(crate) fn new(text: &'a str) -> Self {
        Self::with_mark(text, b'.')
    }

    pub(crate) fn digits(self) -> impl Iterator<Item = u8> + Clone + 'a {
        digits(self.significant)
    }

    pub(crate) fn digit_count(self) -> i32 {
        count(self.significant.iter())
    }

    pub(crate) fn is_zero(self) -> bool {
        self.significant.is_empty()
    }

    pub(crate) fn is_whole(self) -> bool {
        self.digit_count() <= self.point
    }

    pub(crate) fn compare(self, other: Decimal<'_>) -> Ordering {
        let magnitude = self.point.cmp(&other.point);
        let magnitude = magnitude.then_with(|| self.digits().cmp(other.digits()));
        self.sign().cmp(&other.sign()).then(if self.negative {
            magnitude.reverse()
        } else {
            magnitude
        })
    }

    fn sign(self) -> i8 {
        match (self.is_zero(), self.negative) {
            (true, _) => 0,
            (false, true) => -1,
            (false, false) => 1,
        }
    }
}

fn digits(bytes: &[u8]) -> impl Iterator<Item = u8> + Clone + '_ {
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit());
    digits.map(|digit| digit - b'0')
}

fn count<'a>(bytes: impl Iterator<Item = &'a u8>) -> i32 {
    let count = bytes.filter(|byte| byte.is_ascii_digit()).count();
    i32::try_from(count).unwrap_or(i32::MAX)
}
