//! Correctly rounded conversion between floats and decimal text.
//!
//! core's own routines take 33 KB of flash, most of it tables. These use long arithmetic on the
//! stack instead, and take a tenth of that.

use core::fmt::{self, Write};

use super::Decimal;
use super::bignum::Big;

/// The shape of an IEEE 754 binary format.
struct Format {
    /// Bits of precision, the hidden one included.
    precision: i32,
    /// The power of two of the smallest normal number.
    min_exponent: i32,
    /// Digits beyond this many can only break a tie.
    max_digits: i32,
    /// Below 10 to the minus this, everything rounds to zero; above 10 to this, nothing is finite.
    max_point: i32,
}

const F32: Format = Format {
    precision: 24,
    min_exponent: -126,
    max_digits: 114,
    max_point: 46,
};

const F64: Format = Format {
    precision: 53,
    min_exponent: -1022,
    max_digits: 769,
    max_point: 325,
};

/// `None` if the number is too large.
pub(super) fn parse_f32(number: Decimal<'_>) -> Option<f32> {
    let bits = parse(number, &F32, &mut [0; 2 * 20])?;
    let magnitude = f32::from_bits(bits as u32);
    Some(if number.negative {
        -magnitude
    } else {
        magnitude
    })
}

/// `None` if the number is too large.
pub(super) fn parse_f64(number: Decimal<'_>) -> Option<f64> {
    let magnitude = match exact_f64(number) {
        Some(magnitude) => magnitude,
        None => f64::from_bits(parse(number, &F64, &mut [0; 2 * 118])?),
    };
    Some(if number.negative {
        -magnitude
    } else {
        magnitude
    })
}

/// One operation on two exact floats rounds correctly, which covers most numbers that people write.
fn exact_f64(number: Decimal<'_>) -> Option<f64> {
    let count = number.digit_count();
    let exponent = number.point.saturating_sub(count);
    if count > 15 || exponent.unsigned_abs() > 19 {
        return None;
    }
    let append = |value: u64, digit: u8| value * 10 + u64::from(digit);
    let digits = number.digits().fold(0, append) as f64;
    let power = 10_u64.pow(exponent.unsigned_abs()) as f64;
    Some(if exponent < 0 {
        digits / power
    } else {
        digits * power
    })
}

/// Long division of the digits by a power of ten, one bit of the result at a time.
fn parse(number: Decimal<'_>, format: &Format, mut space: &mut [u32]) -> Option<u64> {
    if number.is_zero() || number.point < -format.max_point {
        return Some(0);
    }
    if number.point > format.max_point {
        return None;
    }
    let count = number.digit_count().min(format.max_digits);
    let words = ((count + number.point.abs()) * 10 / 3 / 32 + 3) as usize;
    let mut rest = Big::take(&mut space, words, 0);
    let mut unit = Big::take(&mut space, words, 1);
    for digit in number.digits().take(count as usize) {
        rest.multiply_add(10, digit.into());
    }
    rest.scale(10, number.point - count);
    unit.scale(10, count - number.point);

    // Bring the quotient into [1, 2).
    let mut exponent = rest.bit_len() - unit.bit_len();
    unit.scale(2, exponent);
    rest.scale(2, -exponent);
    if rest.is_below(&unit) {
        rest.scale(2, 1);
        exponent -= 1;
    }

    // A subnormal number has fewer bits. One more than fits tells how to round.
    let above_min = exponent - format.min_exponent;
    let mut bits = 0_u64;
    for _ in 0..=format.precision + above_min.min(0) {
        bits = bits << 1 | u64::from(rest.try_subtract(&unit));
        rest.multiply_add(2, 0);
    }
    let above_half = rest.bit_len() > 0 || number.digit_count() > count;
    let round_up = bits & 1 == 1 && (above_half || bits & 2 == 2);
    let field = |exponent: i32| (exponent.max(0) as u64) << (format.precision - 1);
    let bits = field(above_min) + (bits >> 1) + u64::from(round_up);
    (bits < field(3 - 2 * format.min_exponent)).then_some(bits)
}

/// Writes a finite `value`.
pub(super) fn write_f32(out: &mut dyn Write, value: f32) -> fmt::Result {
    let bits = value.abs().to_bits().into();
    write(out, value.is_sign_negative(), bits, &F32, &mut [0; 5 * 8])
}

/// Writes a finite `value`.
pub(super) fn write_f64(out: &mut dyn Write, value: f64) -> fmt::Result {
    let bits = value.abs().to_bits();
    write(out, value.is_sign_negative(), bits, &F64, &mut [0; 5 * 37])
}

fn write(
    out: &mut dyn Write,
    negative: bool,
    bits: u64,
    format: &Format,
    space: &mut [u32],
) -> fmt::Result {
    let mut digits = [0; 17];
    let (count, point) = match bits {
        0 => (1, 1),
        _ => shortest(bits, format, space, &mut digits),
    };
    if negative {
        out.write_char('-')?;
    }
    let plain = (-4..=16).contains(&point);
    let (shown_point, end) = if plain {
        (point, count.max(point + 1))
    } else {
        (1, count)
    };
    for place in (shown_point - 1).min(0)..end {
        if place == shown_point {
            out.write_char('.')?;
        }
        let digit = digits.get(place as usize).unwrap_or(&0);
        out.write_char(char::from(b'0' + digit))?;
    }
    if plain {
        return Ok(());
    }
    let sign = if point < 1 { "-" } else { "" };
    write!(out, "e{sign}{}", point.abs_diff(1))
}

/// Steele and White's method: emits digits until they tell the float from its neighbours.
/// Returns how many there are, and the place of the point.
fn shortest(bits: u64, format: &Format, mut space: &mut [u32], digits: &mut [u8]) -> (i32, i32) {
    let hidden = 1_u64 << (format.precision - 1);
    let field = (bits >> (format.precision - 1)) as i32;
    let mantissa = bits & (hidden - 1) | if field > 0 { hidden } else { 0 };
    let exponent = field.max(1) + format.min_exponent - format.precision;
    // Text exactly between two floats reads as the even one.
    let even = mantissa & 1 == 0;

    // The value is rest / unit, and the halfway points lie `above` and `below` it.
    let words = (exponent.abs() + format.precision) as usize / 32 + 2;
    let mut rest = Big::take(&mut space, words, mantissa * 4);
    let mut unit = Big::take(&mut space, words, 4);
    let mut above = Big::take(&mut space, words, 2);
    let closer_below = mantissa == hidden && field > 1;
    let mut below = Big::take(&mut space, words, if closer_below { 1 } else { 2 });
    let mut sum = Big::take(&mut space, words, 0);

    // An estimate of the power of ten that is never too high.
    let mut point = (((exponent + mantissa.ilog2() as i32) * 1233) >> 12) - 1;
    unit.scale(2, -exponent);
    unit.scale(10, point);
    for number in [&mut rest, &mut above, &mut below] {
        number.scale(2, exponent);
        number.scale(10, -point);
    }
    sum.set_sum(&rest, &above, even);
    while unit.is_below(&sum) {
        unit.scale(10, 1);
        point += 1;
    }

    let mut count = 0;
    for digit in digits {
        count += 1;
        for number in [&mut rest, &mut above, &mut below] {
            number.scale(10, 1);
        }
        while rest.try_subtract(&unit) {
            *digit += 1;
        }
        sum.set_sum(&rest, &above, even);
        let may_round_up = unit.is_below(&sum);
        let may_round_down = rest.is_below(&below) || (even && rest.is_at_most(&below));
        if may_round_up || may_round_down {
            sum.set_sum(&rest, &rest, *digit & 1 == 1);
            *digit += u8::from(may_round_up && (!may_round_down || unit.is_below(&sum)));
            break;
        }
    }
    (count, point)
}
