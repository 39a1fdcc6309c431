//! One scalar, in a reply that has other words too.
//!
//! A value is taken only where the reply has a shape that marks it as the answer:
//!
//! | What comes before it ([`lead`]) | Rank |
//! |---|---|
//! | `Answer:`, `the answer is`, `\boxed{`, `<answer>` | `Answer` |
//! | Nothing, on the first or last line; `Rating:`; `So it is`, at the end | `Marked` |
//! | `**` | `Bold` |
//! | `It is` or `I would say`, in the only sentence; `Word:`, on the first or last line | `Stated` |
//!
//! What comes after it must leave it as it is ([`mention`]). The highest rank wins, unless another
//! value has that rank too, or the reply goes on to doubt it.

mod lead;
mod mention;
mod quantity;
mod word;

use lead::{Lead, Rank};
pub(super) use mention::{Finder, any, leading};
use mention::{Mention, Tail};
pub(super) use quantity::quantity;
pub(super) use word::word;

use super::layout::unfenced;
use super::scan::Scan;
use super::token::{Token, Within};
use super::vocabulary::{CONTRASTS, DIGRESSIONS, DOUBTS, HEDGES, NEGATIONS, RETRACTIONS};
use super::words::{has_word, is_among, split_piece, starts_with_any, undressed};
use super::{Normalizer, Problem, Step, Stop};
use crate::schema::{Format, Kind, SchemaRef};
use crate::text::after;

/// The best claim to be the answer so far.
struct Claim<'t> {
    mention: Mention<'t>,
    rank: Rank,
    /// The number of its sentence.
    sentence: usize,
    /// Whether it, or a rival, has a line to itself, so that a later one would make a list of them.
    is_line: bool,
    /// Whether the shape holds only in a reply of one sentence.
    must_be_alone: bool,
    /// Whether a sentence ends with it, or is about it.
    is_said: bool,
    /// Whether it, or a rival, was marked well enough to be taken.
    is_firm: bool,
    /// Why it cannot be taken, whatever follows.
    doubt: Option<Problem>,
    /// Whether the reply has gone on to another value, and not come back to this one.
    is_left: bool,
}

impl<'s> Normalizer<'_, 's> {
    pub(super) fn prose(&mut self, text: &str, schema: SchemaRef<'s>, finder: Finder) -> Step {
        let kind = schema.view().kind;
        let text = unfenced(text.trim_ascii());
        let is_text = kind == Kind::Text(Format::Plain);
        for whole in [text, undressed(text)] {
            let read = self.attempt(|this| match kind {
                _ if whole.is_empty() => Err(this.stop(Problem::Absent, Some(schema))),
                Kind::Any if crate::json::value_len(whole, 0) != Some(whole.len()) => {
                    this.mismatch(schema)
                }
                _ if whole.starts_with_one_of("{[") && !is_text => this.mismatch(schema),
                _ => this.put_bare(whole, schema),
            })?;
            if read.is_some() {
                return Ok(());
            }
        }
        if is_text || matches!(kind, Kind::Any | Kind::Null) {
            return Err(Stop);
        }
        let answer = self.find_answer(text, schema, finder)?;
        self.put_bare(answer, schema)
    }

    fn put_bare(&mut self, text: &str, schema: SchemaRef<'s>) -> Step {
        let view = schema.view();
        match view.kind {
            Kind::Union | Kind::Any => self.value(text, schema, Within::Alone).map(drop),
            _ => self.scalar(Token::bare(text), schema, &view),
        }
    }

    fn find_answer<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        finder: Finder,
    ) -> Step<&'t str>
    where
        's: 't,
    {
        let view = schema.view();
        let mut lead = Lead::new(text, view.name());
        let mut best: Option<Claim<'t>> = None;
        let mut problem = Problem::Absent;
        // The first mention, and all that comes before the first that differs from it.
        let (mut first, mut before_rival) = (None, None);
        while !lead.rest.is_empty() {
            if let Some(rest) = lead.rest.strip_prefix(' ') {
                lead.rest = rest;
            } else if let Some(mention) = finder(&lead, &view) {
                problem = Problem::Hedged;
                if !mention
                    .text
                    .eq_ignore_ascii_case(first.get_or_insert(mention.text))
                {
                    before_rival.get_or_insert(lead.before());
                }
                if !lead.sentence.is_negated {
                    self.weigh(lead.claim(mention), &mut best, schema)?;
                }
                lead.pass_value(mention.text, after(lead.rest, mention.len));
            } else {
                if let Some(best) = best.as_mut().filter(|best| best.is_doubted_by(&lead)) {
                    best.doubt = best.doubt.or(Some(Problem::Hedged));
                }
                lead.pass_piece();
            }
        }

        let Some(best) = best else {
            return Err(self.stop(problem, Some(schema)));
        };
        // A number or a date is easily about something else: "There is no count. The year is 2023."
        let is_beside_the_point = best.must_be_alone
            && (lead.sentences() > 1 || has_word(text, DIGRESSIONS))
            || best.rank < Rank::Marked && !best.mention.is_word && has_word(text, NEGATIONS)
            || has_word(text, best.mention.changed_by);
        let problem = match best.doubt {
            _ if best.is_left => Problem::Rivals,
            Some(problem) => problem,
            None if is_beside_the_point => Problem::Unmarked,
            None => return Ok(best.mention.text),
        };
        // Recordings hold the correction, so the fault that comes first in the text must be named.
        let problem = match problem {
            Problem::CutOff | Problem::Hedged => problem,
            _ if has_word(before_rival.unwrap_or(text), DOUBTS) => Problem::Hedged,
            _ if before_rival.is_some() => Problem::Rivals,
            _ => problem,
        };
        Err(self.stop(problem, Some(schema).filter(|_| problem != Problem::Rivals)))
    }

    fn weigh<'t>(
        &mut self,
        mut claim: Claim<'t>,
        best: &mut Option<Claim<'t>>,
        schema: SchemaRef<'s>,
    ) -> Step {
        let is_open = claim.mention.tail == Tail::Open;
        if let Some(best) = best
            .as_mut()
            .filter(|best| best.rank > Rank::None || claim.rank == Rank::None)
        {
            let is_same = self.is_same(best.mention.text, claim.mention.text, schema)?;
            let outranks = claim.rank > best.rank;
            // A last line may be a footnote or the end of a list, and so overrules only loose talk.
            let holds =
                claim.rank < Rank::Answer && (best.is_line || best.is_firm && claim.is_line);
            let is_rival = match outranks {
                true => is_open || holds && (!is_same || best.doubt == Some(Problem::Rivals)),
                false => !is_same && (claim.rank == best.rank || claim.is_line || claim.is_firm),
            };
            if is_rival {
                best.doubt = Some(Problem::Rivals);
                best.is_firm |= claim.is_firm;
                best.is_line |= claim.is_line;
            }
            let mends = is_same && claim.rank == best.rank && best.doubt == Some(Problem::Unmarked);
            if is_rival || !(outranks || mends) {
                best.is_left = if claim.is_said {
                    !is_same
                } else {
                    best.is_left
                };
                return Ok(());
            }
        }
        // `Total: 48 + 24` is a step on the way, and must not keep a later answer out.
        if is_open {
            claim.rank = claim.rank.min(Rank::Stated);
        }
        *best = Some(claim);
        Ok(())
    }

    /// Whether two mentions are of one value, as `1,200` and `1200` are.
    fn is_same(&mut self, first: &str, second: &str, schema: SchemaRef<'s>) -> Step<bool> {
        self.spend(first.len())?;
        let start = self.out.len();
        let merged = self.attempt(|this| {
            this.put_bare(first, schema)?;
            let middle = this.out.len();
            this.put_bare(second, schema)?;
            this.merge(start, middle)
        })?;
        self.out.truncate(start);
        Ok(merged.is_some())
    }
}

impl Claim<'_> {
    /// Whether the piece that comes next takes the claim back, or makes it uncertain.
    fn is_doubted_by(&self, lead: &Lead<'_>) -> bool {
        let piece = split_piece(lead.rest).0;
        let is_in_its_sentence = lead.sentence_number() == self.sentence;
        let is_verdict = self.mention.is_word && self.rank > Rank::Stated;
        starts_with_any(lead.rest, RETRACTIONS)
            || lead.declines(piece)
            || lead.names_another_answer(piece)
            || is_in_its_sentence && (is_among(piece, "? ？") || is_among(piece, HEDGES))
            || !is_verdict && lead.starts_sentence() && is_among(piece, CONTRASTS)
    }
}
