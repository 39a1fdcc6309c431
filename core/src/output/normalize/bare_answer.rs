//! The parts of the reader that only some return types need, such as the one that takes an answer that
//! is not in brackets.
//!
//! They are chosen while compiling, so that a program links only those of its types.

use super::place::ListCode;
use super::token::Within;
use super::{Normalizer, Problem, Step, is_container, prose};
use crate::schema::{Kind, Schema, SchemaRef, View};

#[derive(Clone, Copy)]
pub(crate) struct BareAnswerParser(pub(super) &'static Code);

pub(super) struct Code {
    read: Option<Read>,
    pub(super) lists: Option<&'static ListCode>,
    pub(super) refuse_envelope: Option<RefuseEnvelope>,
}

type Read = for<'s> fn(&mut Normalizer<'_, 's>, &str, SchemaRef<'s>) -> Step;
pub(super) type RefuseEnvelope = for<'s> fn(&mut Normalizer<'_, 's>, &str, &View<'s>) -> Step;

const NONE: Code = Code {
    read: None,
    lists: None,
    refuse_envelope: None,
};

const OBJECT: Code = Code {
    read: Some(|this, text, schema| this.fields(text, schema)),
    refuse_envelope: Some(|this, text, view| this.refuse_envelope(text, view)),
    ..NONE
};

const TUPLE: Code = Code {
    read: None,
    lists: Some(ListCode::ALL),
    ..OBJECT
};

const LIST: Code = Code {
    read: Some(|this, text, schema| this.lines(text, schema)),
    ..TUPLE
};

const WORD: Code = Code {
    read: Some(|this, text, schema| this.prose(text, schema, prose::word)),
    ..NONE
};

const NUMBER: Code = Code {
    read: Some(|this, text, schema| this.prose(text, schema, prose::quantity)),
    ..NONE
};

const OTHER_SCALAR: Code = Code {
    read: Some(|this, text, schema| this.prose(text, schema, prose::any)),
    ..TUPLE
};

impl BareAnswerParser {
    /// For the arguments of tools, which are never lines or prose.
    pub(crate) const NONE: Self = Self(&NONE);

    /// For a schema that is not known until the call.
    pub(crate) const ANY: Self = Self(&Code {
        read: Some(|this, text, schema| {
            this.bare_answer(text, schema, Self::of_kind(schema.view().kind))
        }),
        ..TUPLE
    });

    pub(crate) const fn of(schema: &Schema) -> Self {
        match schema.essence() {
            // Nothing and plain text are taken as they stand, and never get here.
            Kind::Null => Self::NONE,
            _ if schema.is_bare_string() => Self::NONE,
            Kind::Wrapper | Kind::Optional => Self::ANY,
            kind => Self::of_kind(kind),
        }
    }

    const fn of_kind(kind: Kind) -> Self {
        Self(match kind {
            Kind::Object { .. } | Kind::Map => &OBJECT,
            Kind::Tuple => &TUPLE,
            Kind::List { .. } => &LIST,
            Kind::Bool | Kind::Choice => &WORD,
            _ if kind.is_number() => &NUMBER,
            _ => &OTHER_SCALAR,
        })
    }
}

impl<'s> Normalizer<'_, 's> {
    pub(super) fn bare_answer(
        &mut self,
        text: &str,
        schema: SchemaRef<'s>,
        bare_answer_parser: BareAnswerParser,
    ) -> Step {
        match bare_answer_parser.0.read {
            Some(read) => read(self, text, schema),
            None if is_container(&schema.view()) => Err(self.stop(Problem::Absent, Some(schema))),
            None => self.value(text, schema, Within::Alone).map(drop),
        }
    }
}
