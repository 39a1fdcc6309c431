use core::fmt::{self, Display};

use serde::Serialize;

use super::format::{self, CallState, Head, Saved, flag};
use super::storage::{Held, Holder, Storage, Write};
use super::{Waiting, WaitingFor};
use crate::error::error;
use crate::guard::DECLINED;
use crate::json::{self, Style, WriteError};
use crate::model::Usage;
use crate::transcript::Transcript;
use crate::{Heap, Result};

/// A turn that waits for some of its tool calls. Decide them, in any order, and resume it.
///
/// It is plain bytes, which hold the messages of the turn and your decisions. Keep them where no client
/// can change them: the checksum finds damage, not forgery.
pub struct Paused<S: Holder = Heap>(Held<S>);

impl<S: Storage> Paused<S> {
    /// Checks bytes that [`as_bytes`](Self::as_bytes) gave. A newer format, or damage, is an error.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Saved::check(bytes)?;
        Self::new(&mut |out| Ok(out.push(bytes)?))
    }

    pub(crate) fn new(write: Write<'_>) -> Result<Self> {
        Held::new(write).map(Self)
    }

    /// The turn in its versioned saved form, which `docs/pausing.md` specifies.
    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The calls that are not decided yet, in order. A turn that is resumed while there are any does
    /// what it can, and pauses again.
    pub fn waiting(&self) -> impl Iterator<Item = Waiting<'_>> + Clone {
        self.saved().open_calls().filter_map(Waiting::of)
    }

    /// Lets a call that waits for approval run. The approvers see it again, and can still decline it.
    pub fn approve(&mut self, id: &str) -> Result<()> {
        let fits = |reason| reason == WaitingFor::Approval;
        self.decide(id, fits, CallState::Approved, &|_| Ok(()))
    }

    /// Keeps a call that waits for approval from running, and tells the model why.
    pub fn decline(&mut self, id: &str, reason: impl Display) -> Result<()> {
        let fits = |reason| reason == WaitingFor::Approval;
        let write = |out: &mut dyn fmt::Write| Ok(write!(out, "{DECLINED}{reason}")?);
        self.decide(id, fits, CallState::Failed, &write)
    }

    /// Gives any waiting call its result, written as a tool's would be. The tool does not run for it.
    pub fn succeed<T: Serialize + ?Sized>(&mut self, id: &str, result: &T) -> Result<()> {
        let write = |out: &mut dyn fmt::Write| json::write(out, Style::ToolResult, result);
        self.give_outcome(id, CallState::Succeeded, &write)
    }

    /// Tells the model that a waiting call failed, and why.
    pub fn fail(&mut self, id: &str, reason: impl Display) -> Result<()> {
        let write = |out: &mut dyn fmt::Write| Ok(write!(out, "{reason}")?);
        self.give_outcome(id, CallState::Failed, &write)
    }

    /// Runs the tool of a call again that was interrupted, or whose result never came.
    pub fn retry(&mut self, id: &str) -> Result<()> {
        let fits = |reason| reason != WaitingFor::Approval;
        self.decide(id, fits, CallState::Retried, &|_| Ok(()))
    }

    /// The conversation, if its method uses memory.
    pub fn conversation(&self) -> Option<&str> {
        self.saved().conversation()
    }

    /// The name of the method that began it.
    pub fn method(&self) -> &str {
        self.saved().names().method
    }

    /// The tokens that it has used so far.
    pub fn usage(&self) -> Usage {
        self.saved().head().spent.usage
    }

    /// Whether this is a checkpoint of a turn that a process was working on. It may still be, so such a
    /// turn cannot be resumed or abandoned until it is [taken over](Self::take_over).
    pub fn is_running(&self) -> bool {
        self.saved().head().has(flag::IS_RUNNING)
    }

    /// Declares that the process that was working on this turn is dead. If it lives after all, its
    /// next checkpoint fails once you resume the turn, and it stops.
    pub fn take_over(&mut self) {
        self.change_head(|head| head.set(flag::IS_RUNNING, false));
    }

    /// Its key in the store that keeps it, if one does.
    #[cfg(feature = "std")]
    pub fn id(&self) -> Option<&str> {
        crate::text::non_empty(self.saved().names().id)
    }

    /// When a store last saved it, if one keeps it.
    #[cfg(feature = "std")]
    pub fn saved_at(&self) -> Option<std::time::SystemTime> {
        let since_1970 = core::time::Duration::from_millis(self.saved().head().saved_at);
        self.id().and(std::time::UNIX_EPOCH.checked_add(since_1970))
    }

    pub(crate) fn saved(&self) -> Saved<'_> {
        Saved(self.as_bytes())
    }

    pub(crate) fn change_head(&mut self, change: impl FnOnce(&mut Head)) {
        let mut head = self.saved().head();
        change(&mut head);
        format::seal(self.0.as_bytes_mut(), &head);
    }

    /// Work that was done by hand must be remembered as a tool's is, even if it failed half way.
    fn give_outcome(&mut self, id: &str, state: CallState, write: WriteText<'_>) -> Result<()> {
        self.decide(id, |_| true, state, write)?;
        self.change_head(|head| head.set(flag::HAS_RUN_TOOL, true));
        Ok(())
    }

    fn decide(
        &mut self,
        id: &str,
        fits: fn(WaitingFor) -> bool,
        state: CallState,
        write: WriteText<'_>,
    ) -> Result<()> {
        self.0.edit(&mut |out| decide(out, id, fits, state, write))
    }
}

type WriteText<'w> = &'w dyn Fn(&mut dyn fmt::Write) -> Result<(), WriteError>;

/// Replaces the record of the call `id` in the saved turn that `out` holds.
fn decide(
    out: &mut Transcript<'_>,
    id: &str,
    fits: fn(WaitingFor) -> bool,
    state: CallState,
    write: WriteText<'_>,
) -> Result<()> {
    let saved = Saved(out.turn());
    saved.check_is_not_running()?;
    let open = saved.open_calls().find(|open| open.call.id() == id);
    let Some((open, waiting)) = open.zip(open.and_then(Waiting::of)) else {
        return Err(error!(
            InvalidInput,
            "no call with the id `{id}` is waiting"
        ));
    };
    if !fits(waiting.reason()) {
        let advice = match waiting.reason() {
            WaitingFor::Approval => "has not run: approve or decline it",
            _ => "has run already: give its result, or retry it",
        };
        return Err(error!(InvalidInput, "the call `{id}` {advice}"));
    }
    let (old_start, old_end) = (open.end - open.record.size(), open.end);
    let head = saved.head();

    // The new record is written after the checksum, so that nothing has changed if that fails.
    let record = out.open(state.tag())?;
    write(out).map_err(|why| match why {
        WriteError::Sink => out.full().into(),
        why => error!(InvalidInput, "the result cannot be written: {why}"),
    })?;
    out.close(record);
    let new_len = out.len() - record.start();
    out.remove(old_start..old_end);
    out.since_mut(old_start).rotate_right(new_len);
    format::seal(out.since_mut(0), &head);
    Ok(())
}

impl<S: Holder> Clone for Paused<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<S: Holder> fmt::Debug for Paused<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let saved = Saved(self.0.as_bytes());
        let waiting = saved.open_calls().filter_map(Waiting::of);
        let waiting = fmt::from_fn(|f| f.debug_list().entries(waiting.clone()).finish());
        f.debug_struct("Paused")
            .field("method", &saved.names().method)
            .field("conversation", &saved.conversation())
            .field("waiting", &waiting)
            .finish_non_exhaustive()
    }
}
