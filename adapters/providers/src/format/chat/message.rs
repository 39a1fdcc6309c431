//! Writes one message.

use bespeak::message::{MediaKind, MessageRef, Role};
use bespeak_syntax::OrBug;

use super::request::{Replay, open_function, role};
use super::{EXTRA_CONTENT, REASONING_KEY, THINKING_PART};
use crate::Capability;
use crate::capability::Set;
use crate::draft::{Content, Draft, ToolOutput};
use crate::json::{self, Writer};

pub(super) fn write<'a>(
    out: &mut Writer<'_>,
    draft: &Draft<'a>,
    message: MessageRef<'a>,
    replay: Replay<'_, 'a>,
) {
    out.object().key("role").word(role(draft, message));
    match message.role() {
        Role::User => user(out, message, draft.plan.capabilities),
        Role::Assistant => {
            assistant(out, draft, message);
            replay(out, message);
        }
        _ => match ToolOutput::of(draft, message, takes) {
            Some(output) => {
                let ids = draft.provider.preset.ids;
                out.key("tool_call_id").call_id(output.result.id(), ids);
                output.write_text(out.key("content"));
            }
            None => _ = out.field("content", message.text()),
        },
    }
    out.end_object();
}

fn user(out: &mut Writer<'_>, message: MessageRef<'_>, capabilities: Set) {
    let mut speaker = message.name().filter(|name| !name.is_empty());
    // The field is for ASCII, so a name such as 李明 goes into the text.
    let fits = |name: &mut &str| {
        capabilities.has(Capability::Names) && name.bytes().all(|byte| byte < 0x80)
    };
    if let Some(name) = speaker.take_if(fits) {
        out.key("name").name(name);
    }
    out.key("content");
    if message.media().next().is_none() {
        out.text_with_speaker(speaker, message.text());
        return;
    }
    out.array();
    if speaker.is_some() || !message.text().is_empty() {
        out.object().field("type", "text").key("text");
        out.text_with_speaker(speaker, message.text()).end_object();
    }
    for media in message.media() {
        match Content::of(media, out) {
            Some(content) if takes(&content, capabilities) => part(out, &content),
            Some(content) => content.refuse(out),
            None => {}
        }
    }
    out.end_array();
}

/// Writes the media of a tool's result as parts of a user's message, since only that can hold any.
pub(super) fn tool_media(out: &mut Writer<'_>, output: ToolOutput<'_>) {
    output.write_caption(out.object().field("type", "text").key("text"));
    out.end_object();
    for content in output.media() {
        part(out, &content);
    }
}

pub(super) fn takes(content: &Content<'_>, capabilities: Set) -> bool {
    capabilities.has(match content.kind {
        MediaKind::Image => Capability::Images,
        MediaKind::Audio if audio_format(content).is_none() => return false,
        MediaKind::Audio => Capability::Audio,
        MediaKind::Pdf if content.link().is_some() => Capability::PdfLinks,
        MediaKind::Pdf => Capability::Pdfs,
        _ => Capability::Video,
    })
}

fn audio_format(content: &Content<'_>) -> Option<&'static str> {
    match content.mime_type.strip_prefix("audio/")? {
        _ if content.link().is_some() => None,
        "wav" | "x-wav" | "wave" => Some("wav"),
        "mpeg" | "mp3" => Some("mp3"),
        _ => None,
    }
}

/// Writes content that the server [`takes`].
fn part(out: &mut Writer<'_>, content: &Content<'_>) {
    let kind = match content.kind {
        MediaKind::Image => "image_url",
        MediaKind::Audio => "input_audio",
        MediaKind::Pdf => "file",
        _ => "video_url",
    };
    out.object().field("type", kind).key(kind).object();
    match content.kind {
        MediaKind::Audio => {
            content.write_data(
                out.field("format", audio_format(content).or_bug())
                    .key("data"),
            );
        }
        MediaKind::Pdf => content.write_url(out.field("filename", "document.pdf").key("file_data")),
        _ => content.write_url(out.key("url")),
    }
    if content.kind == MediaKind::Image && content.detail != Default::default() {
        out.field("detail", content.openai_detail());
    }
    out.end_object().end_object();
}

fn assistant<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>) {
    let preset = draft.provider.preset;
    let has_calls = message.tool_calls().next().is_some();
    if let Some(write_parts) = preset.thinking_parts.filter(|_| draft.plan.replays_fully)
        && let Some(thinking) = draft.state(message, THINKING_PART).and(message.reasoning())
    {
        write_parts(out, thinking, message.text());
    } else if has_calls && message.text().is_empty() {
        out.key("content").raw("null");
    } else {
        out.field("content", message.text());
    }
    match draft.state(message, REASONING_KEY).zip(message.reasoning()) {
        Some(("reasoning", reasoning)) => out.field("reasoning", reasoning),
        Some((_, reasoning)) => out.field("reasoning_content", reasoning),
        None if has_calls && preset.needs_reasoning => out.field("reasoning_content", ""),
        None => out,
    };
    if !has_calls {
        return;
    }
    out.key("tool_calls").array();
    for (position, call) in message.tool_calls().enumerate() {
        open_function(out).key("name").name(call.name());
        out.key("arguments").arguments_string(call).end_object();
        out.key("id").call_id(call.id(), preset.ids);
        let extra = draft.call_state(message, EXTRA_CONTENT, position);
        if let Some(extra) = extra.filter(|extra| json::is_valid(extra)) {
            out.key("extra_content").raw(extra);
        }
        out.end_object();
    }
    out.end_array();
}

pub(crate) fn thinking_parts(out: &mut Writer<'_>, thinking: &str, text: &str) {
    let text_part = |out: &mut Writer<'_>, text| {
        out.object().field("type", "text");
        out.field("text", text).end_object();
    };
    out.key("content").array();
    out.object().field("type", "thinking");
    text_part(out.key("thinking").array(), thinking);
    out.end_array().end_object();
    if !text.is_empty() {
        text_part(out, text);
    }
    out.end_array();
}
