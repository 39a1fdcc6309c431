use serde_json::{Value, json};

use super::{input, thinks};
use crate::json::{has_other_key, items, list, remove, text};
use crate::models::*;
use crate::schema::breaks_strict_mode;
use crate::{COMMENTARY, Rule};

const PROFILES: &str = "pydantic/pydantic-ai 4fda389, profiles/openai.py";
const PARAMETERS: &str =
    "model input tools tool_choice text temperature top_p max_output_tokens reasoning store stream";

pub(crate) const RULES: &[Rule] = &[
    Rule {
        refusal: "Unknown parameter.",
        source: "openai 3.76.1 for Python, types/responses/response_create_params.py",
        hosts: &[],
        is_broken: |_, body| has_other_key(body, PARAMETERS),
        example: (GPT_5_6, |body| body["seed"] = 1.into()),
    },
    Rule {
        refusal: "No tool output found for a function call, or no call for an output.",
        source: "openai 3.76.1 for Python, types/responses/response_input_param.py",
        hosts: &[],
        is_broken: |_, body| {
            call_ids(body, "function_call") != call_ids(body, "function_call_output")
        },
        example: (GPT_5_6, |body| _ = list(&mut body["input"]).pop()),
    },
    Rule {
        refusal: "The encrypted content could not be verified.",
        source: "openai 3.76.1 for Python, types/responses/response_reasoning_item.py",
        hosts: &[],
        is_broken: |_, body| {
            let is_intact =
                |it: &Value| it["encrypted_content"] == format!("sealed-{}", text(&it["id"]));
            input(body)
                .iter()
                .any(|it| it["type"] == "reasoning" && !is_intact(it))
        },
        example: (GPT_5_6, |body| {
            remove(&mut body["input"][2], "encrypted_content")
        }),
    },
    Rule {
        refusal: "Item of type 'reasoning' was provided without its required following item.",
        source: "pydantic/pydantic-ai 4fda389, test_openai_responses_thinking_with_modified_history.yaml",
        hosts: &[],
        is_broken: |_, body| {
            let serial = |it: &Value| text(&it["id"]).split('_').nth(1).map(str::to_owned);
            let is_alone = |(at, it)| serial(it) != serial(&body["input"][at + 1]);
            let reasoning = input(body)
                .iter()
                .enumerate()
                .filter(|it| it.1["type"] == "reasoning");
            reasoning.into_iter().any(is_alone)
        },
        example: (GPT_5_6, |body| remove(&mut body["input"][3], "id")),
    },
    // OpenAI takes such a request and answers it worse, which a test could not see.
    Rule {
        refusal: "An assistant message has lost its phase.",
        source: "openai 3.76.1 for Python, types/responses/easy_input_message_param.py",
        hosts: &[],
        is_broken: |_, body| {
            let mut answers = input(body).iter().filter(|it| it["role"] == "assistant");
            answers.any(|it| match text(&it["content"]) == COMMENTARY {
                true => it["phase"] != "commentary",
                false => it["id"].is_string() && it["phase"] != "final_answer",
            })
        },
        example: (GPT_5_6, |body| remove(&mut body["input"][3], "phase")),
    },
    Rule {
        refusal: "Invalid schema for response_format: it is not in the strict subset.",
        source: PROFILES,
        hosts: &[],
        is_broken: |_, body| {
            let format = &body["text"]["format"];
            let is_bad =
                |tool: &Value| tool["strict"] != false && breaks_strict_mode(&tool["parameters"]);
            (format["strict"] == true && breaks_strict_mode(&format["schema"]))
                || items(&body["tools"]).iter().any(is_bad)
        },
        example: (GPT_5_6, |body| body["tools"][0]["strict"] = true.into()),
    },
    Rule {
        refusal: "Unsupported value: 'none' is not supported with this model.",
        source: "https://github.com/dcdpr/jp/pull/1086",
        hosts: &[],
        is_broken: |model, body| {
            model.thinks == Thinks::Always && body["reasoning"]["effort"] == "none"
        },
        example: (GPT_6, |body| {
            body["reasoning"] = json!({ "effort": "none" })
        }),
    },
    Rule {
        refusal: "Unsupported parameter: 'temperature' is not supported with this model.",
        source: PROFILES,
        hosts: &[],
        is_broken: |model, body| {
            let is_set = body["temperature"].as_f64().is_some_and(|it| it != 1.0);
            is_set && model.sampling.refuses(thinks(model, body))
        },
        example: (GPT_5_6, |body| body["temperature"] = 0.into()),
    },
];

fn call_ids(body: &Value, kind: &str) -> Vec<String> {
    let found = input(body).iter().filter(|it| it["type"] == kind);
    found.map(|it| text(&it["call_id"])).collect()
}
