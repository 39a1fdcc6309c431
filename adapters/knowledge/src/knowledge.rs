//! The handle, and what changes the index.

use std::borrow::Cow;
use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use bespeak::retrieval::{Embedder, Purpose, embed};
use bespeak::{Error, ErrorKind, Result};

use crate::builder::Settings;
use crate::document::Body;
use crate::index::{Entry, Fingerprint};
use crate::{Document, Index, Key, KnowledgeBuilder, invalid};

/// How many passages go to the embedder between two reports of progress.
const BATCH: usize = 32;

/// Documents that can be searched. It is a [`Retriever`](bespeak::retrieval::Retriever), and a
/// cheap handle: keep a clone to add and remove documents while a service answers from them.
#[derive(Clone, Debug)]
pub struct Knowledge(pub(crate) Arc<Settings>);

impl Knowledge {
    /// Starts to set up a knowledge base that keeps its passages in `index`.
    pub fn builder(index: impl Index + 'static) -> KnowledgeBuilder {
        KnowledgeBuilder::new(Box::new(index))
    }

    /// Adds a document in place of any with the same tenant and id. The old one is found until the
    /// new one is whole, and stays if this fails. A blank document only removes the old one.
    pub fn add(&self, document: &Document) -> Result<()> {
        self.add_all(slice::from_ref(document), |_| {})
    }

    /// [Adds](Self::add) documents one by one, and reports after each batch of passages.
    ///
    /// All are checked first. If the embedder or the index fails later, the error names the
    /// document, and those before it stay added.
    pub fn add_all(
        &self,
        documents: &[Document],
        mut report: impl FnMut(Progress<'_>),
    ) -> Result<()> {
        let keys = distinct_keys(documents)?;
        let passages = documents.iter().map(|document| self.passages(document));
        let passages = passages.collect::<Result<Vec<_>>>()?;
        let mut progress = Progress {
            document: "",
            done: 0,
            total: passages.iter().map(Vec::len).sum(),
        };
        for ((document, key), passages) in documents.iter().zip(&keys).zip(&passages) {
            progress.document = document.id();
            let texts: Vec<&str> = passages.iter().map(AsRef::as_ref).collect();
            let stored = self.store(document, key, &texts, &mut |count| {
                progress.done += count;
                report(progress);
            });
            stored.map_err(|cause| not_added(document, cause))?;
        }
        Ok(())
    }

    /// Removes a document, and tells whether it was there. Give its id, or a [`Key`] if it has a
    /// tenant.
    pub fn remove(&self, key: impl Into<Key>) -> Result<bool> {
        let key = key.into();
        let could_be_stored = !key.tenant().contains('\0') && !key.id().contains('\0');
        Ok(could_be_stored && self.0.index.remove(&key)?)
    }

    /// The keys of a tenant's documents, in order. `""` stands for no tenant.
    pub fn list(&self, tenant: &str) -> Result<Vec<Key>> {
        if tenant.contains('\0') {
            return Ok(Vec::new());
        }
        let mut ids = self.0.index.list(tenant)?;
        ids.sort_unstable();
        Ok(ids.into_iter().map(|id| Key::new(tenant, id)).collect())
    }

    /// The passages that `document` would be stored as. Use it to tune their size.
    pub fn passages<'a>(&self, document: &'a Document) -> Result<Vec<Cow<'a, str>>> {
        match document.body() {
            Body::Passages(passages) => Ok(passages.iter().map(Cow::from).collect()),
            #[cfg(feature = "ingest")]
            Body::Text(text) => self.0.splitter.text(text),
            #[cfg(feature = "ingest")]
            Body::Markdown(text) => self.0.splitter.markdown(text),
        }
    }

    fn store(
        &self,
        document: &Document,
        key: &Key,
        texts: &[&str],
        advance: &mut dyn FnMut(usize),
    ) -> Result<()> {
        if texts.is_empty() {
            return self.0.index.remove(key).map(drop);
        }
        let (fingerprint, vectors) = match &self.0.embedder {
            Some(embedder) => embed_passages(embedder, texts, advance)?,
            None => (Fingerprint::NONE, Vec::new()),
        };
        self.0.index.replace(&Entry {
            key,
            metadata: document.metadata(),
            fingerprint: &fingerprint,
            texts,
            vectors: &vectors,
        })?;
        if vectors.is_empty() {
            advance(texts.len());
        }
        Ok(())
    }
}

/// How far [`Knowledge::add_all`] has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress<'a> {
    document: &'a str,
    done: usize,
    total: usize,
}

impl<'a> Progress<'a> {
    /// The id of the document in hand.
    pub fn document(self) -> &'a str {
        self.document
    }

    /// How many passages are done, over all the documents.
    pub fn done(self) -> usize {
        self.done
    }

    /// How many passages there are.
    pub fn total(self) -> usize {
        self.total
    }
}

fn distinct_keys(documents: &[Document]) -> Result<Vec<Key>> {
    let keys = documents.iter().map(Document::checked_key);
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let mut seen = HashSet::new();
    if let Some(key) = keys.iter().find(|key| !seen.insert(*key)) {
        return Err(invalid(format_args!(
            "two documents have the id {:?}, so one would replace the other",
            key.id()
        )));
    }
    Ok(keys)
}

fn embed_passages(
    embedder: &dyn Embedder,
    texts: &[&str],
    advance: &mut dyn FnMut(usize),
) -> Result<(Fingerprint, Vec<Vec<f32>>)> {
    let name = embedder.name();
    let malformed = |what| Error::new(ErrorKind::Malformed, format_args!("{name} gave {what}"));
    let mut vectors = Vec::with_capacity(texts.len());
    for batch in texts.chunks(BATCH) {
        for vector in embed(embedder, Purpose::Document, batch)? {
            vectors.push(to_unit(vector).ok_or_else(|| malformed("a vector of zeros"))?);
        }
        advance(batch.len());
    }
    let dimensions = vectors.first().map_or(0, Vec::len);
    if vectors.iter().any(|vector| vector.len() != dimensions) {
        return Err(malformed("vectors of unequal length"));
    }
    Ok((Fingerprint::new(name, dimensions), vectors))
}

/// The vector at length 1, unless it has no direction.
pub(crate) fn to_unit(mut vector: Vec<f32>) -> Option<Vec<f32>> {
    let squares = vector.iter().map(|&x| f64::from(x).powi(2));
    let length = Some(squares.sum::<f64>().sqrt()).filter(|&length| length > 0.0)?;
    for x in &mut vector {
        *x = (f64::from(*x) / length) as f32;
    }
    Some(vector)
}

/// Names the document, and keeps what a caller needs to decide on trying again.
fn not_added(document: &Document, cause: Error) -> Error {
    let message = format_args!("{:?} was not added: {cause}", document.id());
    let mut error = Error::new(cause.kind(), message);
    if let Some(status) = cause.status() {
        error = error.with_status(status);
    }
    if let Some(wait) = cause.retry_after() {
        error = error.with_retry_after(wait);
    }
    if let Some(id) = cause.request_id() {
        error = error.with_request_id(id);
    }
    // Where the cause is only its message, chaining it would print that twice.
    match std::error::Error::source(&cause) {
        Some(_) => error.with_source(cause),
        None => error,
    }
}
