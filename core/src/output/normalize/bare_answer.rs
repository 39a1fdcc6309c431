//! Which reader takes an answer that is not in brackets.
//!
//! It is chosen while compiling, by the return type, so that a program links only the ones it needs.

use super::token::Within;
use super::{Normalizer, Problem, Step, is_container, prose};
use crate::schema::{Kind, Schema, SchemaRef};

#[derive(Clone, Copy)]
pub(crate) struct BareAnswerParser(Option<Read>);

type Read = for<'s> fn(&mut Normalizer<'_, 's>, &str, SchemaRef<'s>) -> Step;

impl BareAnswerParser {
    /// For tuples, and the arguments of tools, which are never lines or prose.
    pub(crate) const NONE: Self = Self(None);

    /// For a schema that is not known until the call.
    pub(crate) const ANY: Self = Self(Some(|this, text, schema| match schema.view().kind {
        Kind::List { .. } => this.lines(text, schema),
        Kind::Object { .. } | Kind::Map => this.fields(text, schema),
        Kind::Tuple => this.bare_answer(text, schema, Self::NONE),
        _ => this.prose(text, schema, prose::any),
    }));

    pub(crate) const fn of(schema: &Schema) -> Self {
        let read: Read = match schema.essence() {
            // Nothing and plain text are taken as they stand, and never get here.
            Kind::Tuple | Kind::Null => return Self::NONE,
            _ if schema.is_bare_string() => return Self::NONE,
            Kind::Wrapper | Kind::Optional => return Self::ANY,
            Kind::List { .. } => |this, text, schema| this.lines(text, schema),
            Kind::Object { .. } | Kind::Map => |this, text, schema| this.fields(text, schema),
            Kind::Bool | Kind::Choice => |this, text, schema| this.prose(text, schema, prose::word),
            kind if kind.is_number() => {
                |this, text, schema| this.prose(text, schema, prose::quantity)
            }
            _ => |this, text, schema| this.prose(text, schema, prose::any),
        };
        Self(Some(read))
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
