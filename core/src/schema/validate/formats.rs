//! The values of `format` that are checked. Each holds only where `type` names its type.

use crate::json::{Decimal, number_len};
use crate::schema::document::{Json, type_names};
use crate::schema::kind::Width;
use crate::schema::{Format, Kind};
use crate::template::days_in_month;

const TEXT_FORMATS: [Format; 7] = [
    Format::Date,
    Format::Time,
    Format::DateTime,
    Format::Timestamp,
    Format::Uuid,
    Format::Decimal,
    Format::BigInteger,
];

pub(in crate::schema) fn text_format(schema: &Json) -> Option<Format> {
    let name = schema.text_at("format")?;
    TEXT_FORMATS
        .into_iter()
        .find(|format| format.name() == name)
}

pub(in crate::schema) fn integer_width(schema: &Json) -> Option<Width> {
    let name = schema.text_at("format")?;
    (Width::ALL_NAMED.into_iter()).find(|width| width.integer_type().format == name)
}

/// Whether `schema` has a format that [`fits`] does not know.
pub(super) fn is_unchecked(schema: &Json) -> bool {
    let is_checked = |name| match name {
        "string" => text_format(schema).is_some(),
        "integer" => integer_width(schema).is_some(),
        "number" => matches!(schema.text_at("format"), Some("float" | "double")),
        _ => false,
    };
    schema.has("format") && !type_names(schema).any(is_checked)
}

pub(super) fn fits(schema: &Json, value: &Json) -> bool {
    let has_type = |wanted| type_names(schema).any(|name| name == wanted);
    match value {
        Json::Text(text) if has_type("string") => {
            text_format(schema).is_none_or(|format| is_written_as(text, format))
        }
        Json::Number(digits) if has_type("number") => {
            let single = schema.text_at("format") == Some("float");
            Kind::Float { single }.holds(Decimal::new(digits))
        }
        Json::Number(digits) if has_type("integer") => {
            let width = integer_width(schema).unwrap_or(Width::Json);
            Kind::Integer(width).holds(Decimal::new(digits))
        }
        _ => true,
    }
}

/// Only the standard spelling counts. The reader brings other spellings into it.
fn is_written_as(text: &str, format: Format) -> bool {
    let is_number = number_len(text.as_bytes()) == Some(text.len());
    let after_date_time = || after_time(after_date(text)?.strip_prefix(['T', 't'])?);
    match format {
        Format::Plain => true,
        Format::Date => after_date(text) == Some(""),
        Format::Time => after_time(text) == Some(""),
        Format::DateTime => after_date_time() == Some(""),
        Format::Timestamp => after_date_time().is_some_and(is_offset),
        Format::Uuid => {
            text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
                && text
                    .bytes()
                    .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        }
        Format::Decimal => is_number,
        Format::BigInteger => is_number && !text.contains(['.', 'e', 'E']),
    }
}

fn after_date(text: &str) -> Option<&str> {
    let ([year, month, day], rest) = numbers(text, [4, 2, 2], '-')?;
    (1..=days_in_month(year, month))
        .contains(&day)
        .then_some(rest)
}

fn after_time(text: &str) -> Option<&str> {
    let ([hour, minute, second], mut rest) = numbers(text, [2, 2, 2], ':')?;
    if let Some(fraction) = rest.strip_prefix('.') {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
        if rest.len() == fraction.len() {
            return None;
        }
    }
    // RFC 3339 allows a leap second.
    let is_leap = minute == 59 && second == 60;
    (hour < 24 && minute < 60 && (second < 60 || is_leap)).then_some(rest)
}

fn is_offset(text: &str) -> bool {
    let shift = (text.strip_prefix(['+', '-'])).and_then(|shift| numbers(shift, [2, 2], ':'));
    matches!(shift, Some(([..24, ..60], ""))) || matches!(text, "Z" | "z")
}

/// Numbers of these many digits with `separator` between them, and what follows.
fn numbers<const N: usize>(
    mut text: &str,
    lengths: [usize; N],
    separator: char,
) -> Option<([u32; N], &str)> {
    let mut numbers = [0; N];
    for (index, len) in lengths.into_iter().enumerate() {
        if index > 0 {
            text = text.strip_prefix(separator)?;
        }
        let (digits, rest) = text.split_at_checked(len)?;
        numbers[index] = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
        text = rest;
    }
    Some((numbers, text))
}
