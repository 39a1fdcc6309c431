//! The keywords of each kind of schema.

use core::fmt::{Result, Write};

use super::{NULL, Renderer};
use crate::schema::instruction::{write_text_type, write_type};
use crate::schema::{Field, Format, Keyword, Kind, Rules, View};

/// Writes all that stands between the braces of a schema.
#[derive(Clone, Copy)]
pub(in crate::schema) struct Keywords(pub(super) Render);

type Render = for<'a> fn(&mut Renderer<'_, 'a>, &View<'a>) -> Result;

impl Keywords {
    pub(in crate::schema) const fn of(kind: Kind) -> Self {
        Self(match kind {
            Kind::Integer(_) => |this, view| this.integer(view),
            Kind::Float { single: true } => |this, view| this.number(view, "float", &view.rules),
            Kind::Float { single: false } => |this, view| this.number(view, "double", &view.rules),
            Kind::Text(Format::Plain) => |this, view| this.text(view),
            Kind::Text(_) => |this, view| this.formatted(view),
            Kind::Choice | Kind::Literal => |this, view| this.values(view),
            Kind::List { .. } => |this, view| this.list(view),
            Kind::Tuple => |this, view| this.tuple(view),
            Kind::Map => |this, view| this.map(view),
            Kind::Object { .. } => |this, view| this.object(view),
            Kind::Union => |this, view| this.union(view),
            _ => |this, view| this.plain(view),
        })
    }
}

impl<'a> Renderer<'_, 'a> {
    fn plain(&mut self, view: &View<'a>) -> Result {
        self.heading(view, &view.rules, None)
    }

    /// A heading that names the type in words, if keywords are lacking.
    fn noted(&mut self, view: &View<'a>, is_lacking: bool) -> Result {
        let recursive = self.recursive;
        let note = |out: &mut dyn Write| write_type(out, view, recursive);
        self.heading(view, &view.rules, is_lacking.then_some(&note))
    }

    fn lacks(&self, keyword: Keyword) -> bool {
        !self.dialect.takes(keyword)
    }

    fn number(&mut self, view: &View<'a>, name: &str, rules: &Rules<'_>) -> Result {
        let is_lacking = rules.needs_words(self.dialect);
        let note = |out: &mut dyn Write| {
            out.write_str(name)?;
            rules.write_restriction(out)
        };
        self.heading(view, rules, is_lacking.then_some(&note))
    }

    fn integer(&mut self, view: &View<'a>) -> Result {
        self.number(view, "integer", &view.told_rules())?;
        match (view.kind, view.code().integer) {
            (Kind::Integer(width), Some(integer)) if !width.is_narrow() => {
                self.keyword(Keyword::CustomFormat, "format", integer.format)
            }
            _ => Ok(()),
        }
    }

    fn text(&mut self, view: &View<'a>) -> Result {
        let lacks_length = view.rules.limits_len() && self.lacks(Keyword::Length);
        let is_lacking = lacks_length || view.rules.needs_words(self.dialect);
        let note = |out: &mut dyn Write| write_text_type(out, view);
        self.heading(view, &view.rules, is_lacking.then_some(&note))?;
        self.lengths(Keyword::Length, "Length", &view.rules)
    }

    fn formatted(&mut self, view: &View<'a>) -> Result {
        let Kind::Text(format) = view.kind else {
            return self.plain(view);
        };
        let keyword = format_keyword(format);
        self.noted(view, keyword != Keyword::Format || self.lacks(keyword))?;
        self.keyword(keyword, "format", format.name())?;
        self.keyword(Keyword::Pattern, "pattern", regex(format))?;
        self.lengths(Keyword::Length, "Length", &view.rules)
    }

    fn list(&mut self, view: &View<'a>) -> Result {
        let is_set = matches!(view.kind, Kind::List { unique: true });
        let lacks_count = view.rules.limits_len() && self.lacks(Keyword::ItemCount);
        self.noted(
            view,
            lacks_count || (is_set && self.lacks(Keyword::UniqueItems)),
        )?;
        self.json.key("items")?;
        self.schema(&view.inner(0).view())?;
        if is_set && self.dialect.takes(Keyword::UniqueItems) {
            self.json.value(r#""uniqueItems":true"#)?;
        }
        self.lengths(Keyword::ItemCount, "Items", &view.rules)
    }

    fn map(&mut self, view: &View<'a>) -> Result {
        let has_rules = view.rules.limits_len() || !view.inner(0).view().is_free_text();
        self.noted(view, has_rules && self.lacks(Keyword::MapKeys))?;
        self.entries(view)?;
        self.lengths(Keyword::MapKeys, "Properties", &view.rules)
    }

    fn union(&mut self, view: &View<'a>) -> Result {
        self.plain(view)?;
        self.schemas("anyOf", view, view.nullable)
    }

    fn lengths(&mut self, keyword: Keyword, suffix: &str, rules: &Rules<'_>) -> Result {
        let bounds = [
            ("min", rules.min_len, 0),
            ("max", rules.max_len, usize::MAX),
        ];
        for &(prefix, bound, unbounded) in &bounds {
            if bound != unbounded && self.dialect.takes(keyword) {
                self.member(format_args!(r#""{prefix}{suffix}":{bound}"#))?;
            }
        }
        Ok(())
    }

    fn values(&mut self, view: &View<'a>) -> Result {
        self.plain(view)?;
        self.json.key("enum")?;
        self.json.open("[")?;
        for value in view.members() {
            match view.kind {
                Kind::Choice => self.json.string(value.name)?,
                _ => self.json.value(value.name)?,
            }
        }
        self.json.close("]")
    }

    fn tuple(&mut self, view: &View<'a>) -> Result {
        self.noted(
            view,
            self.lacks(Keyword::PrefixItems) || self.lacks(Keyword::ItemCount),
        )?;
        if self.dialect.takes(Keyword::PrefixItems) {
            self.schemas("prefixItems", view, false)?;
        } else {
            self.json.key("items")?;
            self.json.open("{")?;
            self.schemas("anyOf", view, false)?;
            self.json.close("}")?;
        }
        let len = view.members().count();
        let rules = Rules::NONE.min_len(len).max_len(len);
        self.lengths(Keyword::ItemCount, "Items", &rules)
    }

    fn entries(&mut self, map: &View<'a>) -> Result {
        let key = map.inner(0).view();
        if self.dialect.takes(Keyword::MapKeys) && !key.is_free_text() {
            self.json.key("propertyNames")?;
            match key.kind {
                Kind::Integer(_) => self.json.value(r#"{"pattern":"^-?[0-9]+$"}"#)?,
                Kind::Bool => self.json.value(r#"{"enum":["true","false"]}"#)?,
                _ => self.schema(&key)?,
            }
        }
        self.json.key("additionalProperties")?;
        self.schema(&map.inner(1).view())
    }

    fn object(&mut self, view: &View<'a>) -> Result {
        self.plain(view)?;
        let strict = self.dialect.is_strict();
        self.json.key("properties")?;
        self.json.open("{")?;
        for field in view.fields() {
            self.json.key(field.name)?;
            let mut inner = described(&field);
            inner.nullable |= strict && !field.is_required();
            self.schema(&inner)?;
        }
        self.open_required()?;
        for field in view.fields() {
            if strict || field.is_required() {
                self.json.string(field.name)?;
            }
        }
        self.json.close("]")?;
        match view.rest() {
            Some(map) => self.entries(&map.view()),
            None => self.close_object(matches!(view.kind, Kind::Object { closed: true })),
        }
    }

    fn schemas(&mut self, key: &str, view: &View<'a>, and_null: bool) -> Result {
        self.json.key(key)?;
        self.json.open("[")?;
        for member in view.members() {
            self.schema(&described(&member))?;
        }
        if and_null {
            self.json.value(NULL)?;
        }
        self.json.close("]")
    }

    fn keyword(&mut self, keyword: Keyword, key: &str, text: &str) -> Result {
        if text.is_empty() || !self.dialect.takes(keyword) {
            return Ok(());
        }
        self.json.key(key)?;
        self.json.string(text)
    }
}

/// A member's schema, where the member's own description takes the place of the type's.
fn described<'a>(member: &Field<'a>) -> View<'a> {
    let mut view = member.schema.view();
    if !member.description.is_empty() {
        view.description = member.description;
    }
    view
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
