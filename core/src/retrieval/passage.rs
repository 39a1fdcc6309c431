#[cfg(feature = "alloc")]
use alloc::string::String;

use crate::text::non_empty;
use crate::transcript::record::{Records, tag};
use crate::transcript::{Full, Transcript};

/// A retrieved text, borrowed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PassageRef<'a> {
    text: &'a str,
    source: &'a str,
    score: Option<f32>,
}

impl<'a> PassageRef<'a> {
    /// A passage with no source and no score.
    pub const fn new(text: &'a str) -> Self {
        Self {
            text,
            source: "",
            score: None,
        }
    }

    /// Says where it is from: a file, a URL, a document's id.
    #[must_use]
    pub const fn with_source(self, source: &'a str) -> Self {
        Self { source, ..self }
    }

    /// Says how well it matches.
    #[must_use]
    pub const fn with_score(mut self, score: f32) -> Self {
        self.score = Some(score);
        self
    }

    /// The text.
    pub fn text(self) -> &'a str {
        self.text
    }

    /// Where it is from.
    pub fn source(self) -> Option<&'a str> {
        non_empty(self.source)
    }

    /// How well it matches, on the retriever's own scale.
    pub fn score(self) -> Option<f32> {
        self.score
    }

    pub(super) fn encode(self, out: &mut Transcript<'_>) -> Result<(), Full> {
        let score = self.score.map(f32::to_le_bytes);
        let score = score.as_slice().as_flattened();
        let fields = [self.text.as_bytes(), self.source.as_bytes(), score];
        out.fields(tag::PASSAGE, &fields)
    }

    /// The passages among `records` with a blank line between them, each under its source if `cited`.
    pub(crate) fn joined(records: &'a [u8], cited: bool) -> impl core::fmt::Display {
        core::fmt::from_fn(move |f| {
            let shapes = cited.then(|| super::citation::Shapes::of(Self::among(records)));
            let mut separator = "";
            Self::among(records).try_for_each(|passage| {
                f.write_str(core::mem::replace(&mut separator, "\n\n"))?;
                match shapes {
                    Some(shapes) => super::citation::write(passage, shapes, f),
                    None => f.write_str(passage.text),
                }
            })
        })
    }

    /// The passages among `records`.
    pub(crate) fn among(records: &'a [u8]) -> impl Iterator<Item = Self> + Clone {
        let mut records = Records(records);
        core::iter::from_fn(move || {
            let mut fields = Records(records.seek(tag::PASSAGE)?);
            Some(Self {
                text: fields.next_text(),
                source: fields.next_text(),
                score: fields.next_bytes().try_into().ok().map(f32::from_le_bytes),
            })
        })
    }
}

/// A retrieved text, owned.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    text: String,
    source: String,
    score: Option<f32>,
}

#[cfg(feature = "alloc")]
impl Passage {
    /// The same passage, borrowed.
    pub fn view(&self) -> PassageRef<'_> {
        PassageRef {
            text: &self.text,
            source: &self.source,
            score: self.score,
        }
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it is from.
    pub fn source(&self) -> Option<&str> {
        non_empty(&self.source)
    }

    /// How well it matches, on the retriever's own scale.
    pub fn score(&self) -> Option<f32> {
        self.score
    }
}

#[cfg(feature = "alloc")]
impl From<PassageRef<'_>> for Passage {
    fn from(passage: PassageRef<'_>) -> Self {
        Self {
            text: passage.text.into(),
            source: passage.source.into(),
            score: passage.score,
        }
    }
}
