//! Which reader takes an answer that is not in brackets.
//!
//! It is chosen while compiling, by the return type, so that a program links only the ones it needs.

use super::token::Within;
use super::{Normalizer, Problem, Step, is_container};
use crate::schema::{Kind, Schema, SchemaRef};

#[derive(Clone, Copy)]
pub(crate) struct BareAnswerParser(Option<Read>);

type Read = for<'s> fn(&mut Normalizer<'_, 's>, &str, SchemaRef<'s>) -> Step;

impl BareAnswerParser {
    /// For objects, and the arguments of tools, which are never lines or prose.
    pub(crate) const NONE: Self = Self(None);

    /// For a schema that is not known until the call.
    pub(crate) const ANY: Self = Self(Some(|this, text, schema| match schema.view() {
        view if matches!(view.kind, Kind::List { .. }) => this.lines(text, schema),
        view if is_container(&view) => this.bare_answer(text, schema, Self::NONE),
        _ => this.prose(text.trim_ascii(), schema),
    }));

    const PROSE: Self = Self(Some(|this, text, schema| {
        this.prose(text.trim_ascii(), schema)
    }));

    pub(crate) const fn of(schema: &Schema) -> Self {
        match schema.essence() {
            Kind::Object { .. } | Kind::Map | Kind::Tuple => Self::NONE,
            // These two are taken as they stand, and never get here.
            Kind::Null => Self::NONE,
            _ if schema.is_bare_string() => Self::NONE,
            Kind::List { .. } | Kind::Wrapper | Kind::Optional => Self::ANY,
            _ => Self::PROSE,
        }
    }
}

impl<'s> Normalizer<'_, 's> {
    pub(super) fn bare_answer(
        &mut self,
        text: &str,
        schema: SchemaRef<'s>,
        bare_answer_parser: BareAnswerParser,
    ) -> Step {
        match bare_answer_parser.0 {
            Some(read) => read(self, text, schema),
            None if is_container(&schema.view()) => Err(self.stop(Problem::Absent, Some(schema))),
            None => self.value(text, schema, Within::Alone).map(drop),
        }
    }
}
