//! Reading the turn and adding to it at the same time.

use super::{Bytes, Full, Marks, Transcript};

/// A transcript, split so that its parts can be borrowed apart.
pub(crate) struct Aside<'a> {
    /// The turn so far.
    pub(crate) turn: &'a [u8],
    /// Working space, which is dropped afterwards.
    pub(crate) scratch: &'a mut [u8],
    /// What is written here joins the turn afterwards.
    pub(crate) out: Transcript<'a>,
    /// The history of a growing buffer. That of a fixed one is in `out`, which may shed it.
    outer_history: &'a [u8],
}

impl Aside<'_> {
    pub(crate) fn history(&self) -> &[u8] {
        match self.outer_history {
            [] => self.out.history(),
            history => history,
        }
    }
}

impl Transcript<'_> {
    /// Runs `work` on the split transcript, with `scratch_len` bytes of working space.
    pub(crate) fn aside<T, E: From<Full>>(
        &mut self,
        scratch_len: usize,
        work: impl FnOnce(Aside<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut work = Some(work);
        let mut result = None;
        self.split(scratch_len, &mut |aside| {
            result = work.take().map(|work| work(aside));
        })?;
        result.ok_or(self.full())?
    }

    /// The body of [`aside`](Self::aside), which is not generic so that it is compiled once.
    fn split(&mut self, scratch_len: usize, work: &mut dyn FnMut(Aside<'_>)) -> Result<(), Full> {
        let turn_len = self.len();
        self.extend(scratch_len)?;
        let out_start = self.len();
        let mut marks = Marks {
            turn_len: 0,
            capacity: self.marks.capacity - out_start,
            ..*self.marks
        };
        let full = self.full();
        match &mut self.bytes {
            Bytes::Fixed(bytes) => {
                let (head, tail) = bytes.split_at_mut_checked(out_start).ok_or(full)?;
                let (turn, scratch) = head.split_at_mut_checked(turn_len).ok_or(full)?;
                work(Aside {
                    turn,
                    scratch,
                    out: Transcript::new(Bytes::Fixed(tail), &mut marks),
                    outer_history: &[],
                });
                self.marks.turn_len += marks.turn_len;
                self.marks.history_len = marks.history_len;
                self.remove(turn_len..out_start);
                Ok(())
            }
            // A vector cannot grow while it is borrowed, so the new bytes go to a second one.
            #[cfg(feature = "alloc")]
            Bytes::Growing(bytes) => {
                let history_start = bytes.len() - core::mem::take(&mut marks.history_len);
                let (head, outer_history) = bytes.split_at_mut(history_start);
                let (turn, rest) = head.split_at_mut(turn_len);
                let mut added = alloc::vec::Vec::new();
                work(Aside {
                    turn,
                    scratch: rest.get_mut(..scratch_len).ok_or(full)?,
                    out: Transcript::new(Bytes::Growing(&mut added), &mut marks),
                    outer_history,
                });
                self.truncate(turn_len);
                self.push(added.get(..marks.turn_len).ok_or(full)?)
            }
        }
    }
}
