//! Lists and tuples.

use super::scan::Scan;
use super::token::{Within, open_quote};
use super::words::is_word;
use super::{Normalizer, Problem, Step};
use crate::schema::{Format, Kind, SchemaRef, View};
use crate::text::after;

impl<'s> Normalizer<'_, 's> {
    #[inline(never)]
    pub(super) fn list<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        view: &View<'s>,
    ) -> Step<&'t str> {
        self.put("[")?;
        let start = self.out.len();
        let (mut count, mut all_quoted) = (0, true);
        let rest = self.bracketed(text, &mut |this, item| {
            let item_schema = match (view.kind, view.member(count)) {
                (Kind::Any, _) => SchemaRef::ANY,
                (Kind::Tuple, Some(member)) => member.schema,
                (Kind::Tuple, None) => return this.mismatch(schema),
                _ => view.inner(0),
            };
            this.separate(start)?;
            let item_start = this.out.len();
            let mut rest = this.value(item, item_schema, Within::List);
            // Bare words after quoted ones are a remark, in any language: `["a", "b", usw]`.
            let is_bare = item.starts_if(|first| is_word(first) && !first.is_ascii_digit());
            if all_quoted
                && count > 0
                && is_bare
                && rest.is_ok()
                && this.out.since(item_start).starts_with(b"\"")
            {
                rest = this.refuse(Problem::Placeholder);
            }
            all_quoted &= view.kind != Kind::Tuple && open_quote(item).is_some();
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
            rest = after(rest, len).trim_start_of(",");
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
}
