//! Finding the turns of history that a moderator flags, so that an innocent message can be answered.

use super::Run;
use crate::transcript::Span;
use crate::transcript::record::{Records, tag};
use crate::{ErrorKind, Result};

/// The most reviews that go into finding them. Turns that are still suspect then are left out together.
const MAX_REVIEWS: usize = 16;

/// Has the system message, history and the passages judged, and leaves out flagged history.
pub(in crate::service) fn moderate_background(run: &mut Run<'_>) -> Result<()> {
    #[cfg(feature = "std")]
    run.recall_flagged_turns();
    let history = run.transcript.history();
    match run.review_background(history) {
        Err(error) if error.kind() == ErrorKind::Flagged && !history.is_empty() => {}
        judged => return judged,
    }
    run.review_background(&[])?;
    run.leave_out_flagged(Span::new(0, history.len()), &mut { MAX_REVIEWS })?;
    #[cfg(feature = "std")]
    run.remember_flagged_turns();
    Ok(())
}

impl Run<'_> {
    /// Halves `turns`, a span of history that is flagged, until each cause is alone.
    fn leave_out_flagged(&mut self, turns: Span, reviews_left: &mut usize) -> Result<()> {
        let records = Records(turns.bytes(self.transcript.history()));
        let older = records.clone().take(records.count() / 2);
        let middle = turns.start + older.map(|turn| turn.size()).sum::<usize>();
        let mut has_found_cause = false;
        if middle > turns.start && *reviews_left >= 2 {
            *reviews_left -= 2;
            for half in [Span::new(middle, turns.end), Span::new(turns.start, middle)] {
                match self.review(&[], [half.bytes(self.transcript.history()), &[]]) {
                    Err(error) if error.kind() == ErrorKind::Flagged => {
                        self.leave_out_flagged(half, reviews_left)?;
                        has_found_cause = true;
                    }
                    judged => judged?,
                }
            }
        }
        if !has_found_cause {
            let mut offset = 0;
            self.transcript.mark_turns(&mut |turn| {
                let is_inside = (turns.start..turns.end).contains(&offset);
                offset += turn.size();
                is_inside.then_some(tag::TURN_FLAGGED)
            });
        }
        Ok(())
    }
}
