//! The rules that Mistral, Groq and DeepSeek add to the format.

use serde_json::{Value, json};

use super::{calls, has_image, is_forced, messages, thinks};
use crate::Rule;
use crate::json::{has_other_key, items, list, remove, text};
use crate::models::*;

const MISTRAL_PARAMETERS: &str = "model messages tools tool_choice response_format temperature \
    top_p top_k frequency_penalty presence_penalty max_tokens random_seed stop reasoning_effort stream";

pub(crate) const RULES: &[Rule] = &[
    Rule {
        refusal: "Assistant message must have either content or tool_calls, but not none.",
        source: "pydantic/pydantic-ai 4fda389, models/mistral.py",
        hosts: &[Host::Mistral],
        is_broken: |_, body| {
            let is_empty =
                |it: &Value| text(&it["content"]).is_empty() && it["tool_calls"].is_null();
            answers(body).any(is_empty)
        },
        example: (MISTRAL, |body| {
            let empty = json!({ "role": "assistant", "content": "" });
            list(&mut body["messages"]).insert(2, empty);
        }),
    },
    Rule {
        refusal: "Unexpected role 'user' after role 'tool'",
        source: "https://github.com/NousResearch/hermes-agent/issues/20154",
        hosts: &[Host::Mistral],
        is_broken: |_, body| {
            let mut pairs = messages(body).windows(2);
            pairs.any(|pair| pair[0]["role"] == "tool" && pair[1]["role"] == "user")
        },
        example: (MISTRAL, |body| {
            list(&mut body["messages"]).push(json!({ "role": "user", "content": "And?" }));
        }),
    },
    Rule {
        refusal: "Tool call id must be a-z, A-Z, 0-9, with a length of 9.",
        source: "https://github.com/karthink/gptel/issues/1203",
        hosts: &[Host::Mistral],
        is_broken: |_, body| {
            let is_taken =
                |id: &str| id.len() == 9 && id.bytes().all(|it| it.is_ascii_alphanumeric());
            calls(body).any(|call| !is_taken(&text(&call["id"])))
        },
        example: (MISTRAL, |body| {
            body["messages"][2]["tool_calls"][0]["id"] = "call_1".into();
            body["messages"][3]["tool_call_id"] = "call_1".into();
        }),
    },
    Rule {
        refusal: "Extra inputs are not permitted",
        source: "mistralai 3.12.0 for Python, client/models/chatcompletionrequest.py",
        hosts: &[Host::Mistral],
        is_broken: |_, body| has_other_key(body, MISTRAL_PARAMETERS),
        example: (MISTRAL, |body| body["seed"] = 1.into()),
    },
    Rule {
        refusal: "'messages' : for 'role:assistant' a property is unsupported",
        source: "groq 1.7.0 for Python, types/chat/chat_completion_assistant_message_param.py",
        hosts: &[Host::Groq],
        is_broken: |_, body| {
            answers(body).any(|it| has_other_key(it, "role content name reasoning tool_calls"))
        },
        example: (GROQ, |body| {
            body["messages"][2]["reasoning_content"] = "Hm.".into()
        }),
    },
    Rule {
        refusal: "`reasoning_effort` must be one of `low`, `medium`, or `high`",
        source: "groq 1.7.0 for Python, types/chat/completion_create_params.py",
        hosts: &[Host::Groq],
        is_broken: |model, body| {
            model.thinks == Thinks::Always && body["reasoning_effort"] == "none"
        },
        example: (GROQ, |body| body["reasoning_effort"] = "none".into()),
    },
    Rule {
        refusal: "Thinking mode does not support this tool_choice",
        source: "https://github.com/deepseek-ai/DeepSeek-V3/issues/1376",
        hosts: &[Host::DeepSeek],
        is_broken: |model, body| is_forced(body) && model.forced_tools.refuses(thinks(model, body)),
        example: (DEEPSEEK, |body| body["tool_choice"] = "required".into()),
    },
    Rule {
        refusal: "The `reasoning_content` in the thinking mode must be passed back to the API.",
        source: "https://api-docs.deepseek.com/guides/thinking_mode",
        hosts: &[Host::DeepSeek],
        is_broken: |model, body| {
            let lacks_it = |it: &Value| {
                !items(&it["tool_calls"]).is_empty() && it["reasoning_content"].is_null()
            };
            thinks(model, body) && answers(body).any(lacks_it)
        },
        example: (DEEPSEEK, |body| {
            remove(&mut body["messages"][2], "reasoning_content")
        }),
    },
    Rule {
        refusal: "Failed to deserialize the JSON body: unknown variant `image_url`, expected `text`",
        source: "0xPlaygrounds/rig b75850e, tests/cassettes/deepseek",
        hosts: &[Host::DeepSeek],
        is_broken: |_, body| messages(body).iter().any(has_image),
        example: (DEEPSEEK, |body| {
            body["messages"][1]["content"] = json!([{ "type": "image_url" }])
        }),
    },
    Rule {
        refusal: "This response_format type is unavailable now",
        source: "pydantic/pydantic-ai 4fda389, providers/deepseek.py",
        hosts: &[Host::DeepSeek],
        is_broken: |_, body| body["response_format"]["type"] == "json_schema",
        example: (DEEPSEEK, |body| {
            body["response_format"] = json!({ "type": "json_schema" })
        }),
    },
];

fn answers(body: &Value) -> impl Iterator<Item = &Value> {
    messages(body).iter().filter(|it| it["role"] == "assistant")
}
