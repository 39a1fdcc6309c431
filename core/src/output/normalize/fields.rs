//! An object that has one `key: value` on each line.

use super::layout::{Parts, bullet, entry, unquoted};
use super::scan::Scan;
use super::token::Token;
use super::vocabulary::OPENINGS;
use super::words::{
    find_member, has_word, is_among, is_placeholder, is_word, lines, says_nothing, starts_with_any,
    undressed,
};
use super::{Normalizer, Problem, Step, number};
use crate::schema::{Kind, SchemaRef};
use crate::text::find_text;

impl<'s> Normalizer<'_, 's> {
    /// Writes the lines as JSON and reads that, so that they are held to the same rules.
    pub(super) fn fields(&mut self, text: &str, schema: SchemaRef<'s>) -> Step {
        let view = schema.view();
        let is_field = |key: Token<'_>| find_member(&mut view.fields(), key, false).is_some();
        let is_body = |line: &str| match entry(line) {
            Some((key, _)) if view.kind != Kind::Map && is_field(key) => true,
            Some((_, value)) => !value.is_empty() && !starts_with_any(line, OPENINGS),
            None => bullet(line).is_some(),
        };
        // One such line is as likely to be a remark as a map: `Error: not found`.
        let is_object = |parts: &Parts<'_>| match view.kind {
            Kind::Map => lines(parts.body).nth(1).is_some(),
            _ => lines(parts.body)
                .filter_map(entry)
                .any(|(key, _)| is_field(key)),
        };
        let Some(parts) = Parts::around(text, &is_body).filter(is_object) else {
            return Err(self.stop(Problem::Absent, Some(schema)));
        };
        parts
            .check()
            .map_err(|problem| self.stop(problem, Some(schema)))?;

        let start = self.out.len();
        self.put_lines(parts.body, view.kind == Kind::Map, &is_field)?;
        self.read_written(start, schema)
    }

    /// The JSON has a comma after each entry and item, as the reader allows.
    fn put_lines(
        &mut self,
        body: &str,
        is_map: bool,
        is_field: &dyn Fn(Token<'_>) -> bool,
    ) -> Step {
        let indent = |line: &str| line.len() - line.trim_ascii_start().len();
        let mut lines = lines(body).filter(|line| !line.is_empty()).peekable();
        self.put("{")?;
        while let Some(line) = lines.next() {
            // A line with an unknown key may be the rest of the value above it.
            let is_ours = |(key, _): &(Token<'_>, &str)| is_map || is_field(*key);
            let found = entry(line)
                .filter(is_ours)
                .filter(|_| indent(line) == indent(body));
            let Some((key, value)) = found else {
                return self.refuse(Problem::UnclearLines);
            };
            self.put_quoted(&key)?;
            self.put(":")?;
            let is_item = |item: &&str| bullet(item).is_some() && entry(item).is_none();
            let first = lines
                .peek()
                .copied()
                .filter(|next| value.is_empty() && is_item(next));
            let Some(first) = first else {
                self.put_value(value)?;
                continue;
            };
            self.put("[")?;
            while let Some(item) =
                lines.next_if(|next| is_item(next) && indent(next) == indent(first))
            {
                self.put_value(bullet(item).unwrap_or(item).trim_ascii())?;
            }
            self.put("],")?;
        }
        self.put("}")
    }

    fn put_value(&mut self, text: &str) -> Step {
        let token = unquoted(text);
        let word = token.body;
        // `Ann, age: 31` holds another entry, and `Ann (a guess)`, `not given` and `[name]` are no names.
        let is_series = has_word(word, ", \" '") || word == "[]";
        let is_unclear = !word.chars().any(is_word) && !is_series
            || word.ends_with_one_of(",)")
            || word.starts_with('[') && !is_series
            || [": ", " # "]
                .iter()
                .any(|mark| find_text(word, mark).is_some())
            || says_nothing(word)
            || is_placeholder(word);
        if token.quoted {
            self.put_quoted(&token)?;
        } else if is_among(undressed(word), "null none n/a") {
            self.put("null")?;
        } else if is_unclear {
            return self.refuse(Problem::UnclearLines);
        } else if number::is_json(word) || matches!(word, "true" | "false") {
            self.put(word)?;
        } else {
            self.put_quoted(&token)?;
        }
        self.put(",")
    }
}
