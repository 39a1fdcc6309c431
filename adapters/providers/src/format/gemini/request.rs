//! Writes the request, apart from its messages.

use bespeak::model::{Effort, ToolChoice};
use bespeak::schema::{Dialect, Keyword};

use super::message;
use crate::Capability;
use crate::draft::{Draft, Plan, Sampling};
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
    thinking(out, draft.plan);
    if let Some(schema) = draft.request.schema() {
        out.field("responseMimeType", "application/json");
        out.key("responseJsonSchema").schema(draft, schema, DIALECT);
    }
    out.end_object();
}

fn thinking(out: &mut Writer<'_>, plan: &Plan) {
    if plan.effort.is_none() && !plan.shows_reasoning {
        return;
    }
    out.key("thinkingConfig").object();
    if let Some(effort) = plan.effort {
        let (level, budget) = match effort {
            Effort::None => ("MINIMAL", "0"),
            Effort::Low => ("LOW", "1024"),
            Effort::Medium => ("MEDIUM", "8192"),
            _ => ("HIGH", "24576"),
        };
        match plan.has(Capability::ThinkingLevels) {
            true => out.field("thinkingLevel", level),
            false => out.key("thinkingBudget").raw(budget),
        };
    }
    let shows = plan.effort != Some(Effort::None);
    out.key("includeThoughts").flag(shows).end_object();
}

fn tools(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("tools").array().object();
    out.key("functionDeclarations").array();
    for tool in draft.request.tools() {
        out.object().tool_heading(&tool).key("parametersJsonSchema");
        out.schema(draft, tool.parameters(), DIALECT).end_object();
    }
    out.end_array().end_object().end_array();

    let (mode, name) = match draft.tool_choice() {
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
