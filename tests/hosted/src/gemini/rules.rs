use serde_json::{Value, json};

use super::{SIGNATURE, contents, declarations, thinking};
use crate::Rule;
use crate::json::{items, list, remove};
use crate::models::*;
use crate::schema::uses;

const SDK: &str = "google-genai 3.12.0 for Python, types.py";
const CLIENT: &str = "pydantic/pydantic-ai 4fda389, models/google.py";
const PROFILES: &str = "pydantic/pydantic-ai 4fda389, profiles/google.py";

pub(crate) const RULES: &[Rule] = &[
    Rule {
        refusal: "Each content must have the role user or model, and at least one part.",
        source: SDK,
        hosts: &[],
        is_broken: |_, body| {
            let has_role = |it: &Value| it["role"] == "user" || it["role"] == "model";
            contents(body)
                .iter()
                .any(|it| !has_role(it) || items(&it["parts"]).is_empty())
        },
        example: (GEMINI_3_7, |body| body["contents"][0]["parts"] = json!([])),
    },
    Rule {
        refusal: "Please ensure that function call turn comes immediately after a user turn or \
            after a function response turn.",
        source: "https://github.com/google-gemini/gemini-cli/issues/26486",
        hosts: &[],
        is_broken: |_, body| {
            let follows_user = |at: usize| at > 0 && body["contents"][at - 1]["role"] == "user";
            let mut all = contents(body).iter().enumerate();
            all.any(|(at, it)| count(it, "functionCall") > 0 && !follows_user(at))
        },
        example: (GEMINI_3_7, |body| _ = list(&mut body["contents"]).remove(0)),
    },
    Rule {
        refusal: "Please ensure that the number of function response parts is equal to the number \
            of function call parts of the function call turn.",
        source: "https://github.com/google-gemini/gemini-cli/issues/3814",
        hosts: &[],
        is_broken: |_, body| {
            let answered = |at: usize| count(&body["contents"][at + 1], "functionResponse");
            let mut all = contents(body).iter().enumerate();
            all.any(|(at, it)| count(it, "functionCall") != answered(at))
        },
        example: (GEMINI_3_7, |body| {
            _ = list(&mut body["contents"][2]["parts"]).pop()
        }),
    },
    Rule {
        refusal: "Function call is missing a thought_signature in functionCall parts.",
        source: CLIENT,
        hosts: &[],
        is_broken: |model, body| {
            let first_call = |it| {
                items(it)
                    .iter()
                    .find(|part| part["functionCall"].is_object())
            };
            let mut first_calls = contents(body)
                .iter()
                .filter_map(|it| first_call(&it["parts"]));
            model.checks_signatures && first_calls.any(|it| it["thoughtSignature"].is_null())
        },
        example: (GEMINI_3_7, |body| {
            remove(&mut body["contents"][1]["parts"][0], "thoughtSignature")
        }),
    },
    Rule {
        refusal: "Corrupted thought signature.",
        source: CLIENT,
        hosts: &[],
        is_broken: |_, body| {
            let parts = contents(body).iter().flat_map(|it| items(&it["parts"]));
            let mut signatures = parts.filter_map(|it| it["thoughtSignature"].as_str());
            signatures.any(|it| it != SIGNATURE && it != "skip_thought_signature_validator")
        },
        example: (GEMINI_3_7, |body| {
            body["contents"][1]["parts"][0]["thoughtSignature"] = "x".into()
        }),
    },
    Rule {
        refusal: "The model does not support setting thinking_budget to 0",
        source: "https://github.com/earendil-works/pi/issues/3460",
        hosts: &[],
        is_broken: |model, body| {
            model.thinks == Thinks::Always && thinking(body)["thinkingBudget"] == 0
        },
        example: (GEMINI_2_5_PRO, |body| {
            think(body, json!({ "thinkingBudget": 0 }))
        }),
    },
    Rule {
        refusal: "Request contains an invalid argument.",
        source: "https://github.com/googleapis/python-genai/issues/2936",
        hosts: &[],
        is_broken: |model, body| model.has_levels && thinking(body)["thinkingBudget"] == 0,
        example: (GEMINI_3_5_LITE, |body| {
            think(body, json!({ "thinkingBudget": 0 }))
        }),
    },
    Rule {
        refusal: "thinking_level is not supported by this model",
        source: "https://github.com/QwenLM/qwen-code/pull/9094",
        hosts: &[],
        is_broken: |model, body| !model.has_levels && thinking(body)["thinkingLevel"].is_string(),
        example: (GEMINI_2_5_PRO, |body| {
            think(body, json!({ "thinkingLevel": "LOW" }))
        }),
    },
    Rule {
        refusal: "Thinking level MINIMAL is not supported for this model.",
        source: PROFILES,
        hosts: &[],
        is_broken: |model, body| {
            model.thinks == Thinks::Always && thinking(body)["thinkingLevel"] == "MINIMAL"
        },
        example: (GEMINI_3_7, |body| {
            think(body, json!({ "thinkingLevel": "MINIMAL" }))
        }),
    },
    Rule {
        refusal: "Function calling with a response mime type: 'application/json' is unsupported",
        source: PROFILES,
        hosts: &[],
        is_broken: |model, body| {
            let wants_json = body["generationConfig"]["responseMimeType"] == "application/json";
            !model.has_levels && wants_json && !declarations(body).is_empty()
        },
        example: (GEMINI_2_5_PRO, |body| {
            body["generationConfig"]["responseMimeType"] = "application/json".into()
        }),
    },
    Rule {
        refusal: "Multimodal function responses are not supported for this model.",
        source: PROFILES,
        hosts: &[],
        is_broken: |model, body| {
            let mut parts = contents(body).iter().flat_map(|it| items(&it["parts"]));
            !model.has_levels && parts.any(|it| it["functionResponse"]["parts"].is_array())
        },
        example: (GEMINI_2_5_PRO, |body| {
            body["contents"][2]["parts"][0]["functionResponse"]["parts"] = json!([])
        }),
    },
    Rule {
        refusal: "responseJsonSchema has a keyword that is not supported.",
        source: SDK,
        hosts: &[],
        is_broken: |_, body| {
            let schema = &body["generationConfig"]["responseJsonSchema"];
            uses(
                schema,
                "const pattern minLength maxLength uniqueItems propertyNames allOf",
            )
        },
        example: (GEMINI_3_7, |body| {
            body["generationConfig"]["responseJsonSchema"] = json!({ "const": 1 })
        }),
    },
];

fn count(content: &Value, kind: &str) -> usize {
    let parts = items(&content["parts"]).iter();
    parts.filter(|part| part[kind].is_object()).count()
}

fn think(body: &mut Value, config: Value) {
    body["generationConfig"]["thinkingConfig"] = config;
}
