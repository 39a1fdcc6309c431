//! The objects and lists in a reply, and whether the prose round them leaves them the answer.

use super::layout::is_supposed;
use super::place::{ListCode, Place, ends_line, is_left_over, looks_like_json, runs_on};
use super::scan::Scan;
use super::token::Within;
use super::vocabulary::{APOLOGIES, RETRACTIONS, TOOL_CALLS};
use super::words::{has_phrase, has_word, is_null_word, is_omission, lines, split_line, undressed};
use super::{Fault, Normalizer, Problem, Step, Stop, is_container};
use crate::output::Task;
use crate::schema::Kind;
use crate::text::{after, between};

/// What the structures in a reply have given so far.
struct Harvest<'s> {
    /// Where the answer begins in the output.
    start: usize,
    /// How many objects were read as the items of a list, one after the other.
    items: usize,
    /// Why JSON that seemed to be about something else was not the answer.
    foreign: Option<Fault<'s>>,
    /// How the last structure that gave the answer stands in the reply.
    standing: Option<Standing>,
    /// Set if the type is a list whose items could also be given as lines.
    as_lines: Option<&'static ListCode>,
    /// Whether such lines have come.
    has_lines: bool,
}

impl Harvest<'_> {
    fn has_items(&self, prose: &str) -> bool {
        self.as_lines.is_some_and(|code| (code.has_items)(prose))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It opens the reply, is not empty, and ends its line.
    First,
    /// It has its own lines, or follows a colon and ends its line.
    Apart,
    /// It is in a sentence, which may be quoting it.
    Inline,
}

impl<'s> Normalizer<'_, 's> {
    /// Reads every bracketed structure, and tells whether they gave an answer. They must agree.
    pub(super) fn structures(&mut self, text: &str, task: &Task<'s>) -> Step<bool> {
        let view = task.schema.view();
        let is_list = matches!(view.kind, Kind::List { .. } | Kind::Tuple);
        let item = view.inner(0).view();
        let mut harvest = Harvest {
            start: self.out.len(),
            items: 0,
            foreign: None,
            standing: None,
            as_lines: task
                .bare_answer_parser
                .0
                .lists
                .filter(|_| is_list && !is_container(&item) && item.kind != Kind::Union),
            has_lines: false,
        };
        let unfenced = text.trim_start_of("`");
        let unfenced = unfenced.strip_prefix("json").unwrap_or(unfenced);
        let first = text.len() - unfenced.trim_ascii_start().len();
        let mut patience = text.len().saturating_mul(8).saturating_add(1 << 16);
        let (mut at, mut line_start, mut prose_start) = (0, 0, 0);
        while let Some(&byte) = text.as_bytes().get(at) {
            let is_bullet = |code: &ListCode| (code.bullet)(after(text, at)).is_some();
            if at == line_start && harvest.as_lines.is_some_and(is_bullet) {
                // Brackets in a bulleted line are part of its item.
                at += split_line(after(text, at)).0.len();
            } else if matches!(byte, b'{' | b'[') || (byte == b'(' && is_list) {
                let place = Place {
                    prose: between(text, prose_start, at),
                    line: between(text, line_start, at),
                    is_first: at == first,
                };
                let fuel = self.state.fuel;
                if let Some(rest) = self.structure(after(text, at), place, task, &mut harvest)? {
                    at = text.len() - rest.len();
                    prose_start = at;
                } else {
                    let left = patience.checked_sub(fuel - self.state.fuel);
                    patience = left.ok_or_else(|| self.stop(Problem::Tangled, None))?;
                    at += 1;
                }
            } else {
                at += 1;
                line_start = if byte == b'\n' { at } else { line_start };
            }
        }

        let prose = after(text, prose_start);
        self.check_prose(prose, task, &harvest)?;
        // "Sorting [2, 1] gives: …" quotes the question, and answers it in another way.
        let goes_on = |byte: u8| matches!(byte, b':' | b'0'..=b'9') || byte == b',' && is_list;
        let ends_in_null =
            view.nullable && lines(prose).last().map(undressed).is_some_and(is_null_word);
        match (harvest.foreign, harvest.standing) {
            (Some(fault), standing) if standing.is_none() || harvest.items > 0 => {
                self.state.fault = fault;
                Err(Stop)
            }
            (_, None) => Ok(false),
            (_, Some(Standing::Inline)) if prose.bytes().any(goes_on) => {
                self.refuse(Problem::Unmarked)
            }
            (_, Some(Standing::Inline)) if has_phrase(prose, APOLOGIES) => {
                self.refuse(Problem::Hedged)
            }
            _ if ends_in_null => self.refuse(Problem::Rivals),
            _ if harvest.items == 0 => Ok(true),
            _ => self
                .close_list(task.schema, harvest.start + 1, harvest.items)
                .map(|()| true),
        }
    }

    /// Deals with the bracket that `text` starts with. Gives what follows it, or `None` if it is prose.
    fn structure<'t>(
        &mut self,
        text: &'t str,
        place: Place<'_>,
        task: &Task<'s>,
        harvest: &mut Harvest<'s>,
    ) -> Step<Option<&'t str>> {
        let is_json = looks_like_json(text, place);
        let start = self.out.len();
        self.state.matched = 0;
        let read = self.attempt(|this| this.whole(text, task))?;
        let (fault, matched) = (self.state.fault, self.state.matched);
        let rest = match read {
            Some((rest, _)) => Some(rest),
            None if text.starts_with('(') => None,
            None => self.attempt(|this| this.skip(text, Within::Alone))?,
        };
        let Some(rest) = rest else {
            // Pieces of broken JSON must not pass for the answer.
            let is_broken = is_json
                || (!text.starts_with('(')
                    && (place.is_first || place.opens_value() && matched > 0));
            if is_broken && self.state.fault.problem != Problem::CutOff {
                self.state.fault = fault;
            }
            return if is_broken { Err(Stop) } else { Ok(None) };
        };
        let inside = between(text, 0, text.len() - rest.len());
        let view = task.schema.view();
        let may_be_list = matches!(
            view.kind,
            Kind::List { .. } | Kind::Tuple | Kind::Union | Kind::Any
        );
        let is_value = is_json
            || match task.bare_answer_parser.0.lists.filter(|_| may_be_list) {
                Some(code) => (code.is_bare_list)(place, inside, rest, &view),
                None => place.is_first && place.is_last(rest),
            };
        harvest.has_lines = harvest.has_lines || is_value && harvest.has_items(place.prose);
        if !is_value || !is_json && harvest.has_lines {
            self.out.truncate(start);
            return Ok(None);
        }

        self.check_prose(place.prose, task, harvest)?;
        match read {
            None if matched > 0 => {
                self.state.fault = fault;
                return Err(Stop);
            }
            None => harvest.foreign = harvest.foreign.or(Some(fault)),
            Some(_) if runs_on(text, rest) => return self.refuse(Problem::Syntax),
            Some(_) if harvest.has_lines => return self.refuse(Problem::Rivals),
            Some(_) if place.prose.ends_with('(') => return self.refuse(Problem::ToolCall),
            Some(_) if is_supposed(place.prose) => return self.refuse(Problem::Hedged),
            Some((_, is_item)) => {
                // Between two items, "Better:" corrects the first, where "Person 2:" would not.
                let is_numbered = place.prose.bytes().any(|byte| byte.is_ascii_digit());
                let is_corrected = is_item && place.prose.has_byte(b':') && !is_numbered;
                let is_rival = is_item != (harvest.items > 0) || is_corrected;
                if is_rival && harvest.standing.is_some() {
                    return self.refuse(Problem::Rivals);
                }
                let is_scalar = !is_container(&view);
                harvest.standing = Some(match (place.opens_value(), ends_line(rest)) {
                    (true, true) if place.is_first && inside != "[]" => Standing::First,
                    (true, true) => Standing::Apart,
                    (false, false) if is_scalar && rest.starts_with(',') => {
                        return self.refuse(Problem::Unmarked);
                    }
                    (false, _) if has_word(place.prose, "would like format no") => {
                        return self.refuse(Problem::Hedged);
                    }
                    _ => Standing::Inline,
                });
                self.reap(harvest, start, is_item)?;
            }
        }
        Ok(Some(rest))
    }

    /// Adds what was written at `start` to the harvest.
    fn reap(&mut self, harvest: &mut Harvest<'s>, start: usize, is_item: bool) -> Step {
        if !is_item {
            return self.merge(harvest.start, start);
        }
        if let (Some(bracket), 1..) = (self.out.since_mut(start).first_mut(), harvest.items) {
            *bracket = b',';
        }
        harvest.items += 1;
        Ok(())
    }

    /// Fails if `prose`, which is outside all structures, shows that the reply is not what it seems.
    fn check_prose(&mut self, prose: &str, task: &Task<'s>, harvest: &Harvest<'s>) -> Step {
        let problem = match harvest.standing {
            _ if has_phrase(prose, TOOL_CALLS) => Problem::ToolCall,
            None => return Ok(()),
            _ if is_left_over(prose, task.purpose) => Problem::BareQuote,
            _ if lines(prose).any(is_omission) => Problem::Placeholder,
            _ if has_phrase(prose, RETRACTIONS) => Problem::Hedged,
            Some(Standing::First) => return Ok(()),
            _ if harvest.has_items(prose) => Problem::Rivals,
            _ => return Ok(()),
        };
        self.refuse(problem)
    }
}
