//! A type of every supported shape.

#![expect(dead_code, reason = "the values are compared through `Debug`")]

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZero;

use bespeak::Describe;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Deserialize, Describe)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Scalars {
    is_set: bool,
    initial: char,
    tiny: i8,
    wide: u128,
    count: NonZero<u16>,
    #[describe(min = -0.5, max = 1.5)]
    ratio: f32,
    #[describe(min_len = 1, max_len = 3)]
    code: Option<String>,
    #[describe(one_of = [-1, 1])]
    sign: i64,
    #[describe(one_of = ["en", "zh"])]
    language: Option<String>,
    #[serde(default, rename = "n", alias = "note")]
    note: heapless::String<6>,
    #[serde(skip)]
    cache: Vec<std::time::Instant>,
    #[serde(deserialize_with = "from_tenths")]
    #[describe(as = u8)]
    level: f64,
    age: Age,
    nothing: (),
}

fn from_tenths<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    u8::deserialize(deserializer).map(|tenths| f64::from(tenths) / 10.0)
}

/// In years.
#[derive(Debug, Deserialize, Describe)]
pub(crate) struct Age(#[describe(max = 150)] u8);

#[derive(Debug, Deserialize, Describe)]
pub(crate) struct Collections {
    pair: (u8, String),
    triple: [bool; 3],
    queue: VecDeque<Option<u8>>,
    set: BTreeSet<Colour>,
    few: heapless::Vec<u8, 2>,
    by_number: BTreeMap<i64, Colour>,
    by_colour: BTreeMap<Colour, Box<u8>>,
    free: serde_json::Value,
}

#[derive(Debug, Deserialize, Describe, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "SCREAMING-KEBAB-CASE")]
pub(crate) enum Colour {
    /// Like a poppy.
    BrightRed,
    #[serde(alias = "navy")]
    Blue,
    #[serde(skip)]
    Invisible,
}

#[derive(Debug, Deserialize, Describe)]
pub(crate) struct Tree<T> {
    value: T,
    #[describe(max_len = 2)]
    children: Vec<Self>,
}

#[derive(Debug, Deserialize, Describe)]
pub(crate) struct Forest {
    numbers: Option<Tree<u8>>,
    flags: Tree<bool>,
}

#[derive(Debug, Deserialize, Describe)]
pub(crate) struct Point {
    x: i16,
    y: Option<i16>,
}

#[derive(Debug, Deserialize, Describe)]
pub(crate) struct Flattened {
    name: String,
    #[serde(flatten)]
    point: Point,
    #[serde(flatten)]
    more: BTreeMap<String, bool>,
}

macro_rules! taggings {
    ($($name:ident $(#[$attribute:meta])*;)*) => {$(
        #[derive(Debug, Deserialize, Describe)]
        #[serde(rename_all = "snake_case", rename_all_fields = "PascalCase")]
        $(#[$attribute])*
        pub(crate) enum $name {
            /// Stay put.
            Wait,
            GoTo(Point),
            /// Do it again.
            Repeat { how_often: u8, step: Option<Box<$name>> },
        }
    )*};
}

taggings! {
    External;
    Internal #[serde(tag = "kind")];
    Adjacent #[serde(tag = "kind", content = "with")];
    Untagged #[serde(untagged)];
}

#[derive(Debug, Deserialize, Describe)]
pub(crate) struct Foreign {
    day: chrono::NaiveDate,
    hour: chrono::NaiveTime,
    local: chrono::NaiveDateTime,
    instant: chrono::DateTime<chrono::Utc>,
    date: jiff::civil::Date,
    time: jiff::civil::Time,
    civil: jiff::civil::DateTime,
    timestamp: jiff::Timestamp,
    id: uuid::Uuid,
    price: rust_decimal::Decimal,
    huge: dashu_int::IBig,
}
