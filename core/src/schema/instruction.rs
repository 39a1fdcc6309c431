//! A schema in words. Where LangChain4j has a wording, it is kept, so that tuned prompts carry over.

use core::fmt::{self, Result, Write};

use super::walk::{Recursive, walk};
use super::{Field, Format, Kind, SchemaRef, View};

pub(crate) fn write_instruction(out: &mut dyn Write, schema: SchemaRef<'_>) -> Result {
    let view = schema.view();
    let recursive = walk(schema, &mut |_| true).map_err(|_| fmt::Error)?;
    let mut sketch = Sketch {
        out,
        recursive: &recursive,
        shown: 0,
        expand: true,
    };
    sketch.root(&view)
}

/// The same for free text whose length is limited, without the code for all other types.
pub(crate) fn write_text_instruction(out: &mut dyn Write, schema: SchemaRef<'_>) -> Result {
    write!(out, "{STRICTLY} in the following format: ")?;
    write_text_type(out, &schema.view())
}

/// Like [`write_type`], for plain text.
pub(super) fn write_text_type(out: &mut dyn Write, view: &View<'_>) -> Result {
    out.write_str("string")?;
    view.rules.write_restriction(out)?;
    view.rules.write_len(out, "character")
}

/// Names a type briefly, for a description in a JSON Schema.
pub(super) fn write_type<'a>(
    out: &mut dyn Write,
    view: &View<'a>,
    recursive: &Recursive<'a>,
) -> Result {
    let mut sketch = Sketch {
        out,
        recursive,
        shown: 0,
        expand: false,
    };
    sketch.kind(view)
}

impl View<'_> {
    /// Names the type briefly, to tell the model what was expected.
    pub(crate) fn write_expected(&self, out: &mut dyn Write) -> Result {
        write_type(out, self, &Recursive::NONE)?;
        self.write_capacity_note(out)
    }

    /// Like [`write_expected`](Self::write_expected), for plain text.
    pub(crate) fn write_expected_text(&self, out: &mut dyn Write) -> Result {
        write_text_type(out, self)?;
        self.write_capacity_note(out)
    }

    fn write_capacity_note(&self, out: &mut dyn Write) -> Result {
        if self.rules.max_bytes < usize::MAX {
            out.write_str(" (a character outside ASCII counts as up to four)")?;
        }
        Ok(())
    }
}

const STRICTLY: &str = "\nYou must answer strictly";

struct Sketch<'s, 'a> {
    out: &'s mut dyn Write,
    recursive: &'s Recursive<'a>,
    /// A bit for each recursive type that was spelled out, and from then on is only named.
    shown: u32,
    /// Whether to spell out what is inside objects, lists and unions.
    expand: bool,
}

impl<'a> Sketch<'_, 'a> {
    fn root(&mut self, view: &View<'a>) -> Result {
        match view.kind {
            Kind::Null => return Ok(()),
            Kind::Text(Format::Plain) if !view.nullable && view.rules.is_empty() => {}
            Kind::Choice => {
                write!(self.out, "{STRICTLY} with one of these enums:")?;
                self.value_lines(view)?;
            }
            Kind::List { .. } if view.is_lines() => self.lines(view)?,
            Kind::Object { .. } if self.recursive.position(view).is_none() => {
                write!(self.out, "{STRICTLY} in the following JSON format: ")?;
                self.object(view)?;
            }
            Kind::Object { .. }
            | Kind::List { .. }
            | Kind::Tuple
            | Kind::Map
            | Kind::Union
            | Kind::Any => {
                write!(self.out, "{STRICTLY} in the following JSON format: ")?;
                self.once(view)?;
            }
            _ => {
                write!(self.out, "{STRICTLY} in the following format: ")?;
                self.scalar_root(view)?;
            }
        }
        if view.nullable {
            self.say("\nIf there is no answer, answer null.")?;
        }
        Ok(())
    }

    fn scalar_root(&mut self, view: &View<'a>) -> Result {
        self.say(match view.kind {
            Kind::Bool => "one of [true, false]",
            Kind::Integer(_) => "integer number",
            Kind::Float { .. } => "floating point number",
            Kind::Text(format) => format.pattern(),
            _ => return self.value_list(view),
        })?;
        self.rules(view, "character")
    }

    fn lines(&mut self, list: &View<'a>) -> Result {
        let item = list.inner(0).view();
        if item.kind == Kind::Choice {
            let demand = "with zero or more of these enums on a separate line:";
            write!(self.out, "{STRICTLY} {demand}")?;
            self.value_lines(&item)?;
        } else {
            self.say("\nYou must put every item on a separate line.")?;
        }
        let limits = [
            (list, "\nAnswer", "item"),
            (&item, "\nWrite each item", "character"),
        ];
        for (view, start, unit) in limits {
            if !view.rules.is_empty() {
                self.say(start)?;
                self.rules(view, unit)?;
                self.say(".")?;
            }
        }
        Ok(())
    }

    fn value_lines(&mut self, view: &View<'a>) -> Result {
        view.members().try_for_each(|value| {
            self.say("\n")?;
            self.value(&value)
        })
    }

    fn value_list(&mut self, view: &View<'a>) -> Result {
        self.say("one of [")?;
        self.each(view, ", ", Self::value)?;
        self.say("]")
    }

    fn value(&mut self, value: &Field<'a>) -> Result {
        self.say(value.name)?;
        if self.expand && !value.description.is_empty() {
            write!(self.out, " - {}", value.description)?;
        }
        Ok(())
    }

    fn member(&mut self, member: &Field<'a>) -> Result {
        self.inner(member.schema)?;
        if self.expand && !member.description.is_empty() {
            write!(self.out, " ({})", member.description)?;
        }
        Ok(())
    }

    fn inner(&mut self, schema: SchemaRef<'a>) -> Result {
        let view = schema.view();
        match view.kind {
            // Unexpanded, recursion is not tracked, so it must end here.
            Kind::List { .. } | Kind::Tuple if !self.expand => self.say("array")?,
            Kind::Map | Kind::Union if !self.expand => self.say("value")?,
            _ => self.once(&view)?,
        }
        if view.nullable {
            self.say(" or null")?;
        }
        Ok(())
    }

    /// Spells out a type, unless it is recursive and that was done before.
    fn once(&mut self, view: &View<'a>) -> Result {
        let bit = self.recursive.position(view).map_or(0, |index| 1 << index);
        let is_object = matches!(view.kind, Kind::Object { .. });
        if self.expand && !view.name().is_empty() && (is_object || bit != 0) {
            self.say(view.name())?;
            if self.shown & bit != 0 {
                return Ok(());
            }
            self.shown |= bit;
            self.say(": ")?;
        }
        self.kind(view)
    }

    fn kind(&mut self, view: &View<'a>) -> Result {
        match view.kind {
            Kind::Object { .. } if self.expand => self.object(view),
            Kind::Object { .. } => self.object_in_brief(view),
            Kind::Choice | Kind::Literal => {
                self.say("enum, must be ")?;
                self.value_list(view)
            }
            Kind::List { unique: is_set } => {
                self.say("array")?;
                self.rules(view, "item")?;
                self.say(if is_set { " of distinct " } else { " of " })?;
                self.inner(view.inner(0))
            }
            Kind::Tuple => {
                self.say("array of exactly [")?;
                self.each(view, ", ", Self::member)?;
                self.say("]")
            }
            Kind::Map => {
                self.say("object")?;
                self.rules(view, "key")?;
                self.say(" that maps ")?;
                self.each(view, " to ", Self::member)
            }
            Kind::Union => {
                self.say("either ")?;
                self.each(view, " or ", Self::member)
            }
            kind => {
                self.say(type_word(kind))?;
                self.rules(view, "character")
            }
        }
    }

    fn object(&mut self, view: &View<'a>) -> Result {
        self.say("{")?;
        let mut separator = "\n";
        for field in view.fields() {
            write!(self.out, "{separator}\"{}\": (", field.name)?;
            let own = crate::text::non_empty(field.description);
            match own.unwrap_or(field.schema.view().description) {
                "" => {}
                description => write!(self.out, "{description}; ")?,
            }
            self.say("type: ")?;
            self.inner(field.schema)?;
            if !field.is_required() && !field.schema.view().nullable {
                self.say("; optional")?;
            }
            self.say(")")?;
            separator = ",\n";
        }
        if let Some(map) = view.rest() {
            write!(self.out, "{separator}any other key: (type: ")?;
            self.inner(map.view().inner(1))?;
            self.say(")")?;
        }
        self.say("\n}")
    }

    /// The tag, or else the first key, tells a union's options apart.
    fn object_in_brief(&mut self, view: &View<'a>) -> Result {
        self.say("object")?;
        match (view.tag(), view.fields().next()) {
            (Some((key, value)), _) => write!(self.out, " with \"{key}\": \"{}\"", value.name),
            (None, Some(first)) => write!(self.out, " with \"{}\"", first.name),
            (None, None) => Ok(()),
        }
    }

    fn each(
        &mut self,
        view: &View<'a>,
        separator: &str,
        write: fn(&mut Self, &Field<'a>) -> Result,
    ) -> Result {
        for (index, member) in view.members().enumerate() {
            if index > 0 {
                self.say(separator)?;
            }
            write(self, &member)?;
        }
        Ok(())
    }

    fn rules(&mut self, view: &View<'a>, unit: &str) -> Result {
        let rules = view.told_rules();
        rules.write_restriction(self.out)?;
        rules.write_len(self.out, unit)
    }

    #[inline(never)]
    fn say(&mut self, text: &str) -> Result {
        self.out.write_str(text)
    }
}

fn type_word(kind: Kind) -> &'static str {
    match kind {
        Kind::Null => "null",
        Kind::Bool => "boolean",
        Kind::Integer(_) | Kind::Text(Format::BigInteger) => "integer",
        Kind::Float { single: true } => "float",
        Kind::Float { single: false } => "double",
        Kind::Text(Format::Plain) => "string",
        Kind::Text(Format::Date) => "date string (2023-12-31)",
        Kind::Text(Format::Time) => "time string (23:59:59)",
        Kind::Text(Format::DateTime) => "date-time string (2023-12-31T23:59:59)",
        Kind::Text(Format::Timestamp) => "date-time string with offset (2023-12-31T23:59:59Z)",
        Kind::Text(Format::Uuid) => "UUID string",
        Kind::Text(Format::Decimal) => "decimal number",
        _ => "any JSON value",
    }
}
