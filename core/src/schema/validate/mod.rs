//! Holds a value to every keyword of a JSON Schema, of any draft from 4 on.
//!
//! What cannot be checked, such as a reference to another document, lets a value pass. A verdict says
//! whether it is sure, so that `not` does not turn such a pass into a refusal.

mod containers;
mod fault;
mod formats;
mod logic;
mod scalars;
mod unchecked;

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;

pub(super) use fault::Fault;
pub(super) use formats::{integer_width, text_format};
pub(super) use unchecked::unchecked;

use super::document::{Document, Json, RANGE, REFERENCES};
use super::pattern::Pattern;

/// How many schemas may be applied within one another, which bounds the stack.
const MAX_NESTING: usize = 400;

/// How many verdicts on references are kept, which bounds memory.
const MAX_REMEMBERED: usize = 100_000;

/// Checks `value`, whose JSON has `len` bytes.
pub(super) fn validate(document: &Document, value: &Json, len: usize) -> Result<(), Fault> {
    let mut validator = Validator {
        document,
        steps_left: len.saturating_mul(256).saturating_add(1 << 20),
        nesting: 0,
        verdicts: BTreeMap::new(),
        patterns: BTreeMap::new(),
    };
    let verdict = validator.apply(&document.root, Subject::new(value));
    if validator.steps_left == 0 {
        return Err(Fault::new(
            "the value is too tangled to check against the schema",
        ));
    }
    verdict.map(drop)
}

type Verdict = Result<Fit, Fault>;

/// What is known of a value that was not refused.
#[derive(Clone, Default)]
struct Fit {
    /// Whether something was left unchecked.
    is_in_doubt: bool,
    /// The positions of the entries or items that some keyword dealt with, which is what
    /// `unevaluatedProperties` and `unevaluatedItems` ask.
    evaluated: BTreeSet<usize>,
}

impl Fit {
    const IN_DOUBT: Self = Self {
        is_in_doubt: true,
        evaluated: BTreeSet::new(),
    };

    /// Adds what another schema found about the same value.
    fn add(&mut self, other: Self) {
        self.is_in_doubt |= other.is_in_doubt;
        self.evaluated.extend(other.evaluated);
    }
}

/// A value that is being checked.
#[derive(Clone, Copy)]
struct Subject<'d, 'v> {
    value: &'v Json,
    /// The outermost schema that joins several others for this value.
    joined_by: Option<&'d Json>,
    /// Whether an enclosing schema needs [`Fit::evaluated`].
    is_tracked: bool,
}

impl<'v> Subject<'_, 'v> {
    fn new(value: &'v Json) -> Self {
        Self {
            value,
            joined_by: None,
            is_tracked: false,
        }
    }
}

struct Validator<'d> {
    document: &'d Document,
    /// Zero once a limit was crossed.
    steps_left: usize,
    nesting: usize,
    /// By the addresses of a reference's target and of the subject. Without them, a union that
    /// refers to itself would take time that is exponential in the depth of the value.
    verdicts: BTreeMap<(usize, usize, Option<usize>, bool), Verdict>,
    patterns: BTreeMap<&'d str, Option<Pattern>>,
}

impl<'d> Validator<'d> {
    fn apply(&mut self, schema: &'d Json, subject: Subject<'d, '_>) -> Verdict {
        self.spend(if self.nesting < MAX_NESTING {
            1
        } else {
            usize::MAX
        })?;
        match (schema, subject.value) {
            (Json::Bool(false), _) => return Err(Fault::new("no value is allowed here")),
            // OpenAPI 3.0 has no type for null.
            (_, Json::Null) if schema.is_true_at("nullable") => return Ok(Fit::default()),
            _ => {}
        }
        self.nesting += 1;
        let verdict = self.keywords(schema, subject);
        self.nesting -= 1;
        verdict
    }

    fn keywords(&mut self, schema: &'d Json, mut subject: Subject<'d, '_>) -> Verdict {
        if let (Some(reference), true) = (schema.get("$ref"), self.document.is_old_draft) {
            // The model is told of these bounds in every draft.
            self.bounds(schema, &RANGE, subject.value)?;
            return self.reference(reference, subject);
        }
        if schema.has("allOf") || (schema.has("$ref") && schema.has("properties")) {
            subject.joined_by = subject.joined_by.or(Some(schema));
        }
        subject.is_tracked |= schema.has_any(&["unevaluatedProperties", "unevaluatedItems"]);

        let mut fit = self.scalar_keywords(schema, subject.value)?;
        fit.add(match subject.value {
            Json::Object(_) => self.object(schema, subject)?,
            Json::List(_) => self.list(schema, subject)?,
            _ => Fit::default(),
        });
        for reference in REFERENCES.iter().filter_map(|keyword| schema.get(keyword)) {
            fit.add(self.reference(reference, subject)?);
        }
        fit.add(self.logic(schema, subject)?);
        self.unevaluated(schema, subject, fit)
    }

    fn reference(&mut self, reference: &Json, subject: Subject<'d, '_>) -> Verdict {
        let Some(target) = self.document.resolve(reference) else {
            return Ok(Fit::IN_DOUBT);
        };
        let key = (
            target.address(),
            subject.value.address(),
            subject.joined_by.map(Json::address),
            subject.is_tracked,
        );
        if let Some(verdict) = self.verdicts.get(&key) {
            return verdict.clone();
        }
        // In OpenAPI a parent lists its kinds and each extends the parent, so a schema can come back
        // to itself. It then adds nothing.
        self.verdicts.insert(key, Ok(Fit::IN_DOUBT));
        let verdict = self.apply(target, subject);
        if self.verdicts.len() < MAX_REMEMBERED {
            self.verdicts.insert(key, verdict.clone());
        } else {
            self.verdicts.remove(&key);
        }
        verdict
    }

    /// Checks a key as if it were a string value.
    fn key(&mut self, schema: &'d Json, key: &str) -> Verdict {
        // The string is temporary, so its address must not be remembered.
        let verdicts = core::mem::take(&mut self.verdicts);
        let verdict = self.apply(schema, Subject::new(&Json::Text(String::from(key))));
        self.verdicts = verdicts;
        verdict
    }

    /// Whether `pattern` matches, or `None` if that cannot be checked.
    fn matches(&mut self, pattern: &'d str, text: &str) -> Option<bool> {
        let compiled = self.patterns.entry(pattern);
        let compiled = compiled.or_insert_with(|| Pattern::new(pattern));
        compiled.as_ref()?.is_match(text)
    }

    fn spend(&mut self, steps: usize) -> Result<(), Fault> {
        self.steps_left = self.steps_left.saturating_sub(steps);
        match self.steps_left {
            0 => Err(Fault::new("")),
            _ => Ok(()),
        }
    }
}
