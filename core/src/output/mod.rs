//! How an answer is asked for, and how it is read.
//!
//! A reply that a careful reader would take in only one way is read, however it is dressed. One that
//! is ambiguous or cut off is an error that says why. `docs/return-types.md` lists both kinds.

mod exact;
mod normalize;
mod parser;
mod unknown_keys;
#[cfg(feature = "alloc")]
mod validated;

use core::ops::Range;

pub(crate) use normalize::BareAnswerParser;
#[cfg(feature = "alloc")]
pub(crate) use normalize::{is_wrapper_key, member_named};
pub(crate) use parser::Parser;
#[cfg(feature = "alloc")]
use serde::de::DeserializeOwned;

use crate::json::{ReadError, Reader};
use crate::schema::{Kind, SchemaRef};
use crate::text::as_text;
use crate::transcript::{Full, Span, Transcript};

/// How the return type is asked for. Free text is never asked for in any way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// By what the model's [`Profile`](crate::model::Profile) says it enforces.
    #[default]
    Auto,
    /// As a JSON Schema that the provider enforces.
    Native,
    /// In words, after the user's message.
    Instruction,
    /// As a JSON Schema and in words.
    Both,
    /// As the arguments of a tool that the model must call.
    Tool,
}

/// Reads a model's text as a service that returns `T` does.
///
/// ```
/// let primes: Vec<u8> = bespeak::output::read("Sure!\n```json\n[2, 3, 5,]\n```")?;
/// assert_eq!(primes, [2, 3, 5]);
/// assert!(bespeak::output::read::<Vec<u8>>("[2, 3, 5").is_err());
/// # Ok::<(), bespeak::Error>(())
/// ```
#[cfg(feature = "alloc")]
pub fn read<T: DeserializeOwned + crate::Describe>(text: &str) -> crate::Result<T> {
    read_as(SchemaRef::of::<T>(), text)
}

/// Like [`read`], but guided by `schema`, which may be a [`JsonSchema`](crate::schema::JsonSchema).
#[cfg(feature = "alloc")]
pub fn read_as<'s, T: DeserializeOwned>(
    schema: impl Into<SchemaRef<'s>>,
    text: &str,
) -> crate::Result<T> {
    use crate::transcript::{Bytes, Marks};

    let limits = crate::Limits::new();
    let task = Task {
        schema: schema.into(),
        parser: Parser::TOLERANT,
        bare_answer_parser: BareAnswerParser::ANY,
        purpose: Purpose::Answer,
        strict: false,
        depth: limits.json_depth(),
    };
    if text.len() > limits.reply_bytes() {
        return Err(limits.reply_too_long());
    }
    let mut buffer = alloc::vec::Vec::new();
    let bytes = Bytes::Growing(&mut buffer);
    let mut marks = Marks::new(&bytes, limits.transcript_bytes());
    let mut out = Transcript::new(bytes, &mut marks);
    let mut value = None;
    let mut fill = |reader: Reader<'_>| reader.read().map(|read| value = Some(read));
    let reason = match task.read(text, &mut out, &mut fill)? {
        Parsed::Accepted(()) => "",
        Parsed::Rejected(reason) => reason.text(out.turn()),
    };
    value.ok_or_else(|| unreadable(reason, text))
}

pub(crate) fn unreadable(reason: &str, reply: &str) -> crate::Error {
    crate::error::error!(Unreadable, "the reply could not be read: {reason}").with_reply(reply)
}

/// What is to be read, and how.
pub(crate) struct Task<'s> {
    pub(crate) schema: SchemaRef<'s>,
    pub(crate) parser: &'static Parser,
    pub(crate) bare_answer_parser: BareAnswerParser,
    pub(crate) purpose: Purpose,
    pub(crate) strict: bool,
    pub(crate) depth: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Answer,
    /// An answer to a JSON Schema, whose root is always an object.
    WrappedAnswer,
    Arguments,
}

/// What came of reading a model's text.
#[must_use]
pub(crate) enum Parsed<T = ()> {
    Accepted(T),
    /// Where the reason was written, in words for the model.
    Rejected(Span),
}

/// Deserialises into a place that it knows.
pub(crate) type Fill<'f> = &'f mut dyn FnMut(Reader<'_>) -> Result<(), ReadError>;

impl Task<'_> {
    /// Fills the value, or writes to `out` why it cannot.
    #[inline(never)]
    pub(crate) fn read(
        &self,
        text: &str,
        out: &mut Transcript<'_>,
        fill: Fill<'_>,
    ) -> Result<Parsed, Full> {
        let start = out.len();
        let view = self.schema.view();
        let filled = if view.kind == Kind::Null {
            fill(Reader::new("null", &mut [], 0))
        } else if self.is_raw_text() {
            let answer = match (self.parser.plain_text)(text) {
                _ if self.strict => text,
                Ok(answer) => answer,
                Err(reason) => {
                    out.push(reason.as_bytes())?;
                    return Ok(Parsed::Rejected(out.span_since(start)));
                }
            };
            if !view.rules.allows_len(answer.chars().count()) || answer.len() > view.rules.max_bytes
            {
                let expected = core::fmt::from_fn(|f| view.write_expected_text(f));
                out.push_fmt(format_args!("the text does not fit; expected {expected}"))?;
                return Ok(Parsed::Rejected(out.span_since(start)));
            }
            #[cfg(feature = "alloc")]
            if let Some(Err(reason)) =
                (self.schema.validation()).map(|rest| rest.check_text(answer))
            {
                out.push(reason.as_bytes())?;
                return Ok(Parsed::Rejected(out.span_since(start)));
            }
            fill(Reader::raw(answer))
        } else if (self.parser.shortcut).is_some_and(|read| read(self, text, out, fill)) {
            Ok(())
        } else if let Parsed::Rejected(reason) = self.rewrite(text, out)? {
            return Ok(Parsed::Rejected(reason));
        } else {
            self.deserialize(start..out.len(), out, fill)?
        };
        out.truncate(start);
        let Err(reason) = &filled else {
            return Ok(Parsed::Accepted(()));
        };
        out.push_fmt(format_args!("{reason}"))?;
        Ok(Parsed::Rejected(out.span_since(start)))
    }

    /// Writes `text` as strict JSON that fits the schema, or writes why that cannot be done.
    pub(crate) fn rewrite(
        &self,
        text: &str,
        out: &mut Transcript<'_>,
    ) -> Result<Parsed<Span>, Full> {
        #[cfg(feature = "alloc")]
        if let Some(validation) = self.schema.validation() {
            return self.rewrite_and_validate(validation, text, out);
        }
        (self.parser.rewrite)(text, self, out)
    }

    /// Whether the model's words are the answer as they stand. A `char` is looked for instead.
    pub(crate) fn is_raw_text(&self) -> bool {
        is_raw_text(self.schema)
    }

    /// How many bytes a reader may scan. Each level of nesting may look at the text a few times, to
    /// choose among a union's options.
    fn fuel(&self, text: &str) -> usize {
        let passes = self.depth.saturating_mul(4).saturating_add(16);
        text.len().saturating_mul(passes).saturating_add(1 << 20)
    }

    /// How deep a reader may recur. Unions nest without brackets.
    fn hops(&self) -> usize {
        self.depth.saturating_mul(2).saturating_add(8)
    }

    /// Most replies are clean JSON, which the type alone can read if the schema adds no rules.
    fn read_clean(&self, text: &str, out: &mut Transcript<'_>, fill: Fill<'_>) -> bool {
        let is_wrapped =
            self.purpose == Purpose::WrappedAnswer && self.schema.view().wrapper_key().is_some();
        if is_wrapped || !self.schema.is_enforced_by_type() {
            return false;
        }
        let start = out.len();
        let Ok(scratch) = out.extend(Reader::scratch_len(text.as_bytes())) else {
            return false;
        };
        let filled = fill(Reader::new(text, scratch, self.depth).wary());
        out.truncate(start);
        filled.is_ok()
    }

    fn deserialize(
        &self,
        json: Range<usize>,
        out: &mut Transcript<'_>,
        fill: Fill<'_>,
    ) -> Result<Result<(), ReadError>, Full> {
        let full = out.full();
        out.extend(Reader::scratch_len(out.since(json.start)))?;
        let (json, scratch) = out
            .since_mut(json.start)
            .split_at_mut_checked(json.len())
            .ok_or(full)?;
        // A lone item that became a list adds a level.
        Ok(fill(Reader::new(as_text(json), scratch, usize::MAX)))
    }
}

pub(crate) fn is_raw_text(schema: SchemaRef<'_>) -> bool {
    let view = schema.view();
    view.is_free_text() && view.rules.max_len != 1
}
