//! A schema as JSON Schema.

mod keywords;

use core::fmt::{self, Result, Write};

use bespeak_syntax::json::{EscapeStyle, Writer};
pub(super) use keywords::Keywords;

use super::node::CAN_RECUR;
use super::walk::{Recursive, walk};
use super::{Dialect, Kind, Rules, SchemaRef, View};
use crate::json::Escape;
use crate::text::non_empty;

pub(super) fn root(out: &mut dyn Write, schema: SchemaRef<'_>, dialect: Dialect) -> Result {
    let recursive = walk(schema, &mut |_| true).map_err(|_| fmt::Error)?;
    let mut renderer = Renderer {
        json: Writer::new(out, EscapeStyle::Short),
        dialect,
        recursive: &recursive,
    };
    renderer.root(&schema.view())
}

/// Writes a type in words.
type Note<'n> = Option<&'n dyn Fn(&mut dyn Write) -> Result>;

struct Renderer<'r, 'a> {
    json: Writer<&'r mut dyn Write>,
    dialect: Dialect,
    recursive: &'r Recursive<'a>,
}

impl<'a> Renderer<'_, 'a> {
    fn root(&mut self, view: &View<'a>) -> Result {
        self.json.open("{")?;
        match view.wrapper_key() {
            None => self.keywords(view)?,
            Some(key) => {
                self.json.open(r#""type":"object","properties":{"#)?;
                self.json.key(key)?;
                self.schema(view)?;
                self.open_required()?;
                self.json.string(key)?;
                self.json.close("]")?;
                self.close_object(false)?;
            }
        }
        if CAN_RECUR && self.recursive.iter().next().is_some() {
            self.json.key("$defs")?;
            self.json.open("{")?;
            for (index, definition) in self.recursive.iter().enumerate() {
                self.member(format_args!(r#""type{}":{{"#, index + 1))?;
                self.json.set_comma_due(false);
                self.keywords(&definition.view())?;
                self.json.close("}")?;
            }
            self.json.close("}")?;
        }
        self.json.close("}")
    }

    fn schema(&mut self, view: &View<'a>) -> Result {
        self.json.open("{")?;
        match self.recursive.position(view).map(|index| index + 1) {
            None => self.keywords(view)?,
            // Providers allow nothing beside a reference.
            Some(number) if !view.nullable => {
                self.member(format_args!(r##""$ref":"#/$defs/type{number}""##))?;
            }
            Some(number) => {
                let options = format_args!(r##"[{{"$ref":"#/$defs/type{number}"}},{NULL}]"##);
                self.member(format_args!(r#""anyOf":{options}"#))?;
            }
        }
        self.json.close("}")
    }

    fn keywords(&mut self, view: &View<'a>) -> Result {
        // Anthropic refuses allowed values beside a list of types.
        if view.nullable && matches!(view.kind, Kind::Choice | Kind::Literal) {
            let mut value = *view;
            value.nullable = false;
            self.json.open(r#""anyOf":["#)?;
            self.schema(&value)?;
            self.json.value(NULL)?;
            return self.json.close("]");
        }
        (view.code().keywords.0)(self, view)
    }

    /// The type, the description and the bounds. The `note` says what the dialect's keywords cannot.
    fn heading(&mut self, view: &View<'a>, rules: &Rules<'_>, note: Note<'_>) -> Result {
        let (before, after) = match view.nullable && view.kind != Kind::Null {
            true => (r#""type":[""#, r#"","null"]"#),
            false => (r#""type":""#, "\""),
        };
        if let Some(name) = non_empty(type_name(view)) {
            self.json.value(before)?;
            self.json.out().write_str(name)?;
            self.json.out().write_str(after)?;
        }
        self.description(view, note)?;
        rules.write_keywords(&mut self.json, self.dialect)
    }

    fn description(&mut self, view: &View<'a>, note: Note<'_>) -> Result {
        let is_choice = view.kind == Kind::Choice;
        let values = view.members().take_while(|_| is_choice);
        let values = values.filter(|value| !value.description.is_empty());
        if view.description.is_empty() && note.is_none() && values.clone().next().is_none() {
            return Ok(());
        }
        self.json.value(r#""description":""#)?;
        let mut out = Escape(self.json.out());
        let mut separator = non_empty(view.description).map_or("", |_| "\n");
        out.write_str(view.description)?;
        if let Some(note) = note {
            write!(out, "{separator}Type: ")?;
            note(&mut out)?;
        }
        for value in values {
            write!(out, "{separator}{} - {}", value.name, value.description)?;
            separator = "\n";
        }
        self.json.close("\"")
    }

    /// Ends an object's fields, and starts the list of those that are required.
    fn open_required(&mut self) -> Result {
        self.json.close("}")?;
        self.json.open(r#""required":["#)
    }

    fn close_object(&mut self, closed: bool) -> Result {
        if closed || self.dialect.is_strict() {
            self.json.value(r#""additionalProperties":false"#)?;
        }
        Ok(())
    }

    /// Writes a member whose key and value need no escaping.
    fn member(&mut self, text: fmt::Arguments<'_>) -> Result {
        self.json.value("")?;
        self.json.out().write_fmt(text)
    }
}

const NULL: &str = r#"{"type":"null"}"#;

fn type_name(view: &View<'_>) -> &'static str {
    let all = |test: fn(u8) -> bool| view.members().all(|value| value.name.bytes().all(test));
    match view.kind {
        Kind::Null => "null",
        Kind::Bool => "boolean",
        Kind::Integer(_) => "integer",
        Kind::Literal if all(|byte| byte.is_ascii_digit() || byte == b'-') => "integer",
        Kind::Float { .. } => "number",
        Kind::Text(_) | Kind::Choice => "string",
        Kind::List { .. } | Kind::Tuple => "array",
        Kind::Map | Kind::Object { .. } => "object",
        _ => "",
    }
}
