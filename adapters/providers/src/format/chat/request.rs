//! Writes the request, apart from its messages.

use bespeak::message::{MessageRef, Role};
use bespeak::model::{Effort, ToolChoice};
use bespeak::schema::SchemaRef;

use super::message;
use crate::Capability;
use crate::capability::Set;
use crate::draft::{Draft, Sampling, ToolOutput, effort_name, is_silent};
use crate::json::Writer;

/// Stands between a tool's result and the user's next message, for a server that wants an answer there.
const NO_ANSWER: &str = "(no answer)";

/// Adds members to the assistant's message.
pub(super) type Replay<'r, 'a> = &'r mut dyn FnMut(&mut Writer<'_>, MessageRef<'a>);

pub(super) fn write<'a>(out: &mut Writer<'_>, draft: &Draft<'a>, replay: Replay<'_, 'a>) {
    open_messages(out, draft);
    // Where they are taken, empty answers stay, since chat templates want roles to alternate.
    let takes_empty = draft.plan.has(Capability::EmptyAnswers);
    let mut follows_result = false;
    let mut messages = draft.request.messages();
    // The messages after the latest answer, which start with the results of its calls.
    let mut round = messages.clone();
    while let Some(each) = messages.next() {
        if !takes_empty && is_silent(each) {
            continue;
        }
        if follows_result && each.role() != Role::Tool {
            end_round(out, draft, &mut round, each.role() == Role::User);
        }
        message::write(out, draft, each, replay);
        follows_result = each.role() == Role::Tool;
        if each.role() == Role::Assistant {
            round = messages.clone();
        }
    }
    if follows_result {
        end_round(out, draft, &mut round, false);
    }
    out.end_array();
    tools(out, draft);
    settings(out, draft);
    stream(out, draft);
}

/// Writes what has to follow the `results` of a round: their media, in a user's message, and an
/// answer before the user speaks, for a server that wants one.
fn end_round<'a>(
    out: &mut Writer<'_>,
    draft: &Draft<'_>,
    results: &mut dyn Iterator<Item = MessageRef<'a>>,
    is_user_next: bool,
) {
    let bridge = |out: &mut Writer<'_>| {
        if !draft.plan.has(Capability::EmptyAnswers) {
            out.object().field("role", "assistant");
            out.field("content", NO_ANSWER).end_object();
        }
    };
    let mut has_media = false;
    for output in results.map_while(|each| ToolOutput::of(draft, each, message::takes)) {
        if !output.has_media() {
            continue;
        }
        if !core::mem::replace(&mut has_media, true) {
            bridge(out);
            out.object().field("role", "user").key("content").array();
        }
        message::tool_media(out, output);
    }
    if has_media {
        out.end_array().end_object();
    } else if is_user_next {
        bridge(out);
    }
}

pub(super) fn open_messages(out: &mut Writer<'_>, draft: &Draft<'_>) {
    draft.check_media(out);
    out.field("model", draft.model).key("messages").array();
    if let Some(schema) = schema_in_words(draft) {
        out.object().field("role", "system");
        out.key("content").schema_in_words(schema).end_object();
    }
}

/// The answer's schema, if the server cannot enforce it.
pub(super) fn schema_in_words<'a>(draft: &Draft<'a>) -> Option<SchemaRef<'a>> {
    (draft.request.schema()).filter(|_| !draft.plan.has(Capability::Schemas))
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
        out.key("parameters")
            .schema(draft, tool.parameters(), dialect);
        if is_strict {
            out.key("strict").flag(true);
        }
        out.end_object().end_object();
    }
    out.end_array();

    match draft.tool_choice() {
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
    out.object().key("type").word("function");
    out.key("function").object()
}

pub(super) fn settings(out: &mut Writer<'_>, draft: &Draft<'_>) {
    let (preset, quirks) = (draft.provider.preset, &draft.provider.quirks);
    if let Some(schema) = draft.request.schema() {
        out.key("response_format").object();
        if draft.plan.has(Capability::Schemas) {
            let is_strict = schema.fits_strict();
            out.field("type", "json_schema").key("json_schema").object();
            out.field("name", schema.name())
                .key("strict")
                .flag(is_strict);
            let dialect = preset.dialect.with_strict(is_strict);
            out.key("schema")
                .schema(draft, schema, dialect)
                .end_object();
        } else {
            out.field("type", "json_object");
        }
        out.end_object();
    }

    let mut keys = Sampling::USUAL;
    keys.seed = preset.seed_key;
    if !draft.plan.has(Capability::TopK) {
        keys.top_k = "";
    }
    if quirks.max_completion_tokens || !draft.plan.capabilities.overlaps(Set::MAX_TOKENS_KEY) {
        keys.max_tokens = "max_completion_tokens";
    }
    keys.write(out, draft.request.parameters());
    if let Some(effort) = draft.plan.effort {
        (preset.effort)(out, effort, draft.plan);
    }
}

pub(super) fn stream(out: &mut Writer<'_>, draft: &Draft<'_>) {
    if draft.request.is_streamed() {
        out.key("stream").flag(true);
        let takes_options = draft.plan.capabilities.overlaps(Set::STREAM_OPTIONS);
        if draft.provider.quirks.stream_usage && takes_options {
            out.key("stream_options").object();
            out.key("include_usage").flag(true).end_object();
        }
    }
}

pub(crate) fn reasoning_effort(out: &mut Writer<'_>, effort: Effort) {
    out.field("reasoning_effort", effort_name(effort));
}
