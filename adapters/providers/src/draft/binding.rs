//! Tells which reasoning state is still valid, for a model that binds it to what came before.
//!
//! Claude signs each thinking block together with the system message, the tools, the earlier
//! messages and the block before it, and refuses a request in which any of those has changed. They
//! change all the time: a window slides, passages and instructions are not stored, and each method
//! has its own tools. So a reply is stored with a hash of all that it followed, and its state goes
//! back only after the very same. That depends on the request alone, and not on who changed it.

use core::fmt::{self, Write};

use bespeak::message::{MediaSource, MessageRef};
use bespeak::schema::{Dialect, SchemaRef};
use bespeak_syntax::{OrBug, fnv};

use super::Draft;
use crate::Capability;

/// The kind of state that holds a [`Binding`].
pub(crate) const BOUND: &str = "bound:";

/// The hash of all that a reply followed, as it is stored.
#[derive(Clone, Copy)]
pub(crate) struct Binding([u8; 8]);

impl Binding {
    pub(crate) fn as_str(&self) -> &str {
        str::from_utf8(&self.0).or_bug()
    }
}

/// Follows the [conversation](Draft::conversation) of a request, one message at a time.
pub(crate) struct Prefix<'d, 'a> {
    draft: &'d Draft<'a>,
    /// Of everything so far. There is none for a model that takes any state back.
    hash: Option<Hash>,
}

impl<'d, 'a> Prefix<'d, 'a> {
    /// `in_words` is the schema that the format adds to the system message, if any.
    pub(crate) fn new(draft: &'d Draft<'a>, in_words: Option<SchemaRef<'_>>) -> Self {
        let hash = (!draft.plan.has(Capability::ThinkingAfterEdits)).then(|| {
            let mut hash = Hash(1);
            // These change how the same tools and messages are written.
            let has_tool_media = draft.plan.has(Capability::MediaFromTools);
            hash.add([draft.provider.quirks.strict_tools, has_tool_media].map(u8::from));
            draft.system_texts().for_each(|text| hash.add(text));
            in_words
                .into_iter()
                .for_each(|schema| hash.schema(draft, schema));
            for tool in draft.request.tools() {
                hash.add(tool.name());
                hash.add(tool.description());
                hash.schema(draft, tool.parameters());
            }
            hash
        });
        Prefix { draft, hash }
    }

    /// Moves past `message`, and tells whether its state may be sent.
    pub(crate) fn admits(&mut self, message: MessageRef<'a>) -> bool {
        let Some(hash) = &mut self.hash else {
            return true;
        };
        let is_valid = self.draft.state(message, BOUND) == Some(hash.binding().as_str());
        if is_valid {
            // A block that comes back after it was left out spoils those that were made meanwhile.
            self.draft.states(message).for_each(|state| hash.add(state));
        }
        hash.message(message);
        is_valid
    }

    /// What the reply to the whole request is bound to.
    pub(crate) fn into_binding(mut self) -> Option<Binding> {
        self.hash.as_ref()?;
        for message in self.draft.conversation() {
            self.admits(message);
        }
        self.hash.map(|hash| hash.binding())
    }
}

struct Hash(u32);

impl Hash {
    /// The length marks where one piece ends. It is 32 bits so that a store can move to any machine.
    fn add(&mut self, piece: impl AsRef<[u8]>) {
        let bytes = piece.as_ref();
        self.0 = fnv(fnv(self.0, bytes), &(bytes.len() as u32).to_le_bytes());
    }

    fn schema(&mut self, draft: &Draft<'_>, schema: SchemaRef<'_>) {
        // A schema that cannot be written fails the request when that is written.
        let _ = write!(
            self,
            "{}",
            draft.request.json_schema(schema, Dialect::new())
        );
    }

    fn message(&mut self, message: MessageRef<'_>) {
        self.add(message.role().as_str());
        self.add(message.name().unwrap_or(""));
        self.add(message.text());
        for media in message.media() {
            self.add(media.mime_type().unwrap_or(""));
            match media.source() {
                MediaSource::Url(url) => self.add(url),
                MediaSource::Bytes(bytes) => self.add(bytes),
                _ => {}
            }
        }
        for call in message.tool_calls() {
            for piece in [call.id(), call.name(), call.arguments()] {
                self.add(piece);
            }
        }
        if let Some(result) = message.tool_result() {
            self.add(result.id());
            self.add(result.text());
            self.add([u8::from(result.is_error())]);
        }
    }

    fn binding(&self) -> Binding {
        let letter = |place: usize| b'a' + (self.0 >> (4 * place) & 15) as u8;
        Binding(core::array::from_fn(letter))
    }
}

impl Write for Hash {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 = fnv(self.0, text.as_bytes());
        Ok(())
    }
}
