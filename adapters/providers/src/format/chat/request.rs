//! Writes the request, apart from its messages.

use bespeak::message::{MessageRef, Role};
use bespeak::model::{Effort, ToolChoice};

use super::message;
use crate::draft::{Draft, Sampling, Takes, effort_name, is_silent};
use crate::json::Writer;

/// Adds members to the assistant's message.
pub(super) type Replay<'r, 'a> = &'r mut dyn FnMut(&mut Writer<'_>, MessageRef<'a>);

pub(super) fn write<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, replay: Replay<'_, 'a>) {
    open_messages(out, draft);
    let refuses_silence = draft.provider.preset.refuses_silence;
    for each in draft.request.messages() {
        if !(refuses_silence && is_silent(each)) {
            message::write(out, draft, each, replay);
        }
    }
    out.end_array();
    tools(out, draft);
    settings(out, draft);
    stream(out, draft);
}

pub(super) fn open_messages(out: &mut Writer<'_>, draft: &Draft<'_>) {
    draft.check_media(out);
    out.field("model", draft.model).key("messages").array();
    if let Some(schema) = draft.request.schema()
        && !draft.provider.preset.takes.has(Takes::SCHEMAS)
    {
        out.object().field("role", "system");
        out.key("content").schema_in_words(schema).end_object();
    }
}

pub(super) fn role(draft: &Draft<'_>, message: MessageRef<'_>) -> &'static str {
    match message.role() {
        Role::System if draft.provider.quirks.developer_role => "developer",
        role => role.as_str(),
    }
}

pub(super) fn tools(out: &mut Writer<'_>, draft: &Draft<'_>) {
    if !draft.has_tools() {
        return;
    }
    out.key("tools").array();
    for tool in draft.request.tools() {
        let is_strict = draft.provider.quirks.strict_tools && tool.parameters().fits_strict();
        let dialect = draft.provider.preset.dialect.with_strict(is_strict);
        open_function(out).tool_heading(&tool);
        out.key("parameters").schema(tool.parameters(), dialect);
        if is_strict {
            out.key("strict").flag(true);
        }
        out.end_object().end_object();
    }
    out.end_array();

    match draft.request.tool_choice() {
        ToolChoice::None => out.field("tool_choice", "none"),
        ToolChoice::Required => out.field("tool_choice", "required"),
        ToolChoice::Named(name) => open_function(out.key("tool_choice"))
            .field("name", name)
            .end_object()
            .end_object(),
        _ => out,
    };
}

/// Opens two objects: `{"type":"function","function":{`.
pub(super) fn open_function<'w, 'a>(out: &'w mut Writer<'a>) -> &'w mut Writer<'a> {
    out.object().field("type", "function");
    out.key("function").object()
}

pub(super) fn settings(out: &mut Writer<'_>, draft: &Draft<'_>) {
    let (preset, quirks) = (draft.provider.preset, &draft.provider.quirks);
    if let Some(schema) = draft.request.schema() {
        out.key("response_format").object();
        if preset.takes.has(Takes::SCHEMAS) {
            let is_strict = schema.fits_strict();
            out.field("type", "json_schema").key("json_schema").object();
            out.field("name", schema.name())
                .key("strict")
                .flag(is_strict);
            let dialect = preset.dialect.with_strict(is_strict);
            out.key("schema").schema(schema, dialect).end_object();
        } else {
            out.field("type", "json_object");
        }
        out.end_object();
    }

    let mut keys = Sampling::USUAL;
    keys.seed = preset.seed_key;
    if !preset.takes.has(Takes::TOP_K) {
        keys.top_k = "";
    }
    if quirks.max_completion_tokens {
        keys.max_tokens = "max_completion_tokens";
    }
    keys.write(out, draft.request.parameters());
    if let Some(effort) = draft.request.parameters().reasoning_effort() {
        (preset.effort)(out, effort);
    }
}

pub(super) fn stream(out: &mut Writer<'_>, draft: &Draft<'_>) {
    if draft.request.is_streamed() {
        out.key("stream").flag(true);
        if draft.provider.quirks.stream_usage {
            out.key("stream_options").object();
            out.key("include_usage").flag(true).end_object();
        }
    }
}

pub(crate) fn reasoning_effort(out: &mut Writer<'_>, effort: Effort) {
    out.field("reasoning_effort", effort_name(effort));
}
