//! Finding the answer in a whole reply.

use super::lines::{bullet, unfenced};
use super::token::{self, Token, Within};
use super::words::{is_among, is_like, split_line, undressed};
use super::{Fault, Normalizer, Problem, Step, Stop, is_container};
use crate::json::value_len;
use crate::output::{Purpose, Task};
use crate::schema::{Kind, SchemaRef, View};
use crate::text::{after, between, find_text};

/// What follows a leading `<think>` block, or `None` if that is never closed.
pub(crate) fn without_thinking(text: &str) -> Option<&str> {
    let start = text.trim_ascii_start();
    for (open, close) in [("<think>", "</think>"), ("<thinking>", "</thinking>")] {
        if start.starts_with(open) {
            let end = find_text(start, close)? + close.len();
            return Some(after(start, end).trim_ascii_start());
        }
    }
    Some(text)
}

/// What the structures in a reply have given so far.
struct Harvest<'s> {
    /// Where the answer begins in the output.
    start: usize,
    /// How many objects were read as the items of a list, one after the other.
    items: usize,
    /// Why JSON that seemed to be about something else was not the answer.
    foreign: Option<Fault<'s>>,
}

impl<'s> Normalizer<'_, 's> {
    pub(super) fn root(&mut self, text: &str, task: &Task<'s>) -> Step {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let (schema, view) = (task.schema, task.schema.view());
        if task.strict {
            return self.strict(text.trim_ascii(), task, &view);
        }
        let Some(indented) = without_thinking(text) else {
            return self.refuse(Problem::CutOff);
        };
        let text = indented.trim_ascii();
        // A lone string, which may have JSON inside.
        let core = unfenced(text);
        if let Ok((token, "")) = token::scalar(core, Within::Alone, true)
            && (token.quoted
                || view.nullable && self.means_null(Token::bare(undressed(core)), &view))
        {
            let core = if token.quoted { core } else { "null" };
            let found = self.attempt(|this| this.value(core, schema, Within::Alone))?;
            if found.is_some() {
                return Ok(());
            } else if token.body.starts_with(['{', '[']) {
                return Err(Stop);
            }
        }
        if self.structures(text, task, &view)? {
            return Ok(());
        }
        let echoes = ["must answer strictly", "must put every item"];
        if echoes.iter().any(|echo| find_text(text, echo).is_some()) {
            return self.refuse(Problem::Echo);
        }
        self.bare_answer(indented, schema, task.bare_answer_parser)
    }

    /// Takes only what was asked for: valid JSON, or the bare form that the instruction describes.
    fn strict(&mut self, text: &str, task: &Task<'s>, view: &View<'s>) -> Step {
        let is_json = value_len(text, task.depth) == Some(text.len());
        let is_bare = task.purpose == Purpose::Answer;
        match view.kind {
            _ if is_json && text.starts_with(['{', '[']) => self.whole(text, task).map(drop),
            _ if is_bare && view.is_lines() && !text.starts_with(['{', '[', '`']) => {
                self.bare_answer(text, task.schema, task.bare_answer_parser)
            }
            _ if is_json || (is_bare && !is_container(view) && !text.starts_with(['{', '['])) => {
                self.value(text, task.schema, Within::Alone).map(drop)
            }
            _ => self.refuse(Problem::Syntax),
        }
    }

    /// Reads every bracketed structure, and tells whether they gave an answer. They must agree.
    fn structures(&mut self, text: &str, task: &Task<'s>, view: &View<'s>) -> Step<bool> {
        let mut harvest = Harvest {
            start: self.out.len(),
            items: 0,
            foreign: None,
        };
        let is_list = matches!(view.kind, Kind::List { .. } | Kind::Tuple);
        let has_plain_items = is_list
            && !is_container(&view.inner(0).view())
            && view.inner(0).view().kind != Kind::Union;
        let mut patience = text.len().saturating_mul(8).saturating_add(1 << 16);
        let (mut at, mut line_start) = (0, 0);
        while let Some(&byte) = text.as_bytes().get(at) {
            if at == line_start && has_plain_items && bullet(after(text, at)).is_some() {
                // Brackets in a bulleted line are part of its item.
                at += split_line(after(text, at)).0.len();
            } else if matches!(byte, b'{' | b'[') || (byte == b'(' && is_list) {
                let place = Place {
                    before: between(text, line_start, at),
                    is_first: at == 0,
                };
                let fuel = self.state.fuel;
                match self.structure(after(text, at), place, task, &mut harvest)? {
                    Some(rest) => at = text.len() - rest.len(),
                    None => {
                        let left = patience.checked_sub(fuel - self.state.fuel);
                        patience = left.ok_or_else(|| self.stop(Problem::Tangled, None))?;
                        at += 1;
                    }
                }
            } else {
                at += 1;
                line_start = if byte == b'\n' { at } else { line_start };
            }
        }
        match harvest.foreign {
            Some(fault) if self.out.len() == harvest.start || harvest.items > 0 => {
                self.state.fault = fault;
                Err(Stop)
            }
            _ if harvest.items > 0 => self
                .close_list(task.schema, harvest.start + 1, harvest.items)
                .map(|()| true),
            _ => Ok(self.out.len() > harvest.start),
        }
    }

    /// Deals with the bracket that `text` starts with. Gives what follows it, or `None` if it is prose.
    fn structure<'t>(
        &mut self,
        text: &'t str,
        place: Place<'_>,
        task: &Task<'s>,
        harvest: &mut Harvest<'s>,
    ) -> Step<Option<&'t str>> {
        let is_json = looks_like_json(text);
        let start = self.out.len();
        self.state.matched = 0;
        let read = self.attempt(|this| this.whole(text, task))?;
        let (fault, matched) = (self.state.fault, self.state.matched);
        let rest = match read {
            Some((rest, _)) => Some(rest),
            None if text.starts_with('(') => None,
            None => self.attempt(|this| this.skip(text, Within::Alone))?,
        };
        let Some(rest) = rest else {
            // Pieces of broken JSON must not pass for the answer.
            let is_broken = is_json
                || (!text.starts_with('(')
                    && (place.is_first || place.opens_value() && matched > 0));
            if is_broken && self.state.fault.problem != Problem::CutOff {
                self.state.fault = fault;
            }
            return if is_broken { Err(Stop) } else { Ok(None) };
        };
        if !is_json && !place.sets_apart(between(text, 0, text.len() - rest.len()), rest, task) {
            self.out.truncate(start);
            return Ok(None);
        }
        match read {
            None if matched > 0 => {
                self.state.fault = fault;
                return Err(Stop);
            }
            None => harvest.foreign = harvest.foreign.or(Some(fault)),
            Some(_) if runs_on(text, rest) => return self.refuse(Problem::Syntax),
            Some((_, is_item)) => self.reap(harvest, start, is_item)?,
        }
        Ok(Some(rest))
    }

    /// Adds what was written at `start` to the harvest.
    fn reap(&mut self, harvest: &mut Harvest<'s>, start: usize, is_item: bool) -> Step {
        if is_item != (harvest.items > 0) && start > harvest.start {
            return self.refuse(Problem::Rivals);
        }
        if !is_item {
            return self.merge(harvest.start, start);
        }
        if let (Some(bracket), 1..) = (self.out.since_mut(start).first_mut(), harvest.items) {
            *bracket = b',';
        }
        harvest.items += 1;
        Ok(())
    }

    /// Reads a structure as the answer or as a wrapper around it. An object where a list is wanted
    /// can also be one of its items: then this writes `[` and the item, and says so.
    fn whole<'t>(&mut self, text: &'t str, task: &Task<'s>) -> Step<(&'t str, bool)> {
        let (schema, view) = (task.schema, task.schema.view());
        let is_object = text.starts_with('{');
        let is_asked = task.purpose == Purpose::WrappedAnswer && view.wrapper_key().is_some();
        let is_list = matches!(view.kind, Kind::List { .. });
        let mut closest = None;
        if is_object && (is_asked || is_list) {
            match self.attempt(|this| this.wrapped(text, schema, false))? {
                Some(rest) => return Ok((rest, false)),
                None => {
                    closest =
                        Some(self.state.fault).filter(|fault| fault.problem != Problem::Absent)
                }
            }
        }
        let is_item = is_object && is_list && !task.strict && self.is_lone_item(text, &view);
        let direct = self.attempt(|this| match is_item {
            true => this
                .put("[")
                .and_then(|()| this.value(text, view.inner(0), Within::Alone)),
            false => this.value(text, schema, Within::Alone),
        })?;
        if let Some(rest) = direct {
            return Ok((rest, is_item));
        }
        let (fault, matched) = (closest.unwrap_or(self.state.fault), self.state.matched);
        if is_object && !task.strict {
            // If one of our fields was there, the object is the answer itself, and a wrong one.
            let any_key = is_container(&view) && matched == 0;
            match self.attempt(|this| this.wrapped(text, schema, any_key))? {
                Some(rest) => return Ok((rest, false)),
                None if self.state.matched > matched
                    && self.state.fault.problem != Problem::Absent =>
                {
                    return Err(Stop);
                }
                None => {}
            }
        }
        self.state.fault = fault;
        Err(Stop)
    }

    /// Reads the value under `value`, `values` or the like. With `any_key`, the only key will do.
    fn wrapped<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        any_key: bool,
    ) -> Step<&'t str> {
        let start = self.out.len();
        let (mut keys, mut is_guess) = (0, false);
        let view = schema.view();
        let has_fields =
            matches!(view.kind, Kind::Object { .. }) || is_container(&view.inner(0).view());
        let rest = self.bracketed(text, &mut |this, entry| {
            let (key, value) = this.key(entry)?;
            keys += 1;
            let is_named = !view.name().is_empty() && is_like(key, view.name());
            let is_wrapper = is_among(key.body, "value values answer result") || is_named;
            let opens = this.space(value)?.starts_with(['{', '[']);
            let may_guess = any_key && keys == 1 && opens && !is_among(key.body, "error errors");
            // `{"value": {…}}` may be an item that has such a field, rather than a list of one.
            let is_item = has_fields
                && matches!(view.kind, Kind::List { .. })
                && this.space(value)?.starts_with('{');
            if !(is_wrapper || may_guess) || is_item {
                return this.skip(value, Within::Object);
            }
            is_guess |= !is_wrapper;
            this.state.matched += usize::from(is_wrapper && !has_fields);
            let second = this.out.len();
            let rest = this.value(value, schema, Within::Object)?;
            this.merge(start, second)?;
            Ok(rest)
        })?;
        // Beside other keys, a map or an object under `value` is just one of the entries.
        let is_entry = keys > 1 && (is_guess || matches!(view.kind, Kind::Map | Kind::Any));
        if self.out.len() == start || is_entry {
            return Err(self.stop(Problem::Absent, Some(schema)));
        }
        Ok(rest)
    }
}

/// Where a bracket stands.
#[derive(Clone, Copy)]
struct Place<'t> {
    /// Its line, up to it.
    before: &'t str,
    /// Whether the reply starts with it.
    is_first: bool,
}

impl Place<'_> {
    fn opens_value(self) -> bool {
        let before = self.before.trim_ascii_end();
        before.is_empty() || before.ends_with([':', '`']) || before.ends_with("```json")
    }

    /// Whether brackets with bare words in them are a value, and not a footnote, a link or an aside.
    fn sets_apart(self, inside: &str, rest: &str, task: &Task<'_>) -> bool {
        let ends_line = rest.trim_ascii_start().starts_with("```") || {
            let mut line = rest.bytes().take_while(|&byte| byte != b'\n');
            line.all(|byte| matches!(byte, b' ' | b'\r' | b'.' | b'`' | b'*'))
        };
        let is_series = inside.starts_with('[') && inside.bytes().any(|byte| byte == b',');
        let is_in_prose = !task.schema.view().is_lines()
            || !rest.bytes().take(400).any(|byte| byte == b'\n') && self.is_first;
        inside.starts_with('{') && inside.bytes().any(|byte| byte == b':')
            || self.opens_value() && ends_line
            || is_series && is_in_prose && !rest.starts_with('(')
    }
}

/// Whether the bracket that `text` starts with can only be meant as JSON.
fn looks_like_json(text: &str) -> bool {
    let inside = after(text, 1).trim_ascii_start();
    let is_quoted = inside.starts_with(['"', '\'', '“']);
    match text.bytes().next() {
        Some(b'{') => {
            let is_commented = inside.starts_with("//") || inside.starts_with("/*");
            is_quoted || is_commented || inside.is_empty() || token::key(inside, 0).is_ok()
        }
        Some(b'[') => is_quoted || inside.is_empty() || inside.starts_with(['{', '[']),
        _ => false,
    }
}

/// Whether a structure was closed too early, and its entries or items go on after it.
fn runs_on(structure: &str, rest: &str) -> bool {
    let next = rest.trim_ascii_start();
    let beyond = next.strip_prefix(',').unwrap_or(next).trim_ascii_start();
    let has_key = token::key(beyond, 256).is_ok_and(|(key, _)| key.quoted);
    let has_item =
        next.starts_with(',') && beyond.starts_with(|c: char| c == '"' || c.is_ascii_digit());
    has_key || (structure.starts_with('[') && has_item)
}
