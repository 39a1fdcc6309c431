//! A list that has one item on each line.

use super::token::{self, Token, Within};
use super::words::{is_null_word, split_line, undressed};
use super::{Normalizer, Problem, Step, is_container, number, prose};
use crate::schema::{Format, Kind, SchemaRef};
use crate::text::{after, between, find_text};

const FENCE: &str = "```";

/// What is inside the code fence, if the text is one and nothing more.
pub(super) fn unfenced(text: &str) -> &str {
    match fenced(text) {
        Some(("", inside, "")) => inside.trim_ascii(),
        _ => text,
    }
}

/// What comes before, in and after the first code fence.
fn fenced(text: &str) -> Option<(&str, &str, &str)> {
    let open = find_text(text, FENCE)?;
    let inner = after(text, open).trim_start_matches('`');
    let close = find_text(inner, FENCE)?;
    let inside = between(inner, 0, close);
    let (label, code) = split_line(inside);
    let is_label = label
        .trim_ascii()
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric());
    let has_lines = label.len() < inside.len();
    let inside = if is_label && has_lines { code } else { inside };
    let rest = after(inner, close).trim_start_matches('`');
    Some((between(text, 0, open), inside, rest))
}

/// What follows the bullet or the number that `line` starts with.
pub(super) fn bullet(line: &str) -> Option<&str> {
    let line = line.trim_start_matches([' ', '\t']);
    let digits = line.bytes().take(4).take_while(u8::is_ascii_digit).count();
    let rest = match digits {
        0 => line.strip_prefix(['-', '*', '+', '•', '–'])?,
        1..=3 => after(line, digits).strip_prefix(['.', ')', '、'])?,
        _ => return None,
    };
    let is_chinese = after(line, digits).starts_with('、');
    (is_chinese || rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n'])).then_some(rest)
}

fn lines(mut text: &str) -> impl Iterator<Item = &str> + Clone {
    core::iter::from_fn(move || {
        let line;
        (line, text) = split_line(crate::text::non_empty(text)?);
        Some(line.trim_ascii_end())
    })
}

impl<'s> Normalizer<'_, 's> {
    pub(super) fn lines(&mut self, text: &str, list: SchemaRef<'s>) -> Step {
        let item = list.view().inner(0);
        let tolerant = !self.state.exact;
        let indented = match fenced(text) {
            Some((_, inside, rest)) if find_text(rest, FENCE).is_none() => inside,
            Some(_) => return self.refuse(Problem::Rivals),
            None if find_text(text, FENCE).is_some() => return self.refuse(Problem::CutOff),
            None => text,
        };
        let text = indented.trim_ascii();
        let has_bullets = tolerant && lines(text).any(|line| bullet(line).is_some());
        if !text.is_empty()
            && (is_container(&item.view()) || !has_bullets && prose::is_apology(text))
        {
            return Err(self.stop(Problem::Absent, Some(list)));
        }

        self.put("[")?;
        let start = self.out.len();
        let mut count = 0;
        let mut indent = None;
        let (mut after_gap, mut is_over) = (false, false);
        for line in lines(indented) {
            let is_remark =
                line.ends_with([':', '：']) || has_bullets && line.ends_with(['.', '!', '?']);
            let content = match bullet(line).filter(|_| has_bullets) {
                _ if line.is_empty() => None,
                // Sub-items, or a second list, cannot be told from more of the first.
                Some(_) if is_over || *indent.get_or_insert(indent_of(line)) != indent_of(line) => {
                    return self.refuse(Problem::Rivals);
                }
                Some("") => return self.refuse(Problem::CutOff),
                Some(content) => Some(content),
                None if tolerant
                    && count == 0
                    && (is_remark || line.starts_with('#'))
                    && line.len() < text.len() =>
                {
                    None
                }
                None if has_bullets && count > 0 && (after_gap || is_over) && is_remark => {
                    is_over = true;
                    None
                }
                // After a gap, a sentence may be an item or a farewell.
                None if has_bullets
                    || is_remark
                    || (after_gap && count > 0 && line.ends_with(['!', '?'])) =>
                {
                    return Err(self.stop(Problem::Mismatch, Some(list)));
                }
                None => Some(line),
            };
            after_gap = line.is_empty();
            if let Some(content) = content {
                let added = self.line_items(
                    content.trim_ascii(),
                    item,
                    start,
                    content.trim_ascii().len() == text.len(),
                );
                count += added.inspect_err(|_| self.state.fault.under_index(count))?;
            }
        }
        if count == 0 && !text.is_empty() && !is_null_word(undressed(text)) {
            return Err(self.stop(Problem::Absent, Some(list)));
        }
        self.close_list(list, start, count)
    }

    /// Writes the items of one line, and returns how many.
    fn line_items(
        &mut self,
        line: &str,
        item: SchemaRef<'s>,
        start: usize,
        is_alone: bool,
    ) -> Step<usize> {
        let view = item.view();
        let says_none =
            is_alone && !self.state.exact && self.means_null(Token::bare(undressed(line)), &view);
        if self.state.exact || view.kind == Kind::Text(Format::Plain) {
            if says_none {
                return self.refuse(Problem::Hedged);
            }
            self.separate(start)?;
            let token = if self.state.exact {
                Token::bare(line)
            } else {
                unquoted(line)
            };
            let exact = core::mem::replace(&mut self.state.exact, false);
            let written = self.scalar(token, item, &view);
            self.state.exact = exact;
            return written.map(|()| 1);
        }
        if says_none {
            return Ok(0);
        }
        if number::parse(line).is_none()
            && let Some(count) = self.attempt(|this| this.series(line, item, start))?
        {
            return Ok(count);
        }
        self.separate(start)?;
        self.prose(line, item).map(|()| 1)
    }

    /// Items that cannot hold a comma, with commas between them.
    fn series(&mut self, line: &str, item: SchemaRef<'s>, start: usize) -> Step<usize> {
        let is_spaced = find_text(line, ", ").is_some();
        let separator = if is_spaced { ", " } else { "," };
        let (mut rest, mut count) = (line.trim_end_matches(','), 0);
        while !rest.is_empty() {
            let end = find_text(rest, separator).unwrap_or(rest.len());
            let word = undressed(between(rest, 0, end));
            self.separate(start)?;
            let word = word.strip_prefix("and ").unwrap_or(word);
            self.scalar(Token::bare(word), item, &item.view())?;
            (rest, count) = (after(rest, end + separator.len()), count + 1);
        }
        Ok(count)
    }
}

fn indent_of(line: &str) -> usize {
    // One space may only align `9.` with `10.`.
    (line.len() - line.trim_ascii_start().len()) / 2
}

/// A line without the quotes or the bold marks that enclose all of it.
fn unquoted(line: &str) -> Token<'_> {
    let bold = line
        .strip_prefix("**")
        .and_then(|rest| rest.strip_suffix("**"));
    let line = bold
        .filter(|inner| find_text(inner, "**").is_none())
        .unwrap_or(line);
    match token::scalar(line.strip_suffix(',').unwrap_or(line), Within::Alone, true) {
        Ok((token, "")) if token.quoted && find_text(token.body, between(line, 0, 1)).is_none() => {
            token
        }
        _ => Token::bare(line),
    }
}
