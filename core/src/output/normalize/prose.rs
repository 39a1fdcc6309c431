//! One scalar in a sentence.
//!
//! Every mention of a possible answer must be the same one, and none may stand near a word that
//! negates or hedges it.

use super::lines::unfenced;
use super::token::{Token, Within};
use super::words::{is_among, is_letter, spelled_len, undressed};
use super::{Normalizer, Problem, Step, is_container};
use crate::schema::{Format, Kind, SchemaRef, View};
use crate::text::{after, between};

/// These cast doubt on the rest of their sentence, and on an answer just before them.
const DOUBTS: &str = "not no non never neither nor isn aren wasn weren doesn don didn won wouldn \
    without hardly or either maybe perhaps might if whether unless except than rather instead \
    wrong incorrect unlikely opposite";

/// These cast doubt on all that follows.
const APOLOGIES: &str = "sorry cannot unable unsure unknown unclear apologize afraid";

/// These make a number into a bound, or add one that is not in digits.
const NUMBER_WORDS: &str = "between least most over under above below up minus negative half dozen \
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred thousand \
    million billion trillion percent";

/// Whether the text opens by declining to answer.
pub(super) fn is_apology(text: &str) -> bool {
    let openings = [
        "Sorry",
        "I'm sorry",
        "I am sorry",
        "I cannot",
        "I can't",
        "As an AI",
    ];
    openings.iter().any(|opening| text.starts_with(opening))
}

impl<'s> Normalizer<'_, 's> {
    pub(super) fn prose(&mut self, text: &str, schema: SchemaRef<'s>) -> Step {
        let view = schema.view();
        let text = unfenced(text);
        let is_text = view.kind == Kind::Text(Format::Plain);
        for word in [text, undressed(text)] {
            let read = self.attempt(|this| match view.kind {
                _ if word.is_empty() => Err(this.stop(Problem::Absent, Some(schema))),
                Kind::Any if crate::json::value_len(word, 0) != Some(word.len()) => {
                    this.mismatch(schema)
                }
                _ if word.starts_with(['{', '[']) && !is_text => this.mismatch(schema),
                Kind::Union | Kind::Any => this.value(word, schema, Within::Alone).map(drop),
                _ => this.scalar(Token::bare(word), schema, &view),
            })?;
            if read.is_some() {
                return Ok(());
            }
        }
        match view.kind {
            Kind::Union => self.any_option(text, &view, schema),
            Kind::Any | Kind::Null | Kind::Text(Format::Plain) => Err(super::Stop),
            _ => self.mentions(text, schema, &view),
        }
    }

    fn any_option(&mut self, text: &str, union: &View<'s>, schema: SchemaRef<'s>) -> Step {
        let start = self.out.len();
        for option in union.members() {
            let (view, second) = (option.schema.view(), self.out.len());
            // The name of a variant that has data, without that data, is a rival too.
            let names_variant = |field: crate::schema::Field<'_>| {
                let mut starts = text.char_indices().map(|(at, _)| after(text, at));
                starts.any(|rest| {
                    rest.starts_with(field.name) && spelled_len(rest, field.name).is_some()
                })
            };
            if is_container(&view) {
                if view.member(1).is_none() && view.fields().any(names_variant) {
                    return self.mismatch(schema);
                }
            } else if self
                .attempt(|this| this.mentions(text, option.schema, &view))?
                .is_some()
            {
                self.merge(start, second)?;
            }
        }
        match self.out.len() > start {
            true => Ok(()),
            false => Err(self.stop(Problem::Absent, Some(schema))),
        }
    }

    fn mentions(&mut self, text: &str, schema: SchemaRef<'s>, view: &View<'s>) -> Step {
        let start = self.out.len();
        let is_number = matches!(
            view.kind,
            Kind::Integer(_)
                | Kind::Float { .. }
                | Kind::Literal
                | Kind::Text(Format::Decimal | Format::BigInteger)
        );
        let (mut in_doubt, mut declined) = (false, false);
        // Whether the clause so far holds the answer.
        let mut just_answered = false;
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let (len, doubts) = if let Some(mention) = mention(rest, view, is_number) {
                let follows = after(rest, mention.len());
                let is_list_mark = rest.len() == text.len() && rest.starts_with("1. ");
                let is_changed = follows.starts_with(['?', '？', '万', '亿', '千', '百']);
                if in_doubt || declined || is_changed || is_list_mark {
                    return Err(self.stop(Problem::Hedged, Some(schema)));
                }
                let second = self.out.len();
                self.scalar(Token::bare(mention), schema, view)?;
                self.merge(start, second)?;
                just_answered = true;
                (mention.len(), false)
            } else if is_letter(first) {
                let len = word_len(rest, is_number);
                let (word, follows) = (between(rest, 0, len), after(rest, len));
                let is_contracted = follows.starts_with("'t") || follows.starts_with("’t");
                declined |=
                    is_among(word, APOLOGIES) || is_contracted && is_among(word, "can couldn");
                just_answered &= !is_among(word, "because since as");
                if is_number && is_among(word, NUMBER_WORDS) {
                    return Err(self.stop(Problem::Hedged, Some(schema)));
                }
                (len, is_contracted || is_among(word, DOUBTS))
            } else {
                let ends_sentence = matches!(first, '.' | '!' | '?' | '\n' | '。' | '！');
                in_doubt &= !ends_sentence;
                just_answered &=
                    !(ends_sentence || matches!(first, ':' | ';' | '(' | '-' | '–' | '—' | '，'));
                let is_bound = is_number && matches!(first, '<' | '>' | '≤' | '≥' | '±');
                (
                    first.len_utf8(),
                    is_bound || matches!(first, '不' | '没' | '非' | '否' | '或' | '≠'),
                )
            };
            if doubts && just_answered {
                return Err(self.stop(Problem::Hedged, Some(schema)));
            }
            in_doubt |= doubts;
            rest = after(rest, len);
        }
        match self.out.len() > start {
            true => Ok(()),
            false => Err(self.stop(Problem::Absent, Some(schema))),
        }
    }
}

/// When numbers are sought, `GPT-4` is one word.
fn word_len(text: &str, is_number: bool) -> usize {
    let continues =
        |character| is_letter(character) || character == '_' || (is_number && character == '-');
    text.len() - text.trim_start_matches(continues).len()
}

/// The possible answer that `text` starts with. It may still turn out to be a wrong one.
fn mention<'t>(text: &'t str, view: &View<'_>, is_number: bool) -> Option<&'t str> {
    let len = match view.kind {
        _ if is_number => number_len(text)?,
        Kind::Bool => spelled_len(text, "true").or_else(|| spelled_len(text, "false"))?,
        Kind::Choice => view
            .members()
            .filter_map(|value| choice_len(text, value.name))
            .max()?,
        Kind::Text(Format::Uuid) => {
            let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'-';
            Some(text.bytes().take(37).take_while(is_part).count()).filter(|&len| len == 36)?
        }
        #[cfg(any(feature = "alloc", feature = "chrono", feature = "jiff"))]
        Kind::Text(format) => text.len() - view.code().calendar.parse(text, format)?.1.len(),
        _ => return None,
    };
    text.get(..len)
}

/// All that hangs together with a digit, so that `1/5`, `3rd` and `10%` are not taken for less.
fn number_len(text: &str) -> Option<usize> {
    let unsigned = text.strip_prefix(['-', '+', '−', '–']).unwrap_or(text);
    let unsigned = unsigned
        .strip_prefix(['.', '$'])
        .filter(|_| unsigned.len() < text.len() || text.starts_with('.'))
        .unwrap_or(unsigned);
    unsigned.bytes().next().filter(u8::is_ascii_digit)?;
    let is_part = |character| {
        is_letter(character)
            || matches!(
                character,
                '.' | ',' | '_' | '-' | '+' | '/' | ':' | '%' | '^' | '½'
            )
    };
    let run = between(
        text,
        0,
        text.len() - unsigned.trim_start_matches(is_part).len(),
    );
    Some(run.trim_end_matches(['.', ',', ':']).len())
}

/// A name as short as `A` or `no` is an ordinary word too, unless it stands out.
fn choice_len(text: &str, name: &str) -> Option<usize> {
    let len = spelled_len(text, name)?;
    let follows = after(text, len);
    let runs_on = matches!(follows.as_bytes(), [b' ' | b'\'', b'a'..=b'z', ..])
        && !follows.starts_with(" is ");
    (name.len() > 2 || text.starts_with(name) && !runs_on).then_some(len)
}
