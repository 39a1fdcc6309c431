//! Numbers as people write them.

use core::fmt::{self, Write};

use super::scan::Scan;
use super::words::is_letter;
use crate::json::{Decimal, number_len};
use crate::schema::{Format, Kind, View};
use crate::text::Short;

const MINUS: &str = "-−–‑－";
const CURRENCIES: &str = "$€£¥￥₹";

/// Whether `text` is negative, and `text` without its sign and its currency symbol.
fn unsigned(text: &str) -> (bool, &str) {
    let signed = text.strip_one_of(CURRENCIES).unwrap_or(text);
    let minus = signed.strip_one_of(MINUS);
    let rest = minus.or(signed.strip_prefix('+')).unwrap_or(signed);
    (
        minus.is_some(),
        rest.strip_one_of(CURRENCIES).unwrap_or(rest),
    )
}

fn is_digit(character: char) -> bool {
    matches!(character, '0'..='9' | '０'..='９')
}

/// The length of all that hangs together with the number that `text` starts with, so that `3rd` and
/// `10%` are not taken for less.
pub(super) fn mention_len(text: &str) -> Option<usize> {
    let mut rest = unsigned(text).1;
    rest = rest.strip_prefix('.').unwrap_or(rest);
    rest = rest.strip_prefix(is_digit)?;
    loop {
        rest = rest.skip_if(|next| is_letter(next) || is_digit(next) || next == '%');
        let joined = rest.strip_prefix("{,}");
        match joined.or(rest.strip_one_of(".,_-+:．")) {
            Some(more) if more.starts_if(is_digit) => rest = more,
            _ => return Some(text.len() - rest.len()),
        }
    }
}

/// Whether the only mark in `text` has three digits after it, so that it could part thousands or
/// be the decimal mark.
pub(super) fn has_one_group(text: &str) -> bool {
    let text = unsigned(text).1;
    let (1..=3, [b'.' | b',', group @ ..]) = digits(text.as_bytes()) else {
        return false;
    };
    matches!(digits(group), (3, [])) && !text.starts_with('0')
}

/// `text` with ASCII for its full-width characters, if it has any.
pub(super) fn narrowed(text: &str) -> Option<Short<48>> {
    let narrow = |wide| match wide {
        '！'..='～' => char::from((u32::from(wide) - 0xfee0) as u8),
        _ => wide,
    };
    let narrowed = fmt::from_fn(|f| text.chars().try_for_each(|wide| f.write_char(narrow(wide))));
    (!text.is_ascii()).then(|| Short::of(format_args!("{narrowed}")))
}

/// A number with an optional sign and currency symbol, `_` between digits or `,` between thousands,
/// and a point with digits on either side or both.
pub(super) fn parse(text: &str) -> Option<Decimal<'_>> {
    let (is_negative, unsigned) = unsigned(text);
    let (whole, mut rest) = digits(unsigned.as_bytes());
    if (1..=3).contains(&whole) && !unsigned.starts_with('0') {
        while let [b',', group @ ..] | [b'{', b',', b'}', group @ ..] = rest {
            let (3, more) = digits(group) else {
                return None;
            };
            rest = more;
        }
    }
    let mut fraction = 0;
    if let [b'.', more @ ..] = rest {
        (fraction, rest) = digits(more);
    }
    if let [b'e' | b'E', b'+' | b'-', more @ ..] | [b'e' | b'E', more @ ..] = rest {
        let (1.., more) = digits(more) else {
            return None;
        };
        rest = more;
    }
    let mut number = Decimal::new(unsigned);
    number.negative = is_negative;
    (rest.is_empty() && whole + fraction > 0).then_some(number)
}

/// How many digits `bytes` starts with, and what follows them.
fn digits(mut bytes: &[u8]) -> (usize, &[u8]) {
    let mut count = 0;
    loop {
        bytes = match bytes {
            [b'0'..=b'9', rest @ ..] => rest,
            [b'_', b'0'..=b'9', rest @ ..] if count > 0 => rest,
            _ => return (count, bytes),
        };
        count += 1;
    }
}

pub(super) fn is_json(text: &str) -> bool {
    number_len(text.as_bytes()) == Some(text.len())
}

/// Whether the type holds `number` without clipping it, and its rules allow it.
pub(super) fn fits(number: Decimal<'_>, view: &View<'_>) -> bool {
    let mut magnitude = number;
    magnitude.negative = false;
    let fits_type = match view.kind {
        Kind::Integer(_) | Kind::Float { .. } => view.holds(number),
        // An exponent must not make a short text into a huge one.
        Kind::Text(Format::BigInteger) => {
            number.is_whole() && number.point - number.digit_count() <= 100
        }
        // rust_decimal rounds what has more than 28 places or 96 bits.
        _ => {
            let places = number.digit_count().saturating_sub(number.point).max(0);
            magnitude.point = magnitude.point.saturating_add(places);
            places <= 28
                && magnitude
                    .compare(Decimal::new("79228162514264337593543950336"))
                    .is_lt()
        }
    };
    fits_type && view.rules.allows(number)
}

/// How many digits `text` has after its point, which a decimal type keeps: `1.50` is not `1.5`.
#[cfg(any(feature = "alloc", feature = "rust_decimal"))]
pub(super) fn scale(text: &str, number: Decimal<'_>) -> i32 {
    let places = text.bytes().rev().take_while(u8::is_ascii_digit).count();
    let has_point = crate::text::between(text, 0, text.len() - places).ends_with('.');
    let room = 28_i32.saturating_sub(number.point.max(0));
    if has_point {
        room.min(places.min(28) as i32).max(0)
    } else {
        0
    }
}

/// Displays a number in full, or with an exponent if that would take many zeros.
pub(super) struct Plain<'a> {
    pub(super) number: Decimal<'a>,
    /// The fewest digits after the point.
    pub(super) scale: i32,
}

impl fmt::Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, scale } = *self;
        if number.negative && !number.is_zero() {
            f.write_char('-')?;
        }
        let count = number.digit_count();
        let is_short = (-30..=count.saturating_add(100)).contains(&number.point);
        let point = if is_short { number.point } else { 1 };
        let mut digits = number.digits();
        for place in (point - 1).min(0)..count.max(point.saturating_add(scale)) {
            if place == point {
                f.write_char('.')?;
            }
            let digit = if place < 0 { None } else { digits.next() };
            f.write_char(char::from(b'0' + digit.unwrap_or(0)))?;
        }
        if is_short {
            return Ok(());
        }
        // Each integer type that is displayed links its own code, and `usize` is there already.
        let exponent = number.point.saturating_sub(1);
        let sign = if exponent < 0 { "-" } else { "" };
        write!(f, "e{sign}{}", exponent.unsigned_abs() as usize)
    }
}
