//! Writes the conversation.

use bespeak::message::{Detail, MediaKind, MessageRef, Role};

use super::{CALLS, SIGNATURE, WITH_IDS};
use crate::Capability;
use crate::draft::{Content, Draft, ToolOutput, text_or_stand_in};
use crate::json::Writer;

/// Google's stand-in for the signature of a call that another model made.
const FOREIGN_SIGNATURE: &str = "skip_thought_signature_validator";

/// The results of one round share a turn, and are in the order of their calls.
pub(super) fn write_all(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("contents").array();
    let mut messages = draft.conversation().peekable();
    let mut has_ids = false;
    while let Some(&message) = messages.peek() {
        if message.role() == Role::Tool {
            let outputs = messages
                .clone()
                .map_while(|it| ToolOutput::of(draft, it, |_, _| true));
            round(out, draft, outputs, has_ids);
            while messages.next_if(|next| next.role() == Role::Tool).is_some() {}
            continue;
        }
        messages.next();
        if message.role() == Role::Assistant {
            has_ids = draft.state(message, CALLS) == Some(WITH_IDS);
            model(open_turn(out, "model"), draft, message, has_ids);
        } else {
            user(open_turn(out, "user"), message);
        }
        out.end_array().end_object();
    }
    out.end_array();
}

fn open_turn<'w, 'a>(out: &'w mut Writer<'a>, role: &str) -> &'w mut Writer<'a> {
    out.object().field("role", role).key("parts").array()
}

/// Writes a turn with the results, and another with any media that cannot be inside them.
fn round<'a>(
    out: &mut Writer<'_>,
    draft: &Draft<'_>,
    outputs: impl Iterator<Item = ToolOutput<'a>> + Clone,
    has_ids: bool,
) {
    let fits_inside = |content: &Content<'_>| {
        let is_listed = matches!(
            content.mime_type,
            "image/png" | "image/jpeg" | "image/webp" | "application/pdf"
        );
        is_listed && content.link().is_none() && draft.plan.has(Capability::MediaInsideResults)
    };
    open_turn(out, "user");
    for output in outputs.clone() {
        function_response(out, output, has_ids, output.media().filter(fits_inside));
    }
    out.end_array().end_object();

    let outside = |output: ToolOutput<'a>| output.media().filter(|content| !fits_inside(content));
    let mut outputs = outputs
        .filter(|&output| outside(output).next().is_some())
        .peekable();
    if outputs.peek().is_some() {
        open_turn(out, "user");
        for output in outputs {
            output.write_caption(out.object().key("text"));
            out.end_object();
            outside(output).for_each(|content| attachment(out, &content));
        }
        out.end_array().end_object();
    }
}

fn function_response<'a>(
    out: &mut Writer<'_>,
    output: ToolOutput<'_>,
    has_ids: bool,
    media: impl Iterator<Item = Content<'a>>,
) {
    let result = output.result;
    out.object().key("functionResponse").object();
    if has_ids {
        out.field("id", result.id());
    }
    out.key("name").name(result.name()).key("response").object();
    output.write_text(out.key(if result.is_error() { "error" } else { "output" }));
    out.end_object();
    let mut media = media.peekable();
    if media.peek().is_some() {
        out.key("parts").array();
        for content in media {
            content.write_data(out.object().key("inlineData").object().key("data"));
            out.field("mimeType", content.mime_type)
                .end_object()
                .end_object();
        }
        out.end_array();
    }
    out.end_object().end_object();
}

fn user(out: &mut Writer<'_>, message: MessageRef<'_>) {
    for media in message.media() {
        if let Some(content) = Content::of(media, out) {
            attachment(out, &content);
        }
    }
    if !message.text().is_empty() || message.name().is_some() || message.media().next().is_none() {
        out.object().key("text");
        out.text_with_speaker(message.name(), text_or_stand_in(message))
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
