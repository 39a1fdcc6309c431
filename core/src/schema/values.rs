//! What a parsed schema says of a value, beyond what its shape does.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::document::{Document, Json};
use super::validate::{Fault, validate};
use super::{Kind, SchemaRef, View};
use crate::json::{Decimal, quote};

/// The keys under which a model may put all of a tool's arguments.
const WRAPPERS: [&str; 8] = [
    "arguments",
    "args",
    "kwargs",
    "parameters",
    "params",
    "properties",
    "input",
    "value",
];

/// Judges values by a parsed schema. It holds its code, so that only a program that parses a schema
/// links the validator.
#[derive(Clone)]
pub(crate) struct Validation {
    pub(super) document: Document,
    accept: fn(&Document, SchemaRef<'_>, &str) -> Option<String>,
    check: fn(&Document, &str, bool) -> Result<(), String>,
}

impl Validation {
    pub(super) fn new(document: Document) -> Self {
        Self {
            document,
            accept,
            check,
        }
    }

    /// The valid JSON `text` without its white space, if the schema allows it.
    pub(crate) fn accept(&self, shape: SchemaRef<'_>, text: &str) -> Option<String> {
        // Only the shape knows how to check a field that was added to the document.
        self.document.source.as_ref()?;
        (self.accept)(&self.document, shape, text)
    }

    /// Checks the valid JSON that a reader wrote. The error is in words for the model.
    pub(crate) fn check(&self, json: &str, refuses_repeats: bool) -> Result<(), String> {
        (self.check)(&self.document, json, refuses_repeats)
    }

    /// The same for an answer that is free text.
    pub(crate) fn check_text(&self, text: &str) -> Result<(), String> {
        self.check(&quote(text).to_string(), false)
    }
}

fn accept(document: &Document, shape: SchemaRef<'_>, text: &str) -> Option<String> {
    let (value, view) = (Json::from_valid(text), shape.view());
    if !matches!(value, Json::Object(_)) || value.repeated_key().is_some() {
        return None;
    }
    let value = as_asked(unwrapped(&value, &view), shape);
    validate(document, &value, text.len()).ok()?;
    Some(value.to_string())
}

fn check(document: &Document, json: &str, refuses_repeats: bool) -> Result<(), String> {
    let value = Json::from_valid(json);
    let checked = match value.repeated_key().filter(|_| refuses_repeats) {
        Some(key) => Err(Fault::new("this field is given twice").under_key(key)),
        None => validate(document, &value, json.len()),
    };
    checked.map_err(|fault| fault.to_string())
}

/// The value under the wrapper that the model was asked for, or that it added around the fields.
fn unwrapped<'v>(value: &'v Json, view: &View<'_>) -> &'v Json {
    let [(key, inner)] = value.entries() else {
        return value;
    };
    let is_added = || {
        has_fields_only(view)
            && WRAPPERS.contains(&key.as_str())
            && view.fields().all(|field| field.name != key)
            && view.fields().any(|field| inner.has(field.name))
    };
    match view.wrapper_key() == Some(key) || is_added() {
        true => inner,
        false => value,
    }
}

/// A copy of `value` in which an integer has only digits, and a field has the schema's spelling. An
/// open object would allow `userId` for `user_id`, and the tool would then run without it.
fn as_asked(value: &Json, shape: SchemaRef<'_>) -> Json {
    let view = shape.view();
    match (value, view.kind) {
        (Json::Number(digits), Kind::Integer(_)) => Json::Number(plain_integer(digits, view.kind)),
        (Json::List(items), Kind::List { .. }) => Json::List(
            items
                .iter()
                .map(|item| as_asked(item, view.inner(0)))
                .collect(),
        ),
        (Json::Object(_), Kind::Map) => {
            let entry = |(key, inner): &(String, _)| (key.clone(), as_asked(inner, view.inner(1)));
            Json::object(value.entries().iter().map(entry).collect())
        }
        (Json::Object(_), Kind::Object { .. }) => object_as_asked(value, &view),
        _ => value.clone(),
    }
}

fn object_as_asked(object: &Json, view: &View<'_>) -> Json {
    let may_respell = has_fields_only(view);
    let mut absent: Vec<_> = view
        .fields()
        .filter(|field| may_respell && !object.has(field.name))
        .collect();
    let entry = |(key, value): &(String, Json)| {
        let own = view.fields().find(|field| field.name == key);
        let respelt = || {
            let is_like = |name| letters(name).eq(letters(key));
            Some(absent.remove(absent.iter().position(|field| is_like(field.name))?))
        };
        match own.or_else(respelt) {
            Some(field) => (field.name.into(), as_asked(value, field.schema)),
            None => (key.clone(), value.clone()),
        }
    };
    Json::object(object.entries().iter().map(entry).collect())
}

/// Whether it is an object whose schema makes no provision for other keys.
fn has_fields_only(view: &View<'_>) -> bool {
    matches!(view.kind, Kind::Object { .. }) && view.rest().is_none()
}

/// A name, less its case and whatever joins its words.
fn letters(name: &str) -> impl Iterator<Item = char> {
    let letters = name
        .chars()
        .filter(|letter| !matches!(letter, '_' | '-' | ' '));
    letters.flat_map(char::to_lowercase)
}

/// `2.0` as `2`, which is all that serde takes for an integer.
fn plain_integer(text: &str, kind: Kind) -> String {
    let number = Decimal::new(text);
    if !kind.holds(number) {
        return text.into();
    }
    let digits = number.digits().chain(core::iter::repeat(0));
    let digits = digits.take(usize::try_from(number.point).unwrap_or(0).max(1));
    let digits: String = digits.map(|digit| char::from(b'0' + digit)).collect();
    let sign = if number.negative && !number.is_zero() {
        "-"
    } else {
        ""
    };
    format!("{sign}{digits}")
}
