use std::borrow::Cow;

use super::{Fingerprint, Key};
use crate::{Filter, Metadata};

/// What a [`Lookup`] looks for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Needle<'a> {
    /// A person's own text, never query syntax. A passage that has any of its words matches, in
    /// any case, and so does one that has a two-character Chinese word from it. Scores are on any
    /// scale where more is better.
    Keywords(&'a str),
    /// A vector, and a fingerprint to [check](Fingerprint::check) against the stored one. A
    /// passage's score is the cosine, which is also the dot product.
    Vector(&'a [f32], &'a Fingerprint),
}

/// One search of an index.
#[derive(Clone, Copy, Debug)]
pub struct Lookup<'a> {
    pub(crate) needle: Needle<'a>,
    pub(crate) filter: &'a Filter,
    pub(crate) limit: usize,
}

impl<'a> Lookup<'a> {
    /// What to look for, by a method that the index supports.
    pub fn needle(&self) -> Needle<'a> {
        self.needle
    }

    /// Which documents may be seen.
    pub fn filter(&self) -> &'a Filter {
        self.filter
    }

    /// The most hits to give: at least 1, and it fits an `i32`.
    pub fn limit(&self) -> usize {
        self.limit
    }
}

/// A passage that was found.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    key: Key,
    position: usize,
    text: String,
    pub(crate) metadata: Metadata,
    pub(crate) page: Option<usize>,
    score: f32,
}

impl Hit {
    /// The passage at `position` in the document `key`.
    pub fn new(key: Key, position: usize, text: impl Into<String>) -> Self {
        Self {
            key,
            position,
            text: text.into(),
            metadata: Metadata::new(),
            page: None,
            score: 0.0,
        }
    }

    /// Adds the document's metadata. The knowledge base holds it against the filter once more.
    #[must_use]
    pub fn with_metadata(self, metadata: Metadata) -> Self {
        Self { metadata, ..self }
    }

    /// Says how well it matches.
    #[must_use]
    pub fn with_score(self, score: f32) -> Self {
        Self { score, ..self }
    }

    /// The document's tenant and id.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Its place in the document, from 0.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The page that it is on, counted from 1, if the document has pages.
    pub fn page(&self) -> Option<usize> {
        self.page
    }

    /// What to cite it by: the document's id, and `#page=3` if it has pages. A PDF viewer opens
    /// such a link at that page.
    pub fn source(&self) -> Cow<'_, str> {
        match self.page {
            Some(page) => format!("{}#page={page}", self.key.id()).into(),
            None => self.key.id().into(),
        }
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The document's metadata.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// How well it matches. More is better.
    pub fn score(&self) -> f32 {
        self.score
    }
}
