//! Return types, and their erased form, which lets one turn loop serve them all.

#![expect(missing_debug_implementations)]

use core::any::Any;

use serde::de::DeserializeOwned;

use super::Outcome;
use crate::error::error;
use crate::json::{ReadError, Reader};
use crate::message::MessageRef;
use crate::model::{ResponseRef, Usage};
use crate::output::Parser;
use crate::pause::storage::Write;
use crate::pause::{Paused, Progress, Storage};
use crate::schema::{Schema, SchemaRef};
use crate::{Describe, Result};

/// What a service method can return: anything that is `Deserialize` and [`Describe`], a
/// `Message`, an [`Outcome`] of either, or a [`Progress`] of any of these.
#[diagnostic::on_unimplemented(
    message = "a service cannot return `{Self}`",
    label = "the model's answer cannot be read into this",
    note = "add `#[derive(serde::Deserialize, bespeak::Describe)]` to your type",
    note = "the answer must be owned: `String`, not `&str`"
)]
pub trait Answer: Complete {}

#[diagnostic::do_not_recommend]
impl<T: Complete> Answer for T {}

/// Seals [`Answer`].
pub trait Complete: Sized {
    type Value: Readable;

    const CAN_PAUSE: bool = false;
    const REPORTS_SOURCES: bool = false;

    fn complete(value: Self::Value, report: &Report<'_>) -> Self;

    /// Only a type that [can pause](Self::CAN_PAUSE) is asked for this.
    fn paused(_turn: SavedTurn<'_>) -> Option<Result<Self>> {
        None
    }
}

/// Writes a paused turn into whatever will hold it.
pub struct SavedTurn<'a>(Write<'a>);

pub trait Readable: Any + Sized {
    const SCHEMA: &'static Schema;
    const PARSER: &'static Parser = Parser::TOLERANT;

    fn read(source: AnswerSource<'_>) -> Result<Self, ReadError>;
}

/// What an answer is read from.
pub struct AnswerSource<'a> {
    pub(super) reader: Reader<'a>,
    #[cfg_attr(not(feature = "alloc"), expect(dead_code))]
    pub(super) message: MessageRef<'a>,
}

impl<T: DeserializeOwned + Describe + 'static> Readable for T {
    const SCHEMA: &'static Schema = <T as Describe>::SCHEMA;

    fn read(source: AnswerSource<'_>) -> Result<Self, ReadError> {
        source.reader.read()
    }
}

#[cfg(feature = "alloc")]
impl Readable for crate::message::Message {
    const SCHEMA: &'static Schema = <str as Describe>::SCHEMA;
    const PARSER: &'static Parser = Parser::VERBATIM;

    fn read(source: AnswerSource<'_>) -> Result<Self, ReadError> {
        Ok(source.message.into())
    }
}

impl<T: Readable> Complete for T {
    type Value = T;

    fn complete(value: T, _: &Report<'_>) -> T {
        value
    }
}

impl<T: Complete, S: Storage> Complete for Progress<T, S> {
    type Value = T::Value;

    const CAN_PAUSE: bool = true;
    const REPORTS_SOURCES: bool = T::REPORTS_SOURCES;

    fn complete(value: T::Value, report: &Report<'_>) -> Self {
        Self::Done(T::complete(value, report))
    }

    fn paused(turn: SavedTurn<'_>) -> Option<Result<Self>> {
        Some(Paused::new(turn.0).map(Self::Paused))
    }
}

impl<T: Readable> Complete for Outcome<T> {
    type Value = T;

    const REPORTS_SOURCES: bool = cfg!(feature = "alloc");

    fn complete(value: T, report: &Report<'_>) -> Self {
        Self::from_report(value, report)
    }
}

/// A finished turn, before it is cut down to what is stored.
#[cfg_attr(not(feature = "alloc"), expect(dead_code))]
pub struct Report<'a> {
    pub(super) usage: Usage,
    pub(super) response: ResponseRef<'a>,
    /// From the user's message on.
    pub(super) records: &'a [u8],
    pub(super) tools: &'a dyn crate::tool::Catalog,
}

#[cfg(feature = "alloc")]
impl<'a> Report<'a> {
    pub(super) fn executions(&self) -> impl Iterator<Item = crate::tool::ExecutionRef<'a>> {
        let messages = crate::message::Messages::new(self.records);
        let calls = messages.clone().flat_map(MessageRef::tool_calls);
        let results = messages.filter_map(MessageRef::tool_result);
        calls
            .zip(results)
            .map(|(call, result)| crate::tool::ExecutionRef {
                call: self.tools.with_own_name(call),
                result,
            })
    }
}

pub(super) trait AnySlot {
    fn schema(&self) -> SchemaRef<'static>;
    fn fill(&mut self, source: AnswerSource<'_>) -> Result<(), ReadError>;
    fn value(&self) -> &dyn Any;
    fn complete(&mut self, report: &Report<'_>);
    fn pause(&mut self, write: Write<'_>) -> Result<()>;
}

pub(super) enum AnswerSlot<A: Answer> {
    Empty,
    Read(A::Value),
    Complete(A),
}

impl<A: Answer> AnswerSlot<A> {
    pub(super) fn into_answer(self) -> Result<A> {
        match self {
            Self::Complete(answer) => Ok(answer),
            _ => Err(error!(Other, "the turn ended without an answer")),
        }
    }
}

impl<A: Answer> AnySlot for AnswerSlot<A> {
    fn schema(&self) -> SchemaRef<'static> {
        A::Value::SCHEMA.into()
    }

    fn fill(&mut self, source: AnswerSource<'_>) -> Result<(), ReadError> {
        *self = Self::Read(A::Value::read(source)?);
        Ok(())
    }

    fn pause(&mut self, write: Write<'_>) -> Result<()> {
        if let Some(paused) = A::paused(SavedTurn(write)) {
            *self = Self::Complete(paused?);
        }
        Ok(())
    }

    fn value(&self) -> &dyn Any {
        match self {
            Self::Read(value) => value,
            _ => &(),
        }
    }

    fn complete(&mut self, report: &Report<'_>) {
        if let Self::Read(value) = core::mem::replace(self, Self::Empty) {
            *self = Self::Complete(A::complete(value, report));
        }
    }
}
