//! A schema as JSON Schema.

use core::fmt::{self, Result, Write};

use super::instruction::write_type;
use super::walk::{Recursive, walk};
use super::{Dialect, Field, Format, Keyword, Kind, Rules, SchemaRef, View};
use crate::json::{Escape, write_quoted};

pub(super) fn root(out: &mut dyn Write, schema: SchemaRef<'_>, dialect: Dialect) -> Result {
    let recursive = walk(schema, &mut |_| true).ok_or(fmt::Error)?;
    let mut renderer = Renderer {
        out,
        dialect,
        recursive: &recursive,
        needs_comma: false,
    };
    renderer.root(&schema.view())
}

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
        if self.recursive.iter().next().is_some() {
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
        match (type_name(view), view.nullable && view.kind != Kind::Null) {
            ("", _) => {}
            (name, false) => self.item(format_args!(r#""type":"{name}""#))?,
            (name, true) => self.item(format_args!(r#""type":["{name}","null"]"#))?,
        }
        self.description(view)?;
        let rules = view.told_rules();
        self.range(&rules)?;
        match view.kind {
            Kind::Integer(width) if !width.is_narrow() => {
                self.text(Keyword::CustomFormat, "format", width.format())
            }
            Kind::Text(format) => {
                self.text(format_keyword(format), "format", format.name())?;
                self.text(Keyword::Pattern, "pattern", regex(format))?;
                self.lengths(Keyword::Length, "Length", &rules)
            }
            Kind::Choice | Kind::Literal => self.values(view),
            Kind::List(is_set) => {
                self.key("items")?;
                self.schema(&view.inner(0).view())?;
                if is_set && self.dialect.takes(Keyword::UniqueItems) {
                    self.raw(r#","uniqueItems":true"#)?;
                }
                self.lengths(Keyword::ItemCount, "Items", &rules)
            }
            Kind::Tuple => self.tuple(view),
            Kind::Map => {
                self.entries(view)?;
                self.lengths(Keyword::MapKeys, "Properties", &rules)
            }
            Kind::Object(closed) => self.object(view, closed),
            Kind::Union => self.schemas("anyOf", view, view.nullable),
            _ => Ok(()),
        }
    }

    /// The description, with whatever the keywords cannot say.
    fn description(&mut self, view: &View<'a>) -> Result {
        let is_described = |member: &Field<'_>| !member.description.is_empty();
        let mut values = view.members().filter(is_described).peekable();
        let has_values = view.kind == Kind::Choice && values.peek().is_some();
        let has_note = self.lacks_keywords(view);
        if view.description.is_empty() && !has_values && !has_note {
            return Ok(());
        }
        self.raw_item(r#""description":""#)?;
        let mut out = Escape(self.out);
        let mut separator = if view.description.is_empty() {
            ""
        } else {
            "\n"
        };
        out.write_str(view.description)?;
        if has_note {
            out.write_str(separator)?;
            out.write_str("Type: ")?;
            write_type(&mut out, view, self.recursive)?;
        }
        for value in values.filter(|_| has_values) {
            write!(out, "{separator}{} - {}", value.name, value.description)?;
            separator = "\n";
        }
        self.raw("\"")
    }

    fn lacks_keywords(&self, view: &View<'a>) -> bool {
        let rules = view.told_rules();
        let lacks = |keyword| !self.dialect.takes(keyword);
        let has_range = !rules.min.is_empty() || !rules.max.is_empty();
        let has_lengths = rules.min_len > 0 || rules.max_len < usize::MAX;
        match view.kind {
            Kind::Integer(_) | Kind::Float(_) => has_range && lacks(Keyword::Range),
            Kind::Text(Format::Plain) => has_lengths && lacks(Keyword::Length),
            Kind::Text(format) => {
                format_keyword(format) != Keyword::Format || lacks(Keyword::Format)
            }
            Kind::List(is_set) => {
                (has_lengths && lacks(Keyword::ItemCount))
                    || (is_set && lacks(Keyword::UniqueItems))
            }
            Kind::Tuple => lacks(Keyword::PrefixItems) || lacks(Keyword::ItemCount),
            Kind::Map => {
                let free_keys = view.inner(0).view().is_free_text();
                (has_lengths || !free_keys) && lacks(Keyword::MapKeys)
            }
            _ => false,
        }
    }

    fn range(&mut self, rules: &Rules<'_>) -> Result {
        let bounds = [
            (rules.min, rules.min_excluded, "minimum", "exclusiveMinimum"),
            (rules.max, rules.max_excluded, "maximum", "exclusiveMaximum"),
        ];
        for (bound, excluded, inclusive, exclusive) in bounds {
            if !bound.is_empty() && self.dialect.takes(Keyword::Range) {
                self.key(if excluded { exclusive } else { inclusive })?;
                self.raw(bound)?;
            }
        }
        Ok(())
    }

    fn lengths(&mut self, keyword: Keyword, suffix: &str, rules: &Rules<'_>) -> Result {
        let bounds = [
            ("min", rules.min_len, 0),
            ("max", rules.max_len, usize::MAX),
        ];
        for (prefix, bound, unbounded) in bounds {
            if bound != unbounded && self.dialect.takes(keyword) {
                self.item(format_args!(r#""{prefix}{suffix}":{bound}"#))?;
            }
        }
        Ok(())
    }

    fn values(&mut self, view: &View<'a>) -> Result {
        self.key("enum")?;
        self.open("[")?;
        for value in view.members() {
            match view.kind {
                Kind::Choice => self.string(value.name)?,
                _ => self.raw_item(value.name)?,
            }
        }
        self.close("]")
    }

    fn tuple(&mut self, view: &View<'a>) -> Result {
        if self.dialect.takes(Keyword::PrefixItems) {
            self.schemas("prefixItems", view, false)?;
        } else {
            self.key("items")?;
            self.open("{")?;
            self.schemas("anyOf", view, false)?;
            self.close("}")?;
        }
        let len = view.members().count();
        let rules = Rules::NONE.min_len(len).max_len(len);
        self.lengths(Keyword::ItemCount, "Items", &rules)
    }

    fn entries(&mut self, map: &View<'a>) -> Result {
        let key = map.inner(0).view();
        if self.dialect.takes(Keyword::MapKeys) && !key.is_free_text() {
            self.key("propertyNames")?;
            match key.kind {
                Kind::Integer(_) => self.raw(r#"{"pattern":"^-?[0-9]+$"}"#)?,
                Kind::Bool => self.raw(r#"{"enum":["true","false"]}"#)?,
                _ => self.schema(&key)?,
            }
        }
        self.key("additionalProperties")?;
        self.schema(&map.inner(1).view())
    }

    fn object(&mut self, view: &View<'a>, closed: bool) -> Result {
        let strict = self.dialect.is_strict();
        self.key("properties")?;
        self.open("{")?;
        for field in view.fields() {
            self.key(field.name)?;
            let mut inner = described(&field);
            inner.nullable |= strict && !field.is_required();
            self.schema(&inner)?;
        }
        self.open(r#"},"required":["#)?;
        for field in view.fields() {
            if strict || field.is_required() {
                self.string(field.name)?;
            }
        }
        self.close("]")?;
        match view.rest() {
            Some(map) => self.entries(&map.view()),
            None => self.close_object(closed),
        }
    }

    fn close_object(&mut self, closed: bool) -> Result {
        if closed || self.dialect.is_strict() {
            self.raw(r#","additionalProperties":false"#)?;
        }
        Ok(())
    }

    fn schemas(&mut self, key: &str, view: &View<'a>, and_null: bool) -> Result {
        self.key(key)?;
        self.open("[")?;
        for member in view.members() {
            self.raw_item("")?;
            self.schema(&described(&member))?;
        }
        if and_null {
            self.raw_item(NULL)?;
        }
        self.close("]")
    }

    fn text(&mut self, keyword: Keyword, key: &str, text: &str) -> Result {
        if text.is_empty() || !self.dialect.takes(keyword) {
            return Ok(());
        }
        self.item(format_args!(r#""{key}":"{text}""#))
    }

    fn key(&mut self, key: &str) -> Result {
        self.string(key)?;
        self.raw(":")
    }

    fn string(&mut self, text: &str) -> Result {
        self.raw_item("")?;
        write_quoted(self.out, format_args!("{text}"))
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

/// A member's schema, where the member's own description takes the place of the type's.
fn described<'a>(member: &Field<'a>) -> View<'a> {
    let mut view = member.schema.view();
    if !member.description.is_empty() {
        view.description = member.description;
    }
    view
}

fn type_name(view: &View<'_>) -> &'static str {
    let all = |test: fn(u8) -> bool| view.members().all(|value| value.name.bytes().all(test));
    match view.kind {
        Kind::Null => "null",
        Kind::Bool => "boolean",
        Kind::Integer(_) => "integer",
        Kind::Literal if all(|byte| byte.is_ascii_digit() || byte == b'-') => "integer",
        Kind::Float(_) => "number",
        Kind::Text(_) | Kind::Choice => "string",
        Kind::List(_) | Kind::Tuple => "array",
        Kind::Map | Kind::Object(_) => "object",
        _ => "",
    }
}

fn format_keyword(format: Format) -> Keyword {
    match format {
        Format::Date | Format::Timestamp | Format::Uuid => Keyword::Format,
        _ => Keyword::CustomFormat,
    }
}

/// A server that constrains decoding knows patterns, but not our custom formats.
fn regex(format: Format) -> &'static str {
    match format {
        Format::Time => "^[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?$",
        Format::DateTime => "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?$",
        Format::Decimal => "^-?[0-9]+([.][0-9]+)?$",
        Format::BigInteger => "^-?[0-9]+$",
        _ => "",
    }
}
