//! A list that has one item on each line.

mod body;

use body::{bulleted, is_sentence, unmarked};

use super::layout::{bullet, entry, is_heading, unfenced, unquoted};
use super::scan::Scan;
use super::token::Token;
use super::vocabulary::{APOLOGIES, NEGATIONS};
use super::words::{
    has_word, is_among, is_omission, lines, split_piece, starts_with_any, undressed,
};
use super::{Normalizer, Problem, Step, is_container, number, prose};
use crate::schema::{Format, Kind, SchemaRef};
use crate::text::{after, between, find_text};

impl<'s> Normalizer<'_, 's> {
    pub(super) fn lines(&mut self, text: &str, list: SchemaRef<'s>) -> Step {
        let item = list.view().inner(0);
        let is_text = item.view().kind == Kind::Text(Format::Plain);
        let tagged = text.trim_ascii().strip_prefix("<answer>");
        let text = tagged
            .and_then(|rest| rest.strip_suffix("</answer>"))
            .unwrap_or(text);
        let has_bullets = !self.state.exact && lines(text).any(|line| bullet(line).is_some());
        let says_none = self.reply_means_null(unfenced(text.trim_ascii()), &item.view());
        let body = match self.state.exact {
            _ if text.trim_ascii().is_empty() || says_none && !is_text => Ok(""),
            _ if is_container(&item.view()) => return Err(self.stop(Problem::Absent, Some(list))),
            true if lines(text).any(is_heading) => Err(Problem::UnclearLines),
            true => Ok(text),
            false if has_bullets => bulleted(text),
            false if says_none => {
                let stop = self.stop(Problem::Hedged, None);
                self.state.fault.under_index(0);
                return Err(stop);
            }
            false if starts_with_any(text, APOLOGIES) && !text.has_byte(b'\n') => {
                Err(Problem::Absent)
            }
            false => unmarked(text),
        };
        let body = body.map_err(|problem| match problem {
            Problem::Rivals | Problem::CutOff => self.stop(problem, None),
            Problem::UnclearLines if has_bullets || lines(text).any(is_heading) => {
                self.stop(Problem::Mismatch, Some(list))
            }
            Problem::UnclearLines if !is_text && !text.has_byte(b'\n') => {
                let stop = self.stop(Problem::Absent, Some(item));
                self.state.fault.under_index(0);
                stop
            }
            _ => self.stop(problem, Some(list)),
        })?;

        self.put("[")?;
        let start = self.out.len();
        let is_alone = !self.state.exact && lines(body.trim_ascii()).nth(1).is_none();
        let mut count = 0;
        for line in lines(body).filter(|line| !line.is_empty()) {
            let content = bullet(line)
                .filter(|_| has_bullets)
                .unwrap_or(line)
                .trim_ascii();
            let added = match is_text {
                true if is_alone => self.only_line(content, has_bullets, item, start),
                true => self.text_item(content, item, start).map(|()| 1),
                false => self.values(content, is_alone, item, start),
            };
            count += added.inspect_err(|_| self.state.fault.under_index(count))?;
        }
        self.close_list(list, start, count)
    }

    fn text_item(&mut self, line: &str, item: SchemaRef<'s>, start: usize) -> Step {
        let exact = core::mem::replace(&mut self.state.exact, false);
        let is_markup = line.starts_with_one_of("|<")
            || ["</", "<|", "~~"]
                .iter()
                .any(|mark| find_text(line, mark).is_some());
        let written = self.separate(start).and_then(|()| match exact {
            true => self.scalar(Token::bare(line), item, &item.view()),
            false if is_omission(line) || line == "etc" => self.refuse(Problem::Placeholder),
            false if is_markup => self.refuse(Problem::UnclearLines),
            false => self.scalar(unquoted(line), item, &item.view()),
        });
        self.state.exact = exact;
        written
    }

    /// One line of text is a list only if it is a name, or plainly a series of them. "No names were
    /// found" is not, and `Paris, France` could be one item or two.
    fn only_line(
        &mut self,
        line: &str,
        is_bullet: bool,
        item: SchemaRef<'s>,
        start: usize,
    ) -> Step<usize> {
        let series = after_label(line);
        let mut suffixes = [", Inc.", ", Ltd.", ", LLC", ", Jr."].iter();
        let stem = suffixes
            .find_map(|suffix| series.strip_suffix(suffix))
            .unwrap_or(series);
        let has_parts =
            has_word(stem, ", ， 、 ، ; ； ؛ | and or") || find_text(stem, " / ").is_some();
        let is_name =
            |name: &str| name.split_ascii_whitespace().nth(3).is_none() && !is_sentence(name);
        let opening = if is_bullet {
            split_piece(undressed(line)).0
        } else {
            line
        };
        if has_word(opening, NEGATIONS)
            || is_among(undressed(line), "n/a null unknown")
            || is_among(split_piece(line).0, "empty please")
            || is_bullet
                && [" 2. ", " 2) "]
                    .iter()
                    .any(|mark| find_text(line, mark).is_some())
        {
            return self.refuse(Problem::UnclearLines);
        }
        if is_bullet
            || unquoted(line).quoted
            || !has_parts && series == line && (is_name(line) || is_title(line))
        {
            return self.text_item(line, item, start).map(|()| 1);
        }
        let mut marks = ["、", "،"].into_iter();
        let separator = marks
            .find(|mark| find_text(series, mark).is_some())
            .unwrap_or(", ");
        let names = split(series, separator);
        let is_series = separator == "、"
            || names.clone().nth(2).is_some()
                && (separator == "،"
                    || series.starts_if(|first| first.is_ascii_lowercase())
                    || find_text(series, ", and ").is_some());
        let is_one_name = |name| is_name(name) && !has_word(name, "and or 和 ， ;");
        if !is_series || !names.clone().all(is_one_name) {
            return self.refuse(Problem::UnclearLines);
        }
        names
            .clone()
            .try_for_each(|name| self.text_item(name, item, start))?;
        Ok(names.count())
    }

    /// Writes the items of a line, which are not free text, and returns how many there are.
    fn values(
        &mut self,
        line: &str,
        is_alone: bool,
        item: SchemaRef<'s>,
        start: usize,
    ) -> Step<usize> {
        let view = item.view();
        let series = if is_alone { after_label(line) } else { line };
        let series = series.trim_end_of(",");
        let separators = [", ", "、", "，"];
        let spaced = separators
            .into_iter()
            .find(|mark| find_text(series, mark).is_some());
        // Between two digits, a comma may also part thousands or decimals.
        let is_ambiguous = spaced.is_none()
            && view.kind.is_number()
            && find_text(series, ",").is_some()
            && match number::parse(series) {
                Some(_) => is_alone,
                None => !is_alone || !matches!(view.kind, Kind::Integer(_)),
            };
        if is_ambiguous {
            return self.refuse(Problem::UnclearLines);
        }
        let names = split(series, spaced.unwrap_or(if is_alone { "," } else { ", " }));
        let read = self.attempt(|this| {
            names.clone().try_for_each(|name| {
                this.separate(start)?;
                this.scalar(Token::bare(undressed(name)), item, &view)
            })
        })?;
        if read.is_some() {
            return Ok(names.count());
        }
        // An item may be explained, but a label would make it an entry: `Billing: no`, `Total: 8`.
        self.separate(start)?;
        self.prose(line, item, prose::leading).map(|()| 1)
    }
}

/// Whether `line` has its capitals as `The Lord of the Rings` has. With neither a particle nor an
/// abbreviation it could be several names: `Ann Bob Carl Dave`.
fn is_title(line: &str) -> bool {
    let mut is_joined = line.ends_with('.');
    for word in line.split_ascii_whitespace() {
        match word.starts_if(|first| first.is_ascii_uppercase()) {
            true => {}
            false if is_among(word, "a the of in on for to de van von") => is_joined = true,
            false => return false,
        }
    }
    is_joined && !is_sentence(line) && !line.has_byte(b':')
}

/// What follows `Keywords:` or `They are:`, or else all of `line`. `Excluded:` labels something else.
fn after_label(line: &str) -> &str {
    match entry(line) {
        Some((label, rest)) if is_plain_label(label.body) => rest,
        _ => line,
    }
}

fn is_plain_label(label: &str) -> bool {
    let is_one_noun = label.split_ascii_whitespace().nth(1).is_none() && !label.ends_with("ed");
    (is_one_noun || label.ends_with(" are")) && !has_word(label, NEGATIONS)
}

/// The names of a series, without the `and` before the last.
fn split<'t>(mut text: &'t str, separator: &'t str) -> impl Iterator<Item = &'t str> + Clone {
    core::iter::from_fn(move || {
        let end = find_text(crate::text::non_empty(text)?, separator).unwrap_or(text.len());
        let name = between(text, 0, end).trim_ascii();
        text = after(text, end).strip_prefix(separator).unwrap_or("");
        Some(name.strip_prefix("and ").unwrap_or(name))
    })
}
