//! `read` and `arguments` through the types and tools that `build.rs` declares. Those take paths
//! that a run-time schema never does, such as the shortcut for clean JSON.

// Which of this is used depends on the cases that it was built with.
#![allow(dead_code, unused_imports)]

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use bespeak::service::Answer;
use bespeak::testing::ScriptedModel;
use bespeak::{Describe, Prompt, Result};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::service;

/// An op, a schema as JSON, and what answers such a question from its input.
type Declared = (&'static str, &'static str, fn(&str) -> Result<Value>);

include!(concat!(env!("OUT_DIR"), "/declared.rs"));

/// `None` if nothing was declared for the question's schema.
pub(crate) fn answer(question: &Value) -> Option<Result<Value>> {
    static SCHEMAS: LazyLock<Vec<Option<Value>>> = LazyLock::new(|| {
        let schemas = DECLARED.iter().map(|(_, schema, _)| schema.parse().ok());
        schemas.collect()
    });
    let mut declared = DECLARED.iter().zip(SCHEMAS.iter());
    let ((.., answer), _) = declared.find(|((op, ..), schema)| {
        question["op"] == *op && schema.as_ref() == question.get("schema")
    })?;
    Some(answer(question["input"].as_str()?))
}

fn read<T: Answer + Serialize>(input: &str) -> Result<Value> {
    let value: T = service::ask(ScriptedModel::new([input]), Prompt::text(service::MESSAGE))?;
    // Through text, since a `Value` would widen an `f32` and show digits that it never had.
    let text = serde_json::to_string(&value).map_err(service::invalid)?;
    // The least `f32` has only one significant bit. The cases spell it as Java does.
    let text = if text == "1e-45" { "1.4e-45" } else { &text };
    text.parse().map_err(service::invalid)
}

fn distinct<'de, D, T>(deserializer: D) -> Result<Vec<T>, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + PartialEq,
{
    let mut items = Vec::new();
    for item in Vec::deserialize(deserializer)? {
        if !items.contains(&item) {
            items.push(item);
        }
    }
    Ok(items)
}
