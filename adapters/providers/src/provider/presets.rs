//! What is known of each provider.

use bespeak::model::{Effort, SchemaSupport};
use bespeak::{Error, ErrorKind, Label, Result};

use super::preset::{COMPATIBLE, HOSTED, LOCAL, OPENAI, Preset, USUAL};
use super::{Provider, Quirks};
use crate::Capability::*;
use crate::adapt;
use crate::capability::table;
use crate::draft::{Ids, Plan};
use crate::format::{WireFormat, chat};
use crate::json::Writer;

macro_rules! presets {
    ($($(#[$doc:meta])* $constructor:ident: $name:literal { $($fields:tt)* })*) => {
        impl Provider {
            $(
                $(#[$doc])*
                pub fn $constructor() -> Self {
                    static PRESET: Preset = Preset { name: $name, $($fields)* };
                    Self::new(&PRESET)
                }
            )*
        }

        const NAMED: &[(&str, fn() -> Provider)] = &[$(($name, Provider::$constructor)),*];
    };
}

presets! {
    /// OpenAI, through chat completions, or the Responses API for what a model takes only there.
    openai: "openai" { ..OPENAI }

    /// OpenAI, through the Responses API. Nothing is stored there.
    openai_responses: "openai-responses" { format: WireFormat::OPENAI_RESPONSES, ..OPENAI }

    /// Anthropic.
    anthropic: "anthropic" {
        format: WireFormat::ANTHROPIC,
        base_url: "https://api.anthropic.com/v1",
        openai_path: "/v1",
        key_variables: &["ANTHROPIC_API_KEY"],
        base_url_variables: &["ANTHROPIC_BASE_URL"],
        quirks: Quirks::VENDOR,
        schema_beside_tools: true,
        families: &[table::CLAUDE],
        ..HOSTED
    }

    /// Google's Gemini API.
    gemini: "gemini" {
        format: WireFormat::GEMINI,
        base_url: "https://generativelanguage.googleapis.com/v1beta",
        openai_path: "/openai",
        key_variables: &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
        base_url_variables: &["GOOGLE_GEMINI_BASE_URL"],
        quirks: Quirks::VENDOR,
        capabilities: USUAL.with(&[Images, Audio, Schemas]),
        families: &[table::GEMINI],
        ..HOSTED
    }

    /// Ollama, through its own API. Input that is too long is an error, and is not cut.
    ollama: "ollama" {
        format: WireFormat::OLLAMA,
        base_url: "http://127.0.0.1:11434",
        key_variables: &["OLLAMA_API_KEY"],
        base_url_variables: &["OLLAMA_HOST"],
        capabilities: USUAL.with(&[Images, Schemas]),
        families: &[table::OLLAMA],
        adapt: Some(adapt::chat),
        ..LOCAL
    }

    /// Azure OpenAI. Set the base URL to the resource's endpoint, and give a deployment's name
    /// as the model.
    azure: "azure" {
        base_url: "",
        openai_path: "/openai/v1",
        has_deployments: true,
        key_header: "api-key",
        key_variables: &["AZURE_OPENAI_API_KEY"],
        base_url_variables: &["AZURE_OPENAI_ENDPOINT"],
        families: &[table::AZURE, table::OPENAI],
        ..OPENAI
    }

    /// Alibaba's DashScope, which serves Qwen. Accounts outside China need the base URL
    /// `https://dashscope-intl.aliyuncs.com/compatible-mode/v1`.
    dashscope: "dashscope" {
        base_url: "https://dashscope.aliyuncs.com/compatible-mode/v1",
        key_variables: &["DASHSCOPE_API_KEY"],
        base_url_variables: &["DASHSCOPE_BASE_URL"],
        embedding_batch: 10,
        capabilities: USUAL.with(&[Images, Video, TopK]),
        families: &[table::QWEN],
        effort: |out, effort, _| {
            out.key("enable_thinking").flag(effort != Effort::None);
        },
        replays_reasoning: true,
        ..HOSTED
    }

    /// DeepSeek.
    deepseek: "deepseek" {
        base_url: "https://api.deepseek.com/v1",
        key_variables: &["DEEPSEEK_API_KEY"],
        base_url_variables: &["DEEPSEEK_BASE_URL"],
        capabilities: USUAL.with(&[Names]),
        families: &[table::DEEPSEEK],
        effort: |out, effort, plan| {
            let mode = if effort == Effort::None { "disabled" } else { "enabled" };
            out.key("thinking").object().field("type", mode).end_object();
            if effort != Effort::None && plan.has(ThinkingLevels) {
                chat::reasoning_effort(out, effort);
            }
        },
        replays_reasoning: true,
        needs_reasoning: true,
        ..HOSTED
    }

    /// OpenRouter.
    openrouter: "openrouter" {
        format: chat::OPENROUTER,
        base_url: "https://openrouter.ai/api/v1",
        key_variables: &["OPENROUTER_API_KEY"],
        base_url_variables: &["OPENROUTER_BASE_URL"],
        // It drops a schema that the model behind it cannot take, so the words are needed too.
        schemas: SchemaSupport::Grammar,
        capabilities: COMPATIBLE.capabilities.with(&[PdfLinks]),
        ids: Ids::Short,
        ..HOSTED
    }

    /// Groq.
    groq: "groq" {
        base_url: "https://api.groq.com/openai/v1",
        openai_path: "/openai/v1",
        key_variables: &["GROQ_API_KEY"],
        base_url_variables: &["GROQ_BASE_URL"],
        quirks: Quirks { max_completion_tokens: true, ..Quirks::COMMON },
        ..HOSTED
    }

    /// Mistral.
    mistral: "mistral" {
        format: chat::MISTRAL,
        base_url: "https://api.mistral.ai/v1",
        key_variables: &["MISTRAL_API_KEY"],
        base_url_variables: &["MISTRAL_BASE_URL"],
        quirks: Quirks { stream_usage: false, ..Quirks::COMMON },
        embedding_batch: 32,
        capabilities: USUAL.with(&[Images, Schemas]).without(&[EmptyAnswers]),
        ids: Ids::Nine,
        seed_key: "random_seed",
        thinking_parts: Some(chat::thinking_parts),
        ..HOSTED
    }

    /// llama.cpp's `llama-server`.
    llama_cpp: "llama-cpp" {
        base_url: "http://127.0.0.1:8080/v1",
        key_variables: &["LLAMA_API_KEY"],
        base_url_variables: &["LLAMA_BASE_URL"],
        capabilities: LOCAL.capabilities.without(&[Video, Names]),
        effort: template_thinking,
        ..LOCAL
    }

    /// vLLM.
    vllm: "vllm" {
        base_url: "http://127.0.0.1:8000/v1",
        key_variables: &["VLLM_API_KEY"],
        base_url_variables: &["VLLM_BASE_URL"],
        effort: template_thinking,
        ..LOCAL
    }

    /// Amazon Bedrock's OpenAI-compatible API, with an API key. Set the base URL to
    /// `https://bedrock-runtime.REGION.amazonaws.com`.
    bedrock: "bedrock" {
        base_url: "",
        openai_path: "/openai/v1",
        key_variables: &["AWS_BEARER_TOKEN_BEDROCK"],
        base_url_variables: &["AWS_BEDROCK_BASE_URL", "AWS_REGION", "AWS_DEFAULT_REGION"],
        quirks: Quirks { max_completion_tokens: true, ..Quirks::COMMON },
        // Only some of its many models heed a schema, so the words are needed too.
        schemas: SchemaSupport::Grammar,
        capabilities: USUAL.with(&[Images, Schemas]).without(&[EmptyAnswers]),
        families: &[table::OPENAI],
        responses: Some(WireFormat::OPENAI_RESPONSES),
        ids: Ids::Short,
        ..HOSTED
    }

    /// Gemini on Google's Vertex AI, with an API key (express mode). For a project's own endpoint,
    /// see `vertex_project`.
    vertex: "vertex" {
        format: WireFormat::GEMINI,
        base_url: "https://aiplatform.googleapis.com/v1/publishers/google",
        key_variables: &["GOOGLE_API_KEY"],
        base_url_variables: &["GOOGLE_VERTEX_BASE_URL"],
        quirks: Quirks::VENDOR,
        families: &[table::GEMINI],
        ..HOSTED
    }
}

impl Provider {
    /// Any server of chat completions. `base_url` is what comes before `/chat/completions`.
    pub fn openai_compatible(base_url: impl Into<Label>) -> Self {
        static PRESET: Preset = Preset {
            responses: if cfg!(feature = "std") {
                Some(WireFormat::OPENAI_RESPONSES)
            } else {
                None
            },
            ..COMPATIBLE
        };
        Self::new(&PRESET).with_base_url(base_url)
    }

    /// Gemini on Vertex AI, in a Google Cloud `project` and a `location` such as `europe-west4`, `eu`
    /// or `global`. The key is an access token, which expires: see `with_key_from`.
    #[cfg(feature = "alloc")]
    pub fn vertex_project(project: &str, location: &str) -> Self {
        let host = match location {
            "global" => "aiplatform".into(),
            "us" | "eu" => alloc::format!("aiplatform.{location}.rep"),
            _ => alloc::format!("{location}-aiplatform"),
        };
        let path = format_args!("v1/projects/{project}/locations/{location}/publishers/google");
        Self::vertex()
            .with_base_url(alloc::format!("https://{host}.googleapis.com/{path}"))
            .with_key_header("authorization")
    }

    /// A server of chat completions, for a device that is short of flash.
    ///
    /// It has text, tools, schemas, token counts and classified errors in a little over half the code
    /// of [`openai_compatible`](Self::openai_compatible). It refuses media, drops reasoning and
    /// metadata, and asks for a whole reply where a stream is wanted.
    pub fn openai_basic(base_url: impl Into<Label>) -> Self {
        static PRESET: Preset = Preset {
            format: chat::BASIC,
            adapt: None,
            clues: None,
            ..COMPATIBLE
        };
        Provider {
            base_url: base_url.into(),
            ..Self::new(&PRESET)
        }
    }

    /// The preset with one of the [`names`](Self::names). Calling this links every format.
    pub fn named(name: &str) -> Result<Self> {
        if let Some((_, preset)) = NAMED.iter().find(|row| row.0.eq_ignore_ascii_case(name)) {
            return Ok(preset());
        }
        let known = core::fmt::from_fn(|f| Self::names().try_for_each(|name| write!(f, " {name}")));
        let message = format_args!("there is no provider `{name}`; choose from:{known}");
        Err(Error::new(ErrorKind::Config, message))
    }

    /// The names of the presets.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMED.iter().map(|row| row.0)
    }
}

/// Local servers leave thinking to the model's chat template.
fn template_thinking(out: &mut Writer<'_>, effort: Effort, _: &Plan) {
    out.key("chat_template_kwargs").object();
    out.key("enable_thinking").flag(effort != Effort::None);
    if effort != Effort::None {
        chat::reasoning_effort(out, effort);
    }
    out.end_object();
}
