//! Writes the request.

use bespeak::message::{MediaKind, MessageRef};
use bespeak::model::{Effort, ToolChoice};
use bespeak::schema::{Dialect, Keyword};

use super::THINKING;
use crate::Capability;
use crate::draft::{Content, Draft, Sampling, ToolOutput, effort_name};
use crate::json::Writer;
use crate::provider::GRAMMAR_DIALECT;

const SAMPLING: Sampling = Sampling {
    max_tokens: "num_predict",
    ..Sampling::USUAL
};

/// What is left of a tool's schema when Ollama has read it into its own types.
const TOOL_DIALECT: Dialect = GRAMMAR_DIALECT
    .without(Keyword::Range)
    .without(Keyword::Length)
    .without(Keyword::ItemCount)
    .without(Keyword::PrefixItems)
    .without(Keyword::Format)
    .without(Keyword::Pattern);

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    draft.check_media(out);
    out.field("model", draft.model).key("messages").array();
    for each in draft.request.messages() {
        message(out, draft, each);
    }
    out.end_array();

    match draft.tool_choice() {
        ToolChoice::Auto if draft.has_tools() => tools(out, draft),
        ToolChoice::Auto | ToolChoice::None => {}
        _ => out.unsupported("a forced tool call"),
    }
    if let Some(schema) = draft.request.schema() {
        let dialect = GRAMMAR_DIALECT.with_strict(schema.fits_strict());
        out.key("format").schema(draft, schema, dialect);
    }
    out.key("options").object();
    SAMPLING.write(out, draft.request.parameters());
    out.end_object();
    match draft.plan.effort {
        Some(Effort::None) => out.key("think").flag(false),
        Some(effort) => out.field("think", effort_name(effort)),
        None => out,
    };
    // Otherwise it drops what does not fit its context, and answers as if it had read it.
    out.key("truncate").flag(false).key("shift").flag(false);
    out.key("stream").flag(draft.request.is_streamed());
}

fn message<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, message: MessageRef<'a>) {
    out.object().field("role", message.role().as_str());
    let output = ToolOutput::of(draft, message, |content, _| takes(content));
    match output {
        Some(output) => output.write_text(out.key("content")),
        None => {
            _ = out
                .key("content")
                .text_with_speaker(message.name(), message.text())
        }
    }
    if let Some((_, reasoning)) = draft.state(message, THINKING).zip(message.reasoning()) {
        out.field("thinking", reasoning);
    }
    match output {
        Some(output) if output.has_media() => {
            out.key("images").array();
            output.media().for_each(|content| content.write_data(out));
            out.end_array();
        }
        None if message.media().next().is_some() => images(out, message),
        _ => {}
    }
    if message.tool_calls().next().is_some() {
        out.key("tool_calls").array();
        for call in message.tool_calls() {
            out.object().field("id", call.id()).key("function").object();
            out.field("name", call.name());
            out.key("arguments").arguments_object(call);
            out.end_object().end_object();
        }
        out.end_array();
    }
    if let Some(result) = message.tool_result() {
        out.field("tool_name", result.name());
        out.field("tool_call_id", result.id());
    }
    out.end_object();
}

fn takes(content: &Content<'_>) -> bool {
    content.kind == MediaKind::Image && content.link().is_none()
}

fn images(out: &mut Writer<'_>, message: MessageRef<'_>) {
    out.key("images").array();
    for media in message.media() {
        match Content::of(media, out) {
            Some(content) if takes(&content) => content.write_data(out),
            Some(content) => content.refuse(out),
            None => {}
        }
    }
    out.end_array();
}

fn tools(out: &mut Writer<'_>, draft: &Draft<'_>) {
    if draft.provider.quirks.strict_tools {
        out.unsupported("strict tools");
    }
    out.key("tools").array();
    for tool in draft.request.tools() {
        out.object().field("type", "function");
        out.key("function").object();
        let takes_bounds = draft.plan.has(Capability::ToolBounds);
        if !takes_bounds && tool.parameters().is_recursive() {
            // References are lost too, and no description of a field can stand in for them.
            let (about, schema) = (
                tool.description(),
                tool.parameters().json_schema(Dialect::new()),
            );
            let words = format_args!("{about}\nIts arguments follow this JSON Schema: {schema}");
            out.field("name", tool.name()).key("description");
            out.display(&bespeak::json::quote(words));
        } else {
            out.tool_heading(&tool);
        }
        let dialect = if takes_bounds {
            GRAMMAR_DIALECT
        } else {
            TOOL_DIALECT
        };
        out.key("parameters")
            .schema(draft, tool.parameters(), dialect);
        out.end_object().end_object();
    }
    out.end_array();
}
