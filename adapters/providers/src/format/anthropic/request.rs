//! Writes the request, apart from its messages.

use bespeak::model::{Effort, ToolChoice};
use bespeak::schema::SchemaRef;

use super::schema::{self, LOOSE, STRICT, can_enforce};
use super::{SECOND_VERSION, message, version};
use crate::draft::{Draft, Sampling, effort_name};
use crate::json::Writer;
use crate::{CacheLifetime, Capability};

/// The API demands a limit, and every current model can write this much.
const DEFAULT_MAX_TOKENS: u32 = 8192;
const LEAST_BUDGET: u32 = 1024;

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    let parameters = draft.request.parameters();
    let in_words = schema::in_words(draft);
    let enforced = draft.request.schema().filter(|_| in_words.is_none());

    draft.check_media(out);
    out.field("model", draft.model);
    system(out, draft, in_words);
    message::write_all(out, draft);
    if draft.has_tools() {
        tools(out, draft);
    }
    cache_control(out, draft);

    sampling(draft).write(out, parameters);
    let effort = draft.plan.effort.filter(|&effort| effort != Effort::None);
    let (level, budget) = match draft.plan.has(Capability::ThinkingLevels) {
        true => (effort, None),
        false => (None, effort.map(|effort| budget(out, draft, effort))),
    };
    if parameters.max_tokens().is_none() {
        let limit = DEFAULT_MAX_TOKENS + budget.unwrap_or(0);
        out.key("max_tokens").display(&limit);
    }
    thinking(out, draft, budget);
    if level.is_some() || enforced.is_some() {
        out.key("output_config").object();
        if let Some(effort) = level {
            out.field("effort", effort_name(effort));
        }
        if let Some(schema) = enforced {
            out.key("format").object().field("type", "json_schema");
            out.key("schema").schema(draft, schema, STRICT).end_object();
        }
        out.end_object();
    }
    if draft.request.is_streamed() {
        out.key("stream").flag(true);
    }
}

/// The tokens to think with. They count towards `max_tokens`, so they leave half of that to answer with.
fn budget(out: &mut Writer<'_>, draft: &Draft<'_>, effort: Effort) -> u32 {
    let wanted = match effort {
        Effort::Low => LEAST_BUDGET,
        Effort::Medium => 8192,
        _ => 16_384,
    };
    let Some(limit) = draft.request.parameters().max_tokens() else {
        return wanted;
    };
    if limit <= LEAST_BUDGET {
        out.unsupported("an effort with max_tokens of 1024 or less, on this model");
    }
    wanted.min(limit / 2).max(LEAST_BUDGET)
}

fn thinking(out: &mut Writer<'_>, draft: &Draft<'_>, budget: Option<u32>) {
    let mode = match (draft.plan.effort, budget) {
        (None, _) if !draft.plan.shows_reasoning => return,
        (Some(Effort::None), _) => "disabled",
        (_, Some(_)) => "enabled",
        (_, None) => "adaptive",
    };
    out.key("thinking").object().field("type", mode);
    if let Some(budget) = budget {
        out.key("budget_tokens").display(&budget);
    }
    if draft.plan.shows_reasoning {
        out.field("display", "summarized");
    }
    out.end_object();
}

fn sampling(draft: &Draft<'_>) -> Sampling {
    let mut keys = Sampling {
        frequency_penalty: "",
        presence_penalty: "",
        seed: "",
        stop: "stop_sequences",
        ..Sampling::USUAL
    };
    if version(draft.provider) >= SECOND_VERSION {
        (keys.temperature, keys.top_p, keys.top_k) = ("", "", "");
    }
    keys
}

fn system(out: &mut Writer<'_>, draft: &Draft<'_>, in_words: Option<SchemaRef<'_>>) {
    let mut texts = draft.system_texts().peekable();
    if texts.peek().is_none() && in_words.is_none() {
        return;
    }
    out.key("system").array();
    while let Some(text) = texts.next() {
        out.object().field("type", "text").field("text", text);
        // Other conversations share everything up to here.
        if texts.peek().is_none() {
            cache_control(out, draft);
        }
        out.end_object();
    }
    if let Some(schema) = in_words {
        out.object().field("type", "text");
        out.key("text").schema_in_words(schema).end_object();
    }
    out.end_array();
}

fn tools(out: &mut Writer<'_>, draft: &Draft<'_>) {
    out.key("tools").array();
    let mut tools = draft.request.tools().peekable();
    while let Some(tool) = tools.next() {
        let is_strict = draft.provider.quirks.strict_tools && can_enforce(tool.parameters());
        out.object().tool_heading(&tool).key("input_schema");
        out.schema(
            draft,
            tool.parameters(),
            if is_strict { STRICT } else { LOOSE },
        );
        if is_strict {
            out.key("strict").flag(true);
        }
        if tools.peek().is_none() {
            cache_control(out, draft);
        }
        out.end_object();
    }
    out.end_array();

    let (kind, name) = match draft.tool_choice() {
        ToolChoice::None => ("none", None),
        ToolChoice::Required => ("any", None),
        ToolChoice::Named(name) => ("tool", Some(name)),
        _ => return,
    };
    out.key("tool_choice").object().field("type", kind);
    if let Some(name) = name {
        out.field("name", name);
    }
    out.end_object();
}

/// Marks the end of a prefix to cache. At the top level that is the end of the conversation.
fn cache_control(out: &mut Writer<'_>, draft: &Draft<'_>) {
    let Some(lifetime) = draft.provider.quirks.prompt_caching else {
        return;
    };
    out.key("cache_control").object().field("type", "ephemeral");
    if lifetime == CacheLifetime::OneHour {
        out.field("ttl", "1h");
    }
    out.end_object();
}
