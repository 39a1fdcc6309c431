use core::fmt;

use super::{MetadataField, Usage};
use crate::message::{MessageRef, Role};
use crate::text::{as_text, non_empty};
use crate::transcript::record::{Records, tag};

/// Why the model stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FinishReason {
    /// It was done.
    #[default]
    Stop,
    /// It waits for tool results.
    ToolCalls,
    /// It hit the token limit, so the reply is incomplete.
    Length,
    /// The provider's filter stopped it.
    ContentFilter,
    /// It declined to answer.
    Refusal,
    /// A reason that bespeak does not know.
    Other,
}

/// What is known of a reply, apart from its records.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Summary {
    pub(crate) usage: Usage,
    pub(crate) finish_reason: FinishReason,
    pub(crate) created: Option<u64>,
}

/// A model's complete reply, borrowed.
#[derive(Clone, Copy, Debug)]
pub struct ResponseRef<'a> {
    message: MessageRef<'a>,
    metadata: Metadata<'a>,
    summary: Summary,
}

impl<'a> ResponseRef<'a> {
    /// `records` start with the reply's message, which its metadata may follow.
    pub(crate) fn new(records: &'a [u8], summary: Summary) -> Self {
        let mut records = Records(records);
        let message = MessageRef::new(Role::Assistant, records.next_bytes());
        let labels = records.next().filter(|record| record.tag == tag::METADATA);
        let metadata = Metadata {
            fields: labels.map_or(&[], |record| record.body),
            created: summary.created,
        };
        Self {
            message,
            metadata,
            summary,
        }
    }

    /// What the model said.
    pub fn message(self) -> MessageRef<'a> {
        self.message
    }

    /// Tokens used by this one request.
    pub fn usage(self) -> Usage {
        self.summary.usage
    }

    /// Why the model stopped.
    pub fn finish_reason(self) -> FinishReason {
        self.summary.finish_reason
    }

    /// The provider's labels for the reply.
    pub fn metadata(self) -> Metadata<'a> {
        self.metadata
    }
}

/// The provider's labels for a reply.
#[derive(Clone, Copy)]
pub struct Metadata<'a> {
    fields: &'a [u8],
    created: Option<u64>,
}

impl<'a> Metadata<'a> {
    /// The reply's id.
    pub fn id(self) -> Option<&'a str> {
        self.field(MetadataField::Id)
    }

    /// The model that answered, often more exact than the name that was asked for.
    pub fn model(self) -> Option<&'a str> {
        self.field(MetadataField::Model)
    }

    /// When the reply was made, in seconds since 1970.
    pub fn created(self) -> Option<u64> {
        self.created
    }

    /// The tier of service that it was billed at.
    pub fn service_tier(self) -> Option<&'a str> {
        self.field(MetadataField::ServiceTier)
    }

    /// What identifies the provider's configuration.
    pub fn fingerprint(self) -> Option<&'a str> {
        self.field(MetadataField::Fingerprint)
    }

    fn field(self, field: MetadataField) -> Option<&'a str> {
        non_empty(as_text(Records(self.fields).nth(field as usize)?.body))
    }
}

impl fmt::Debug for Metadata<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Metadata")
            .field("id", &self.id())
            .field("model", &self.model())
            .field("created", &self.created)
            .field("service_tier", &self.service_tier())
            .field("fingerprint", &self.fingerprint())
            .finish()
    }
}

/// [`Metadata`], owned.
#[cfg(feature = "alloc")]
#[derive(Clone, Default)]
pub(crate) struct OwnedMetadata(alloc::vec::Vec<u8>, Option<u64>);

#[cfg(feature = "alloc")]
impl OwnedMetadata {
    pub(crate) fn new(metadata: Metadata<'_>) -> Self {
        Self(metadata.fields.into(), metadata.created)
    }

    /// `labels` are in the order of [`MetadataField`], and empty where there is none.
    pub(crate) fn of_labels(labels: [&str; 4], created: Option<u64>) -> Self {
        let mut fields = alloc::vec::Vec::new();
        for label in labels {
            fields.extend(crate::transcript::record::header(tag::FIELD, label.len()));
            fields.extend(label.as_bytes());
        }
        Self(fields, created)
    }

    pub(crate) fn view(&self) -> Metadata<'_> {
        Metadata {
            fields: &self.0,
            created: self.1,
        }
    }
}

#[cfg(feature = "alloc")]
impl fmt::Debug for OwnedMetadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}
