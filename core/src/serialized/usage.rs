//! Usage, which needs no allocator and suits compact formats too.

use core::fmt;

use serde::de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::Usage;

const KEYS: [&str; 5] = ["input", "output", "cached", "cache_written", "reasoning"];

fn counts(usage: Usage) -> [u64; 5] {
    let getters = [
        Usage::input,
        Usage::output,
        Usage::cached,
        Usage::cache_written,
        Usage::reasoning,
    ];
    getters.map(|count| count(usage))
}

fn from_counts([input, output, cached, cache_written, reasoning]: [u64; 5]) -> Usage {
    let usage = Usage::new(input, output).with_cached(cached);
    usage
        .with_cache_written(cache_written)
        .with_reasoning(reasoning)
}

impl Serialize for Usage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Usage", KEYS.len())?;
        for (key, count) in KEYS.into_iter().zip(counts(*self)) {
            fields.serialize_field(key, &count)?;
        }
        fields.end()
    }
}

/// `input` and `output` are required. Any other count that is absent is zero.
impl<'de> Deserialize<'de> for Usage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer
            .deserialize_struct("Usage", &KEYS, Counts)
            .map(from_counts)
    }
}

struct Counts;

impl<'de> Visitor<'de> for Counts {
    type Value = [u64; 5];

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("counts of tokens")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        let mut counts = [0; 5];
        for (count, key) in counts.iter_mut().zip(KEYS) {
            *count = items
                .next_element()?
                .ok_or_else(|| Error::missing_field(key))?;
        }
        Ok(counts)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut counts = [None; 5];
        while let Some(KeyIndex(index)) = entries.next_key()? {
            match index.and_then(|index| counts.get_mut(index)) {
                Some(count) => *count = Some(entries.next_value()?),
                None => drop(entries.next_value::<IgnoredAny>()?),
            }
        }
        // Else a provider's own `prompt_tokens` would read as no usage at all.
        match counts {
            [None, ..] => Err(Error::missing_field("input")),
            [_, None, ..] => Err(Error::missing_field("output")),
            _ => Ok(counts.map(|count| count.unwrap_or(0))),
        }
    }
}

/// Where a key stands in `KEYS`, if it is known.
struct KeyIndex(Option<usize>);

impl<'de> Deserialize<'de> for KeyIndex {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_identifier(Self(None))
    }
}

impl Visitor<'_> for KeyIndex {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a count")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self, E> {
        Ok(Self(KEYS.iter().position(|known| *known == key)))
    }
}
