//! Reading the turn and adding to it at the same time.

#[cfg(feature = "alloc")]
use bespeak_syntax::OrBug;

use super::{Bytes, Full, Marks, Transcript, split_at_mut};

/// A transcript, split so that its parts can be borrowed apart.
pub(crate) struct Split<'a> {
    /// The turn so far.
    pub(crate) turn: &'a [u8],
    /// Working space, which is dropped afterwards.
    pub(crate) scratch: &'a mut [u8],
    /// What is written here joins the turn afterwards.
    pub(crate) out: Transcript<'a>,
    /// The history of a growing buffer. That of a fixed one is in `out`, which may shed it.
    outer_history: &'a [u8],
}

impl Split<'_> {
    pub(crate) fn history(&self) -> &[u8] {
        match self.outer_history {
            [] => self.out.history(),
            history => history,
        }
    }
}

/// What a split transcript keeps apart, until it is joined again.
struct SplitState {
    marks: Marks,
    /// Where the scratch space begins.
    turn_len: usize,
    /// A vector cannot grow while it is borrowed, so the new bytes go to a second one.
    #[cfg(feature = "alloc")]
    added: alloc::vec::Vec<u8>,
}

impl Transcript<'_> {
    /// Runs `work` on the split transcript, with `scratch_len` bytes of working space.
    pub(crate) fn split<T, E: From<Full>>(
        &mut self,
        scratch_len: usize,
        work: impl FnOnce(Split<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        if scratch_len > 0 {
            self.extend(scratch_len)?;
        }
        let mut state = self.begin_split(scratch_len);
        let result = work(self.borrow_apart(&mut state));
        self.join(&state)?;
        result
    }

    /// The turn ends with the scratch space.
    #[inline(never)]
    fn begin_split(&self, scratch_len: usize) -> SplitState {
        let turn_len = self.len() - scratch_len;
        SplitState {
            marks: Marks {
                origin: self.marks.origin + turn_len,
                turn_len: 0,
                capacity: self.marks.capacity - self.len(),
                #[cfg(feature = "alloc")]
                least_room: usize::MAX,
                ..*self.marks
            },
            turn_len,
            #[cfg(feature = "alloc")]
            added: alloc::vec::Vec::new(),
        }
    }

    #[inline(never)]
    fn borrow_apart<'a>(&'a mut self, state: &'a mut SplitState) -> Split<'a> {
        let len = self.len();
        let (head, out, outer_history): (_, _, &[u8]) = match &mut self.bytes {
            Bytes::Fixed(bytes) => {
                let (head, tail) = split_at_mut(bytes, len);
                (head, Bytes::Fixed(tail), &[])
            }
            #[cfg(feature = "alloc")]
            Bytes::Growing(bytes) => {
                let history_start = bytes.len() - core::mem::take(&mut state.marks.history_len);
                let (head, history) = bytes.split_at_mut(history_start);
                let head = head.get_mut(..len).or_bug();
                (head, Bytes::Growing(&mut state.added), history)
            }
        };
        let (turn, scratch) = split_at_mut(head, state.turn_len);
        Split {
            turn,
            scratch,
            out: Transcript::new(out, &mut state.marks),
            outer_history,
        }
    }

    #[inline]
    fn join(&mut self, state: &SplitState) -> Result<(), Full> {
        match self.bytes {
            Bytes::Fixed(_) => {
                self.close_gap(state);
                Ok(())
            }
            #[cfg(feature = "alloc")]
            Bytes::Growing(_) => {
                self.truncate(state.turn_len);
                // As much as a fixed buffer would have shed, so that both send the same bytes.
                self.shed_down_to(state.marks.least_room);
                self.push(state.added.get(..state.marks.turn_len).or_bug())
            }
        }
    }

    /// Takes over what was written after the scratch space, and drops that space.
    fn close_gap(&mut self, state: &SplitState) {
        let scratch = state.turn_len..self.len();
        self.marks.turn_len += state.marks.turn_len;
        self.marks.history_len = state.marks.history_len;
        self.remove(scratch);
    }
}
