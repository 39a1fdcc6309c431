//! A type of every shape.

use std::collections::{BTreeMap, BTreeSet};

use bespeak::Describe;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Debug, Deserialize, Serialize, Describe, PartialEq)]
pub struct Everything {
    pub a: Option<i64>,
    pub b: Option<String>,
    pub c: Option<Vec<f64>>,
    pub d: Option<Box<Everything>>,
    pub e: Option<Shape>,
    pub f: Option<BTreeMap<u8, bool>>,
    pub g: Option<(char, f32)>,
    pub h: Option<BTreeSet<Mood>>,
    pub i: Option<Tagged>,
    pub j: Option<heapless::String<4>>,
}

#[derive(Debug, Deserialize, Serialize, Describe, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mood {
    Happy,
    Sad,
}

#[derive(Debug, Deserialize, Serialize, Describe, PartialEq)]
pub enum Shape {
    Dot,
    Circle(u8),
    Pair(Box<Shape>, Box<Shape>),
}

#[derive(Debug, Deserialize, Serialize, Describe, PartialEq)]
#[serde(tag = "t")]
pub enum Tagged {
    X { n: Option<Box<Tagged>> },
    Y { n: u8 },
}

/// Whether `written` has the shape of `read`, which serde made of it: no unknown keys, no array for a
/// struct, and not so deep that a limit applies. Only then must we agree with serde_json.
pub fn has_shape(written: &Value, read: &Value, depth: usize) -> bool {
    let Some(depth) = depth.checked_sub(1) else {
        return false;
    };
    match (written, read) {
        (Value::Object(written), Value::Object(read)) => {
            let is_kept = |(key, value)| {
                read.get(key)
                    .is_some_and(|read| has_shape(value, read, depth))
            };
            written.iter().all(is_kept)
        }
        (Value::Array(written), Value::Array(read)) => {
            let mut pairs = written.iter().zip(read);
            written.len() == read.len()
                && pairs.all(|(written, read)| has_shape(written, read, depth))
        }
        _ => std::mem::discriminant(written) == std::mem::discriminant(read),
    }
}
