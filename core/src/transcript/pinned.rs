//! A turn that comes first in history but is shed last, since it stands for all that came before.

use bespeak_syntax::OrBug;

use super::record::{HEADER, Record, Records};
use super::{Transcript, copy};

impl Transcript<'_> {
    /// Adds an encoded turn before all others, which are shed to make room for it. It is left out
    /// only if it would not fit even alone. No turn may be added after this.
    pub(crate) fn prepend_pinned(&mut self, encoded: &[u8]) {
        let Some(for_others) = self.spare().checked_sub(HEADER + encoded.len()) else {
            return;
        };
        while self.marks.history_len > for_others {
            self.shed_oldest();
        }
        copy(self.prepend_history(encoded.len()).or_bug(), encoded);
        self.marks.is_pinned = true;
    }

    pub(crate) fn pinned_turn(&self) -> Option<Record<'_>> {
        let oldest = Records(self.history()).next();
        oldest.filter(|_| self.marks.is_pinned)
    }

    /// Makes the turn after the pinned one the oldest, so that it is the one to be shed.
    pub(super) fn swap_pinned_with_next(&mut self) {
        let mut turns = Records(self.history());
        if let (true, Some(pinned), Some(next)) = (self.marks.is_pinned, turns.next(), turns.next())
        {
            let (start, pinned, next) = (self.history_start(), pinned.size(), next.size());
            let both = self.all_mut().get_mut(start..start + pinned + next);
            both.or_bug().rotate_left(pinned);
        }
    }
}
