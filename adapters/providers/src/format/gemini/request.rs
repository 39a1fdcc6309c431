//! Writes the request, apart from its messages.

use bespeak::model::{Effort, ToolChoice};
use bespeak::schema::{Dialect, Keyword};

use super::message;
use crate::draft::{Draft, Sampling};
use crate::json::Writer;

const DIALECT: Dialect = Dialect::new()
    .without(Keyword::Length)
    .without(Keyword::MapKeys)
    .without(Keyword::UniqueItems)
    .without(Keyword::CustomFormat)
    .without(Keyword::Pattern);

const SAMPLING: Sampling = Sampling {
    top_p: "topP",
    top_k: "topK",
    frequency_penalty: "frequencyPenalty",
    presence_penalty: "presencePenalty",
    max_tokens: "maxOutputTokens",
    stop: "stopSequences",
    ..Sampling::USUAL
};

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    draft.check_media(out);
    if draft.system_texts().next().is_some() {
        out.key("systemInstruction").object().key("parts").array();
        for text in draft.system_texts() {
            out.object().field("text", text).end_object();
        }
        out.end_array().end_object();
    }
    message::write_all(out, draft);
    if draft.has_tools() {
        tools(out, draft);
    }

    out.key("generationConfig").object();
    SAMPLING.write(out, draft.request.parameters());
    if let Some(effort) = draft.request.parameters().reasoning_effort() {
        // A budget, since the 2.5 models take no level and later ones take both.
        let budget = match effort {
            Effort::None => "0",
            Effort::Low => "1024",
            Effort::Medium => "8192",
            _ => "24576",
        };
        out.key("thinkingConfig").object();
        out.key("thinkingBudget").raw(budget);
        out.key("includeThoughts").flag(effort != Effort::None);
        out.end_object();
    }
    if let Some(schema) = draft.request.schema() {
        out.field("responseMimeType", "application/json");
        out.key("responseJsonSchema").schema(schema, DIALECT);
    }
    out.end_object();
}

fn tools(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("tools").array().object();
    out.key("functionDeclarations").array();
    for tool in draft.request.tools() {
        out.object().tool_heading(&tool).key("parametersJsonSchema");
        out.schema(tool.parameters(), DIALECT).end_object();
    }
    out.end_array().end_object().end_array();

    let (mode, name) = match draft.request.tool_choice() {
        ToolChoice::None => ("NONE", None),
        ToolChoice::Required => ("ANY", None),
        ToolChoice::Named(name) => ("ANY", Some(name)),
        _ if draft.provider.quirks.strict_tools => ("VALIDATED", None),
        _ => return,
    };
    out.key("toolConfig").object();
    out.key("functionCallingConfig")
        .object()
        .field("mode", mode);
    if let Some(name) = name {
        out.key("allowedFunctionNames").array();
        out.string(name).end_array();
    }
    out.end_object().end_object();
}
