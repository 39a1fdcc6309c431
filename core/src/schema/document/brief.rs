//! A keyword's value as a model is shown it, in a description or in the reason for a refusal.

use alloc::string::String;
use core::fmt::{self, Write};

use bespeak_syntax::json::{EscapeStyle, Writer};

use super::{Document, Json, SCHEMA_MAPS};

const MAX_BYTES: usize = 1000;

/// A chain of references adds no bytes, so the limit on those does not end a cycle.
const MAX_REFERENCES: usize = 8;

/// What says nothing about which values fit.
const ANNOTATIONS: [&str; 6] = [
    "title",
    "description",
    "examples",
    "default",
    "$comment",
    "$id",
];

type Out<'w, 'o> = &'w mut Writer<&'o mut dyn Write>;

impl Document {
    /// The value of `keyword` as JSON, with references written out, since the model cannot follow
    /// them. `None` if that is too long to be of help.
    pub(in crate::schema) fn brief(&self, keyword: &str, value: &Json) -> Option<String> {
        let mut text = Bounded(String::new());
        let mut out = Writer::new(&mut text as &mut dyn Write, EscapeStyle::Short);
        self.write_value(&mut out, keyword, value, MAX_REFERENCES)
            .ok()?;
        Some(text.0)
    }

    fn write_value(
        &self,
        out: Out<'_, '_>,
        keyword: &str,
        value: &Json,
        hops: usize,
    ) -> fmt::Result {
        match value {
            _ if matches!(keyword, "enum" | "const" | "dependentRequired") => value.write(out),
            Json::Object(_) if SCHEMA_MAPS.contains(&keyword) => {
                out.open("{")?;
                for (name, schema) in value.entries() {
                    out.key(name)?;
                    self.write_schema(out, schema, hops)?;
                }
                out.close("}")
            }
            _ => self.write_schema(out, value, hops),
        }
    }

    fn write_schema(&self, out: Out<'_, '_>, schema: &Json, hops: usize) -> fmt::Result {
        match schema {
            Json::Object(_) => {
                out.open("{")?;
                self.write_keywords(out, schema, hops)?;
                out.close("}")
            }
            Json::List(items) => {
                out.open("[")?;
                for item in items {
                    self.write_schema(out, item, hops)?;
                }
                out.close("]")
            }
            scalar => scalar.write(out),
        }
    }

    fn write_keywords(&self, out: Out<'_, '_>, schema: &Json, hops: usize) -> fmt::Result {
        if let Some(target) = schema.get("$ref").and_then(|value| self.resolve(value)) {
            self.write_keywords(out, target, hops.checked_sub(1).ok_or(fmt::Error)?)?;
        }
        for (keyword, value) in schema.entries() {
            if keyword != "$ref" && !ANNOTATIONS.contains(&keyword.as_str()) {
                out.key(keyword)?;
                self.write_value(out, keyword, value, hops)?;
            }
        }
        Ok(())
    }
}

struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}
