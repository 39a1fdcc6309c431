use bespeak::Result;

use crate::filter::{check_label, check_tenant};
use crate::{Key, Metadata, invalid};

/// A text to be found, with the id that it is cited, replaced and removed by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Document {
    id: String,
    tenant: Option<String>,
    metadata: Metadata,
    body: Body,
    warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Body {
    Passages(Vec<String>),
    #[cfg(feature = "ingest")]
    Text(String),
    #[cfg(feature = "ingest")]
    Markdown {
        /// Stands above every heading.
        title: Option<String>,
        text: String,
    },
    /// Markdown, in pages that no passage crosses.
    #[cfg(feature = "ingest")]
    Pages(Vec<String>),
}

impl Document {
    /// A document that you have split yourself. Blank passages are left out.
    pub fn from_passages(
        id: impl Into<String>,
        passages: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let passages = passages.into_iter().map(Into::<String>::into);
        let passages = passages.filter(|passage| !passage.trim().is_empty());
        Self::new(id.into(), Body::Passages(passages.collect()))
    }

    pub(crate) fn new(id: String, body: Body) -> Self {
        Self {
            id,
            tenant: None,
            metadata: Metadata::new(),
            body,
            warnings: Vec::new(),
        }
    }

    /// Gives it another id, such as a URL in place of a file's path.
    #[must_use]
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.id = id.into();
        self
    }

    /// Makes it one tenant's. Only a [`Filter`](crate::Filter) that names the tenant finds it, and
    /// only a document of that tenant replaces it.
    #[must_use]
    pub fn with_tenant(mut self, tenant: impl Into<String>) -> Self {
        self.tenant = Some(tenant.into());
        self
    }

    /// Adds a label for filters to ask for. Labels are no part of a document's identity, so use
    /// [`with_tenant`](Self::with_tenant) to say whose it is.
    #[must_use]
    pub fn with_metadata(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.metadata.insert(key.into(), value.into());
        self
    }

    /// Notes a part of the file that could not be read, for a reader that gives the rest.
    #[must_use]
    pub fn with_warning(mut self, warning: impl Into<String>) -> Self {
        self.warnings.push(warning.into());
        self
    }

    /// The id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tenant, if it has one.
    pub fn tenant(&self) -> Option<&str> {
        self.tenant.as_deref()
    }

    /// The labels.
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// What its file holds and it does not, such as "page 3 is a picture without text".
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    pub(crate) fn body(&self) -> &Body {
        &self.body
    }

    /// Its key, if every index can store it.
    pub(crate) fn checked_key(&self) -> Result<Key> {
        self.check()
            .map_err(|fault| invalid(format_args!("the document {:?}: {fault}", self.id)))?;
        Ok(Key::new(self.tenant().unwrap_or_default(), &self.id))
    }

    fn check(&self) -> Result<(), &'static str> {
        let texts = match &self.body {
            Body::Passages(passages) => passages.as_slice(),
            #[cfg(feature = "ingest")]
            Body::Text(text) | Body::Markdown { text, .. } => std::slice::from_ref(text),
            #[cfg(feature = "ingest")]
            Body::Pages(pages) => pages,
        };
        if self.id.is_empty() || self.id.contains('\0') {
            return Err("an id must not be empty or hold a NUL");
        }
        if texts.iter().any(|text| text.contains('\0')) {
            return Err("the text holds a NUL; is it binary data, or UTF-16 read as UTF-8?");
        }
        self.tenant().map_or(Ok(()), check_tenant)?;
        let mut labels = self.metadata.iter();
        labels.try_for_each(|(key, value)| check_label(key, [value]))
    }
}
