//! Getting past a request that fails because of what is in history.
//!
//! A turn that fails before any tool runs stores nothing, so whatever made it fail would stay in the window, and
//! fail every later turn. Recovery changes what is sent and asks again. It never changes what is stored.
//!
//! | Failure | Remedy | File |
//! |---|---|---|
//! | The context is full | Cut long tool results, and leave out the oldest turns | `size` |
//! | It is so full that the newest turn, which has media, would go too | Put notes in place of media, and start over | `size` |
//! | The request is refused, and two calls share an id | Give the older one another | `repeated_ids` |
//! | The request is refused, and history has media | Put a note in place of old media | this |
//! | It is refused again on the next turn | Leave out the newest turn, and then all of them | this |
//! | The moderator flags history | Find the turns that it flags, and leave them out | `flagged` |
//!
//! A turn of history is marked by the tag of its record. Under std, `lessons` keeps the marks and the
//! size that worked for the conversation's next turn.

mod flagged;
#[cfg(feature = "std")]
mod lessons;
#[cfg(feature = "alloc")]
mod repeated_ids;
#[cfg(feature = "alloc")]
mod shortened;
mod size;

pub(in crate::service) use flagged::moderate_background;
#[cfg(feature = "std")]
pub(in crate::service) use lessons::Lessons;
use size::Caps;

use super::Run;
use super::state::Step;
use crate::message::Messages;
use crate::transcript::record::{Record, Records, tag};
use crate::{Error, ErrorKind, Result};

/// What recovery has found out in this turn.
#[derive(Clone, Copy, Default)]
pub(super) struct Recovery {
    /// The most that the messages of a request may weigh, once one has been too long.
    budget: Option<usize>,
    /// The budget for the next turn to try, if this one ended up sending no history at all. That
    /// succeeds however large the context is, and so says nothing of its size.
    #[cfg(feature = "std")]
    budget_for_next_turn: Option<usize>,
    /// How tool results were cut for the latest request.
    caps: Caps,
    /// Whether the present request has been tried without the newest turn of history.
    #[cfg(feature = "std")]
    has_left_out_newest: bool,
    /// How often the present request was made smaller.
    shrinks: usize,
    /// The tokens of the present request's latest reply that was cut off.
    cut_off_at: Option<u64>,
}

impl Run<'_> {
    /// Returns `Ask` if the request that ended in `error` could be changed.
    #[cold]
    pub(super) fn recover(&mut self, error: Error) -> Result<Step> {
        self.transcript.truncate(self.state.settled_len);
        let has_remedy = match error.kind() {
            ErrorKind::ContextTooLong => return self.shrink_after_overflow(error),
            #[cfg(feature = "alloc")]
            ErrorKind::BadRequest if self.rename_repeated_ids() => true,
            // A terse error does not say why a request was refused. Less history mends every cause.
            ErrorKind::BadRequest | ErrorKind::Unsupported if cfg!(bespeak_terse_errors) => {
                return self.shrink_after_overflow(error);
            }
            ErrorKind::BadRequest | ErrorKind::Unsupported => {
                self.leave_out_media() || self.leave_out_refused_turns()
            }
            ErrorKind::ContentFilter => self.leave_out_refused_turns(),
            // llama-server and Ollama answer 500 when their model takes no media.
            #[cfg(feature = "alloc")]
            ErrorKind::Server if mentions_media(&error) => self.leave_out_media(),
            _ => false,
        };
        match has_remedy {
            true => Ok(Step::Ask),
            false => Err(error),
        }
    }

    /// The request was answered, so what recovery changed was right.
    pub(super) fn finish_recovery(&mut self) {
        #[cfg(feature = "std")]
        {
            self.remember_lesson();
            self.state.recovery.has_left_out_newest = false;
        }
        self.state.recovery.shrinks = 0;
        self.state.recovery.cut_off_at = None;
    }

    /// The newest media gets one more chance, since it is the oldest links that expire.
    fn leave_out_media(&mut self) -> bool {
        let history = Records(self.transcript.history());
        let with_media = history.filter(|turn| turn.tag == tag::TURN && has_media(*turn));
        let count = with_media.count();
        let mut left = count.saturating_sub(1).max(count.min(1));
        self.transcript.mark_turns(&mut |turn| {
            let is_marked = left > 0 && turn.tag == tag::TURN && has_media(turn);
            left -= usize::from(is_marked);
            is_marked.then_some(tag::TURN_WITHOUT_MEDIA)
        });
        count > 0
    }

    /// Most refusals have nothing to do with history. So it is suspected only when the conversation's
    /// previous turn was refused too, which takes the lessons to know.
    #[cfg(feature = "std")]
    pub(super) fn leave_out_refused_turns(&mut self) -> bool {
        let history = Records(self.transcript.history());
        let mut left = history.filter(|turn| is_sent(*turn)).count();
        if left == 0 || !self.note_refusal() {
            return false;
        }
        let has_left_out_newest =
            core::mem::replace(&mut self.state.recovery.has_left_out_newest, true);
        // The older turns were accepted in the request that led to the newest, so that goes first.
        self.transcript.mark_turns(&mut |turn| {
            left -= usize::from(is_sent(turn));
            (is_sent(turn) && (left == 0 || has_left_out_newest)).then_some(tag::TURN_REFUSED)
        });
        true
    }

    #[cfg(not(feature = "std"))]
    pub(super) fn leave_out_refused_turns(&mut self) -> bool {
        false
    }
}

/// Without an allocator there is no room for a copy with notes, so such a turn is left out whole.
fn is_sent(turn: Record<'_>) -> bool {
    turn.tag == tag::TURN || cfg!(feature = "alloc") && turn.tag == tag::TURN_WITHOUT_MEDIA
}

fn has_media(turn: Record<'_>) -> bool {
    Messages::of_turn(turn).any(|message| message.has_media())
}

#[cfg(feature = "alloc")]
fn mentions_media(error: &Error) -> bool {
    let text = alloc::string::ToString::to_string(error);
    text.contains("image") || text.contains("audio")
}

/// What the next request lacks, if anything.
pub(super) fn omission(run: &Run<'_>) -> Option<crate::Omission> {
    let mut omission = crate::Omission::default();
    let caps = run.state.recovery.caps;
    let count_cut = |messages: Messages<'_>, cap: usize| {
        let results = messages.filter_map(|message| message.tool_result());
        results.filter(|result| result.text().len() > cap).count()
    };
    for turn in Records(run.transcript.history()) {
        let messages = Messages::of_turn(turn);
        if !is_sent(turn) {
            omission.turns += 1;
            omission.flagged_turns += usize::from(turn.tag == tag::TURN_FLAGGED);
            continue;
        }
        if turn.tag == tag::TURN_WITHOUT_MEDIA {
            omission.media += messages.clone().flat_map(|m| m.media()).count();
        }
        if caps.history != usize::MAX {
            omission.cut_results += count_cut(messages, caps.history);
        }
    }
    if caps.current != usize::MAX {
        omission.cut_results += count_cut(Messages::new(run.current_turn()), caps.current);
    }
    (omission != crate::Omission::default()).then_some(omission)
}
