use std::fmt;

use bespeak::{Error, ErrorKind, Result};

use crate::Metadata;

/// What identifies a document. Two tenants may use the same id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    tenant: String,
    id: String,
}

impl Key {
    /// The key of `tenant`'s document `id`.
    pub fn new(tenant: impl Into<String>, id: impl Into<String>) -> Self {
        Self {
            tenant: tenant.into(),
            id: id.into(),
        }
    }

    /// Whose document it is, or `""` for no tenant.
    pub fn tenant(&self) -> &str {
        &self.tenant
    }

    /// The document's id.
    pub fn id(&self) -> &str {
        &self.id
    }
}

/// The key of a document that has no tenant.
impl From<&str> for Key {
    fn from(id: &str) -> Self {
        Self::new("", id)
    }
}

/// Where vectors come from. Those with different fingerprints cannot be compared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    embedder: String,
    dimensions: usize,
}

impl Fingerprint {
    /// Of passages that have no vectors.
    pub(crate) const NONE: Self = Self {
        embedder: String::new(),
        dimensions: 0,
    };

    /// A fingerprint from its stored parts.
    pub fn new(embedder: impl Into<String>, dimensions: usize) -> Self {
        Self {
            embedder: embedder.into(),
            dimensions,
        }
    }

    /// The embedder's name, or `""` where there are no vectors.
    pub fn embedder(&self) -> &str {
        &self.embedder
    }

    /// How many numbers a vector has, or 0 where there are no vectors.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// Fails with [`Config`](ErrorKind::Config) unless this is the one that the index has `stored`.
    pub fn check(&self, stored: &Self) -> Result<()> {
        if self == stored {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::Config,
            format_args!(
                "the index was built with {stored} and cannot be used with {self}; \
                 go back to that, or add the documents to a new index"
            ),
        ))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.dimensions {
            0 => f.write_str("no embedder"),
            n => write!(f, "the embedder `{}` ({n} dimensions)", self.embedder),
        }
    }
}

/// A document that is ready to be stored.
#[derive(Debug)]
pub struct Entry<'a> {
    pub(crate) key: &'a Key,
    pub(crate) metadata: &'a Metadata,
    pub(crate) fingerprint: &'a Fingerprint,
    pub(crate) texts: &'a [&'a str],
    /// One for each text, or none at all.
    pub(crate) vectors: &'a [Vec<f32>],
}

impl<'a> Entry<'a> {
    /// The tenant and the id.
    pub fn key(&self) -> &'a Key {
        self.key
    }

    /// The labels that filters ask for.
    pub fn metadata(&self) -> &'a Metadata {
        self.metadata
    }

    /// Where the vectors come from.
    pub fn fingerprint(&self) -> &'a Fingerprint {
        self.fingerprint
    }

    /// The passages, in order. There is at least one.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = Chunk<'a>> + Clone + use<'a> {
        let vectors = self.vectors;
        let texts = self.texts.iter().enumerate();
        texts.map(move |(position, text)| Chunk {
            position,
            text,
            vector: vectors.get(position).map(Vec::as_slice),
        })
    }
}

/// One passage of an [`Entry`].
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    position: usize,
    text: &'a str,
    vector: Option<&'a [f32]>,
}

impl<'a> Chunk<'a> {
    /// Its place in the document, from 0.
    pub fn position(self) -> usize {
        self.position
    }

    /// The text.
    pub fn text(self) -> &'a str {
        self.text
    }

    /// Its vector, if the knowledge base has an embedder. It always has one where the index
    /// cannot search by keywords.
    pub fn vector(self) -> Option<&'a [f32]> {
        self.vector
    }
}
