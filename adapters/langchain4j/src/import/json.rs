//! JSON one level at a time, so that what we do not understand keeps every digit and its order.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use encoding_rs::{Encoding, UTF_8};
use serde::de::{self, Deserialize, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::RepairKind;
use crate::repair::Log;

/// A value, or what is wrong with the input.
pub(super) type Read<T> = Result<T, String>;

/// Keeps every message below the 4 GiB that one can hold.
const MOST_BYTES: usize = 1 << 30;

pub(super) fn decode(bytes: &[u8]) -> Read<Cow<'_, str>> {
    if bytes.len() > MOST_BYTES {
        return Err("it is larger than 1 GiB".into());
    }
    let (text, encoding, is_damaged) = UTF_8.decode(bytes);
    match (is_damaged, encoding == UTF_8) {
        (false, _) => Ok(text),
        (true, true) => Err(format!(
            "byte {} is not UTF-8",
            Encoding::utf8_valid_up_to(bytes)
        )),
        (true, false) => Err("its UTF-16 is damaged".into()),
    }
}

/// The messages of the one conversation in `text`.
pub(super) fn messages(text: &str) -> Read<Vec<&RawValue>> {
    // A file that was read and saved again by a tool that ignores its mark has two.
    let text = text.trim_start_matches('\u{FEFF}');
    let values = serde_json::Deserializer::from_str(text).into_iter();
    let values: Result<Vec<&RawValue>, _> = values.collect();
    let values = values.map_err(|error| error.to_string())?;
    match values.as_slice() {
        [] => Err("it is empty; a conversation with no messages is `[]`".into()),
        [only] if only.get() == "null" => Ok(Vec::new()),
        [only] if only.get().starts_with('[') => parse(only, "it", "an array"),
        [only] if only.get().starts_with('"') => {
            Err("it is a string; if that holds the JSON, unquote it first".into())
        }
        [first, ..] if first.get().starts_with('[') => {
            Err("more follows the array; import each conversation by itself".into())
        }
        _ => Ok(values),
    }
}

/// `json` without the white space between its tokens.
pub(super) fn compact(json: &RawValue) -> String {
    let (mut in_string, mut escaped) = (false, false);
    let mut text = json.get().to_owned();
    text.retain(|c| {
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        in_string || !c.is_ascii_whitespace()
    });
    text
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue, name: &str, wanted: &str) -> Read<T> {
    serde_json::from_str(json.get()).map_err(|error| {
        if error.is_data() {
            return format!("{name} must be {wanted}");
        }
        // The syntax has passed once, and this is all that the first pass overlooks.
        format!("{name} holds a broken surrogate pair or a number out of range")
    })
}

/// The fields of an object that have not been taken yet. Null is the same as absent.
pub(super) struct Fields<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    pub(super) fn of(json: &'a RawValue, name: &str) -> Read<Self> {
        parse(json, name, "an object with no key repeated")
    }

    pub(super) fn raw(&mut self, key: &str) -> Option<&'a RawValue> {
        self.0.remove(key)
    }

    pub(super) fn text(&mut self, key: &str) -> Read<Option<String>> {
        self.take(key, "a string")
    }

    pub(super) fn required_text(&mut self, key: &str) -> Read<String> {
        self.text(key)?.ok_or_else(|| format!("`{key}` is missing"))
    }

    pub(super) fn flag(&mut self, key: &str) -> Read<bool> {
        Ok(self.take(key, "true or false")?.unwrap_or_default())
    }

    pub(super) fn list(&mut self, key: &str) -> Read<Vec<&'a RawValue>> {
        Ok(self.take(key, "an array")?.unwrap_or_default())
    }

    /// Reports the fields that nobody took.
    pub(super) fn finish(self, log: &mut Log<'_>) {
        for (key, value) in self.0 {
            let what = format!("left out the field {key:?}");
            log.removal(RepairKind::LeftOut, what, compact(value));
        }
    }

    fn take<T: Deserialize<'a>>(&mut self, key: &str, wanted: &str) -> Read<Option<T>> {
        let json = self.raw(key);
        let value = json.map(|json| parse(json, &format!("`{key}`"), wanted));
        value.transpose()
    }
}

impl<'de> Deserialize<'de> for Fields<'de> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(BTreeMap::new()))
    }
}

impl<'de> Visitor<'de> for Fields<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = map.next_entry()? {
            if self.0.insert(key, value).is_some() {
                return Err(de::Error::custom("a key is repeated"));
            }
        }
        self.0.retain(|_, value| value.get() != "null");
        Ok(self)
    }
}
