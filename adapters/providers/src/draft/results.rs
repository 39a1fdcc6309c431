//! A tool's result, which may have media beside its text.
//!
//! The tool has run by now, so media that a model cannot take must not fail the request. A note
//! takes its place.

use bespeak::message::{Media, MessageRef, ToolResult};

use super::media::kind_in_words;
use super::{Content, Draft, is_blank};
use crate::Capability;
use crate::capability::Set;
use crate::json::Writer;

/// Whether a format can send some content to a model with these capabilities.
type Takes = fn(&Content<'_>, Set) -> bool;

#[derive(Clone, Copy)]
pub(crate) struct ToolOutput<'a> {
    pub(crate) result: ToolResult<'a>,
    message: MessageRef<'a>,
    capabilities: Set,
    takes: Takes,
}

impl<'a> ToolOutput<'a> {
    /// Nothing, unless `message` is a tool's.
    pub(crate) fn of(draft: &Draft<'_>, message: MessageRef<'a>, takes: Takes) -> Option<Self> {
        Some(ToolOutput {
            result: message.tool_result()?,
            message,
            capabilities: draft.plan.capabilities,
            takes,
        })
    }

    /// The media that can be sent.
    pub(crate) fn media(self) -> impl Iterator<Item = Content<'a>> {
        (self.message.media()).filter_map(move |media| self.taken(media))
    }

    pub(crate) fn has_media(self) -> bool {
        self.media().next().is_some()
    }

    pub(crate) fn has_text(self) -> bool {
        !is_blank(self.result.text()) || self.message.media().count() > self.media().count()
    }

    /// Writes the text as a string, with a note for each piece of media that cannot be sent.
    pub(crate) fn write_text(self, out: &mut Writer<'_>) {
        out.raw("\"").escaped(self.result.text());
        for media in self.message.media() {
            if self.taken(media).is_none() {
                out.put("\\n[left out, since it cannot be shown to you: ");
                out.put(kind_in_words(media.kind()));
                out.put("]");
            }
        }
        out.put("\"");
    }

    /// Writes a string that says whose media follows, where that has to go in a user's message.
    pub(crate) fn write_caption(self, out: &mut Writer<'_>) {
        out.raw("\"From the result of the tool ");
        out.escaped(self.result.name());
        out.put(":\"");
    }

    fn taken(self, media: Media<'a>) -> Option<Content<'a>> {
        let content = Content::typed(media).filter(|it| (self.takes)(it, self.capabilities));
        content.filter(|_| self.capabilities.has(Capability::MediaFromTools))
    }
}
