//! Fitting a request into a context whose size is known only from what it has refused.
//!
//! Requests are weighed in bytes. Only the ratios between those of one conversation matter, so no
//! tokenizer is needed.

use super::{Run, is_sent};
use crate::message::Messages;
use crate::service::run::state::Step;
use crate::transcript::record::{Record, Records, tag};
use crate::{Error, Result};

/// The eighths of what can be left out that each further attempt keeps. The first step is small,
/// since most often the conversation has only just outgrown the context.
const AFTER_OVERFLOW: [usize; 8] = [7, 6, 4, 4, 4, 4, 2, 0];

/// The same after a reply was cut off. These attempts are paid for, so there are fewer.
const AFTER_CUT_OFF: [usize; 3] = [6, 3, 0];

/// A result is never cut below this, so that the model can still tell what it was. Cutting needs a
/// copy, and so an allocator.
const LEAST_CAP: usize = if cfg!(feature = "alloc") {
    200
} else {
    usize::MAX
};

/// What an image weighs, whatever its size in bytes: about a thousand tokens.
const MEDIA_WEIGHT: usize = 4000;

/// The most bytes that are sent of each tool result.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Caps {
    pub(super) history: usize,
    pub(super) current: usize,
}

impl Default for Caps {
    fn default() -> Self {
        Self {
            history: usize::MAX,
            current: usize::MAX,
        }
    }
}

impl Run<'_> {
    /// Marks the turns that the next request has no room for, and decides how to cut its results.
    pub(in crate::service::run) fn fit_request(&mut self) {
        let Some(budget) = self.state.recovery.budget else {
            return;
        };
        let room = budget.saturating_sub(self.fixed_weight());
        let caps = self.choose_caps(room);
        self.state.recovery.caps = caps;

        let room = room.saturating_sub(self.current_weight(caps.current));
        let mut weight = self.history_weight(caps.history);
        #[cfg(feature = "std")]
        let mut skips_next = self.has_room_for_summary(room);
        self.transcript.mark_turns(&mut |turn| {
            #[cfg(feature = "std")]
            if core::mem::take(&mut skips_next) {
                return None;
            }
            let is_left_out = is_sent(turn) && weight > room;
            weight -= turn_weight(turn, caps.history);
            is_left_out.then_some(tag::TURN_WITHOUT_ROOM)
        });
    }

    /// A summary stands for many turns, so it outlasts the others. But it does not push out the
    /// newest one, unless that would not fit anyway.
    #[cfg(feature = "std")]
    fn has_room_for_summary(&self, room: usize) -> bool {
        let Some(summary) = self.transcript.pinned_turn() else {
            return false;
        };
        let cap = self.state.recovery.caps.history;
        let newest = Records(self.transcript.history()).skip(1).last();
        let newest = newest.map_or(0, |turn| turn_weight(turn, cap));
        turn_weight(summary, cap) <= room.checked_sub(newest).unwrap_or(room)
    }

    #[allow(clippy::unnecessary_min_or_max, reason = "it is needed with `alloc`")]
    fn choose_caps(&self, room: usize) -> Caps {
        let uncut = Caps::default();
        if LEAST_CAP == usize::MAX
            || self.current_weight(uncut.current) + self.history_weight(uncut.history) <= room
        {
            return uncut;
        }
        // This turn's results matter most, but may not crowd out all of history.
        let for_history = self.history_weight(LEAST_CAP).min(room / 4);
        let current = largest_cap(room - for_history, &|cap| self.current_weight(cap));
        // One old result may not crowd out the other turns, nor its own.
        let left = room.saturating_sub(self.current_weight(current));
        let turns = Records(self.transcript.history());
        let newest = turns.filter(|turn| is_sent(*turn)).last();
        let for_newest = largest_cap(left, &|cap| newest.map_or(0, |turn| turn_weight(turn, cap)));
        Caps {
            history: for_newest.min(room / 4).max(LEAST_CAP),
            current,
        }
    }

    pub(super) fn shrink_after_overflow(&mut self, error: Error) -> Result<Step> {
        #[cfg(feature = "alloc")]
        let overflowed = self.request_weight();
        if !self.shrink(&AFTER_OVERFLOW) {
            let text = "this message does not fit in the model's context, even without history";
            return Err(error.with_preface(text));
        }
        #[cfg(feature = "alloc")]
        if let Some((context, needed)) = stated_tokens(&error) {
            // An eighth is left for the reply.
            let fitting = (overflowed as u64).saturating_mul(context) / needed / 8 * 7;
            let budget = &mut self.state.recovery.budget;
            *budget = (*budget).min(Some(fitting as usize));
        }
        #[cfg(feature = "alloc")]
        if self.is_newest_turn_lost_to_media() {
            self.start_over_without_media();
        }
        Ok(Step::Ask)
    }

    #[cfg(feature = "alloc")]
    fn is_newest_turn_lost_to_media(&self) -> bool {
        let turns = Records(self.transcript.history());
        let newest = turns.filter(|turn| is_sent(*turn)).last();
        let least = self.fixed_weight() + self.current_weight(LEAST_CAP);
        let budget = self.state.recovery.budget.unwrap_or(usize::MAX);
        newest.is_some_and(|turn| {
            let has_media = turn.tag == tag::TURN && super::has_media(turn);
            has_media && least + turn_weight(turn, LEAST_CAP) > budget
        })
    }

    /// A long document or a large picture costs far more than it is weighed at, so what was left out
    /// for it may well fit without it.
    #[cfg(feature = "alloc")]
    fn start_over_without_media(&mut self) {
        self.transcript.mark_turns(&mut |turn| match turn.tag {
            tag::TURN | tag::TURN_WITHOUT_ROOM if super::has_media(turn) => {
                Some(tag::TURN_WITHOUT_MEDIA)
            }
            tag::TURN_WITHOUT_ROOM => Some(tag::TURN),
            _ => None,
        });
        self.state.recovery = super::Recovery::default();
    }

    /// A server whose context is nearly full takes the request, and cuts the reply short. Returns
    /// whether that may have happened, and the request could be made smaller.
    pub(in crate::service::run) fn shrink_after_cut_off(
        &mut self,
        max_tokens: Option<u32>,
    ) -> bool {
        let usage = self.state.last_reply.usage;
        let earlier = self.state.recovery.cut_off_at.replace(usage.output());
        let hit_own_limit = max_tokens.is_some_and(|limit| usage.output() >= limit.into());
        // If a smaller request left no more room for the reply, the limit is on the reply alone.
        let gained_room = earlier.is_none_or(|earlier| usage.output() > earlier);
        let is_crowded = usage.output() < usage.input();
        is_crowded && gained_room && !hit_own_limit && self.shrink(&AFTER_CUT_OFF)
    }

    /// Returns false if there is nothing more to leave out.
    fn shrink(&mut self, schedule: &[usize]) -> bool {
        let least = self.fixed_weight() + self.current_weight(LEAST_CAP);
        let overflowed = self.request_weight();
        let optional = overflowed.saturating_sub(least);
        let recovery = &mut self.state.recovery;
        let eighths = schedule.get(recovery.shrinks).copied().unwrap_or(0);
        recovery.shrinks += 1;
        recovery.budget = Some(least + optional / 8 * eighths);
        #[cfg(feature = "std")]
        {
            recovery.budget_for_next_turn = (eighths == 0).then_some(least + optional / 4);
        }
        optional > 0
    }

    fn request_weight(&self) -> usize {
        let caps = self.state.recovery.caps;
        self.fixed_weight() + self.history_weight(caps.history) + self.current_weight(caps.current)
    }

    /// The system message, the examples, and what is sent with the user's text.
    fn fixed_weight(&self) -> usize {
        let layout = self.state.layout;
        let sent_text = layout.sent_text.unwrap_or_default().len();
        let added = sent_text.saturating_sub(self.question().text().len());
        layout.system.unwrap_or_default().len() + layout.examples.len() + added
    }

    fn current_weight(&self, cap: usize) -> usize {
        weigh(Messages::new(self.current_turn()), cap, MEDIA_WEIGHT)
    }

    fn history_weight(&self, cap: usize) -> usize {
        let turns = Records(self.transcript.history());
        turns.map(|turn| turn_weight(turn, cap)).sum()
    }
}

fn turn_weight(turn: Record<'_>, cap: usize) -> usize {
    match turn.tag {
        _ if !is_sent(turn) => 0,
        tag::TURN_WITHOUT_MEDIA => weigh(Messages::of_turn(turn), cap, 0),
        _ => weigh(Messages::of_turn(turn), cap, MEDIA_WEIGHT),
    }
}

fn weigh(messages: Messages<'_>, cap: usize, media_weight: usize) -> usize {
    /// A result's id and name, and the mark of a cut.
    const BESIDE_TEXT: usize = 64;
    let mut weight = 0;
    for message in messages {
        for part in message.records() {
            weight += match part.tag {
                tag::MEDIA => media_weight,
                tag::RESULT | tag::FAILURE => part.size().min(cap.saturating_add(BESIDE_TEXT)),
                _ => part.size(),
            };
        }
    }
    weight
}

/// The largest cap on results at which `weight` is at most `room`, or else the least cap.
fn largest_cap(room: usize, weight: &dyn Fn(usize) -> usize) -> usize {
    if weight(usize::MAX) <= room {
        return usize::MAX;
    }
    let (mut fits, mut too_large) = (LEAST_CAP, room);
    while too_large.saturating_sub(fits) > 1 {
        let middle = fits.midpoint(too_large);
        match weight(middle) <= room {
            true => fits = middle,
            false => too_large = middle,
        }
    }
    fits
}

/// The size of the context and of the request, in tokens. Most providers name both when they refuse,
/// each in its own words, which saves several attempts. Numbers as small as a status are passed over.
#[cfg(feature = "alloc")]
fn stated_tokens(error: &Error) -> Option<(u64, u64)> {
    let text = alloc::string::ToString::to_string(error);
    let words = text.split([' ', '(', ')']);
    let numbers = words.filter_map(|word| word.trim_end_matches(['.', ',']).parse().ok());
    let (mut context, mut needed) = (0, 0);
    for number in numbers.filter(|&number: &u64| number >= 512) {
        (context, needed) = (context.max(number.min(needed)), needed.max(number));
    }
    (0 < context && context < needed).then_some((context, needed))
}
