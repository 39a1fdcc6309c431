//! Writes the request.

use bespeak::message::{MediaKind, MessageRef, Role, ToolCall};
use bespeak::model::ToolChoice;

use super::{CALL, COMMENTARY, ENCRYPTED, FINAL_ANSWER, MESSAGE, REASONING};
use crate::draft::{Content, Draft, Ids, Sampling, ToolOutput, effort_name};
use crate::json::Writer;
use crate::provider::OPENAI_DIALECT;

const SAMPLING: Sampling = Sampling {
    top_k: "",
    frequency_penalty: "",
    presence_penalty: "",
    max_tokens: "max_output_tokens",
    seed: "",
    stop: "",
    ..Sampling::USUAL
};

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    draft.check_media(out);
    out.field("model", draft.model).key("input").array();
    for message in draft.request.messages() {
        let takes =
            |content: &Content<'_>, _| matches!(content.kind, MediaKind::Image | MediaKind::Pdf);
        match (message.role(), ToolOutput::of(draft, message, takes)) {
            (_, Some(output)) => function_call_output(out, output),
            (Role::Assistant, _) => assistant(out, draft, message),
            (Role::System, _) if draft.provider.quirks.developer_role => {
                input(out, "developer", message);
            }
            (role, _) => input(out, role.as_str(), message),
        }
    }
    out.end_array();
    if draft.has_tools() {
        tools(out, draft);
    }

    if let Some(schema) = draft.request.schema() {
        let is_strict = schema.fits_strict();
        out.key("text").object().key("format").object();
        out.field("type", "json_schema")
            .field("name", schema.name());
        out.key("strict").flag(is_strict).key("schema");
        out.schema(draft, schema, OPENAI_DIALECT.with_strict(is_strict));
        out.end_object().end_object();
    }
    SAMPLING.write(out, draft.request.parameters());
    if draft.plan.effort.is_some() || draft.plan.shows_reasoning {
        out.key("reasoning").object();
        if let Some(effort) = draft.plan.effort {
            out.field("effort", effort_name(effort));
        }
        if draft.plan.shows_reasoning {
            out.field("summary", "auto");
        }
        out.end_object();
    }
    out.key("store").flag(false);
    if draft.request.is_streamed() {
        out.key("stream").flag(true);
    }
}

fn input(out: &mut Writer<'_>, role: &str, message: MessageRef<'_>) {
    out.object().field("type", "message").field("role", role);
    out.key("content");
    if message.media().next().is_none() {
        out.text_with_speaker(message.name(), message.text())
            .end_object();
        return;
    }
    out.array();
    if message.name().is_some() || !message.text().is_empty() {
        out.object().field("type", "input_text").key("text");
        out.text_with_speaker(message.name(), message.text())
            .end_object();
    }
    for media in message.media() {
        if let Some(content) = Content::of(media, out) {
            part(out, &content);
        }
    }
    out.end_array().end_object();
}

fn function_call_output(out: &mut Writer<'_>, output: ToolOutput<'_>) {
    out.object().field("type", "function_call_output");
    out.key("call_id").call_id(output.result.id(), Ids::Short);
    out.key("output");
    if output.has_media() {
        output.write_text(out.array().object().field("type", "input_text").key("text"));
        out.end_object();
        output.media().for_each(|content| part(out, &content));
        out.end_array();
    } else {
        output.write_text(out);
    }
    out.end_object();
}

fn part(out: &mut Writer<'_>, content: &Content<'_>) {
    out.object();
    match content.kind {
        MediaKind::Image => {
            out.field("type", "input_image");
            out.field("detail", content.openai_detail());
            content.write_url(out.key("image_url"));
        }
        MediaKind::Pdf if content.link().is_some() => {
            content.write_url(out.field("type", "input_file").key("file_url"));
        }
        MediaKind::Pdf => {
            out.field("type", "input_file");
            content.write_url(out.field("filename", "document.pdf").key("file_data"));
        }
        _ => content.refuse(out),
    }
    out.end_object();
}

/// Writes the items that the states list, in their order, and then any others.
fn assistant<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>) {
    let mut text = Some(message.text()).filter(|text| !text.is_empty());
    let mut calls = message.tool_calls().peekable();
    let mut encrypted = None;
    let phase = |name| Some(name).filter(|_| draft.plan.replays_fully);
    let last_phase = draft
        .state(message, FINAL_ANSWER)
        .and(phase("final_answer"));
    for state in draft.states(message) {
        if let Some(content) = state.strip_prefix(ENCRYPTED) {
            encrypted = Some(content);
        } else if let Some(id) = state.strip_prefix(REASONING) {
            // Reasoning that led to nothing is refused.
            let has_sequel = text.is_some() || calls.peek().is_some();
            if let Some(content) = encrypted.take().filter(|_| has_sequel) {
                open_item(out, "reasoning", id).key("summary").raw("[]");
                out.field("encrypted_content", content).end_object();
            }
        } else if let Some(id) = state.strip_prefix(MESSAGE) {
            output_message(out, id, last_phase, text.take());
        } else if let Some((words, id)) = commentary(state, message) {
            output_message(out, id, phase("commentary"), Some(words));
        } else if let Some(id) = state.strip_prefix(CALL)
            && let Some(call) = calls.next()
        {
            function_call(out, id, call);
        }
    }
    output_message(out, "", last_phase, text);
    for call in calls {
        function_call(out, "", call);
    }
}

/// The text and the id of the commentary that `state` points to, if it does.
fn commentary<'a>(state: &'a str, message: MessageRef<'a>) -> Option<(&'a str, &'a str)> {
    let (start, rest) = state.strip_prefix(COMMENTARY)?.split_once(' ')?;
    let (end, id) = rest.split_once(' ')?;
    let words = message
        .reasoning()?
        .get(start.parse().ok()?..end.parse().ok()?)?;
    Some((words, id))
}

fn open_item<'w, 'a>(out: &'w mut Writer<'a>, kind: &str, id: &str) -> &'w mut Writer<'a> {
    out.object().field("type", kind);
    if id.is_empty() {
        out
    } else {
        out.field("id", id)
    }
}

fn output_message(out: &mut Writer<'_>, id: &str, phase: Option<&str>, text: Option<&str>) {
    let Some(text) = text else { return };
    open_item(out, "message", id).field("role", "assistant");
    if let Some(phase) = phase {
        out.field("phase", phase);
    }
    if id.is_empty() {
        out.field("content", text);
    } else {
        out.field("status", "completed").key("content").array();
        out.object()
            .field("type", "output_text")
            .field("text", text);
        out.key("annotations").raw("[]").end_object().end_array();
    }
    out.end_object();
}

fn function_call(out: &mut Writer<'_>, id: &str, call: ToolCall<'_>) {
    open_item(out, "function_call", id);
    out.key("call_id").call_id(call.id(), Ids::Short);
    out.key("name").name(call.name());
    out.key("arguments").arguments_string(call).end_object();
}

fn tools(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("tools").array();
    for tool in draft.request.tools() {
        let is_strict = draft.provider.quirks.strict_tools && tool.parameters().fits_strict();
        out.object().field("type", "function").tool_heading(&tool);
        // Left out, it would mean true.
        out.key("strict").flag(is_strict).key("parameters");
        out.schema(
            draft,
            tool.parameters(),
            OPENAI_DIALECT.with_strict(is_strict),
        );
        out.end_object();
    }
    out.end_array();

    match draft.tool_choice() {
        ToolChoice::None => out.field("tool_choice", "none"),
        ToolChoice::Required => out.field("tool_choice", "required"),
        ToolChoice::Named(name) => {
            out.key("tool_choice").object().field("type", "function");
            out.field("name", name).end_object()
        }
        _ => out,
    };
}
