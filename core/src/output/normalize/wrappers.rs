//! Objects that are not the answer: those that wrap it, and those that only look like it.

use super::scan::Scan;
use super::token::{Token, Within};
use super::words::{find_member, is_among, is_like, starts_with_any};
use super::{Normalizer, Problem, Step, Stop, is_container};
use crate::output::unknown_keys::UnknownKeys;
use crate::output::{Purpose, Task};
use crate::schema::{Kind, SchemaRef, View};

/// The keys under which a tool call has its arguments, and a JSON Schema its fields.
const PAYLOADS: &str = "arguments args parameters input properties";

/// The other keys of a tool call or a JSON Schema.
const ENVELOPE: &str =
    "name id type tool function title description required additionalProperties $schema $defs";

/// The keys that leave a number beside them as it is. `"unit": "million"` would not.
const COMMENTARY: &str =
    "why reason reasoning explanation rationale confidence steps question type";

impl<'s> Normalizer<'_, 's> {
    /// Reads a structure as the answer or as a wrapper around it. An object where a list is wanted
    /// can also be one of its items: then this writes `[` and the item, and says so.
    pub(super) fn whole<'t>(&mut self, text: &'t str, task: &Task<'s>) -> Step<(&'t str, bool)> {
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
        let (mut keys, mut is_guess, mut is_qualified) = (0, false, false);
        let view = schema.view();
        let has_fields =
            matches!(view.kind, Kind::Object { .. }) || is_container(&view.inner(0).view());
        let rest = self.bracketed(text, &mut |this, entry| {
            let (key, value) = this.key(entry)?;
            keys += 1;
            let is_wrapper = is_wrapper(key, &view);
            let opens = this.space(value)?.starts_with_one_of("{[");
            let may_guess = any_key && keys == 1 && opens && !is_among(key.body, "error errors");
            // `{"value": {…}}` may be an item that has such a field, rather than a list of one.
            let is_item = has_fields
                && matches!(view.kind, Kind::List { .. })
                && this.space(value)?.starts_with('{');
            if !(is_wrapper || may_guess) || is_item {
                is_qualified |= view.kind.is_number() && !is_among(key.body, COMMENTARY);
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
        // A tool must not run without what was sent beside the wrapper.
        let loses_keys = keys > 1 && self.state.unknown_keys != UnknownKeys::Dropped;
        if self.out.len() == start || loses_keys || is_entry || is_qualified {
            return Err(self.stop(Problem::Absent, Some(schema)));
        }
        Ok(rest)
    }

    /// Refuses a tool call or a JSON Schema, whose `name` or `title` could pass for a field.
    #[inline(never)]
    pub(super) fn refuse_envelope(&mut self, text: &str, view: &View<'s>) -> Step {
        let mut problem = None;
        let is_envelope = self.attempt(|this| {
            this.bracketed(text, &mut |this, entry| {
                let (key, value) = this.key(entry)?;
                if is_among(key.body, PAYLOADS) {
                    let is_field = find_member(&mut view.fields(), key, false).is_some();
                    if !is_field && starts_with_any(this.space(value)?, "{|\"{") {
                        let is_schema = key.body == "properties";
                        problem = Some(if is_schema {
                            Problem::Echo
                        } else {
                            Problem::ToolCall
                        });
                    }
                } else if !is_among(key.body, ENVELOPE) {
                    return this.refuse(Problem::Absent);
                }
                this.skip(value, Within::Object)
            })
        })?;
        match is_envelope.and(problem) {
            Some(problem) if view.rest().is_none() => self.refuse(problem),
            _ => Ok(()),
        }
    }
}

/// Whether `key` is one under which models put an answer of the type `answer`.
pub(super) fn is_wrapper(key: Token<'_>, answer: &View<'_>) -> bool {
    let is_named = !answer.name().is_empty() && is_like(key, answer.name());
    is_among(key.body, "value values answer result") || is_named
}
