//! Closes the start of an answer, so that the reader can take it for a whole one.
//!
//! Nothing is invented. A required text or list that has not begun is empty. An object that still
//! lacks anything else, such as a number, cannot be closed, and is left out.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::scan::{Container, OpenString};
use crate::json::quote;
use crate::output::member_named;
use crate::schema::{Field, Format, Kind, SchemaRef, View};
use crate::text::between;

/// The start of an answer, closed.
pub(super) struct Closed {
    pub(super) text: String,
    /// How far into the reply it goes.
    pub(super) end: usize,
}

/// The ways to close `open`, whose first is the answer, from the one that shows most to the one that
/// shows least. The type may refuse any of them, as when a list is still shorter than it must be.
pub(super) fn closings<'a>(
    text: &'a str,
    open: &'a [Container],
    string: Option<OpenString>,
    schema: SchemaRef<'a>,
) -> impl Iterator<Item = Closed> + 'a {
    let mut levels = Vec::new();
    let mut inner = Some(schema);
    for container in open {
        let Some(level) = inner.and_then(|schema| Level::new(text, container, schema)) else {
            inner = None;
            break;
        };
        inner = level.schema_of_next();
        levels.push(level);
    }
    // The start of a date, a number in quotes or a variant may well read as another one.
    let can_grow =
        |schema: SchemaRef<'_>| matches!(schema.view().kind, Kind::Text(Format::Plain) | Kind::Any);
    let mut string = string.filter(|_| !open.is_empty() && inner.is_some_and(can_grow));

    core::iter::from_fn(move || {
        loop {
            let (end, innermost) = match string.take() {
                Some(string) => (string.end, Some(String::from(string.closing_quote))),
                None => {
                    let level = levels.pop()?;
                    (
                        level.container.whole_end,
                        level.closing(level.container.len),
                    )
                }
            };
            let outer = levels.iter().rev();
            let outer = outer.map(|level| level.closing(level.container.len + 1));
            let closing: Option<String> = [innermost].into_iter().chain(outer).collect();
            if let Some(closing) = closing {
                let text = format!("{}{closing}", between(text, open.first()?.start, end));
                return Some(Closed { text, end });
            }
        }
    })
}

/// An open container, and what it should hold.
struct Level<'a> {
    text: &'a str,
    container: &'a Container,
    view: View<'a>,
}

impl<'a> Level<'a> {
    /// `None` if the container does not fit `schema`, or fits several of a union's options so far.
    fn new(text: &'a str, container: &'a Container, schema: SchemaRef<'a>) -> Option<Self> {
        let view = schema.view();
        if view.kind != Kind::Union {
            return Self::if_it_fits(text, container, view);
        }
        let options = view.members();
        let options =
            options.filter_map(|option| Self::if_it_fits(text, container, option.schema.view()));
        let mut options = options.filter(Self::agrees_with_entries);
        options.next().filter(|_| options.next().is_none())
    }

    fn if_it_fits(text: &'a str, container: &'a Container, view: View<'a>) -> Option<Self> {
        let fits = match view.kind {
            Kind::Object { .. } | Kind::Map => container.is_object,
            Kind::List { .. } | Kind::Tuple => !container.is_object,
            kind => kind == Kind::Any,
        };
        fits.then_some(Self {
            text,
            container,
            view,
        })
    }

    /// Whether each key so far is a field, and each tag so far has the value that it has here.
    fn agrees_with_entries(&self) -> bool {
        let mut entries = self.container.entries.iter();
        !matches!(self.view.kind, Kind::Object { .. })
            || entries.all(|(key, value)| {
                let Some((_, field)) = self.field(between(self.text, key.start, key.end)) else {
                    return false;
                };
                let (allowed, given) = (
                    field.schema.view(),
                    between(self.text, value.start, value.end),
                );
                let is_tag = allowed.kind == Kind::Choice && allowed.member(1).is_none();
                let given = given.trim_matches(['"', '\'', '“', '”']);
                !is_tag || given.is_empty() || member_named(&mut allowed.members(), given).is_some()
            })
    }

    fn field(&self, key: &str) -> Option<(usize, Field<'a>)> {
        member_named(&mut self.view.fields(), key)
    }

    /// The schema of the item or the entry that is being written.
    fn schema_of_next(&self) -> Option<SchemaRef<'a>> {
        match self.view.kind {
            Kind::Object { .. } => match self.field(self.container.last_key(self.text)?) {
                Some((_, field)) => Some(field.schema),
                None => Some(self.view.rest()?.view().inner(1)),
            },
            Kind::Map => Some(self.view.inner(1)),
            Kind::List { .. } => Some(self.view.inner(0)),
            Kind::Tuple => Some(self.view.member(self.container.len)?.schema),
            _ => Some(SchemaRef::ANY),
        }
    }

    /// What closes the container after its first `len` items or entries. `None` if those say nothing,
    /// or too little.
    fn closing(&self, len: usize) -> Option<String> {
        if !matches!(self.view.kind, Kind::Object { .. }) {
            let bracket = if self.container.is_object { "}" } else { "]" };
            return (len > 0).then(|| bracket.into());
        }
        let keys = self.container.entries.iter().take(len);
        let keys = keys.map(|(key, _)| between(self.text, key.start, key.end));
        let given: Vec<_> = keys.filter_map(|key| Some(self.field(key)?.0)).collect();
        // With none of the type's keys, the object may be about something else.
        if given.is_empty() && (len == 0 || self.view.rest().is_none()) {
            return None;
        }
        let missing = missing_fields(&self.view, &given, MAX_EMPTY_DEPTH)?;
        Some(format!("{missing}}}"))
    }
}

/// How deep required objects may nest. A type that must contain itself has no empty value.
const MAX_EMPTY_DEPTH: usize = 8;

/// An empty value for each required field whose index is not `given`, each after a comma.
fn missing_fields(object: &View<'_>, given: &[usize], depth: usize) -> Option<String> {
    let fields = object.fields().enumerate();
    let missing = fields.filter(|(index, field)| field.is_required() && !given.contains(index));
    missing
        .map(|(_, field)| {
            let value = empty_value(&field.schema.view(), depth.checked_sub(1)?)?;
            Some(format!(",{}:{value}", quote(field.name)))
        })
        .collect()
}

fn empty_value(view: &View<'_>, depth: usize) -> Option<String> {
    Some(match view.kind {
        _ if view.nullable => "null".into(),
        Kind::Any | Kind::Null => "null".into(),
        Kind::Text(Format::Plain) => "\"\"".into(),
        Kind::List { .. } => "[]".into(),
        Kind::Map => "{}".into(),
        Kind::Object { .. } => {
            let fields = missing_fields(view, &[], depth)?;
            format!("{{{}}}", fields.trim_start_matches(','))
        }
        _ => return None,
    })
}
