//! Writes the request, apart from its messages.

use bespeak::model::{Effort, ToolChoice};
use bespeak::schema::{Dialect, Keyword, SchemaRef};

use super::{SECOND_VERSION, message, version};
use crate::CacheLifetime;
use crate::draft::{Draft, Sampling, effort_name};
use crate::json::Writer;
use crate::provider::OPENAI_DIALECT;

/// The API demands a limit, and every current model can write this much.
const DEFAULT_MAX_TOKENS: &str = "8192";

const STRICT: Dialect = OPENAI_DIALECT
    .without(Keyword::Range)
    .without(Keyword::ItemCount)
    .with_strict(true);
const LOOSE: Dialect = Dialect::new().without(Keyword::CustomFormat);

pub(super) fn write(out: &mut Writer<'_>, draft: &Draft<'_>) {
    let parameters = draft.request.parameters();
    let schema = draft.request.schema();
    let enforced = schema.filter(|&schema| can_enforce(schema));

    draft.check_media(out);
    out.field("model", draft.model);
    system(out, draft, schema.filter(|_| enforced.is_none()));
    message::write_all(out, draft);
    if draft.has_tools() {
        tools(out, draft);
    }
    cache_control(out, draft);

    sampling(draft).write(out, parameters);
    if parameters.max_tokens().is_none() {
        out.key("max_tokens").raw(DEFAULT_MAX_TOKENS);
    }
    let effort = parameters.reasoning_effort();
    let thinks = effort.filter(|&effort| effort != Effort::None);
    if effort.is_some() {
        let mode = thinks.map_or("disabled", |_| "adaptive");
        out.key("thinking")
            .object()
            .field("type", mode)
            .end_object();
    }
    if thinks.is_some() || enforced.is_some() {
        out.key("output_config").object();
        if let Some(effort) = thinks {
            out.field("effort", effort_name(effort));
        }
        if let Some(schema) = enforced {
            out.key("format").object().field("type", "json_schema");
            out.key("schema").schema(schema, STRICT).end_object();
        }
        out.end_object();
    }
    if draft.request.is_streamed() {
        out.key("stream").flag(true);
    }
}

fn can_enforce(schema: SchemaRef<'_>) -> bool {
    schema.fits_strict() && !schema.is_recursive()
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
        out.schema(tool.parameters(), if is_strict { STRICT } else { LOOSE });
        if is_strict {
            out.key("strict").flag(true);
        }
        if tools.peek().is_none() {
            cache_control(out, draft);
        }
        out.end_object();
    }
    out.end_array();

    let (kind, name) = match draft.request.tool_choice() {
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
