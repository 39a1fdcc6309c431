//! Values that are one token.

use bespeak_syntax::OrBug;

use super::number::{self, Plain};
use super::scan::Scan;
use super::token::{self, Token, Within};
use super::vocabulary::{NO, YES};
use super::words::{find_member, is_among, is_null_word, says_nothing, spelled_among, undressed};
use super::{Normalizer, Problem, Step, Stop, is_container};
use crate::json::Decimal;
use crate::schema::{Format, Kind, SchemaRef, View};
use crate::text::{Short, as_text};

impl<'s> Normalizer<'_, 's> {
    /// A value that does not start with a bracket.
    #[inline(never)]
    pub(super) fn leaf<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        view: &View<'s>,
        within: Within,
    ) -> Step<&'t str> {
        let is_text = matches!(view.kind, Kind::Text(_) | Kind::Choice | Kind::Any);
        let (token, rest) = self.token(text, within, is_text)?;
        let tolerant = !self.state.exact;
        if self.means_null(token, view) {
            if !view.nullable && !matches!(view.kind, Kind::Null | Kind::Any) {
                return self.mismatch(schema);
            }
            self.put("null")?;
        } else if !is_container(view) {
            // In `[1,000]` the comma may not be what it seems.
            let is_padded = matches!(token.body.as_bytes(), [b'0', b'0'..=b'9', ..]);
            if is_padded && !token.quoted && !is_text && within == Within::List {
                return self.refuse(Problem::Syntax);
            }
            self.scalar(token, schema, view)?;
        } else if tolerant && token.quoted && token.body.trim_ascii_start().starts_with_one_of("{[")
        {
            let start = self.out.len();
            self.put_fmt(format_args!("{token}"))?;
            self.read_written(start, schema)?;
        } else if tolerant
            && matches!(view.kind, Kind::List { .. })
            && self.is_lone_item(text, view)
        {
            return self.lone_item(text, schema, within);
        } else {
            return self.mismatch(schema);
        }
        self.state.matched += 1;
        Ok(rest)
    }

    pub(super) fn token<'t>(
        &mut self,
        text: &'t str,
        within: Within,
        is_text: bool,
    ) -> Step<(Token<'t>, &'t str)> {
        let lexed = token::scalar(text, within, is_text);
        // How far a failure looked is not known, so it pays for all of the text.
        self.spend(text.len() - lexed.map_or(0, |(_, rest)| rest.len()))?;
        lexed.or_else(|problem| self.refuse(problem))
    }

    pub(super) fn means_null(&self, token: Token<'_>, view: &View<'s>) -> bool {
        let word = token.body.trim_ascii();
        if word == "null" && !token.quoted {
            return true;
        }
        let is_blank = is_null_word(word) || word.is_empty() || is_among(word, "n/a");
        !self.state.exact
            && match view.kind {
                Kind::Text(Format::Plain) | Kind::Any | Kind::Union => {
                    !token.quoted && is_null_word(word)
                }
                Kind::Choice => {
                    is_blank && find_member(&mut view.members(), token, false).is_none()
                }
                _ => is_blank,
            }
    }

    /// The same for a whole reply. One of nothing but fences or emphasis says nothing, not even null.
    pub(super) fn reply_means_null(&self, text: &str, view: &View<'s>) -> bool {
        let word = undressed(text);
        word.is_empty() == text.is_empty() && self.means_null(Token::bare(word), view)
    }

    /// Writes `token` as the scalar that `view` wants.
    pub(super) fn scalar(
        &mut self,
        token: Token<'_>,
        schema: SchemaRef<'s>,
        view: &View<'s>,
    ) -> Step {
        let exact = self.state.exact;
        let word = token.body.trim_ascii();
        let is_literal =
            !token.quoted && (number::is_json(word) || matches!(word, "true" | "false"));
        let wants_string = matches!(view.kind, Kind::Text(_) | Kind::Choice);
        if exact && view.kind != Kind::Any && is_literal == wants_string && !is_number_text(view) {
            return self.mismatch(schema);
        }
        match view.kind {
            Kind::Any if is_literal => self.put(word),
            Kind::Any | Kind::Bool if truth(token, view).is_some() => {
                self.put(truth(token, view).or_bug())
            }
            Kind::Text(Format::Plain)
                if view.nullable && !exact && !token.quoted && says_nothing(word) =>
            {
                self.refuse(Problem::MayBeNull)
            }
            Kind::Any | Kind::Text(Format::Plain) if holds(token, view) => self.put_quoted(&token),
            Kind::Choice => match find_member(&mut view.members(), token, exact) {
                Some((_, value)) => self.put_quoted(&value.name),
                None => self.mismatch(schema),
            },
            Kind::Literal => {
                let number = number::parse(word);
                let is_equal = |name: &str| match number {
                    Some(number) => {
                        number::is_json(name) && number.compare(Decimal::new(name)).is_eq()
                    }
                    None => name.eq_ignore_ascii_case(word),
                };
                match view.members().find(|value| is_equal(value.name)) {
                    Some(value) => self.put(value.name),
                    None => self.mismatch(schema),
                }
            }
            Kind::Integer(_) | Kind::Float { .. } => self.number(word, schema, view),
            #[cfg(any(feature = "alloc", feature = "rust_decimal"))]
            Kind::Text(Format::Decimal | Format::BigInteger) => {
                self.put("\"")?;
                self.number(word, schema, view)?;
                self.put("\"")
            }
            #[cfg(any(feature = "alloc", feature = "uuid"))]
            Kind::Text(Format::Uuid) => self.uuid(word, schema),
            #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
            Kind::Text(format) => match view.code().calendar.parse(word, format) {
                Some((Ok(moment), "")) => self.put_quoted(&moment),
                Some((Err(bad), "")) => Err(self.stop(bad.into(), Some(schema))),
                _ => self.mismatch(schema),
            },
            _ => self.mismatch(schema),
        }
    }

    fn number(&mut self, word: &str, schema: SchemaRef<'s>, view: &View<'s>) -> Step {
        let narrowed = number::narrowed(word);
        let word = narrowed.as_ref().map_or(word, Short::as_str);
        let Some(number) = number::parse(word).filter(|&number| number::fits(number, view)) else {
            return self.mismatch(schema);
        };
        let has_only_digits = !word.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'));
        // `52.000` and `€1.200` are thousands in much of Europe.
        let may_be_thousands = number::has_one_group(word) && !has_only_digits;
        let scale = match view.kind {
            // An untagged enum tells `1.0` from `1`.
            Kind::Integer(_) if may_be_thousands || self.state.exact && !has_only_digits => {
                return self.mismatch(schema);
            }
            _ if may_be_thousands && !word.is_ascii() => return self.mismatch(schema),
            // As written, since `-0.0` means more than its value.
            Kind::Float { .. } if number::is_json(word) => return self.put(word),
            #[cfg(any(feature = "alloc", feature = "rust_decimal"))]
            Kind::Text(Format::Decimal) => number::scale(word, number),
            _ => 0,
        };
        self.put_fmt(format_args!("{}", Plain { number, scale }))
    }

    #[cfg(any(feature = "alloc", feature = "uuid"))]
    fn uuid(&mut self, word: &str, schema: SchemaRef<'s>) -> Step {
        let word = word.strip_prefix("urn:uuid:").unwrap_or(word);
        let word = word.trim_start_of("{}").trim_end_of("{}");
        let digits = word.chars().filter(|&character| character != '-');
        if digits.clone().count() != 32 || !digits.clone().all(|digit| digit.is_ascii_hexdigit()) {
            return self.mismatch(schema);
        }
        self.put("\"")?;
        for (index, digit) in digits.enumerate() {
            let hyphen = if matches!(index, 8 | 12 | 16 | 20) {
                "-"
            } else {
                ""
            };
            self.put_fmt(format_args!("{hyphen}{}", digit.to_ascii_lowercase()))?;
        }
        self.put("\"")
    }

    /// Replaces the text that was written from `start` on with the value that it holds.
    pub(super) fn read_written(&mut self, start: usize, schema: SchemaRef<'s>) -> Step {
        let end = self.out.len();
        let state = &mut *self.state;
        state.fault.problem = Problem::Full;
        self.out.split(0, |split| -> Result<(), Stop> {
            let text = as_text(split.turn.get(start..).or_bug());
            let mut inner = Normalizer {
                out: split.out,
                state,
            };
            let rest = inner.value(text, schema, Within::Alone)?;
            if !inner.space(rest)?.is_empty() {
                return inner.refuse(Problem::Syntax);
            }
            // What can still fail is moving the result into place.
            inner.state.fault.problem = Problem::Full;
            Ok(())
        })?;
        self.out.remove(start..end);
        Ok(())
    }
}

/// Whether a string's length is within the rules.
pub(super) fn holds(token: Token<'_>, view: &View<'_>) -> bool {
    let rules = &view.rules;
    #[cfg(feature = "alloc")]
    if !rules.allows_form(token.chars()) {
        return false;
    }
    if rules.min_len == 0 && token.body.len() <= rules.max_len.min(rules.max_bytes) {
        return true;
    }
    let sizes = token.chars().map(char::len_utf8);
    let (chars, bytes) = sizes.fold((0, 0), |(chars, bytes), size| (chars + 1, bytes + size));
    rules.allows_len(chars) && bytes <= rules.max_bytes
}

fn truth(token: Token<'_>, view: &View<'_>) -> Option<&'static str> {
    let (yes, no) = match view.kind {
        Kind::Bool => (YES, NO),
        _ if token.quoted => return None,
        _ => ("true", "false"),
    };
    let word = token.body.trim_ascii();
    let is_in = |names| spelled_among(word, names) == Some(word.len());
    is_in(yes)
        .then_some("true")
        .or(is_in(no).then_some("false"))
}

fn is_number_text(view: &View<'_>) -> bool {
    matches!(view.kind, Kind::Text(Format::Decimal | Format::BigInteger))
}
