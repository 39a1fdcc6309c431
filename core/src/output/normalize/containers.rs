//! Objects, maps, lists and tuples.
//!
//! Each level of nesting costs a frame of `value` and of one function here, so whatever does not
//! recur is kept out of line, where its stack is paid for once.

use super::token::{self, Token, Within};
use super::words::find_member;
use super::{Normalizer, Problem, Step, Stop};
use crate::schema::{Format, Kind, MAX_FIELDS, SchemaRef, View};
use crate::text::after;

/// Reads one item or entry, and returns what follows it.
type Each<'e, 'n, 's, 't> = &'e mut dyn FnMut(&mut Normalizer<'n, 's>, &'t str) -> Step<&'t str>;

impl<'n, 's> Normalizer<'n, 's> {
    /// Goes through the brackets that `text` starts with. Commas may be missing, or trail.
    pub(super) fn bracketed<'t>(
        &mut self,
        text: &'t str,
        each: Each<'_, 'n, 's, 't>,
    ) -> Step<&'t str> {
        let Some(depth) = self.state.depth.checked_sub(1) else {
            return self.refuse(Problem::TooDeep);
        };
        self.state.depth = depth;
        let result = self.until_close(text, each);
        self.state.depth += 1;
        result
    }

    fn until_close<'t>(&mut self, text: &'t str, each: Each<'_, 'n, 's, 't>) -> Step<&'t str> {
        let close = match text.bytes().next() {
            Some(b'{') => b'}',
            Some(b'[') => b']',
            _ => b')',
        };
        let mut rest = after(text, 1);
        loop {
            rest = self.space(rest)?;
            match rest.bytes().next() {
                None => return self.refuse(Problem::CutOff),
                Some(byte) if byte == close => return Ok(after(rest, 1)),
                Some(b',' | b'}' | b']' | b')') => return self.refuse(Problem::Syntax),
                Some(_) => rest = each(self, rest)?,
            }
            rest = self.space(rest)?;
            rest = rest.strip_prefix(',').unwrap_or(rest);
        }
    }

    pub(super) fn key<'t>(&mut self, text: &'t str) -> Step<(Token<'t>, &'t str)> {
        let lexed = token::key(text, usize::MAX);
        let unread = match lexed {
            Ok((_, rest)) => rest.len(),
            Err(_) if token::open_quote(text).is_some() => 0,
            Err(_) => text.len(),
        };
        self.spend(text.len() - unread)?;
        lexed.or_else(|problem| self.refuse(problem))
    }

    #[inline(never)]
    pub(super) fn object<'t>(&mut self, text: &'t str, view: &View<'s>) -> Step<&'t str> {
        let rest_map = view.rest();
        let is_closed = matches!(view.kind, Kind::Object { closed: true }) || self.state.exact;
        let mut seen = [0_u8; MAX_FIELDS / 8];
        let mut has_unknown = false;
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
                _ if is_closed => this.refuse(Problem::UnknownKey),
                _ => {
                    has_unknown = true;
                    this.state.dropped += 1;
                    this.skip(value, Within::Object)
                }
            };
            let rest = result.inspect_err(|_| this.state.fault.under_key(key.body))?;
            ended_bare = is_bare_text(value, rest);
            Ok(rest)
        })?;
        self.check_required(view, &seen, has_unknown)?;
        self.put("}")?;
        Ok(rest)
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
    fn check_required(&mut self, view: &View<'s>, seen: &[u8], has_unknown: bool) -> Step {
        // An object that has keys, and none of ours, is about something else.
        let is_foreign = has_unknown && seen.iter().all(|&byte| byte == 0);
        let is_seen = |index: usize| {
            seen.get(index / 8)
                .is_some_and(|byte| byte >> (index % 8) & 1 == 1)
        };
        let mut fields = view.fields().enumerate();
        match fields.find(|(index, field)| !is_seen(*index) && field.is_required()) {
            Some((_, field)) => {
                let stop = self.stop(Problem::Missing, Some(field.schema));
                self.state.fault.under_key(field.name);
                Err(stop)
            }
            None if is_foreign && view.fields().next().is_some() => {
                self.refuse(Problem::UnknownKey)
            }
            None => Ok(()),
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

    #[inline(never)]
    pub(super) fn list<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        view: &View<'s>,
    ) -> Step<&'t str> {
        self.put("[")?;
        let start = self.out.len();
        let mut count = 0;
        let rest = self.bracketed(text, &mut |this, item| {
            let item_schema = match (view.kind, view.member(count)) {
                (Kind::Any, _) => SchemaRef::ANY,
                (Kind::Tuple, Some(member)) => member.schema,
                (Kind::Tuple, None) => return this.mismatch(schema),
                _ => view.inner(0),
            };
            this.separate(start)?;
            let rest = this.value(item, item_schema, Within::List);
            count += 1;
            rest.inspect_err(|_| this.state.fault.under_index(count - 1))
        })?;
        self.close_list(schema, start, count)?;
        Ok(rest)
    }

    /// Ends a list of `count` items, the first of which was written at `start`.
    #[inline(never)]
    pub(super) fn close_list(&mut self, schema: SchemaRef<'s>, start: usize, count: usize) -> Step {
        let view = schema.view();
        // Only an allocator has sets.
        #[cfg(feature = "alloc")]
        let count = match view.kind {
            Kind::List { unique: true } => self.drop_repeats(start)?,
            _ => count,
        };
        #[cfg(not(feature = "alloc"))]
        let _ = start;
        let is_short_tuple = view.kind == Kind::Tuple && view.member(count).is_some();
        if is_short_tuple || !view.rules.allows_len(count) {
            return self.mismatch(schema);
        }
        self.put("]")
    }

    #[cfg(feature = "alloc")]
    fn drop_repeats(&mut self, start: usize) -> Step<usize> {
        let written = alloc::string::String::from(crate::text::as_text(self.out.since(start)));
        self.out.truncate(start);
        let mut seen = alloc::collections::BTreeSet::new();
        let mut rest = written.as_str();
        while let Some(len) = crate::json::value_len(rest, usize::MAX) {
            let item = crate::text::between(rest, 0, len);
            if seen.insert(item) {
                self.separate(start)?;
                self.put(item)?;
            }
            rest = after(rest, len + 1);
        }
        Ok(seen.len())
    }

    /// A list of one, where its item is wanted.
    pub(super) fn only_item<'t>(&mut self, text: &'t str, schema: SchemaRef<'s>) -> Step<&'t str> {
        let start = self.out.len();
        let rest = self.bracketed(text, &mut |this, item| match this.out.len() == start {
            true => this.value(item, schema, Within::List),
            false => Err(this.stop(Problem::Rivals, Some(schema))),
        })?;
        if self.out.len() == start {
            return self.mismatch(schema);
        }
        Ok(rest)
    }

    /// Whether `text` can stand for a list of one. Free text cannot: `"a, b"` may be two items.
    #[inline(never)]
    pub(super) fn is_lone_item(&self, text: &str, list: &View<'s>) -> bool {
        let is_empty = text.starts_with('{') && after(text, 1).trim_ascii_start().starts_with('}');
        let item = list.inner(0).view().kind;
        !is_empty
            && !matches!(
                item,
                Kind::Text(Format::Plain) | Kind::Any | Kind::List { .. }
            )
    }

    /// An item, where a list is wanted.
    pub(super) fn lone_item<'t>(
        &mut self,
        text: &'t str,
        list: SchemaRef<'s>,
        within: Within,
    ) -> Step<&'t str> {
        self.put("[")?;
        let start = self.out.len();
        let rest = self.value(text, list.view().inner(0), within)?;
        self.close_list(list, start, 1)?;
        Ok(rest)
    }

    /// Writes a comma, unless nothing was written since `start`.
    pub(super) fn separate(&mut self, start: usize) -> Result<(), Stop> {
        self.put(if self.out.len() > start { "," } else { "" })
    }
}

/// Whether the value that `rest` follows was text without quotes, with more on its line.
fn is_bare_text(value: &str, rest: &str) -> bool {
    let read = crate::text::between(value, 0, value.len() - rest.len()).trim_ascii();
    let is_bare = token::open_quote(read).is_none() && !read.starts_with(['{', '[']);
    let is_literal =
        super::number::is_json(read) || super::words::is_among(read, "true false null none");
    is_bare && !is_literal && rest.starts_with(',') && !after(rest, 1).starts_with(['\n', '\r'])
}
