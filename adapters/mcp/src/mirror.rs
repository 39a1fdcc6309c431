//! The arguments that a tool's schema marks with `x-mcp-header`, for HTTP to repeat in headers.

use std::prelude::rust_2024::*;

use crate::json::Json;

const MARK: &str = "x-mcp-header";

#[derive(Default)]
pub(crate) struct Mirror(Vec<Marked>);

struct Marked {
    header: String,
    /// The keys that lead from the arguments to the value.
    path: Vec<String>,
}

impl Mirror {
    /// The marks of `schema`, or the rule that one of them breaks.
    pub(crate) fn of(schema: Json<'_>) -> Result<Self, &'static str> {
        let mut mirror = Self::default();
        if schema.raw().contains(MARK) {
            mirror.visit(schema, Some(&[]))?;
        }
        Ok(mirror)
    }

    /// Each header's name, and its value unless the argument is null or left out.
    pub(crate) fn headers(&self, arguments: &str) -> impl Iterator<Item = (&str, Option<String>)> {
        let parsed = (!self.0.is_empty()).then(|| Json::parse(arguments, usize::MAX));
        let arguments = parsed.flatten().unwrap_or(Json::NULL);
        self.0.iter().map(move |marked| {
            let value = (marked.path.iter()).fold(arguments, |object, key| object.get(key));
            let text = || value.string().unwrap_or_else(|| value.raw().into());
            (marked.header.as_str(), (!value.is_null()).then(text))
        })
    }

    /// `path` is `None` once anything but `properties` has led here.
    fn visit(&mut self, schema: Json<'_>, path: Option<&[String]>) -> Result<(), &'static str> {
        schema.items().try_for_each(|item| self.visit(item, None))?;
        for (keyword, value) in schema.members() {
            match keyword.chars().map_or("", |keyword| keyword.as_written()) {
                MARK => self.add(schema, value, path)?,
                "properties" => {
                    for (name, property) in value.members() {
                        let path = path.map(|path| [path, name.string().as_slice()].concat());
                        self.visit(property, path.as_deref())?;
                    }
                }
                "$defs" | "definitions" | "dependentSchemas" | "patternProperties" => {
                    value
                        .members()
                        .try_for_each(|(_, schema)| self.visit(schema, None))?;
                }
                // These hold data, in which the mark's name means nothing.
                "const" | "default" | "enum" | "examples" => {}
                _ => self.visit(value, None)?,
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        schema: Json<'_>,
        mark: Json<'_>,
        path: Option<&[String]>,
    ) -> Result<(), &'static str> {
        let path = path
            .filter(|path| !path.is_empty())
            .ok_or("is not on a plain property")?;
        let header = mark.string().filter(|name| is_header_name(name));
        let header = header.ok_or("is no name of a header")?;
        if self
            .0
            .iter()
            .any(|other| other.header.eq_ignore_ascii_case(&header))
        {
            return Err("is used twice");
        }
        let is_plain = |kind: Json<'_>| {
            ["string", "integer", "boolean"]
                .iter()
                .any(|name| kind.is(name))
        };
        let kind = schema.get("type");
        let is_nullable_plain = kind.items().any(is_plain)
            && kind.items().all(|kind| is_plain(kind) || kind.is("null"));
        if !is_plain(kind) && !is_nullable_plain {
            return Err("is not on a string, an integer or a boolean");
        }
        self.0.push(Marked {
            header,
            path: path.to_vec(),
        });
        Ok(())
    }
}

pub(crate) fn is_header_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    !name.is_empty() && name.bytes().all(is_allowed)
}
