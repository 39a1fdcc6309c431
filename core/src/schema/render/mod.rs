//! A schema as JSON Schema.

mod keywords;

use core::fmt::{self, Result, Write};

pub(super) use keywords::Keywords;

use super::node::CAN_RECUR;
use super::walk::{Recursive, walk};
use super::{Dialect, Keyword, Kind, Rules, SchemaRef, View};
use crate::json::Escape;
use crate::text::non_empty;

pub(super) fn root(out: &mut dyn Write, schema: SchemaRef<'_>, dialect: Dialect) -> Result {
    let recursive = walk(schema, &mut |_| true).map_err(|_| fmt::Error)?;
    let mut renderer = Renderer {
        out,
        dialect,
        recursive: &recursive,
        needs_comma: false,
    };
    renderer.root(&schema.view())
}

/// Writes a type in words.
type Note<'n> = Option<&'n dyn Fn(&mut dyn Write) -> Result>;

struct Renderer<'r, 'a> {
    out: &'r mut dyn Write,
    dialect: Dialect,
    recursive: &'r Recursive<'a>,
    needs_comma: bool,
}

impl<'a> Renderer<'_, 'a> {
    fn root(&mut self, view: &View<'a>) -> Result {
        self.open("{")?;
        match view.wrapper_key() {
            None => self.keywords(view)?,
            Some(key) => {
                self.raw(r#""type":"object","properties":"#)?;
                self.open("{")?;
                self.key(key)?;
                self.schema(view)?;
                write!(self.out, r#"}},"required":["{key}"]"#)?;
                self.close_object(false)?;
            }
        }
        if CAN_RECUR && self.recursive.iter().next().is_some() {
            self.key("$defs")?;
            self.open("{")?;
            for (index, definition) in self.recursive.iter().enumerate() {
                self.item(format_args!(r#""type{}":"#, index + 1))?;
                self.open("{")?;
                self.keywords(&definition.view())?;
                self.close("}")?;
            }
            self.close("}")?;
        }
        self.close("}")
    }

    fn schema(&mut self, view: &View<'a>) -> Result {
        self.open("{")?;
        match self.recursive.position(view).map(|index| index + 1) {
            None => self.keywords(view)?,
            // Providers allow nothing beside a reference.
            Some(number) if !view.nullable => {
                self.item(format_args!(r##""$ref":"#/$defs/type{number}""##))?;
            }
            Some(number) => {
                let options = format_args!(r##"[{{"$ref":"#/$defs/type{number}"}},{NULL}]"##);
                self.item(format_args!(r#""anyOf":{options}"#))?;
            }
        }
        self.close("}")
    }

    fn keywords(&mut self, view: &View<'a>) -> Result {
        // Anthropic refuses allowed values beside a list of types.
        if view.nullable && matches!(view.kind, Kind::Choice | Kind::Literal) {
            let mut value = *view;
            value.nullable = false;
            self.raw_item(r#""anyOf":["#)?;
            self.schema(&value)?;
            return write!(self.out, ",{NULL}]");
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
            self.raw_item(before)?;
            self.raw(name)?;
            self.raw(after)?;
        }
        self.description(view, note)?;
        if self.dialect.takes(Keyword::Range) {
            rules.bounds(&mut |keyword, bound| {
                self.key(keyword)?;
                self.raw(bound)
            })?;
        }
        Ok(())
    }

    fn description(&mut self, view: &View<'a>, note: Note<'_>) -> Result {
        let is_choice = view.kind == Kind::Choice;
        let values = view.members().take_while(|_| is_choice);
        let values = values.filter(|value| !value.description.is_empty());
        if view.description.is_empty() && note.is_none() && values.clone().next().is_none() {
            return Ok(());
        }
        self.raw_item(r#""description":""#)?;
        let mut out = Escape(self.out);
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
        self.raw("\"")
    }

    fn close_object(&mut self, closed: bool) -> Result {
        if closed || self.dialect.is_strict() {
            self.raw(r#","additionalProperties":false"#)?;
        }
        Ok(())
    }

    fn key(&mut self, key: &str) -> Result {
        self.quoted(key, "\":")
    }

    fn string(&mut self, text: &str) -> Result {
        self.quoted(text, "\"")
    }

    fn quoted(&mut self, text: &str, closer: &str) -> Result {
        let is_later = core::mem::replace(&mut self.needs_comma, true);
        self.raw(if is_later { ",\"" } else { "\"" })?;
        Escape(self.out).write_str(text)?;
        self.raw(closer)
    }

    fn item(&mut self, text: fmt::Arguments<'_>) -> Result {
        self.raw_item("")?;
        self.out.write_fmt(text)
    }

    fn raw_item(&mut self, text: &str) -> Result {
        if core::mem::replace(&mut self.needs_comma, true) {
            self.raw(",")?;
        }
        self.raw(text)
    }

    fn open(&mut self, bracket: &str) -> Result {
        self.needs_comma = false;
        self.raw(bracket)
    }

    fn close(&mut self, bracket: &str) -> Result {
        self.needs_comma = true;
        self.raw(bracket)
    }

    fn raw(&mut self, text: &str) -> Result {
        self.out.write_str(text)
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
