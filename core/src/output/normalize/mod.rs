//! Rewrites what a model said as strict JSON that fits a schema, or says why that cannot be done.
//!
//! ```text
//! root ─┬─ structures ── wrappers ── value ─┬─ objects, lists ── value …
//!       ├─ lines   (a list)                 ├─ union
//!       ├─ fields  (an object)              └─ scalar ── token, number, calendar
//!       └─ prose   (a scalar)
//! ```
//!
//! Nothing here is generic, so one copy serves every return type and every tool. The rule throughout:
//! take a value only where the reply's shape marks it as the answer, and refuse all else, since a
//! refusal costs one more request.

mod bare_answer;
mod brackets;
mod fault;
mod fields;
mod layout;
mod lines;
mod lists;
#[cfg(feature = "alloc")]
mod names;
mod number;
mod objects;
mod place;
mod prose;
mod quoted;
mod root;
mod scalar;
mod scan;
mod structures;
mod token;
mod union;
mod vocabulary;
mod words;
mod wrappers;

use core::fmt;

pub(crate) use bare_answer::BareAnswerParser;
use bare_answer::RefuseEnvelope;
use fault::{Fault, Problem, Spot};
#[cfg(feature = "alloc")]
pub(crate) use names::{is_wrapper_key, member_named};
pub(crate) use root::plain_text;
use token::Within;

use super::unknown_keys::UnknownKeys;
use super::{Parsed, Task};
use crate::schema::{Kind, SchemaRef, View};
use crate::transcript::{Full, Span, Transcript};

/// The most faults that the model is told of at once.
const MAX_FAULTS: usize = 4;

/// Writes the JSON to `out`, or else why the text cannot be read.
pub(crate) fn normalize(
    text: &str,
    task: &Task<'_>,
    out: &mut Transcript<'_>,
) -> Result<Parsed<Span>, Full> {
    let start = out.len();
    let mut state = State {
        fuel: task.fuel(text),
        depth: task.depth,
        hops: task.hops(),
        exact: task.strict,
        unknown_keys: UnknownKeys::of(task),
        refuse_envelope: task.bare_answer_parser.0.refuse_envelope,
        matched: 0,
        dropped: 0,
        fault: Fault::new(Problem::Mismatch, None),
        told: [None; MAX_FAULTS - 1],
    };
    let mut normalizer = Normalizer {
        out: out.reborrow(),
        state: &mut state,
    };
    if normalizer.root(text, task).is_ok() {
        return Ok(Parsed::Accepted(out.span_since(start)));
    }
    normalizer.out.truncate(start);
    if normalizer.state.fault.problem == Problem::Full {
        return Err(out.full());
    }
    normalizer.explain(text, task)?;
    Ok(Parsed::Rejected(out.span_since(start)))
}

/// The reason is in [`State::fault`], which keeps results small.
struct Stop;

type Step<T = ()> = Result<T, Stop>;

struct Normalizer<'n, 's> {
    out: Transcript<'n>,
    state: &'n mut State<'s>,
}

#[repr(C)] // The busiest fields come first, where shorter instructions reach them.
struct State<'s> {
    /// Whether every value must have the right JSON type, and every key be known.
    exact: bool,
    unknown_keys: UnknownKeys,
    /// Bytes that may still be scanned, which keeps time linear however the text backtracks.
    fuel: usize,
    /// Brackets that may still be opened.
    depth: usize,
    /// Calls of `value` that may still nest. Unions nest without brackets.
    hops: usize,
    refuse_envelope: Option<RefuseEnvelope>,
    /// Fields and items that fitted, which tells a failed answer from unrelated JSON.
    matched: usize,
    /// Unknown keys that were passed over.
    dropped: usize,
    fault: Fault<'s>,
    /// The faults that earlier passes over the text found. This pass reads on past them.
    told: [Option<Spot>; MAX_FAULTS - 1],
}

impl<'s> Normalizer<'_, 's> {
    /// Writes the fault that was found, and a few more if the text has them, so that the model can
    /// mend all in one attempt. Each takes a pass of its own, which costs a good answer nothing.
    fn explain(&mut self, text: &str, task: &Task<'s>) -> Result<(), Full> {
        self.out.push_fmt(format_args!("{}", self.state.fault))?;
        for index in 0..MAX_FAULTS - 1 {
            let (Some(told), Some(spot)) = (self.state.told.get_mut(index), self.state.fault.spot)
            else {
                break;
            };
            *told = Some(spot);
            let end = self.out.len();
            let has_more = self.root(text, task).is_err() && self.state.fault.is_nested();
            self.out.truncate(end);
            if !has_more {
                break;
            }
            self.out
                .push_fmt(format_args!(". Also {}", self.state.fault))?;
        }
        Ok(())
    }

    /// Reads the value that `text` starts with, and returns what follows it.
    fn value<'t>(&mut self, text: &'t str, schema: SchemaRef<'s>, within: Within) -> Step<&'t str> {
        let Some(hops) = self.state.hops.checked_sub(1) else {
            return self.refuse(Problem::TooDeep);
        };
        self.state.hops = hops;
        let mut result = self.dispatch(text, schema, within);
        self.state.hops += 1;
        let fault = &mut self.state.fault;
        let is_own_fault = fault.spot.is_none() && fault.problem.is_in_one_value();
        if result.is_err() && is_own_fault && within != Within::Alone {
            let spot = Spot::value(text);
            fault.spot = Some(spot);
            if self.state.told.contains(&Some(spot)) {
                result = self.skip(text, within);
            }
        }
        result
    }

    fn dispatch<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        within: Within,
    ) -> Step<&'t str> {
        let text = self.space(text)?;
        let view = schema.view();
        let tolerant = !self.state.exact;
        let takes_items = matches!(view.kind, Kind::List { .. } | Kind::Tuple);
        match (text.as_bytes().first(), view.kind) {
            (None, _) => self.refuse(Problem::CutOff),
            (_, Kind::Union) => self.union(text, schema, within),
            (Some(b'{'), Kind::Object { .. }) => {
                if let Some(refuse_envelope) = self.state.refuse_envelope.filter(|_| tolerant) {
                    refuse_envelope(self, text, &view)?;
                }
                self.object(text, &view)
            }
            (Some(b'{'), Kind::Map | Kind::Any) => self.map(text, schema, &view),
            (Some(b'{'), Kind::List { .. }) if tolerant && self.is_lone_item(text, &view) => {
                self.lone_item(text, schema, within)
            }
            (Some(b'{'), _) => self.mismatch(schema),
            (Some(b'['), Kind::Any) => self.list(text, schema, &view),
            (Some(b'[' | b'('), _) if takes_items => self.list(text, schema, &view),
            (Some(b'['), _) if tolerant => self.only_item(text, schema),
            (Some(b'['), _) => self.mismatch(schema),
            _ => self.leaf(text, schema, &view, within),
        }
    }

    /// Reads past a value of any type.
    fn skip<'t>(&mut self, text: &'t str, within: Within) -> Step<&'t str> {
        let (start, matched) = (self.out.len(), self.state.matched);
        let exact = core::mem::replace(&mut self.state.exact, false);
        let result = self.value(text, SchemaRef::ANY, within);
        self.out.truncate(start);
        (self.state.exact, self.state.matched) = (exact, matched);
        result
    }

    /// Tries something that may fail. If it does, what it wrote is taken back.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Step<T>) -> Step<Option<T>> {
        let start = self.out.len();
        match read(self) {
            Ok(value) => Ok(Some(value)),
            Err(stop) if self.state.fault.problem.is_final() => Err(stop),
            Err(_) => {
                self.out.truncate(start);
                Ok(None)
            }
        }
    }

    /// Keeps the answer at `first` and drops the one at `second`, which must be the same.
    fn merge(&mut self, first: usize, second: usize) -> Step {
        let both = self.out.since(first).split_at_checked(second - first);
        let same = second == first || both.is_some_and(|(a, b)| a == b);
        if !same {
            return self.refuse(Problem::Rivals);
        }
        if second > first {
            self.out.truncate(second);
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Step {
        match self.state.fuel.checked_sub(bytes + 1) {
            Some(fuel) => self.state.fuel = fuel,
            None => return self.refuse(Problem::Tangled),
        }
        Ok(())
    }

    /// Skips white space and comments.
    fn space<'t>(&mut self, text: &'t str) -> Step<&'t str> {
        let rest = token::skip_space(text);
        self.spend(text.len() - rest.map_or(0, str::len))?;
        rest.or_else(|problem| self.refuse(problem))
    }

    fn put(&mut self, text: &str) -> Step {
        let written = self.out.push(text.as_bytes());
        written.or_else(|_| self.refuse(Problem::Full))
    }

    fn put_fmt(&mut self, text: fmt::Arguments<'_>) -> Step {
        let written = self.out.push_fmt(text);
        written.or_else(|_| self.refuse(Problem::Full))
    }

    fn put_quoted(&mut self, text: &dyn fmt::Display) -> Step {
        self.put_fmt(format_args!("{}", crate::json::quote(text)))
    }

    fn refuse<T>(&mut self, problem: Problem) -> Step<T> {
        Err(self.stop(problem, None))
    }

    /// Refuses, unless an earlier pass has found the fault at `spot`.
    fn refuse_once(&mut self, problem: Problem, schema: Option<SchemaRef<'s>>, spot: Spot) -> Step {
        if self.state.told.contains(&Some(spot)) {
            return Ok(());
        }
        let stop = self.stop(problem, schema);
        self.state.fault.spot = Some(spot);
        Err(stop)
    }

    fn mismatch<T>(&mut self, schema: SchemaRef<'s>) -> Step<T> {
        Err(self.stop(Problem::Mismatch, Some(schema)))
    }

    #[inline(never)]
    fn stop(&mut self, problem: Problem, schema: Option<SchemaRef<'s>>) -> Stop {
        self.state.fault = Fault::new(problem, schema);
        Stop
    }
}

impl From<Full> for Stop {
    fn from(_: Full) -> Self {
        Self
    }
}

fn is_container(view: &View<'_>) -> bool {
    matches!(
        view.kind,
        Kind::Object { .. } | Kind::Map | Kind::List { .. } | Kind::Tuple
    )
}
