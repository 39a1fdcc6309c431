//! Choosing among the options of a union.

use super::token::{Token, Within};
use super::words::{find_member, is_like};
use super::{Fault, Normalizer, Problem, Step};
use crate::schema::{Field, SchemaRef, View};

impl<'s> Normalizer<'_, 's> {
    /// The first option that fits exactly wins, as in serde. Failing that, the one that fits with the
    /// fewest unknown keys does, unless another fits as well and differs.
    #[inline(never)]
    pub(super) fn union<'t>(
        &mut self,
        text: &'t str,
        schema: SchemaRef<'s>,
        within: Within,
    ) -> Step<&'t str> {
        let view = schema.view();
        let tag = self.find_tag(text, &view)?;
        let is_possible = |option: &Field<'s>| match (tag, option.schema.view().tag()) {
            (Some((name, given)), Some((key, value))) if key == name => {
                find_member(&mut core::iter::once(value), given, false).is_some()
            }
            _ => true,
        };
        let null = view.nullable.then_some(SchemaRef::of::<()>());
        let options = view
            .members()
            .filter(is_possible)
            .map(|option| option.schema);
        let options = options.chain(null);

        let was_exact = core::mem::replace(&mut self.state.exact, true);
        let mut result = self.choose(text, &mut options.clone(), schema, within);
        self.state.exact = was_exact;
        if result.is_err() && !was_exact && !self.state.fault.problem.is_final() {
            result = self.choose(text, &mut options.clone(), schema, within);
        }
        result
    }

    fn choose<'t>(
        &mut self,
        text: &'t str,
        options: &mut dyn Iterator<Item = SchemaRef<'s>>,
        union: SchemaRef<'s>,
        within: Within,
    ) -> Step<&'t str> {
        let (start, dropped, matched) = (self.out.len(), self.state.dropped, self.state.matched);
        let mut best = None;
        let mut is_tied = false;
        // The option that got furthest explains a failure best.
        let mut closest = (matched, Fault::new(Problem::Mismatch, Some(union)));
        for option in options {
            let option_start = self.out.len();
            (self.state.dropped, self.state.matched) = (dropped, matched);
            let Some(rest) = self.attempt(|this| this.value(text, option, within))? else {
                let is_about_the_text =
                    matches!(self.state.fault.problem, Problem::CutOff | Problem::TooDeep);
                if self.state.matched > closest.0 || is_about_the_text {
                    closest = (self.state.matched, self.state.fault);
                }
                continue;
            };
            if self.state.exact {
                return Ok(rest);
            }
            match best {
                Some((fewest, _)) if self.state.dropped >= fewest => {
                    is_tied |=
                        self.state.dropped == fewest && self.merge(start, option_start).is_err();
                    self.out.truncate(option_start);
                }
                _ => {
                    self.out.remove(start..option_start);
                    best = Some((self.state.dropped, rest));
                    is_tied = false;
                }
            }
        }
        self.state.matched = closest.0.max(matched + usize::from(best.is_some()));
        match best {
            Some(_) if is_tied => Err(self.stop(Problem::Rivals, Some(union))),
            Some((fewest, rest)) => {
                self.state.dropped = fewest;
                Ok(rest)
            }
            None => {
                self.state.fault = closest.1;
                Err(super::Stop)
            }
        }
    }

    /// Looks ahead for the tag. If it came last, trying each option in turn would take time that is
    /// exponential in the depth.
    fn find_tag<'t>(
        &mut self,
        text: &'t str,
        union: &View<'s>,
    ) -> Step<Option<(&'s str, Token<'t>)>> {
        let tag = union
            .members()
            .find_map(|option| option.schema.view().tag());
        let Some((tag, _)) = tag.filter(|_| text.starts_with('{')) else {
            return Ok(None);
        };
        let mut found = None;
        self.attempt(|this| {
            this.bracketed(text, &mut |this, entry| {
                let (key, value) = this.key(entry)?;
                if !is_like(key, tag) {
                    return this.skip(value, Within::Object);
                }
                let value = this.space(value)?;
                found = Some((tag, this.token(value, Within::Object, true)?.0));
                // Nothing more needs to be seen.
                this.refuse(Problem::Mismatch)
            })
        })?;
        // The strict form makes a model write null for a tag that has a default.
        Ok(found.filter(|(_, given)| given.quoted || given.body != "null"))
    }
}
