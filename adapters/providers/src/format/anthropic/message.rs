//! Writes the conversation.

use bespeak::message::{MediaKind, MessageRef, Part, Role, ToolCall};

use super::{REDACTED, SIGNATURE, THINKING, schema};
use crate::Capability;
use crate::draft::{Content, Draft, Ids, NO_TEXT, Prefix, ToolOutput, is_blank, text_or_stand_in};
use crate::json::Writer;

pub(super) fn prefix<'d, 'a>(draft: &'d Draft<'a>) -> Prefix<'d, 'a> {
    Prefix::new(draft, schema::in_words(draft))
}

/// Results go in a user's message, and all those of one round in the same one.
pub(super) fn write_all(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("messages").array();
    let mut prefix = prefix(draft);
    let mut messages = draft.conversation().peekable();
    while let Some(message) = messages.next() {
        let replays = prefix.admits(message) && draft.states(message).next().is_some();
        let is_assistant = message.role() == Role::Assistant;
        let role = if is_assistant { "assistant" } else { "user" };
        out.object().field("role", role).key("content");
        // Some compatible servers hand a list of blocks to a chat template that expects a string.
        if is_only_text(message) && !replays {
            out.text_with_speaker(message.name(), text_or_stand_in(message))
                .end_object();
            continue;
        }
        out.array();
        let round = core::iter::once(message).chain(messages.clone());
        let round = round.map_while(|it| output(draft, it));
        if is_assistant {
            assistant(out, draft, message, replays);
        } else {
            user(out, draft, message);
        }
        while let Some(next) = messages.next_if(|next| next.role() == Role::Tool && !is_assistant) {
            prefix.admits(next);
            user(out, draft, next);
        }
        round.for_each(|output| media_of_failure(out, output));
        out.end_array().end_object();
    }
    out.end_array();
}

fn output<'a>(draft: &Draft<'_>, message: MessageRef<'a>) -> Option<ToolOutput<'a>> {
    ToolOutput::of(draft, message, |content, _| block_type(content).is_some())
}

fn is_only_text(message: MessageRef<'_>) -> bool {
    message.role() != Role::Tool
        && message.media().next().is_none()
        && message.tool_calls().next().is_none()
}

fn user(out: &mut Writer<'_>, draft: &Draft<'_>, message: MessageRef<'_>) {
    if let Some(output) = output(draft, message) {
        return tool_result(out, output);
    }
    for media in message.media() {
        if let Some(content) = Content::of(media, out) {
            attachment(out, &content);
        }
    }
    if !is_blank(message.text()) || message.name().is_some() {
        out.object().field("type", "text").key("text");
        out.text_with_speaker(message.name(), message.text())
            .end_object();
    }
}

/// A result that is an error must have text, and nothing else.
fn tool_result(out: &mut Writer<'_>, output: ToolOutput<'_>) {
    out.object().field("type", "tool_result");
    out.key("tool_use_id")
        .call_id(output.result.id(), Ids::Short);
    out.key("content");
    let is_error = output.result.is_error();
    if is_error && !output.has_text() {
        out.string(NO_TEXT);
    } else if output.has_media() && !is_error {
        out.array();
        if output.has_text() {
            output.write_text(out.object().field("type", "text").key("text"));
            out.end_object();
        }
        output.media().for_each(|content| attachment(out, &content));
        out.end_array();
    } else {
        output.write_text(out);
    }
    if is_error {
        out.key("is_error").flag(true);
    }
    out.end_object();
}

/// Writes what an error could not hold. It must come after all the results of the round.
fn media_of_failure(out: &mut Writer<'_>, output: ToolOutput<'_>) {
    if output.result.is_error() && output.has_media() {
        output.write_caption(out.object().field("type", "text").key("text"));
        out.end_object();
        output.media().for_each(|content| attachment(out, &content));
    }
}

/// The type of block for `content`, if there is one.
fn block_type(content: &Content<'_>) -> Option<&'static str> {
    let is_readable = matches!(
        content.mime_type,
        "" | "image/jpeg" | "image/png" | "image/gif" | "image/webp"
    );
    match content.kind {
        MediaKind::Image if is_readable => Some("image"),
        MediaKind::Pdf => Some("document"),
        _ => None,
    }
}

fn attachment(out: &mut Writer<'_>, content: &Content<'_>) {
    let Some(kind) = block_type(content) else {
        return content.refuse(out);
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

/// Writes thinking, text and calls, in that order. A block that is bound to what came before it
/// keeps its place among the calls.
fn assistant<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>, replays: bool) {
    let keeps_places = !draft.plan.has(Capability::ThinkingAfterEdits);
    let mut text = Some(message.text()).filter(|text| !is_blank(text));
    let mut thinking = "";
    for part in message.parts() {
        match part {
            Part::State(state) if replays => {
                thinking_block(out, draft.own_data(state).unwrap_or(""), &mut thinking);
            }
            Part::ToolCall(call) if keeps_places => {
                text_block(out, text.take());
                tool_use(out, call);
            }
            _ => {}
        }
    }
    text_block(out, text);
    for call in message.tool_calls().filter(|_| !keeps_places) {
        tool_use(out, call);
    }
}

/// Writes the block that `state` completes. Its text is kept in `thinking` until its signature comes.
fn thinking_block<'a>(out: &mut Writer<'_>, state: &'a str, thinking: &mut &'a str) {
    if let Some(text) = state.strip_prefix(THINKING) {
        *thinking = text;
    } else if let Some(signature) = state.strip_prefix(SIGNATURE) {
        out.object().field("type", "thinking");
        out.field("thinking", thinking);
        out.field("signature", signature).end_object();
    } else if let Some(data) = state.strip_prefix(REDACTED) {
        out.object().field("type", "redacted_thinking");
        out.field("data", data).end_object();
    }
}

fn text_block(out: &mut Writer<'_>, text: Option<&str>) {
    if let Some(text) = text {
        out.object().field("type", "text");
        out.field("text", text).end_object();
    }
}

fn tool_use(out: &mut Writer<'_>, call: ToolCall<'_>) {
    out.object().field("type", "tool_use");
    out.key("id").call_id(call.id(), Ids::Short);
    out.key("name").name(call.name());
    out.key("input").arguments_object(call).end_object();
}
