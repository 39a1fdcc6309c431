//! The keywords that look at a value as a whole, with no schema inside them.

use core::cmp::Ordering;

use super::{Fault, Fit, Validator, Verdict, formats};
use crate::json::Decimal;
use crate::schema::document::{Json, RANGE, allowed_values};

impl<'d> Validator<'d> {
    pub(super) fn scalar_keywords(&mut self, schema: &'d Json, value: &Json) -> Verdict {
        let mut fit = Fit::default();
        if let Some(allowed) = schema.get("enum").map(Json::items) {
            self.spend(allowed.len() / 16)?;
            self.require(allowed.contains(value), schema, "enum")?;
        }
        let is_constant = schema.get("const").is_none_or(|constant| constant == value);
        self.require(is_constant, schema, "const")?;
        // The model is told the allowed values, even those that a careless `type` contradicts.
        if let (Some(types), None) = (schema.get("type"), allowed_values(schema)) {
            let answers = || types.items().iter().map(|name| is_of_type(value, name));
            let is_sure = answers().any(|answer| answer == Some(true));
            self.require(
                answers().any(|answer| answer != Some(false)),
                schema,
                "type",
            )?;
            self.require(formats::fits(schema, value), schema, "format")?;
            fit.is_in_doubt = !is_sure;
        }
        match value {
            Json::Number(digits) => {
                self.bounds(schema, &RANGE, value)?;
                let is_multiple = match schema.get("multipleOf") {
                    Some(Json::Number(step)) => is_multiple(digits, step),
                    _ => true,
                };
                self.require(is_multiple, schema, "multipleOf")?;
            }
            Json::Text(text) => {
                if schema.has_any(&["minLength", "maxLength"]) {
                    self.count(schema, ["minLength", "maxLength"], text.chars().count())?;
                }
                if let Some(pattern) = schema.text_at("pattern") {
                    let matches = self.matches(pattern, text);
                    self.require(matches != Some(false), schema, "pattern")?;
                    fit.is_in_doubt |= matches.is_none();
                }
                fit.is_in_doubt |= formats::is_unchecked(schema);
            }
            _ => {}
        }
        Ok(fit)
    }

    pub(super) fn bounds(
        &self,
        schema: &Json,
        keywords: &[&str],
        value: &Json,
    ) -> Result<(), Fault> {
        for &keyword in keywords {
            let (Json::Number(_), Some(bound @ Json::Number(_))) = (value, schema.get(keyword))
            else {
                continue;
            };
            // In draft 4 the exclusive keywords are flags on the other two.
            let (side, is_excluded) = match keyword {
                "minimum" => (Ordering::Greater, schema.is_true_at("exclusiveMinimum")),
                "maximum" => (Ordering::Less, schema.is_true_at("exclusiveMaximum")),
                "exclusiveMinimum" => (Ordering::Greater, true),
                _ => (Ordering::Less, true),
            };
            let order = value.cmp(bound);
            self.require(
                order == side || (order.is_eq() && !is_excluded),
                schema,
                keyword,
            )?;
        }
        Ok(())
    }

    /// Holds a length to a pair of keywords, such as `minItems` and `maxItems`.
    pub(super) fn count(
        &self,
        schema: &Json,
        [min, max]: [&str; 2],
        count: usize,
    ) -> Result<(), Fault> {
        let bound = |keyword| schema.get(keyword).and_then(Json::as_count);
        self.require(bound(min).is_none_or(|min| count >= min), schema, min)?;
        self.require(bound(max).is_none_or(|max| count <= max), schema, max)
    }
}

/// `None` if `name` is no type that is known.
fn is_of_type(value: &Json, name: &Json) -> Option<bool> {
    match (name.as_text()?, value) {
        ("integer", Json::Number(digits)) => Some(Decimal::new(digits).is_whole()),
        (name @ ("null" | "boolean" | "integer" | "number" | "string" | "array" | "object"), _) => {
            Some(name == value.type_name())
        }
        _ => None,
    }
}

/// Decides by the digits, since in binary 0.3 is no multiple of 0.1.
fn is_multiple(number: &str, step: &str) -> bool {
    let (number, step) = (Decimal::new(number), Decimal::new(step));
    if number.is_zero() || step.is_zero() {
        return true;
    }
    let last_place = |decimal: Decimal<'_>| decimal.point.saturating_sub(decimal.digit_count());
    let Ok(zeros) = usize::try_from(last_place(number).saturating_sub(last_place(step))) else {
        return false;
    };
    // A step was read as a `u64` or an `f64`, so it has at most 20 digits, and fewer than 67
    // factors of 2 or 5. Further zeros cannot make a difference.
    let divisor = (step.digits()).fold(0_u128, |sum, digit| sum * 10 + u128::from(digit));
    let digits = number
        .digits()
        .chain(core::iter::repeat_n(0, zeros.min(67)));
    digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit)) % divisor) == 0
}
