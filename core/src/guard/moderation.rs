use core::fmt::Display;

use super::Refusal;
use crate::Result;
use crate::error::error;
use crate::message::{Messages, Role};
use crate::retrieval::PassageRef;

/// Judges the input of `#[moderate]` methods.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a moderator",
    note = "implement `bespeak::guard::Moderator`, or wrap a closure in `bespeak::guard::from_fn`"
)]
pub trait Moderator {
    /// Calls [`Review::flag`] to stop the call. Any error stops it too.
    fn moderate(&self, review: &mut Review<'_>) -> Result<()>;
}

crate::forward_through_pointers!(Moderator {
    fn moderate(&self, review: &mut Review<'_>) -> Result<()>;
});

/// A moderator that is a closure.
pub fn from_fn<F: Fn(&mut Review<'_>) -> Result<()>>(moderate: F) -> FromFn<F> {
    FromFn(moderate)
}

/// The moderator of [`from_fn`].
#[derive(Clone, Copy, Debug)]
pub struct FromFn<F>(F);

impl<F: Fn(&mut Review<'_>) -> Result<()>> Moderator for FromFn<F> {
    fn moderate(&self, review: &mut Review<'_>) -> Result<()> {
        (self.0)(review)
    }
}

/// Texts for a [`Moderator`] to judge.
#[derive(Debug)]
pub struct Review<'a> {
    texts: &'a [&'a str],
    /// Records whose messages and passages are judged too.
    records: [&'a [u8]; 2],
    refusal: Refusal,
}

impl<'a> Review<'a> {
    /// A review of `texts`, to call a moderator directly.
    pub fn new(texts: &'a [&'a str]) -> Self {
        Self::of_records(texts, [&[]; 2])
    }

    pub(crate) fn of_records(texts: &'a [&'a str], records: [&'a [u8]; 2]) -> Self {
        Self {
            texts,
            records,
            refusal: Refusal::default(),
        }
    }

    /// A review with no text is not submitted.
    pub(crate) fn submit_to(mut self, moderator: &dyn Moderator) -> Result<()> {
        if self.texts().next().is_some() {
            moderator.moderate(&mut self)?;
        }
        self.refusal.check()
    }

    /// The texts, none of them empty. Media is not reviewed.
    pub fn texts(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let recorded = self.records.into_iter().flat_map(|records| {
            let messages = Messages::new(records).filter(|message| message.role() != Role::Tool);
            let passages = PassageRef::among(records).map(PassageRef::text);
            messages.map(|message| message.text()).chain(passages)
        });
        let texts = self.texts.iter().copied().chain(recorded);
        texts.filter(|text| !text.is_empty())
    }

    /// Stops the call with an error of kind [`Flagged`](crate::ErrorKind::Flagged).
    pub fn flag(&mut self, reason: impl Display) -> Result<()> {
        let error = || error!(Flagged, "the moderator flagged the input: {reason}");
        self.refusal.record(error)
    }
}
