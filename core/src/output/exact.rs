//! Checks plain JSON against a schema: the reader of a service that is built with `json_only`.
//!
//! It mends nothing, and so is a sixth of the size of the normaliser. What the type checks as it is
//! filled, such as an integer's width or a date, is left to the type.

use core::fmt;

use bespeak_syntax::json::{EscapeStyle, Writer};

use super::unknown_keys::{Strays, UnknownKeys};
use super::{Parsed, Purpose, Task};
use crate::json::{Chars, children, entries, value_len};
use crate::schema::{Field, Kind, MAX_FIELDS, SchemaRef, View};
use crate::transcript::{Full, Span, Transcript};

/// Writes the JSON, less what the type must not see, or else what is wrong with it.
pub(super) fn check(
    text: &str,
    task: &Task<'_>,
    out: &mut Transcript<'_>,
) -> Result<Parsed<Span>, Full> {
    let start = out.len();
    let mut checker = Checker {
        json: Writer::new(out.reborrow(), EscapeStyle::Short),
        fuel: task.fuel(text),
        hops: task.hops(),
        in_union: false,
        unknown_keys: UnknownKeys::of(task),
        key: "",
    };
    let Err(flaw) = checker.root(text.trim_ascii(), task) else {
        return Ok(Parsed::Accepted(out.span_since(start)));
    };
    let key = checker.key;
    out.truncate(start);
    let words = match flaw {
        Flaw::Full => return Err(out.full()),
        Flaw::Syntax => "this is not valid JSON within the json_depth limit",
        Flaw::Mismatch => "the value does not fit the schema",
        Flaw::Missing => "this required field is missing",
        Flaw::UnknownKey => "this key is not known",
        Flaw::Repeated => "this field is given twice",
        Flaw::Tangled => "the text is too tangled to read",
    };
    if !key.is_empty() {
        out.push_fmt(format_args!("at `{key}`: "))?;
    }
    out.push(words.as_bytes())?;
    Ok(Parsed::Rejected(out.span_since(start)))
}

#[derive(Clone, Copy)]
#[repr(u32)] // A whole word takes less code to move and to test.
enum Flaw {
    Syntax,
    Mismatch,
    Missing,
    UnknownKey,
    Repeated,
    Tangled,
    Full,
}

/// Writing fails only for lack of room.
impl From<fmt::Error> for Flaw {
    fn from(_: fmt::Error) -> Self {
        Self::Full
    }
}

type Step = Result<(), Flaw>;

struct Checker<'o, 't> {
    json: Writer<Transcript<'o>>,
    /// Bytes that may still be scanned, which keeps time linear however unions nest.
    fuel: usize,
    /// Calls of `value` that may still nest.
    hops: usize,
    /// Whether unknown keys tell one option from another, and so cannot be passed over.
    in_union: bool,
    unknown_keys: UnknownKeys,
    /// The innermost key whose value is being checked.
    key: &'t str,
}

impl<'t> Checker<'_, 't> {
    fn root(&mut self, text: &'t str, task: &Task<'t>) -> Step {
        let view = task.schema.view();
        let is_null = view.nullable && text == "null";
        // Only a tool's own result is not wrapped, and there a string has no quotes.
        if task.purpose == Purpose::Answer && is_string(&view) && !is_null {
            require(holds(Chars::bare(text), &view))?;
            return Ok(self.json.string(text)?);
        }
        if value_len(text, task.depth) != Some(text.len()) {
            return Err(Flaw::Syntax);
        }
        let (Some(wrapper), Purpose::WrappedAnswer) = (view.wrapper_key(), task.purpose) else {
            return self.value(text, task.schema);
        };
        self.key = wrapper;
        let mut entries = entries(text);
        match (entries.next(), entries.next()) {
            (Some((key, value)), None) if Chars::quoted(key).eq_str(wrapper) => {
                self.value(value, task.schema)
            }
            _ => Err(Flaw::Mismatch),
        }
    }

    /// `json` is exactly one valid value.
    fn value(&mut self, json: &'t str, schema: SchemaRef<'t>) -> Step {
        self.fuel = self.fuel.checked_sub(json.len()).ok_or(Flaw::Tangled)?;
        self.hops = self.hops.checked_sub(1).ok_or(Flaw::Tangled)?;
        let view = schema.view();
        let result = match (json.bytes().next(), view.kind) {
            (Some(b'n'), _) if view.nullable => self.put(json),
            (_, Kind::Union) => self.union(json, &view),
            (Some(b'{'), Kind::Object { .. } | Kind::Map) => self.object(json, &view),
            (Some(b'['), Kind::List { .. } | Kind::Tuple) => self.list(json, &view),
            _ => require(is_scalar_of(json, &view)).and_then(|()| self.put(json)),
        };
        self.hops += 1;
        result
    }

    /// The first option that fits wins, as in serde.
    fn union(&mut self, json: &'t str, view: &View<'t>) -> Step {
        let (start, key, was_in_union) = (self.json.out().len(), self.key, self.in_union);
        let was_comma_due = self.json.is_comma_due();
        self.in_union = true;
        let mut result = Err(Flaw::Mismatch);
        for option in view.members() {
            match self.value(json, option.schema) {
                decided @ (Ok(()) | Err(Flaw::Tangled | Flaw::Full)) => {
                    result = decided;
                    break;
                }
                Err(_) => {
                    self.json.out().truncate(start);
                    self.json.set_comma_due(was_comma_due);
                }
            }
        }
        (self.key, self.in_union) = (key, was_in_union);
        result
    }

    fn list(&mut self, json: &'t str, view: &View<'t>) -> Step {
        let is_tuple = view.kind == Kind::Tuple;
        self.json.open("[")?;
        let mut count = 0;
        for item in children(json) {
            let member = view.member(if is_tuple { count } else { 0 });
            self.value(item, member.ok_or(Flaw::Mismatch)?.schema)?;
            count += 1;
        }
        // Only an allocator has sets.
        #[cfg(feature = "alloc")]
        if matches!(view.kind, Kind::List { unique: true }) {
            let mut seen = alloc::collections::BTreeSet::new();
            count = children(json).filter(|item| seen.insert(*item)).count();
        }
        require(view.rules.allows_len(count) && !(is_tuple && view.member(count).is_some()))?;
        Ok(self.json.close("]")?)
    }

    /// An object, or a map, which is an object with no fields.
    fn object(&mut self, json: &'t str, view: &View<'t>) -> Step {
        let is_map = view.kind == Kind::Map;
        let map = view.rest().map(SchemaRef::view).or(is_map.then_some(*view));
        let fields = || view.fields().filter(|_| !is_map).enumerate();
        let mut seen = [0_u8; MAX_FIELDS / 8];
        let (outer_key, mut count, mut strays) = (self.key, 0, Strays::default());
        let is_doubted = self.unknown_keys == UnknownKeys::Doubted;
        self.json.open("{")?;
        for (key, value) in entries(json) {
            self.key = Chars::quoted(key).as_written();
            count += 1;
            match (fields().find(|(_, field)| names(key, field)), &map) {
                (Some((index, _)), _) if mark(&mut seen, index) => return Err(Flaw::Repeated),
                (Some((_, field)), _) => self.field(value, &field)?,
                (None, Some(map)) => self.entry(key, value, map)?,
                _ if self.in_union || matches!(view.kind, Kind::Object { closed: true }) => {
                    return Err(Flaw::UnknownKey);
                }
                #[cfg(feature = "alloc")]
                _ if self.unknown_keys == UnknownKeys::Kept => {
                    self.put_key(key)?;
                    self.put(value)?;
                    strays.note(self.key, value, view);
                }
                _ => strays.note(self.key, value, view),
            }
        }
        // An object that has keys, and none of ours, is about something else.
        let is_foreign = strays.any.is_some() && seen.iter().all(|&byte| byte == 0);
        let mut doubted = strays.resembling;
        for (index, field) in fields() {
            if is_foreign {
                return Err(Flaw::UnknownKey);
            } else if mark(&mut seen, index) {
                continue;
            } else if field.is_required() {
                self.key = field.name;
                return Err(Flaw::Missing);
            }
            doubted = doubted.or(strays.rival_of(&field));
        }
        if let Some(key) = doubted.filter(|_| is_doubted) {
            self.key = key;
            return Err(Flaw::UnknownKey);
        }
        self.key = outer_key;
        require(!is_map || view.rules.allows_len(count))?;
        Ok(self.json.close("}")?)
    }

    fn field(&mut self, json: &'t str, field: &Field<'t>) -> Step {
        let view = field.schema.view();
        // The strict form makes a model write null for a field that it means to leave out.
        if json == "null" && !field.is_required() && !view.nullable && view.kind != Kind::Any {
            return Ok(());
        }
        self.json.key(field.name)?;
        self.value(json, field.schema)
    }

    fn entry(&mut self, key: &str, json: &'t str, map: &View<'t>) -> Step {
        let keys = map.inner(0).view();
        let is_bare = !is_string(&keys) && is_scalar_of(Chars::quoted(key).as_written(), &keys);
        require(is_bare || is_scalar_of(key, &keys))?;
        self.put_key(key)?;
        self.value(json, map.inner(1))
    }

    /// `key` has its quotes.
    fn put_key(&mut self, key: &str) -> fmt::Result {
        self.json.open(key)?;
        self.json.open(":")
    }

    fn put(&mut self, json: &str) -> Step {
        Ok(self.json.value(json)?)
    }
}

fn require(fits: bool) -> Step {
    fits.then_some(()).ok_or(Flaw::Mismatch)
}

/// Sets a field's bit, and tells whether it was set before.
fn mark(seen: &mut [u8], index: usize) -> bool {
    let bit = 1 << (index % 8);
    let byte = seen.get_mut(index / 8);
    byte.is_none_or(|byte| core::mem::replace(byte, *byte | bit) & bit != 0)
}

fn is_string(view: &View<'_>) -> bool {
    matches!(view.kind, Kind::Text(_) | Kind::Choice)
}

fn is_scalar_of(json: &str, view: &View<'_>) -> bool {
    let is_in_range = || view.rules.allows_json(json);
    match (json.bytes().next(), view.kind) {
        (_, Kind::Any) | (Some(b'n'), Kind::Null) | (Some(b't' | b'f'), Kind::Bool) => true,
        (_, Kind::Literal) => view.members().any(|value| value.name == json),
        (Some(b'"'), _) => is_string(view) && holds(Chars::quoted(json), view),
        (Some(b'-' | b'0'..=b'9'), Kind::Float { .. }) => is_in_range(),
        (Some(b'-' | b'0'..=b'9'), Kind::Integer(_)) => {
            json.bytes().skip(1).all(|byte| byte.is_ascii_digit()) && is_in_range()
        }
        _ => false,
    }
}

/// Whether a string is one that `view` allows.
fn holds(text: Chars<'_>, view: &View<'_>) -> bool {
    if view.kind == Kind::Choice {
        return view.members().any(|value| is_name_of(text, &value));
    }
    #[cfg(feature = "alloc")]
    if !view.rules.allows_form(text) {
        return false;
    }
    let (chars, bytes) = text.fold((0, 0), |(chars, bytes), character| {
        (chars + 1, bytes + character.len_utf8())
    });
    let is_in_range = !view.kind.is_number() || view.rules.allows_json(text.as_written());
    view.rules.allows_len(chars) && bytes <= view.rules.max_bytes && is_in_range
}

fn names(key: &str, field: &Field<'_>) -> bool {
    is_name_of(Chars::quoted(key), field)
}

fn is_name_of(text: Chars<'_>, member: &Field<'_>) -> bool {
    text.eq_str(member.name) || member.aliases.iter().any(|alias| text.eq_str(alias))
}
