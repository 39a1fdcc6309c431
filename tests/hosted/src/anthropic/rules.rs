use serde_json::{Value, json};

use super::{blocks, is_forced, messages, signature, thinks};
use crate::Rule;
use crate::json::{has_other_key, items, list, remove, text};
use crate::models::*;
use crate::schema::{has_open_object, unions, uses};

const SDK: &str = "anthropic 2.25.0 for Python, types/message_create_params.py";
const PRESERVED: &str = "https://platform.claude.com/docs/en/build-with-claude/preserved-thinking";
const HAIKU: &str = "https://platform.claude.com/docs/en/models/haiku-5-5/whats-new-haiku-5-5";
const PROFILES: &str = "pydantic/pydantic-ai 4fda389, profiles/anthropic.py";
const PARAMETERS: &str = "model system messages tools tool_choice cache_control temperature top_p \
    top_k max_tokens stop_sequences thinking output_config stream";

pub(crate) const RULES: &[Rule] = &[
    Rule {
        refusal: "max_tokens is required, and extra inputs are not permitted.",
        source: SDK,
        hosts: &[],
        is_broken: |_, body| body["max_tokens"].is_null() || has_other_key(body, PARAMETERS),
        example: (HAIKU_4_5, |body| remove(body, "max_tokens")),
    },
    Rule {
        refusal: "messages: all but a final assistant message must have content.",
        source: SDK,
        hosts: &[],
        is_broken: |_, body| {
            let is_blank = |it: &Value| it["type"] == "text" && text(&it["text"]).trim().is_empty();
            (messages(body).iter().map(blocks))
                .any(|all| all.is_empty() || all.iter().any(is_blank))
        },
        example: (HAIKU_4_5, |body| {
            body["messages"][0]["content"] = " ".into()
        }),
    },
    Rule {
        refusal: "`tool_use` ids were found without `tool_result` blocks immediately after.",
        source: "https://platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls",
        hosts: &[],
        is_broken: |_, body| !are_calls_paired(body),
        example: (HAIKU_4_5, |body| {
            let words = json!({ "type": "text", "text": "Here:" });
            list(&mut body["messages"][2]["content"]).insert(0, words);
        }),
    },
    Rule {
        refusal: "The conversation must end with a user message.",
        source: HAIKU,
        hosts: &[],
        is_broken: |model, body| {
            model.checks_signatures && messages(body).last().is_none_or(|it| it["role"] != "user")
        },
        example: (HAIKU_5_5, |body| {
            list(&mut body["messages"]).push(json!({ "role": "assistant", "content": "{" }));
        }),
    },
    Rule {
        refusal: "Invalid `signature` in `thinking` block",
        source: "https://github.com/NousResearch/hermes-agent/pull/24107",
        hosts: &[],
        is_broken: |_, body| signature::has_forgery(body),
        example: (OPUS_5_5, |body| {
            body["messages"][1]["content"][0]["signature"] = "x".into()
        }),
    },
    Rule {
        refusal: "Invalid `signature` in `thinking` block. The block is bound to a different \
            conversation. Remove the block, or set \
            `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".",
        source: PRESERVED,
        hosts: &[],
        is_broken: |model, body| model.checks_signatures && signature::has_mismatch(body),
        example: (OPUS_5_5, |body| {
            body["tools"][0]["description"] = "Other words".into()
        }),
    },
    Rule {
        refusal: "Invalid `signature` in `thinking` block. The block is bound to a different \
            conversation. The `thinking` block that preceded this one when it was created is \
            missing from this request.",
        source: PRESERVED,
        hosts: &[],
        is_broken: |model, body| model.checks_signatures && signature::has_gap(body),
        example: (OPUS_5_5, |body| {
            _ = list(&mut body["messages"][1]["content"]).remove(2)
        }),
    },
    Rule {
        refusal: "tool_choice: type \"tool\" and \"any\" are not supported for this model.",
        source: "https://platform.claude.com/docs/en/models/opus-5-5/whats-new-opus-5-5",
        hosts: &[],
        is_broken: |model, body| is_forced(body) && model.forced_tools == Takes::Never,
        example: (OPUS_5_5, |body| {
            body["tool_choice"] = json!({ "type": "any" })
        }),
    },
    Rule {
        refusal: "Thinking may not be enabled when tool_choice forces tool use.",
        source: PROFILES,
        hosts: &[],
        is_broken: |model, body| is_forced(body) && model.forced_tools.refuses(thinks(model, body)),
        example: (HAIKU_4_5, |body| {
            body["tool_choice"] = json!({ "type": "any" });
            body["thinking"] = json!({ "type": "enabled", "budget_tokens": 1024 });
        }),
    },
    Rule {
        refusal: "\"thinking.type.disabled\" is not supported for this model. Use \
            \"thinking.type.adaptive\" and \"output_config.effort\" to control thinking behavior.",
        source: "https://platform.claude.com/docs/en/build-with-claude/thinking/turn-off/troubleshooting",
        hosts: &[],
        is_broken: |model, body| {
            model.thinks == Thinks::Always && body["thinking"]["type"] == "disabled"
        },
        example: (OPUS_5_5, |body| {
            body["thinking"] = json!({ "type": "disabled" })
        }),
    },
    Rule {
        refusal: "\"thinking.type.enabled\" is not supported for this model.",
        source: HAIKU,
        hosts: &[],
        is_broken: |model, body| model.has_levels && body["thinking"]["type"] == "enabled",
        example: (HAIKU_5_5, |body| {
            body["thinking"] = json!({ "type": "enabled" })
        }),
    },
    Rule {
        refusal: "adaptive thinking is not supported on this model",
        source: PROFILES,
        hosts: &[],
        is_broken: |model, body| {
            let has_level = body["output_config"]["effort"].is_string();
            !model.has_levels && (has_level || body["thinking"]["type"] == "adaptive")
        },
        example: (HAIKU_4_5, |body| {
            body["output_config"] = json!({ "effort": "low" })
        }),
    },
    Rule {
        refusal: "`thinking.budget_tokens` must be at least 1024, and less than `max_tokens`.",
        source: "anthropic 2.25.0 for Python, types/thinking_config_enabled_param.py",
        hosts: &[],
        is_broken: |_, body| {
            let allowed = 1024..body["max_tokens"].as_u64().unwrap_or(0);
            (body["thinking"]["budget_tokens"].as_u64()).is_some_and(|it| !allowed.contains(&it))
        },
        example: (HAIKU_4_5, |body| {
            body["thinking"] = json!({ "type": "enabled", "budget_tokens": 8192 })
        }),
    },
    Rule {
        refusal: "`temperature` is deprecated for this model.",
        source: HAIKU,
        hosts: &[],
        is_broken: |model, body| {
            model.sampling == Takes::Never
                && body["temperature"].as_f64().is_some_and(|it| it != 1.0)
        },
        example: (HAIKU_5_5, |body| body["temperature"] = 0.into()),
    },
    Rule {
        refusal: "An enforced schema must have closed objects, and no bounds.",
        source: "anthropic 2.25.0 for Python, lib/_parse/_transform.py",
        hosts: &[],
        is_broken: |_, body| {
            let bounds = "minimum maximum minLength maxLength maxItems oneOf";
            enforced(body).any(|schema| has_open_object(schema) || uses(schema, bounds))
        },
        example: (HAIKU_4_5, |body| body["tools"][0]["strict"] = true.into()),
    },
    Rule {
        refusal: "Schema is too complex for compilation. Try reducing the number of tools or \
            simplifying tool schemas.",
        source: "0xPlaygrounds/rig b75850e, tests/cassettes/anthropic/strict_schema_limits",
        hosts: &[],
        is_broken: |_, body| {
            enforced(body).any(|it| unions(it) >= 16)
                || enforced(body).map(unions).sum::<usize>() > 16
        },
        example: (HAIKU_4_5, |body| {
            let schema = json!({ "anyOf": vec![json!({ "type": ["string", "null"] }); 15] });
            body["output_config"] = json!({ "format": { "schema": schema } });
        }),
    },
];

fn enforced(body: &Value) -> impl Iterator<Item = &Value> {
    let strict = items(&body["tools"])
        .iter()
        .filter(|it| it["strict"] == true);
    (strict.map(|it| &it["input_schema"])).chain([&body["output_config"]["format"]["schema"]])
}

/// Whether each message starts with the results of the calls before it, and has no others.
fn are_calls_paired(body: &Value) -> bool {
    let mut open = Vec::new();
    for blocks in messages(body).iter().map(blocks) {
        let of = |kind| blocks.iter().filter(move |it| it["type"] == kind);
        let first = blocks.iter().take(open.len()).map(|it| &it["tool_use_id"]);
        if !first.eq(&open) || of("tool_result").count() != open.len() {
            return false;
        }
        open = of("tool_use").map(|it| it["id"].clone()).collect();
    }
    open.is_empty()
}
