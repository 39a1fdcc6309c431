//! A turn that leaves the loop whenever its model must wait, and enters it again at the next poll.
//!
//! It waits only inside the step `Ask`. Its records stay in the buffer, and all else that a [`Run`] owns
//! is set aside here. What a run borrows comes with each poll, since that calls the method again.

#![expect(missing_debug_implementations)]

use core::task::Poll;

use bespeak_syntax::fnv;

use super::listeners::Shown;
use super::state::{Ending, State};
use super::{Opening, Run, Setup};
use crate::error::error;
use crate::model::{Call, OpenCall};
use crate::panics::on_panic;
use crate::transcript::{Bytes, Marks, Transcript};
use crate::{Error, Result};

/// A buffer whose turns are polled. Only a program that has one links this file.
pub trait Polls {
    /// Does nothing while a turn is running in the buffer.
    fn with_polled(&self, work: &mut dyn FnMut(&mut Polled));

    fn poll_turn(&self, opening: Opening<'_, '_>) -> Result<()>;
}

/// What a buffer keeps beside its bytes.
#[derive(Default)]
pub struct Polled {
    pub(crate) stage: Stage,
    waiting: Option<Waiting>,
    request: Option<OpenCall>,
}

/// What the driver of a buffer is doing.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Stage {
    /// There is no driver.
    #[default]
    Unused,
    /// It is between two polls.
    Resting,
    /// It has called its closure, which has yet to call the service.
    Polling,
    /// The same, but the turn is to be closed.
    Cancelling,
    /// The closure has called the service.
    Polled,
}

struct Waiting {
    /// A hash of the method and the conversation.
    owner: u32,
    marks: Marks,
    state: State,
    shown: Shown,
    #[cfg(feature = "std")]
    claim: super::schedule::Claim,
    #[cfg(feature = "std")]
    turn_id: Option<alloc::string::String>,
}

/// Asks a model that may leave the request pending.
pub(super) trait PollsModel {
    fn poll_model(&mut self, call: &mut Call<'_>, setup: &Setup<'_>) -> Result<()>;

    fn is_pending(&self) -> bool;
}

impl PollsModel for Option<OpenCall> {
    fn poll_model(&mut self, call: &mut Call<'_>, setup: &Setup<'_>) -> Result<()> {
        let prepare = |call: &mut Call<'_>| setup.run_request_hooks(call);
        call.poll(setup.parts.model(), self, prepare)
    }

    fn is_pending(&self) -> bool {
        self.is_some()
    }
}

impl Polled {
    /// Starts the turn or takes it up, and runs it until it ends or waits.
    pub(crate) fn advance(&mut self, bytes: Bytes<'_>, opening: Opening<'_, '_>) -> Result<()> {
        let setup = opening.setup;
        let is_cancelled = self.stage == Stage::Cancelling;
        self.admit(setup)?;
        let mut waiting = (self.waiting.take()).unwrap_or_else(|| Waiting::new(&bytes, setup));
        match waiting.run(bytes, opening, &mut self.request, is_cancelled) {
            Poll::Ready(result) => result,
            Poll::Pending => {
                self.waiting = Some(waiting);
                Err(error!(Pending, "the turn is waiting for its model"))
            }
        }
    }

    /// Lets in the one call that the driver's closure makes, and no other.
    fn admit(&mut self, setup: &Setup<'_>) -> Result<()> {
        let mistake = match self.stage {
            Stage::Unused => {
                "give this service's own `PollBuffer` to a driver: `http.call(&buffer, || …).await`"
            }
            Stage::Resting => return Err(error!(Busy, "the buffer is in use by another call")),
            Stage::Polled => "a polled closure makes one call, so drive each call by itself",
            _ if setup.is_in_flow => "a call in a flow cannot be polled",
            _ if (self.waiting.as_ref()).is_some_and(|turn| turn.owner != owner(setup)) => {
                return Err(changed_call());
            }
            Stage::Polling | Stage::Cancelling => {
                self.stage = Stage::Polled;
                return Ok(());
            }
        };
        Err(error!(Config, "{mistake}"))
    }

    /// Whether the turn has ended. It is an error if the closure left it waiting without a visit.
    pub(crate) fn end_poll(&mut self) -> Poll<Result<()>> {
        let was_polled = core::mem::replace(&mut self.stage, Stage::Resting) == Stage::Polled;
        match &self.waiting {
            None => Poll::Ready(Ok(())),
            Some(_) if was_polled => Poll::Pending,
            Some(turn) if turn.state.has_run_tool => {
                Poll::Ready(Err(changed_call().into_lost_record()))
            }
            Some(_) => Poll::Ready(Err(changed_call())),
        }
    }

    /// Returns whether a turn waits, which one more call of the closure will then close.
    pub(crate) fn cancel(&mut self) -> bool {
        // In any other stage the closure itself has panicked, and must not run again.
        let must_close = self.stage == Stage::Resting && self.waiting.is_some();
        self.stage = Stage::Cancelling;
        must_close
    }

    pub(crate) fn clear(&mut self) {
        (self.stage, self.waiting, self.request) = (Stage::Unused, None, None);
    }
}

/// The id that a waiting turn has in its store's journal.
#[cfg(feature = "std")]
pub(super) fn turn_id(buffer: &dyn Polls) -> Option<alloc::string::String> {
    let mut id = None;
    buffer.with_polled(&mut |polled| {
        id = (polled.waiting.as_ref()).and_then(|turn| turn.turn_id.clone());
    });
    id
}

impl Waiting {
    fn new(bytes: &Bytes<'_>, setup: &Setup<'_>) -> Self {
        Self {
            owner: owner(setup),
            marks: Marks::new(bytes, setup.limits().transcript_bytes()),
            state: State::default(),
            shown: Shown::default(),
            #[cfg(feature = "std")]
            claim: super::schedule::Claim::default(),
            #[cfg(feature = "std")]
            turn_id: setup.scope.turn_id.map(Into::into),
        }
    }

    fn run(
        &mut self,
        bytes: Bytes<'_>,
        mut opening: Opening<'_, '_>,
        request: &mut Option<OpenCall>,
        is_cancelled: bool,
    ) -> Poll<Result<()>> {
        #[cfg(feature = "std")]
        let nested = crate::nesting::Nested::enter(opening.setup.limits())?;
        let mut run = Run::new(
            Transcript::new(bytes, &mut self.marks),
            opening.reborrow(),
            #[cfg(feature = "std")]
            &nested,
        );
        run.poller = Some(request);
        run.listeners.take_up(core::mem::take(&mut self.shown));
        core::mem::swap(&mut run.state, &mut self.state);
        #[cfg(feature = "std")]
        core::mem::swap(&mut run.claim, &mut self.claim);

        let result = match is_cancelled {
            true => Err(error!(Cancelled, "the call was dropped")),
            false => on_panic(&mut run, Run::answer, Run::conclude_after_panic),
        };
        if !matches!(result, Ok(Ending::Waiting)) {
            return Poll::Ready(run.conclude(result));
        }

        self.shown = run.listeners.set_aside();
        core::mem::swap(&mut run.state, &mut self.state);
        #[cfg(feature = "std")]
        core::mem::swap(&mut run.claim, &mut self.claim);
        Poll::Pending
    }
}

fn owner(setup: &Setup<'_>) -> u32 {
    let scope = setup.scope;
    let names = [scope.service, scope.method, scope.memory_id.unwrap_or("")];
    (names.iter()).fold(1, |hash, name| fnv(fnv(hash, name.as_bytes()), &[0xFF]))
}

fn changed_call() -> Error {
    error!(Config, "a polled closure must make the same call each time")
}
