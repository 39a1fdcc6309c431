//! Which reader takes an answer that is not in brackets.
//!
//! It is chosen while compiling, by the return type, so that firmware links only the ones it needs.

use super::token::Within;
use super::{Normalizer, Problem, Step, is_container};
use crate::schema::{Kind, Schema, SchemaRef};

#[derive(Clone, Copy)]
pub(crate) struct Loose(pub(super) Read);

type Read = for<'s> fn(&mut Normalizer<'_, 's>, &str, SchemaRef<'s>) -> Step;

impl Loose {
    /// For a schema that is not known until the call.
    pub(crate) const ANY: Self = Self(|this, text, schema| match schema.view() {
        view if matches!(view.kind, Kind::List(_)) => this.lines(text, schema),
        view if is_container(&view) => Self::JSON.0(this, text, schema),
        _ => this.prose(text.trim_ascii(), schema),
    });

    /// For objects, and the arguments of tools, which are never lines or prose.
    pub(crate) const JSON: Self = Self(|this, text, schema| match is_container(&schema.view()) {
        true => Err(this.stop(Problem::Absent, Some(schema))),
        false => this.value(text, schema, Within::Alone).map(drop),
    });

    pub(crate) const fn of(schema: &Schema) -> Self {
        match schema.essence() {
            Kind::Object(_) | Kind::Map | Kind::Tuple => Self::JSON,
            // These two are taken as they stand, and never get here.
            Kind::Null => Self::JSON,
            _ if schema.is_bare_string() => Self::JSON,
            Kind::List(_) | Kind::Wrapper | Kind::Optional => Self::ANY,
            _ => Self(|this, text, schema| this.prose(text.trim_ascii(), schema)),
        }
    }
}
