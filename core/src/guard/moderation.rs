use core::fmt::Display;

use crate::Result;
use crate::error::error;
use crate::message::{Messages, Role};
use crate::retrieval::Passage;

/// Judges the input of `#[moderate]` methods. A closure that takes a `&mut Review` is one.
pub trait Moderator {
    /// Returns the error of [`Review::flag`] to stop the call. Any other error stops it too.
    fn moderate(&self, review: &mut Review<'_>) -> Result<()>;
}

impl<F: Fn(&mut Review<'_>) -> Result<()>> Moderator for F {
    fn moderate(&self, review: &mut Review<'_>) -> Result<()> {
        self(review)
    }
}

/// Texts for a [`Moderator`] to judge.
#[derive(Debug)]
pub struct Review<'a> {
    texts: &'a [&'a str],
    /// Records whose messages and passages are judged too.
    pub(crate) runs: [&'a [u8]; 2],
}

impl<'a> Review<'a> {
    /// A review of `texts`, to call a moderator directly.
    pub fn new(texts: &'a [&'a str]) -> Self {
        Self {
            texts,
            runs: [&[]; 2],
        }
    }

    /// The texts, none of them empty. Media is not reviewed.
    pub fn texts(&self) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
        let recorded = self.runs.into_iter().flat_map(|records| {
            let messages = Messages::new(records).filter(|message| message.role() != Role::Tool);
            let passages = Passage::among(records).map(Passage::text);
            messages.map(|message| message.text()).chain(passages)
        });
        let texts = self.texts.iter().copied().chain(recorded);
        texts.filter(|text| !text.is_empty())
    }

    /// The error that stops the call, of kind [`Flagged`](crate::ErrorKind::Flagged). Return it.
    pub fn flag(&mut self, reason: impl Display) -> Result<()> {
        Err(error!(Flagged, "the moderator flagged the input: {reason}"))
    }
}
