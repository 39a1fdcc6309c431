//! A JSON tree that keeps the order of keys, which is the order in which the model writes fields, and
//! the digits of numbers.

use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt;

use bespeak_syntax::json::{EscapeStyle, Writer};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::json::{Chars, Decimal, children, entries};

#[derive(Clone, Debug)]
pub(in crate::schema) enum Json {
    Null,
    Bool(bool),
    Number(String),
    Text(String),
    List(Vec<Json>),
    Object(Object),
}

#[derive(Clone, Debug)]
pub(in crate::schema) struct Object {
    pub(in crate::schema) entries: Vec<(String, Json)>,
    /// The positions of the entries, sorted by key, since `$defs` can have thousands.
    by_key: Vec<usize>,
}

impl Object {
    fn sorted(&self) -> impl Iterator<Item = &(String, Json)> + Clone {
        self.by_key.iter().map(|&at| &self.entries[at])
    }
}

impl Json {
    /// The schema that allows everything.
    pub(in crate::schema) const ANY: &Self = &Self::Bool(true);

    pub(in crate::schema) fn object(entries: Vec<(String, Json)>) -> Self {
        let mut by_key: Vec<_> = (0..entries.len()).collect();
        by_key.sort_by_key(|&at| &entries[at].0);
        Self::Object(Object { entries, by_key })
    }

    /// Takes apart `json`, which is exactly one valid value.
    pub(in crate::schema) fn from_valid(json: &str) -> Self {
        let entry = |(key, value)| (Chars::quoted(key).collect(), Self::from_valid(value));
        match json.bytes().next() {
            Some(b'{') => Self::object(entries(json).map(entry).collect()),
            Some(b'[') => Self::List(children(json).map(Self::from_valid).collect()),
            Some(b'"') => Self::Text(Chars::quoted(json).collect()),
            Some(b'n') => Self::Null,
            Some(b't' | b'f') => Self::Bool(json == "true"),
            _ => Self::Number(json.into()),
        }
    }

    /// The first value under `key`, if this is an object.
    pub(in crate::schema) fn get(&self, key: &str) -> Option<&Json> {
        let Self::Object(Object { entries, by_key }) = self else {
            return None;
        };
        let first = by_key.partition_point(|&at| entries[at].0.as_str() < key);
        let (found, value) = &entries[*by_key.get(first)?];
        (found == key).then_some(value)
    }

    pub(in crate::schema) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(in crate::schema) fn has_any(&self, keys: &[&str]) -> bool {
        keys.iter().any(|key| self.has(key))
    }

    pub(in crate::schema) fn is_true_at(&self, key: &str) -> bool {
        matches!(self.get(key), Some(Self::Bool(true)))
    }

    pub(in crate::schema) fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_text()
    }

    pub(in crate::schema) fn items_at(&self, key: &str) -> &[Json] {
        self.get(key).map_or(&[], Self::items)
    }

    pub(in crate::schema) fn entries_at(&self, key: &str) -> &[(String, Json)] {
        self.get(key).map_or(&[], Self::entries)
    }

    pub(in crate::schema) fn entries(&self) -> &[(String, Json)] {
        match self {
            Self::Object(object) => &object.entries,
            _ => &[],
        }
    }

    /// The items of a list, or else the value itself.
    pub(in crate::schema) fn items(&self) -> &[Json] {
        match self {
            Self::List(items) => items,
            single => core::slice::from_ref(single),
        }
    }

    pub(in crate::schema) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// A string, number or boolean as it is written, without quotes.
    pub(in crate::schema) fn as_scalar(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Number(text) => Some(text),
            Self::Bool(true) => Some("true"),
            Self::Bool(false) => Some("false"),
            _ => None,
        }
    }

    /// A whole number that is not negative. One too large to count up to is `usize::MAX`.
    pub(in crate::schema) fn as_count(&self) -> Option<usize> {
        let Self::Number(text) = self else {
            return None;
        };
        let number = Decimal::new(text);
        let is_count = number.is_zero() || (number.is_whole() && !number.negative);
        is_count.then(|| {
            text.parse()
                .unwrap_or(if number.is_zero() { 0 } else { usize::MAX })
        })
    }

    /// Tells this part of a tree from the others, even from an equal one.
    pub(in crate::schema) fn address(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }

    /// A key that an object has twice, at any depth.
    pub(in crate::schema) fn repeated_key(&self) -> Option<&str> {
        match self {
            Self::List(items) => items.iter().find_map(Self::repeated_key),
            Self::Object(object) => {
                let mut pairs = object.sorted().zip(object.sorted().skip(1));
                let own = pairs.find(|(a, b)| a.0 == b.0).map(|(a, _)| a.0.as_str());
                own.or_else(|| object.sorted().find_map(|entry| entry.1.repeated_key()))
            }
            _ => None,
        }
    }

    pub(in crate::schema) fn write(&self, out: &mut Writer<&mut dyn fmt::Write>) -> fmt::Result {
        match self {
            Self::Null => out.value("null"),
            Self::Bool(value) => out.value(if *value { "true" } else { "false" }),
            Self::Number(digits) => out.value(digits),
            Self::Text(text) => out.string(text),
            Self::List(items) => {
                out.open("[")?;
                items.iter().try_for_each(|item| item.write(out))?;
                out.close("]")
            }
            Self::Object(object) => {
                out.open("{")?;
                for (key, value) in &object.entries {
                    out.key(key)?;
                    value.write(out)?;
                }
                out.close("}")
            }
        }
    }

    /// The name of its type in JSON Schema, where an integer is also a number.
    pub(in crate::schema) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "boolean",
            Self::Number(_) => "number",
            Self::Text(_) => "string",
            Self::List(_) => "array",
            Self::Object(_) => "object",
        }
    }
}

/// Equality is JSON Schema's: `1.0` is `1`, and the order of keys does not matter.
impl Ord for Json {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Number(a), Self::Number(b)) => Decimal::new(a).compare(Decimal::new(b)),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            (Self::Object(a), Self::Object(b)) => a.sorted().cmp(b.sorted()),
            _ => self.type_name().cmp(other.type_name()),
        }
    }
}

impl PartialOrd for Json {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Json {}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(&mut Writer::new(f, EscapeStyle::Short))
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyJson)
    }
}

struct AnyJson;

impl<'de> Visitor<'de> for AnyJson {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON Schema")
    }

    fn visit_unit<E: de::Error>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Json, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Json, E> {
        Ok(Json::Number(value.to_string()))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Json, E> {
        Ok(Json::Number(value.to_string()))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Json, E> {
        let text = crate::json::value(&value).to_string();
        Ok(Json::Number(text.trim_end_matches(".0").into()))
    }

    fn visit_str<E: de::Error>(self, value: &str) -> Result<Json, E> {
        Ok(Json::Text(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Json, A::Error> {
        let items = core::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Json::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Json, A::Error> {
        let entries = core::iter::from_fn(|| entries.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Json::object)
    }
}
