//! Makes values from a JSON Schema alone, as a model that follows it would.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use serde_json::{Map, Value, json};

pub(crate) struct Sampler<'a> {
    pub(crate) root: &'a Value,
    pub(crate) rng: TestRng,
}

/// From this depth on, a sample takes the shortest way out.
const DEEP: u32 = 5;

impl Sampler<'_> {
    pub(crate) fn sample(&mut self, schema: &Value, depth: u32) -> Value {
        if let Some(reference) = schema["$ref"].as_str() {
            return self.sample(self.root.pointer(&reference[1..]).unwrap(), depth);
        }
        if let Some(options) = schema["anyOf"].as_array() {
            let way_out = options
                .iter()
                .find(|option| depth > DEEP && option["type"] == "null");
            let option = way_out.unwrap_or_else(|| self.pick(options));
            return self.sample(option, depth);
        }
        if let Some(values) = schema["enum"].as_array() {
            return self.pick(values).clone();
        }
        let kind = schema["type"]
            .as_array()
            .map_or(&schema["type"], |kinds| self.pick(kinds));
        match kind.as_str() {
            None => self
                .pick(&[json!(1.5), json!({ "a": [null, "b"] })])
                .clone(),
            Some("null") => Value::Null,
            Some("boolean") => self.rng.random_bool(0.5).into(),
            Some("integer" | "number") => {
                let bound = |key: &str, or: i32| schema.get(key).cloned().unwrap_or(or.into());
                self.pick(&[bound("minimum", -9), bound("maximum", i32::MAX)])
                    .clone()
            }
            Some("string") => self.string(schema).into(),
            Some("array") => self.array(schema, depth + 1),
            Some(_) => self.object(schema, depth + 1),
        }
    }

    fn pick<'v, T>(&mut self, options: &'v [T]) -> &'v T {
        &options[self.rng.random_range(..options.len())]
    }

    fn len(&mut self, schema: &Value, suffix: &str, most: u64) -> u64 {
        let min = schema[format!("min{suffix}")].as_u64().unwrap_or(0);
        let max = schema[format!("max{suffix}")].as_u64().unwrap_or(most);
        self.rng.random_range(min..=max.min(most).max(min))
    }

    fn string(&mut self, schema: &Value) -> String {
        let pattern = schema["pattern"].as_str().unwrap_or_default();
        let fixed = match schema["format"].as_str() {
            Some("date") => "2024-02-29",
            Some("date-time") => "2024-02-29T23:59:59.25+02:00",
            Some("uuid") => "67e55044-10b1-426f-9247-bb680e5fe0c8",
            _ if pattern.contains('T') => "2024-02-29T23:59:59",
            _ if pattern.contains(':') => "07:08:09.5",
            _ if pattern.contains('.') => "-12.50",
            _ if !pattern.is_empty() => "-9007199254740993",
            _ => {
                let len = self.len(schema, "Length", 6);
                return (0..len)
                    .map(|_| *self.pick(&['a', '"', '\\', ',', '}', ' ', '\n']))
                    .collect();
            }
        };
        fixed.into()
    }

    fn array(&mut self, schema: &Value, depth: u32) -> Value {
        if let Some(items) = schema["prefixItems"].as_array() {
            return items.iter().map(|item| self.sample(item, depth)).collect();
        }
        let len = self.len(schema, "Items", if depth > DEEP { 0 } else { 2 });
        let mut items: Vec<_> = (0..len)
            .map(|_| self.sample(&schema["items"], depth))
            .collect();
        if schema["uniqueItems"] == true {
            items.dedup();
        }
        items.into()
    }

    fn object(&mut self, schema: &Value, depth: u32) -> Value {
        let mut object = Map::new();
        for (key, field) in schema["properties"].as_object().into_iter().flatten() {
            let is_required = schema["required"]
                .as_array()
                .unwrap()
                .contains(&key.as_str().into());
            if is_required || self.rng.random_bool(0.5) {
                object.insert(key.clone(), self.sample(field, depth));
            }
        }
        if schema["additionalProperties"].is_object() && self.rng.random_bool(0.7) {
            let mut names = schema.get("propertyNames").cloned().unwrap_or(json!({}));
            names["type"] = "string".into();
            let key = self.sample(&names, depth).as_str().unwrap().to_owned();
            object.insert(key, self.sample(&schema["additionalProperties"], depth));
        }
        object.into()
    }
}
