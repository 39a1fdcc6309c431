//! Checks on what goes in and what comes out.
//!
//! Input guards run first, then the [`Moderator`], both before anything is sent or stored. Each tool
//! call then passes the approval hook, and the answer passes the output guards.
//!
//! ```
//! # use bespeak::{Service, testing::ScriptedModel};
//! let service = Service::builder(ScriptedModel::new(["Hello"]))
//!     .input_guard(|input| match input.text() {
//!         text if text.contains("password") => input.refuse("no passwords, please"),
//!         text => input.rewrite(text.trim()),
//!     })
//!     .output_guard(|output| match output.text().len() {
//!         0..=280 => Ok(()),
//!         _ => output.ask_again("Say that in 280 characters."),
//!     })
//!     .build()?;
//! # Ok::<(), bespeak::Error>(())
//! ```

mod moderation;

use core::any::Any;
use core::fmt::{self, Display};

pub use moderation::{FromFn, Moderator, Review, from_fn};

use crate::error::error;
use crate::tool::{Hints, ToolSpec};
use crate::transcript::{Span, Transcript};
use crate::{Error, Result, Scope};

/// What a guard decided, other than to refuse.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Verdict {
    Pass,
    /// This text takes the place of the one that was judged.
    Rewrite(Span),
    /// This text goes back to the model.
    Reject(Span),
    /// Someone else must decide.
    Defer,
}

/// What all guards are made of.
pub(crate) struct Judgement<'a> {
    text: &'a str,
    scope: Scope<'a>,
    /// Where the guard writes its text. It starts out empty.
    out: Transcript<'a>,
    verdict: Verdict,
    refusal: Refusal,
}

/// Kept beside the error that the guard is given, so that a guard that drops it still refuses.
#[derive(Debug, Default)]
struct Refusal(Option<Error>);

impl Refusal {
    fn record(&mut self, error: impl Fn() -> Error) -> Result<()> {
        self.0 = Some(error());
        Err(error())
    }

    fn check(self) -> Result<()> {
        self.0.map_or(Ok(()), Err)
    }
}

impl<'a> Judgement<'a> {
    pub(crate) fn new(text: &'a str, scope: Scope<'a>, out: Transcript<'a>) -> Self {
        Self {
            text,
            scope,
            out,
            verdict: Verdict::Pass,
            refusal: Refusal::default(),
        }
    }

    pub(crate) fn finish(self) -> Result<Verdict> {
        self.refusal.check().map(|()| self.verdict)
    }

    fn decide(&mut self, verdict: fn(Span) -> Verdict, text: &dyn Display) -> Result<()> {
        self.out.truncate(0);
        let written = self.out.push_fmt(format_args!("{text}"));
        // Set even if the text did not fit, so that a guard that drops the error still has its way.
        self.verdict = verdict(self.out.span_since(0));
        Ok(written?)
    }
}

impl fmt::Debug for Judgement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.text, f)
    }
}

/// The user's rendered message, before an input guard. Return `Ok(())` to let it pass.
#[derive(Debug)]
pub struct Input<'a>(pub(crate) Judgement<'a>);

impl<'a> Input<'a> {
    /// The message, as earlier guards left it.
    pub fn text(&self) -> &'a str {
        self.0.text
    }

    /// The memory id and the context of the call.
    pub fn scope(&self) -> Scope<'a> {
        self.0.scope
    }

    /// Replaces the message. The new text is what is sent and stored.
    pub fn rewrite(&mut self, text: impl Display) -> Result<()> {
        self.0.decide(Verdict::Rewrite, &text)
    }

    /// Stops the call with an error of kind [`Guard`](crate::ErrorKind::Guard).
    pub fn refuse(&mut self, reason: impl Display) -> Result<()> {
        let error = || error!(Guard, "the input was refused: {reason}");
        self.0.refusal.record(error)
    }
}

/// An answer that was read, before an output guard. Return `Ok(())` to let it pass.
#[derive(Debug)]
pub struct Output<'a> {
    pub(crate) judgement: Judgement<'a>,
    pub(crate) value: &'a dyn Any,
}

impl<'a> Output<'a> {
    /// The model's text, as earlier guards left it.
    pub fn text(&self) -> &'a str {
        self.judgement.text
    }

    /// The typed value, if the method returns a `T` or an `Outcome<T>`.
    pub fn value<T: Any>(&self) -> Option<&'a T> {
        self.value.downcast_ref()
    }

    /// The memory id and the context of the call.
    pub fn scope(&self) -> Scope<'a> {
        self.judgement.scope
    }

    /// Replaces the text. The new one is read into the return type, and is what is stored.
    pub fn rewrite(&mut self, text: impl Display) -> Result<()> {
        self.judgement.decide(Verdict::Rewrite, &text)
    }

    /// Sends `reason` to the model and asks again, within the
    /// [`answer_retries`](crate::Limits::answer_retries) limit.
    pub fn ask_again(&mut self, reason: impl Display) -> Result<()> {
        self.judgement.decide(Verdict::Reject, &reason)
    }

    /// Stops the call with an error of kind [`Guard`](crate::ErrorKind::Guard).
    pub fn refuse(&mut self, reason: impl Display) -> Result<()> {
        let reply = self.text();
        let error = || error!(Guard, "the answer was refused: {reason}").with_reply(reply);
        self.judgement.refusal.record(error)
    }
}

/// A tool call that is about to run. Return `Ok(())` to let it, or an error to end the turn.
#[derive(Debug)]
pub struct Approval<'a> {
    pub(crate) judgement: Judgement<'a>,
    pub(crate) call_id: &'a str,
    pub(crate) spec: &'a ToolSpec<'a>,
}

/// What the model is told before the reason for which a call was declined.
pub(crate) const DECLINED: &str = "The call was declined: ";

impl<'a> Approval<'a> {
    /// The tool's own name.
    pub fn name(&self) -> &'a str {
        self.spec.name()
    }

    /// The call's id, as its tool will see it.
    pub fn call_id(&self) -> &'a str {
        self.call_id
    }

    /// What the tool says of its own effects.
    pub fn hints(&self) -> Hints {
        self.spec.hints()
    }

    /// The arguments exactly as the tool will get them, as strict JSON.
    pub fn arguments_json(&self) -> &'a str {
        self.judgement.text
    }

    /// The memory id and the context of the call.
    pub fn scope(&self) -> Scope<'a> {
        self.judgement.scope
    }

    /// Keeps the tool from running, and tells the model why.
    pub fn decline(&mut self, reason: impl Display) -> Result<()> {
        let text = format_args!("{DECLINED}{reason}");
        self.judgement.decide(Verdict::Reject, &text)
    }

    /// Leaves the decision to a person: the turn [pauses](crate::pause) until the call is approved or
    /// declined. For a call that has been approved since, this does nothing.
    pub fn defer(&mut self) -> Result<()> {
        if self.judgement.verdict == Verdict::Pass {
            self.judgement.verdict = Verdict::Defer;
        }
        Ok(())
    }
}
