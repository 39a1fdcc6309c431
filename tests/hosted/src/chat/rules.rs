//! The rules of OpenAI and Azure, some of which every host of the format has.

use serde_json::{Value, json};

use super::{calls, has_image, is_forced, messages, thinks};
use crate::Rule;
use crate::json::{has_other_key, is_name, items, list, remove, text};
use crate::models::*;
use crate::schema::breaks_strict_mode;

const OPENAI: &[Host] = &[Host::OpenAi, Host::Azure];
const SDK: &str = "openai 3.76.1 for Python, types/chat/completion_create_params.py";
const PROFILES: &str = "pydantic/pydantic-ai 4fda389, profiles/openai.py";

const PARAMETERS: &str = "model messages tools tool_choice response_format temperature top_p \
    frequency_penalty presence_penalty max_tokens max_completion_tokens seed stop \
    reasoning_effort stream stream_options";

pub(crate) const RULES: &[Rule] = &[
    Rule {
        refusal: "An assistant message with 'tool_calls' must be followed by tool messages \
            responding to each 'tool_call_id'.",
        source: "https://github.com/RamiAwar/dataline/issues/172",
        hosts: &[],
        is_broken: |_, body| !are_calls_paired(messages(body)),
        example: (GPT_4O_MINI, |body| {
            _ = list(&mut body["messages"]).remove(3)
        }),
    },
    Rule {
        refusal: "'tool_choice' is only allowed when 'tools' are specified.",
        source: SDK,
        hosts: &[],
        is_broken: |_, body| is_forced(body) && items(&body["tools"]).is_empty(),
        example: (GPT_4O_MINI, |body| {
            remove(body, "tools");
            body["tool_choice"] = "required".into();
        }),
    },
    Rule {
        refusal: "Image URLs are only allowed for messages with role 'user'.",
        source: "openai 3.76.1 for Python, types/chat/chat_completion_tool_message_param.py",
        hosts: OPENAI,
        is_broken: |_, body| {
            messages(body)
                .iter()
                .any(|it| it["role"] != "user" && has_image(it))
        },
        example: (GPT_4O_MINI, |body| {
            body["messages"][3]["content"] = json!([{ "type": "image_url" }])
        }),
    },
    Rule {
        refusal: "Unknown parameter.",
        source: SDK,
        hosts: OPENAI,
        is_broken: |_, body| {
            let known = "role content name tool_calls tool_call_id";
            has_other_key(body, PARAMETERS)
                || messages(body).iter().any(|it| has_other_key(it, known))
        },
        example: (GPT_4O_MINI, |body| {
            body["messages"][2]["reasoning_content"] = "Hm.".into()
        }),
    },
    Rule {
        refusal: "Invalid function name: it must match '^[a-zA-Z0-9_-]{1,64}$'.",
        source: "openai 3.76.1 for Python, types/shared_params/function_definition.py",
        hosts: OPENAI,
        is_broken: |_, body| {
            let mut named = calls(body).chain(items(&body["tools"]));
            named.any(|it| !is_name(&it["function"]["name"], 64))
        },
        example: (GPT_4O_MINI, |body| {
            body["tools"][0]["function"]["name"] = "a.b".into()
        }),
    },
    Rule {
        refusal: "Invalid schema for response_format: it is not in the strict subset.",
        source: PROFILES,
        hosts: OPENAI,
        is_broken: |_, body| {
            let format = &body["response_format"]["json_schema"];
            let tools = items(&body["tools"]).iter().map(|tool| &tool["function"]);
            let mut schemas = (tools.map(|tool| (tool, "parameters"))).chain([(format, "schema")]);
            schemas.any(|(it, key)| it["strict"] == true && breaks_strict_mode(&it[key]))
        },
        example: (GPT_4O_MINI, |body| {
            body["tools"][0]["function"]["strict"] = true.into()
        }),
    },
    Rule {
        refusal: "Unrecognized request argument supplied: reasoning_effort",
        source: PROFILES,
        hosts: OPENAI,
        is_broken: |model, body| {
            model.thinks == Thinks::Never && body["reasoning_effort"].is_string()
        },
        example: (GPT_4O_MINI, |body| body["reasoning_effort"] = "none".into()),
    },
    Rule {
        refusal: "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
        source: "https://github.com/genkit-ai/genkit/pull/6303",
        hosts: OPENAI,
        is_broken: |model, body| {
            model.thinks == Thinks::Always && body["reasoning_effort"] == "none"
        },
        example: (GPT_6, |body| {
            let messages = json!([{ "role": "user", "content": "Hi" }]);
            *body = json!({ "messages": messages, "reasoning_effort": "none" });
        }),
    },
    Rule {
        refusal: "Function tools with reasoning_effort are not supported for this model in \
            /v1/chat/completions. To use function tools, use /v1/responses or set \
            reasoning_effort to 'none'.",
        source: "https://github.com/BerriAI/litellm/pull/34569",
        hosts: OPENAI,
        is_broken: |model, body| {
            body["tools"].is_array() && model.chat_tools.refuses(thinks(model, body))
        },
        example: (GPT_5_4, |body| body["reasoning_effort"] = "low".into()),
    },
    Rule {
        refusal: "Unsupported parameter: 'max_tokens' is not supported with this model. \
            Use 'max_completion_tokens' instead.",
        source: "https://github.com/bolna-ai/bolna/pull/1019",
        hosts: OPENAI,
        is_broken: |model, body| model.thinks != Thinks::Never && body["max_tokens"].is_number(),
        example: (GPT_5_4, |body| body["max_tokens"] = 99.into()),
    },
    Rule {
        refusal: "Unsupported value: 'temperature' does not support any but the default (1).",
        source: PROFILES,
        hosts: OPENAI,
        is_broken: |model, body| {
            let is_set = body["temperature"].as_f64().is_some_and(|it| it != 1.0);
            is_set && model.sampling.refuses(thinks(model, body))
        },
        example: (GPT_5_4, |body| {
            remove(body, "tools");
            body["reasoning_effort"] = "low".into();
            body["temperature"] = 0.into();
        }),
    },
    Rule {
        refusal: "Invalid Value: 'file'. This model does not support file content types.",
        source: "https://github.com/openai/openai-python/issues/2826",
        hosts: &[Host::Azure],
        is_broken: |_, body| {
            let mut parts = messages(body).iter().flat_map(|it| items(&it["content"]));
            parts.any(|part| part["type"] == "file")
        },
        example: (AZURE_GPT_4O_MINI, |body| {
            body["messages"][1]["content"] = json!([{ "type": "file" }])
        }),
    },
];

fn are_calls_paired(messages: &[Value]) -> bool {
    let mut open: Vec<String> = Vec::new();
    for message in messages {
        let answered = open.iter().position(|id| message["tool_call_id"] == **id);
        match answered {
            Some(at) => _ = open.remove(at),
            None if message["role"] == "tool" || !open.is_empty() => return false,
            None => open.extend(
                items(&message["tool_calls"])
                    .iter()
                    .map(|it| text(&it["id"])),
            ),
        }
    }
    open.is_empty()
}
