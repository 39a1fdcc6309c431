//! Objects and maps.

use super::fault::Spot;
use super::token::{self, Token, Within};
use super::words::find_member;
use super::{Normalizer, Problem, Step};
use crate::output::unknown_keys::{Strays, UnknownKeys};
use crate::schema::{Kind, MAX_FIELDS, SchemaRef, View};
use crate::text::{after, between};

impl<'s> Normalizer<'_, 's> {
    #[inline(never)]
    pub(super) fn object<'t>(&mut self, text: &'t str, view: &View<'s>) -> Step<&'t str> {
        let rest_map = view.rest();
        let is_closed = matches!(view.kind, Kind::Object { closed: true }) || self.state.exact;
        let mut seen = [0_u8; MAX_FIELDS / 8];
        let mut strays = Strays::default();
        let mut ended_bare = false;
        self.put("{")?;
        let start = self.out.len();
        let rest = self.bracketed(text, &mut |this, entry| {
            let (key, value) = this.key(entry)?;
            let exact = this.state.exact || rest_map.is_some();
            let result = match (find_member(&mut view.fields(), key, exact), rest_map) {
                (Some((index, field)), _) => this.mark(&mut seen, index).and_then(|()| {
                    this.state.matched += 1;
                    this.field(value, &field, start)
                }),
                (None, Some(map)) => return this.entry(key, value, &map.view(), start),
                // In `{note: at 5, or 6:30}` this is no key, and passing over it would lose text.
                _ if ended_bare && !key.quoted => this.refuse(Problem::Syntax),
                _ if is_closed => this
                    .refuse_once(Problem::UnknownKey, None, Spot::key(value))
                    .and_then(|()| this.skip(value, Within::Object)),
                _ => {
                    this.state.dropped += 1;
                    this.unknown_entry(key, value, start).inspect(|rest| {
                        let written = between(value, 0, value.len() - rest.len());
                        strays.note(key.body, written.trim_ascii(), view);
                    })
                }
            };
            let rest = result.inspect_err(|_| this.state.fault.under_key(key.body))?;
            ended_bare = is_bare_text(value, rest);
            Ok(rest)
        })?;
        self.check_required(view, &seen, &strays, rest)?;
        self.put("}")?;
        Ok(rest)
    }

    #[cfg_attr(not(feature = "alloc"), expect(unused_variables))]
    fn unknown_entry<'t>(&mut self, key: Token<'_>, value: &'t str, start: usize) -> Step<&'t str> {
        #[cfg(feature = "alloc")]
        if self.state.unknown_keys == UnknownKeys::Kept {
            self.separate(start)?;
            self.put_quoted(&key)?;
            self.put(":")?;
            // Whatever the value holds is no sign that this object is the one that was asked for.
            let matched = self.state.matched;
            let rest = self.value(value, SchemaRef::ANY, Within::Object);
            self.state.matched = matched;
            return rest;
        }
        self.skip(value, Within::Object)
    }

    fn mark(&mut self, seen: &mut [u8], index: usize) -> Step {
        let bit = 1 << (index % 8);
        match seen.get_mut(index / 8) {
            None => return self.refuse(Problem::TooWide),
            Some(byte) if *byte & bit != 0 => return self.refuse(Problem::Repeated),
            Some(byte) => *byte |= bit,
        }
        Ok(())
    }

    fn field<'t>(
        &mut self,
        text: &'t str,
        field: &crate::schema::Field<'s>,
        start: usize,
    ) -> Step<&'t str> {
        // The strict form makes a model write null for a field that it means to leave out.
        if !field.is_required()
            && !field.schema.view().nullable
            && field.schema.view().kind != Kind::Any
        {
            let value = self.space(text)?;
            if let Some(rest) = value.strip_prefix("null").or(value.strip_prefix("None"))
                && rest.trim_ascii_start().starts_with([',', '}'])
            {
                return Ok(rest);
            }
        }
        self.separate(start)?;
        self.put_quoted(&field.name)?;
        self.put(":")?;
        self.value(text, field.schema, Within::Object)
    }

    #[inline(never)]
    fn check_required(
        &mut self,
        view: &View<'s>,
        seen: &[u8],
        strays: &Strays<'_>,
        rest: &str,
    ) -> Step {
        let mut doubted = strays.resembling;
        let (mut has_fields, mut lacks_required) = (false, false);
        let is_seen = |index: usize| {
            seen.get(index / 8)
                .is_some_and(|byte| byte >> (index % 8) & 1 == 1)
        };
        for (index, field) in view.fields().enumerate() {
            has_fields = true;
            if is_seen(index) {
                continue;
            }
            doubted = doubted.or(strays.rival_of(&field));
            if field.is_required() {
                lacks_required = true;
                self.refuse_once(
                    Problem::Missing,
                    Some(field.schema),
                    Spot::field(rest, index),
                )
                .inspect_err(|_| self.state.fault.under_key(field.name))?;
            }
        }
        // An object that has keys, and none of ours, is about something else.
        let is_foreign = has_fields && strays.any.is_some() && seen.iter().all(|&byte| byte == 0);
        match doubted {
            _ if is_foreign && !lacks_required => self.refuse(Problem::UnknownKey),
            Some(key) if self.state.unknown_keys == UnknownKeys::Doubted => {
                let stop = self.stop(Problem::UnknownKey, None);
                self.state.fault.under_key(key);
                Err(stop)
            }
            _ if is_foreign => self.refuse(Problem::UnknownKey),
            _ => Ok(()),
        }
    }

    #[inline(never)]
    pub(super) fn map<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        view: &View<'s>,
    ) -> Step<&'t str> {
        self.put("{")?;
        let start = self.out.len();
        let mut count = 0;
        let rest = self.bracketed(text, &mut |this, entry| {
            let (key, value) = this.key(entry)?;
            count += 1;
            this.entry(key, value, view, start)
        })?;
        if !view.rules.allows_len(count) {
            return self.mismatch(schema);
        }
        self.put("}")?;
        Ok(rest)
    }

    fn entry<'t>(
        &mut self,
        key: Token<'_>,
        text: &'t str,
        map: &View<'s>,
        start: usize,
    ) -> Step<&'t str> {
        let schema = self.map_key(key, map, start);
        let rest = schema.and_then(|schema| self.value(text, schema, Within::Object));
        rest.inspect_err(|_| self.state.fault.under_key(key.body))
    }

    /// Writes an entry's key, and returns the schema of its value.
    #[inline(never)]
    fn map_key(&mut self, key: Token<'_>, map: &View<'s>, start: usize) -> Step<SchemaRef<'s>> {
        let (key_schema, value_schema) = match map.kind {
            Kind::Any => (SchemaRef::of::<str>(), SchemaRef::ANY),
            _ => (map.inner(0), map.inner(1)),
        };
        let key_view = key_schema.view();
        let is_text = matches!(key_view.kind, Kind::Text(_) | Kind::Choice);
        let quote = if is_text { "" } else { "\"" };
        self.separate(start)?;
        self.put(quote)?;
        // Every key is a string in JSON, so its quotes say nothing about its type.
        let exact = core::mem::replace(&mut self.state.exact, false);
        let written = self.scalar(key, key_schema, &key_view);
        self.state.exact = exact;
        written?;
        self.put(quote)?;
        self.put(":")?;
        Ok(value_schema)
    }
}

/// Whether the value that `rest` follows was text without quotes, with more on its line.
fn is_bare_text(value: &str, rest: &str) -> bool {
    let read = between(value, 0, value.len() - rest.len()).trim_ascii();
    let is_bare = token::open_quote(read).is_none() && !read.starts_with(['{', '[']);
    let is_literal =
        super::number::is_json(read) || super::words::is_among(read, "true false null none");
    is_bare && !is_literal && rest.starts_with(',') && !after(rest, 1).starts_with(['\n', '\r'])
}
