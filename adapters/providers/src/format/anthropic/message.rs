//! Writes the conversation.

use bespeak::message::{MediaKind, MessageRef, Role};

use super::{REDACTED, SIGNATURE, THINKING};
use crate::draft::{Content, Draft, Ids, is_blank};
use crate::json::Writer;

/// Results go in a user's message, and all those of one round in the same one.
pub(super) fn write_all(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("messages").array();
    let mut messages = draft.conversation().peekable();
    while let Some(message) = messages.next() {
        let is_assistant = message.role() == Role::Assistant;
        let role = if is_assistant { "assistant" } else { "user" };
        out.object().field("role", role).key("content");
        // Some compatible servers hand a list of blocks to a chat template that expects a string.
        if is_only_text(draft, message) {
            out.text_with_speaker(message.name(), message.text())
                .end_object();
            continue;
        }
        out.array();
        if is_assistant {
            assistant(out, draft, message);
        } else {
            user(out, message);
        }
        while let Some(next) = messages.next_if(|next| next.role() == Role::Tool && !is_assistant) {
            user(out, next);
        }
        out.end_array().end_object();
    }
    out.end_array();
}

fn is_only_text<'a>(draft: &Draft<'a>, message: MessageRef<'a>) -> bool {
    message.role() != Role::Tool
        && message.media().next().is_none()
        && message.tool_calls().next().is_none()
        && draft.states(message).next().is_none()
}

fn user(out: &mut Writer<'_>, message: MessageRef<'_>) {
    if let Some(result) = message.tool_result() {
        out.object().field("type", "tool_result");
        out.key("tool_use_id").call_id(result.id(), Ids::Short);
        out.field("content", result.text());
        if result.is_error() {
            out.key("is_error").flag(true);
        }
        out.end_object();
        return;
    }
    for media in message.media() {
        let content = Content::of(media, out);
        attachment(out, &content);
    }
    if !is_blank(message.text()) || message.name().is_some() {
        out.object().field("type", "text").key("text");
        out.text_with_speaker(message.name(), message.text())
            .end_object();
    }
}

fn attachment(out: &mut Writer<'_>, content: &Content<'_>) {
    let is_readable = matches!(
        content.mime_type,
        "" | "image/jpeg" | "image/png" | "image/gif" | "image/webp"
    );
    let kind = match content.kind {
        MediaKind::Image if is_readable => "image",
        MediaKind::Pdf => "document",
        _ => return content.refuse(out),
    };
    out.object().field("type", kind).key("source").object();
    if let Some(url) = content.link() {
        out.field("type", "url").field("url", url);
    } else {
        out.field("type", "base64");
        content.write_data(out.field("media_type", content.mime_type).key("data"));
    }
    out.end_object().end_object();
}

fn assistant<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>) {
    let mut thinking = "";
    for state in draft.states(message) {
        if let Some(text) = state.strip_prefix(THINKING) {
            thinking = text;
        } else if let Some(signature) = state.strip_prefix(SIGNATURE) {
            out.object().field("type", "thinking");
            out.field("thinking", thinking);
            out.field("signature", signature).end_object();
        } else if let Some(data) = state.strip_prefix(REDACTED) {
            out.object().field("type", "redacted_thinking");
            out.field("data", data).end_object();
        }
    }
    if !is_blank(message.text()) {
        out.object().field("type", "text");
        out.field("text", message.text()).end_object();
    }
    for call in message.tool_calls() {
        out.object().field("type", "tool_use");
        out.key("id").call_id(call.id(), Ids::Short);
        out.key("name").name(call.name());
        out.key("input").arguments_object(call).end_object();
    }
}
