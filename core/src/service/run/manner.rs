//! How a call asks for its answer and reads it.

use super::{Asking, Setup};
use crate::output::{BareAnswerParser, Parser};
use crate::schema::{Kind, Schema};
use crate::service::answer::Readable;

/// The turn loop reaches the readers and the format instruction only through this. It is put together
/// from constants of the return type, so a program links only what its answers need.
#[derive(Clone, Copy)]
pub(in crate::service) struct Manner {
    pub(super) choose: Choose,
    pub(super) parser: &'static Parser,
    pub(super) bare_answer_parser: BareAnswerParser,
}

/// Takes whether the call has tools.
type Choose = fn(&Setup<'_>, bool) -> Asking;

impl Manner {
    /// For a schema that is not known until the call.
    pub(in crate::service) const ANY: Self = Self {
        choose: Asking::choose,
        parser: Parser::TOLERANT,
        bare_answer_parser: BareAnswerParser::ANY,
    };

    /// `json_only` is the reader of a service that was built with it.
    #[inline(always)]
    pub(in crate::service) fn of<T: Readable>(json_only: Option<&'static Parser>) -> Self {
        match json_only {
            Some(parser) => Self {
                choose: const { by_schema(T::SCHEMA) },
                parser,
                bare_answer_parser: BareAnswerParser::NONE,
            },
            None => Self {
                choose: const { by_profile(T::SCHEMA) },
                parser: Parser::TOLERANT,
                bare_answer_parser: const { BareAnswerParser::of(T::SCHEMA) },
            },
        }
    }
}

const fn by_schema(answer: &Schema) -> Choose {
    match answer.essence() {
        Kind::Text(_) => |setup, _| Asking::by_schema_or_length(setup),
        _ => |setup, _| Asking::by_schema_alone(setup),
    }
}

const fn by_profile(answer: &Schema) -> Choose {
    match answer.is_bare_string() || matches!(answer.essence(), Kind::Null) && !answer.is_nullable()
    {
        true => by_schema(answer),
        false => Asking::choose,
    }
}
