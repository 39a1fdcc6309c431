//! Turning blocks of content into the text and media that a model takes.

use std::prelude::rust_2024::*;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use bespeak::Limits;
use bespeak::message::{Media, MediaKind};

use crate::json::Json;

/// The members that the protocol gives a tool's result.
const MEMBERS: [&str; 5] = [
    "content",
    "structuredContent",
    "isError",
    "resultType",
    "_meta",
];

#[derive(Default)]
pub(super) struct Content {
    texts: Vec<String>,
    media: Vec<(MediaKind, String, Vec<u8>)>,
}

impl Content {
    /// The content of a tool's result.
    pub(super) fn of_result(result: Json<'_>) -> Self {
        let (blocks, structured) = (result.get("content"), result.get("structuredContent"));
        let mut content = Self::default();
        if !blocks.is_null() {
            content.add(blocks);
        }
        if !structured.is_null() && !content.repeats(structured, blocks) {
            content.texts.push(structured.raw().into());
        }
        let is_known = |key: Json<'_>| MEMBERS.iter().any(|member| key.is(member));
        let is_empty = content.texts.iter().all(String::is_empty) && content.media.is_empty();
        if is_empty && !result.members().all(|(key, _)| is_known(key)) {
            content.texts = vec![result.raw().into()];
        }
        for text in &mut content.texts {
            if let Some(marked) = with_lasting_cut_mark(text) {
                *text = marked;
            }
        }
        content
    }

    pub(super) fn text(&self) -> String {
        self.texts.join("\n")
    }

    pub(super) fn media(&self) -> impl Iterator<Item = Media<'_>> {
        let media = self.media.iter();
        media.map(|(kind, mime_type, bytes)| Media::bytes(*kind, mime_type, bytes))
    }

    /// What cannot be shown leaves a note, so that the model knows that there was something. What is
    /// no block is taken as it is.
    pub(super) fn add(&mut self, block: Json<'_>) {
        let (kind, resource) = (block.get("type"), block.get("resource"));
        if block.is_array() {
            block.items().for_each(|block| self.add(block));
        } else if let Some(text) = block
            .string()
            .or_else(|| block.get("text").string())
            .or_else(|| resource.get("text").string())
        {
            self.texts.push(text);
        } else if kind.is("image") || kind.is("audio") {
            self.add_bytes(block, "data");
        } else if kind.is("resource") {
            self.add_bytes(resource, "blob");
        } else if kind.is("resource_link") {
            let facts = ["uri", "name", "description"].map(|key| block.get(key).string());
            let facts: Vec<_> = facts.into_iter().flatten().collect();
            self.texts.push(format!("[resource: {}]", facts.join(", ")));
        } else if kind.is_null() || kind.is("text") {
            self.texts.push(block.raw().into());
        } else {
            self.texts
                .push(format!("[left out: content of the type {}]", kind.raw()));
        }
    }

    fn add_bytes(&mut self, holder: Json<'_>, key: &str) {
        let mime_type = holder.get("mimeType").string();
        let mime_type = mime_type.unwrap_or_else(|| "application/octet-stream".into());
        let Some(bytes) = decode(holder.get(key)) else {
            return self
                .texts
                .push(format!("[left out: {mime_type} that is not valid base64]"));
        };
        let kind = match mime_type.split_once('/') {
            Some(("image", "png" | "jpeg" | "gif" | "webp")) => MediaKind::Image,
            Some(("audio", _)) => MediaKind::Audio,
            Some(("video", _)) => MediaKind::Video,
            Some(("application", "pdf")) => MediaKind::Pdf,
            Some(("text", _) | ("application", "json") | ("image", "svg+xml")) => {
                return self
                    .texts
                    .push(String::from_utf8_lossy(&bytes).into_owned());
            }
            _ => {
                let place = holder
                    .get("uri")
                    .string()
                    .map_or(String::new(), |uri| format!(" at {uri}"));
                return self.texts.push(format!(
                    "[left out: {} bytes of {mime_type}{place}]",
                    bytes.len()
                ));
            }
        };
        self.media.push((kind, mime_type, bytes));
    }

    /// Servers should repeat structured content in the blocks. Some put only a summary there.
    fn repeats(&self, structured: Json<'_>, blocks: Json<'_>) -> bool {
        /// Looking for every value would take quadratic time.
        const SAMPLES: usize = 32;
        let is_json = |text: &String| {
            Json::parse(text, 128).is_some_and(|json| json.is_object() || json.is_array())
        };
        if self.texts.iter().any(is_json) {
            return true;
        }
        let (mut pending, mut samples) = (vec![structured], 0);
        while let Some(value) = pending.pop().filter(|_| samples < SAMPLES) {
            pending.extend(value.items().chain(value.members().map(|(_, value)| value)));
            if !value.is_object() && !value.is_array() {
                samples += 1;
                let written = value
                    .chars()
                    .map_or(value.raw(), |chars| chars.as_written());
                if !blocks.raw().contains(written) {
                    return false;
                }
            }
        }
        blocks.items().next().is_some()
    }
}

/// A bespeak server ends a text that it has cut with a mark, which lies just beyond its limit. A service
/// with the same limit would cut that mark off, and count only it as missing. So room is made for it,
/// and the whole size goes in front, where it also outlasts a lower limit.
fn with_lasting_cut_mark(text: &str) -> Option<String> {
    /// Enough for both notes, with the longest numbers.
    const NOTES_LEN: usize = 128;
    let (kept, cut) = text.strip_suffix(" more bytes]")?.rsplit_once("\n[cut: ")?;
    let size = kept.len().checked_add(cut.parse().ok()?)?;
    let room = kept.len().max(Limits::new().tool_result_bytes()) - NOTES_LEN;
    let kept = kept.get(..kept.floor_char_boundary(room))?;
    let cut = size - kept.len();
    Some(format!(
        "[the start of {size} bytes]\n{kept}\n[cut: {cut} more bytes]"
    ))
}

pub(super) fn decode(base64: Json<'_>) -> Option<Vec<u8>> {
    // Some encoders break their lines.
    let text: String = base64
        .chars()?
        .filter(|character| !character.is_whitespace())
        .collect();
    STANDARD_PAD_INDIFFERENT.decode(text).ok()
}
