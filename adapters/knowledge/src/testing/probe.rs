use std::fmt::Debug;

use bespeak::{Error, ErrorKind, Result};

use crate::index::{Entry, Fingerprint, Hit, Key, Lookup, Method, Needle};
use crate::{Filter, Index, Metadata};

/// The words that have a dimension each.
const FRUIT: [&str; 3] = ["apple", "banana", "cherry"];

/// An index under test, used by one method.
pub(super) struct Probe<'a> {
    pub(super) index: &'a dyn Index,
    pub(super) method: Method,
}

impl Probe<'_> {
    pub(super) fn fingerprint(&self) -> Fingerprint {
        match self.method {
            Method::Keywords => Fingerprint::NONE,
            Method::Vectors => Fingerprint::new("fruit", FRUIT.len()),
        }
    }

    /// Stores a document with no tenant and no metadata.
    pub(super) fn put(&self, id: &str, texts: &[&str]) -> Result<()> {
        self.put_labelled(&Key::new("", id), &[], texts)
    }

    pub(super) fn put_labelled(
        &self,
        key: &Key,
        labels: &[(&str, &str)],
        texts: &[&str],
    ) -> Result<()> {
        let vectors: Vec<_> = match self.method {
            Method::Keywords => Vec::new(),
            Method::Vectors => texts.iter().map(|text| vector(text)).collect(),
        };
        self.index.replace(&Entry {
            key,
            metadata: &metadata(labels),
            fingerprint: &self.fingerprint(),
            texts,
            vectors: &vectors,
        })
    }

    pub(super) fn search(&self, text: &str, filter: &Filter, limit: usize) -> Result<Vec<Hit>> {
        let (vector, fingerprint) = (vector(text), self.fingerprint());
        let needle = match self.method {
            Method::Keywords => Needle::Keywords(text),
            Method::Vectors => Needle::Vector(&vector, &fingerprint),
        };
        self.index.search(&Lookup {
            needle,
            filter,
            limit,
        })
    }

    /// The texts that a search for "apple" finds, sorted.
    pub(super) fn apples(&self, filter: &Filter) -> Result<Vec<String>> {
        let mut texts = texts(&self.search("apple", filter, 20)?);
        texts.sort();
        Ok(texts)
    }
}

pub(super) fn texts(hits: &[Hit]) -> Vec<String> {
    hits.iter().map(|hit| hit.text().into()).collect()
}

pub(super) fn metadata(labels: &[(&str, &str)]) -> Metadata {
    labels.iter().map(|&(k, v)| (k.into(), v.into())).collect()
}

/// How often a text names each fruit, at length 1. A text must name one to have a direction.
pub(super) fn vector(text: &str) -> Vec<f32> {
    let counts = FRUIT.map(|fruit| text.matches(fruit).count() as f32);
    let length = counts.iter().map(|n| n * n).sum::<f32>().sqrt().max(1.0);
    counts.map(|count| count / length).into()
}

pub(super) fn same<A, B>(got: A, wanted: B, what: &str) -> Result<()>
where
    A: PartialEq<B> + Debug,
    B: Debug,
{
    if got == wanted {
        return Ok(());
    }
    let message = format!("{what} gave {got:?} instead of {wanted:?}");
    Err(Error::new(ErrorKind::Retrieval, message))
}

/// An empty list whose type needs no spelling out.
pub(super) const NOTHING: [&str; 0] = [];
