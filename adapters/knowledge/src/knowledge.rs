//! The handle, and what changes the index.

use std::borrow::Cow;
use std::collections::HashSet;
use std::slice;
use std::sync::Arc;

use bespeak::{Error, Result};

use crate::builder::Settings;
use crate::document::Body;
use crate::index::{Entry, Fingerprint, Stored};
use crate::vectors::embed_passages;
use crate::{Document, Index, Key, KnowledgeBuilder, Metadata, invalid};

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
        let splits = documents.iter().map(|document| self.split(document));
        let splits = splits.collect::<Result<Vec<_>>>()?;
        let mut progress = Progress {
            document: "",
            done: 0,
            total: splits.iter().map(|split| split.passages.len()).sum(),
        };
        for ((document, key), split) in documents.iter().zip(&keys).zip(&splits) {
            progress.document = document.id();
            let stored = self.store(key, split, None, &mut |count| {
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
        Ok(self.split(document)?.passages)
    }

    pub(crate) fn split<'a>(&self, document: &'a Document) -> Result<Split<'a>> {
        let metadata = Cow::Borrowed(document.metadata());
        let passages = match document.body() {
            Body::Passages(passages) => passages.iter().map(Cow::from).collect(),
            #[cfg(feature = "ingest")]
            Body::Text(text) => self.0.splitter.text(text)?,
            #[cfg(feature = "ingest")]
            Body::Markdown { title, text } => self.0.splitter.markdown(title.as_deref(), text)?,
            #[cfg(feature = "ingest")]
            Body::Pages(pages) => {
                let pages = self.0.splitter.pages(pages)?;
                let counts = pages.iter().map(Vec::len);
                return Ok(Split {
                    metadata: Cow::Owned(crate::pages::record(&metadata, counts)),
                    passages: pages.into_iter().flatten().collect(),
                });
            }
        };
        Ok(Split { passages, metadata })
    }

    /// A passage that `previous` has too keeps its vector.
    pub(crate) fn store(
        &self,
        key: &Key,
        split: &Split<'_>,
        previous: Option<&Stored>,
        advance: &mut dyn FnMut(usize),
    ) -> Result<()> {
        let texts: Vec<&str> = split.passages.iter().map(AsRef::as_ref).collect();
        if texts.is_empty() {
            return self.0.index.remove(key).map(drop);
        }
        let (fingerprint, vectors) = match &self.0.embedder {
            Some(embedder) => embed_passages(embedder, &texts, previous, advance)?,
            None => (Fingerprint::NONE, Vec::new()),
        };
        self.0.index.replace(&Entry {
            key,
            metadata: &split.metadata,
            fingerprint: &fingerprint,
            texts: &texts,
            vectors: &vectors,
        })?;
        if vectors.is_empty() {
            advance(texts.len());
        }
        Ok(())
    }
}

/// A document as an index holds it, but for the vectors.
pub(crate) struct Split<'a> {
    pub(crate) passages: Vec<Cow<'a, str>>,
    pub(crate) metadata: Cow<'a, Metadata>,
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

/// Names the document, and keeps what a caller needs to decide on trying again.
pub(crate) fn not_added(document: &Document, cause: Error) -> Error {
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
