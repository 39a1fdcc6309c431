//! Writes the conversation.

use bespeak::message::{Detail, MediaKind, MessageRef, Role};

use super::{CALLS, SIGNATURE, WITH_IDS};
use crate::draft::{Content, Draft};
use crate::json::Writer;

/// Google's stand-in for the signature of a call that another model made.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

/// The results of one round share a turn, and are in the order of their calls.
pub(super) fn write_all(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("contents").array();
    let mut messages = draft.conversation().peekable();
    let mut has_ids = false;
    while let Some(message) = messages.next() {
        let is_model = message.role() == Role::Assistant;
        let role = if is_model { "model" } else { "user" };
        out.object().field("role", role).key("parts").array();
        if is_model {
            has_ids = draft.state(message, CALLS) == Some(WITH_IDS);
            model(out, draft, message, has_ids);
        } else {
            user(out, message, has_ids);
        }
        while let Some(next) = messages.next_if(|next| next.role() == Role::Tool && !is_model) {
            user(out, next, has_ids);
        }
        out.end_array().end_object();
    }
    out.end_array();
}

fn user(out: &mut Writer<'_>, message: MessageRef<'_>, has_ids: bool) {
    if let Some(result) = message.tool_result() {
        out.object().key("functionResponse").object();
        if has_ids {
            out.field("id", result.id());
        }
        out.key("name").name(result.name()).key("response").object();
        let key = if result.is_error() { "error" } else { "output" };
        out.field(key, result.text());
        out.end_object().end_object().end_object();
        return;
    }
    for media in message.media() {
        let content = Content::of(media, out);
        attachment(out, &content);
    }
    if !message.text().is_empty() || message.name().is_some() || message.media().next().is_none() {
        out.object().key("text");
        out.text_with_speaker(message.name(), message.text())
            .end_object();
    }
}

fn attachment(out: &mut Writer<'_>, content: &Content<'_>) {
    out.object();
    match content.link() {
        Some(url) => {
            out.key("fileData").object().field("fileUri", url);
        }
        None => content.write_data(out.key("inlineData").object().key("data")),
    }
    if !content.mime_type.is_empty() {
        out.field("mimeType", content.mime_type);
    }
    out.end_object();

    let level = match content.detail {
        Detail::Low => "MEDIA_RESOLUTION_LOW",
        Detail::Medium => "MEDIA_RESOLUTION_MEDIUM",
        Detail::High => "MEDIA_RESOLUTION_HIGH",
        Detail::UltraHigh => "MEDIA_RESOLUTION_ULTRA_HIGH",
        _ => "",
    };
    if !level.is_empty() && content.kind != MediaKind::Audio {
        out.key("mediaResolution").object();
        out.field("level", level).end_object();
    }
    out.end_object();
}

fn model<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>, has_ids: bool) {
    if !message.text().is_empty() {
        out.object().field("text", message.text());
        let signatures = draft.states(message);
        let signatures = signatures.filter_map(|state| state.strip_prefix(SIGNATURE));
        if let Some(signature) = signatures.filter(|data| !data.contains(' ')).last() {
            out.field("thoughtSignature", signature);
        }
        out.end_object();
    }
    let is_foreign = draft.state(message, CALLS).is_none();
    for (position, call) in message.tool_calls().enumerate() {
        out.object().key("functionCall").object();
        if has_ids {
            out.field("id", call.id());
        }
        out.key("name").name(call.name());
        out.key("args").arguments_object(call).end_object();
        let stand_in = (is_foreign && position == 0).then_some(FOREIGN_SIGNATURE);
        if let Some(signature) = draft.call_state(message, SIGNATURE, position).or(stand_in) {
            out.field("thoughtSignature", signature);
        }
        out.end_object();
    }
}
