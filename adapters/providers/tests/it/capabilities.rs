//! What is taken from a model's name, and the requests that follow from it.

use bespeak::Parameters;
use bespeak::message::{Media, MediaKind, Message, ToolCall};
use bespeak::model::{Chat, Effort, ToolChoice};
use bespeak::retrieval::{Purpose, embed};
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak_providers::Capability::{self, *};
use bespeak_providers::{ChatModel, EmbeddingModel, Provider};
use insta::assert_snapshot;

use crate::support::{Sent, Server, deltas, local, reply};

/// How each of the space-separated `names` differs from a name of no family. Nothing is sent.
fn differences(provider: &Provider, names: &str) -> String {
    const SHOWN: [Capability; 12] = [
        ChatCompletions,
        ChatToolsWhileThinking,
        ForcedTools,
        ForcedToolsWhileThinking,
        Thinking,
        ThinkingByDefault,
        ThinkingOff,
        ThinkingLevels,
        ThinkingAfterEdits,
        Sampling,
        SamplingWhileThinking,
        Images,
    ];
    let has = |name: &str, it| ChatModel::new((), provider.clone(), name.to_owned()).supports(it);
    let line = |name: &str| {
        let differing = SHOWN.iter().filter(|&&it| has(name, it) != has("toy", it));
        let sign = |it| if has(name, it) { '+' } else { '-' };
        let words: String = differing
            .map(|&it| format!(" {}{it:?}", sign(it)))
            .collect();
        format!("{name}:{words}\n")
    };
    names.split_whitespace().map(line).collect()
}

#[test]
fn a_name_gets_the_rules_of_its_family_and_version() {
    let openai = "gpt-4o-mini gpt-4-32k gpt-35-turbo gpt-41-mini ft:gpt-4.1:acme:v6 chatgpt-4o-latest \
        gpt-5-2025-08-07 gpt-5-chat-latest gpt-5-prod gpt-5.2-pro gpt-5.3-codex gpt-5.4-mini gpt-5.6 \
        us.openai.gpt-6-sol GPT-6.2-Astra gpt-12 gpt-oss-120b gpt-desk-7 o3-mini our-deployment o";
    let claude = "claude-3-7-sonnet-20250219 claude-opus-4-20250514 claude-haiku-4-5-20251001 \
        claude-sonnet-4-6 claude-opus-4-8 claude-sonnet-5 claude-fable-5 claude-fable-5-1 \
        claude-haiku-5-5 anthropic/claude-opus-5.5 claude-opus-7 claude-mythos-preview";
    let gemini = "gemini-2.0-flash gemini-2.5-flash models/gemini-2.5-pro gemini-3-flash-preview \
        gemini-3.1-pro-preview gemini-3.5-flash-lite gemini-4-flash gemini-flash-latest gemma-3-27b";
    assert_snapshot!(
        [
            differences(&Provider::openai(), openai),
            differences(&Provider::anthropic(), claude),
            differences(&Provider::gemini(), gemini),
            differences(
                &Provider::deepseek(),
                "deepseek-chat deepseek-v4-pro deepseek-flash"
            ),
            differences(&Provider::dashscope(), "qwen-plus qwen3.8-flash"),
        ]
        .join("\n")
    );
}

#[test]
fn a_gateway_is_left_to_judge_sampling_parameters() {
    let model = |provider| ChatModel::new((), provider, "claude-opus-5-5");
    assert!(!model(Provider::anthropic()).supports(Sampling));
    assert!(model(local(Provider::anthropic())).supports(Sampling));
}

fn sent_to(provider: Provider, model: &str, chat: Chat<'_>) -> Sent {
    let server = Server::new([""]);
    let error = chat.send(&ChatModel::new(&server, local(provider), model.to_owned()));
    let request = server.requests.take().pop();
    request.unwrap_or_else(|| panic!("{error:?}"))
}

/// `tests/sdk/run` checks this snapshot against the request types of the official SDKs.
#[test]
fn requests_are_fitted_to_the_model() {
    let city = JsonSchema::object().with_field::<String>("city", "");
    let tools = [ToolSpec::new("weather", "", (&city).into())];
    let messages = [Message::user("Hi")];
    let shown = |provider: Provider| provider.with_shown_reasoning(true);
    let newer = Provider::anthropic().with_api_version("2026-10-21");
    let cases = [
        (Provider::openai(), "gpt-4o-mini", Some(Effort::None)),
        (Provider::openai(), "gpt-5.6", Some(Effort::None)),
        (shown(Provider::openai()), "gpt-6-astra", Some(Effort::None)),
        (
            shown(Provider::anthropic()),
            "claude-haiku-4-5",
            Some(Effort::Medium),
        ),
        (Provider::anthropic(), "claude-opus-5-5", Some(Effort::None)),
        (shown(newer), "claude-sonnet-5-5", None),
        (Provider::gemini(), "gemini-2.5-pro", Some(Effort::None)),
        (
            Provider::gemini(),
            "gemini-3.5-flash-lite",
            Some(Effort::None),
        ),
        (shown(Provider::gemini()), "gemini-3.7-flash", None),
    ];
    let requests = cases.map(|(provider, model, effort)| {
        let parameters = effort.map_or(Parameters::new(), |it| {
            Parameters::new().with_reasoning_effort(it)
        });
        let chat = Chat::new(&messages)
            .with_tools(&tools)
            .with_parameters(parameters);
        sent_to(provider, model, chat.with_tool_choice(ToolChoice::Required)).to_string()
    });
    assert_snapshot!(requests.join("\n\n"));
}

#[test]
fn a_budget_leaves_room_to_answer() {
    let messages = [Message::user("Hi")];
    let chat = |max_tokens| {
        let high = Parameters::new().with_reasoning_effort(Effort::High);
        Chat::new(&messages).with_parameters(high.with_max_tokens(max_tokens))
    };
    let budget = |max_tokens| {
        let request = sent_to(Provider::anthropic(), "claude-haiku-4-5", chat(max_tokens));
        request.json()["thinking"]["budget_tokens"].clone()
    };
    assert_eq!([64_000, 4096, 1025].map(budget), [16_384, 2048, 1024]);

    let model = ChatModel::new(
        Server::new([""]),
        local(Provider::anthropic()),
        "claude-haiku-4-5",
    );
    assert_snapshot!(chat(1024).send(&model).unwrap_err(), @"anthropic (anthropic format) cannot take an effort with max_tokens of 1024 or less, on this model");
}

#[test]
fn deepseek_takes_levels_and_images() {
    let messages =
        [Message::user("Hi").with_media(Media::bytes(MediaKind::Image, "image/png", b"png"))];
    let chat =
        Chat::new(&messages).with_parameters(Parameters::new().with_reasoning_effort(Effort::Low));
    let body = sent_to(Provider::deepseek(), "deepseek-flash", chat).json();
    assert_eq!(body["reasoning_effort"], "low");
    assert_eq!(body["messages"][0]["content"][1]["type"], "image_url");
}

#[test]
fn ollama_gets_a_recursive_tool_in_words_and_may_be_asked_for_a_call() {
    let tree = r##"{"type":"object","properties":{"left":{"$ref":"#"}}}"##;
    let tree: JsonSchema = tree.parse().unwrap();
    let (messages, tools) = (
        [Message::user("Hi")],
        [ToolSpec::new("plant", "Plants.", (&tree).into())],
    );
    let chat = Chat::new(&messages)
        .with_tools(&tools)
        .with_tool_choice(ToolChoice::Required);
    let body = sent_to(
        Provider::ollama().with_capability(ForcedTools, false),
        "toy",
        chat,
    )
    .json();
    let description = body["tools"][0]["function"]["description"]
        .as_str()
        .unwrap();
    assert!(
        description.starts_with("Plants.\nIts arguments follow") && description.contains("$ref")
    );
    assert_eq!(body["messages"][0]["role"], "system");
    assert_snapshot!(body["messages"][0]["content"], @r#""You must call one of the tools. Do not answer without a call.""#);
}

#[test]
fn openrouters_blocks_can_be_bound_too() {
    let provider = local(Provider::openrouter()).with_capability(ThinkingAfterEdits, false);
    let block = r#"{"content":"A","reasoning_details":[{"text":"Hm.","signature":"SIGNED"}]}"#;
    // It answers a message that says "Hello".
    let answer = reply(&provider, deltas(block)).into_message();
    let is_replayed = |question| {
        let messages = [
            Message::user(question),
            answer.clone(),
            Message::assistant(""),
            Message::user("And?"),
        ];
        sent_to(provider.clone(), "toy", Chat::new(&messages))
            .body
            .contains("SIGNED")
    };
    assert!(is_replayed("Hello") && !is_replayed("Hello!"));
}

#[test]
fn mistral_gets_an_answer_between_a_result_and_the_next_message() {
    let call = ToolCall::new("abcdefghi", "ping", "{}");
    let messages = [
        Message::user("Go."),
        Message::assistant("").with_tool_call(call),
        Message::tool_success(call, "ok"),
        Message::assistant(" "),
        Message::user("And?"),
    ];
    let body = sent_to(Provider::mistral(), "toy", Chat::new(&messages)).json();
    assert_eq!(body["messages"][3]["role"], "assistant");
    assert_eq!(body["messages"][3]["content"], "(no answer)");
    assert_eq!(body["messages"][4]["role"], "user");
}

#[test]
fn embedding_models_get_their_own_keys() {
    let request = |provider: Provider, model: &'static str, purpose| {
        let server = Server::new([""]);
        let model = EmbeddingModel::new(&server, provider, model).with_dimensions(2);
        embed(&model, purpose, &["a"]).unwrap_err();
        let request = server.requests.take().pop().unwrap();
        format!("{} {}", request.url, request.body)
    };
    let deployment =
        "http://127.0.0.1:9/openai/deployments/vectors/embeddings?api-version=2024-10-21";
    let azure = local(Provider::azure()).with_base_url(deployment);
    let gemini = || local(Provider::gemini());
    assert_snapshot!(
        [
            request(
                local(Provider::mistral()),
                "codestral-embed",
                Purpose::Query
            ),
            request(gemini(), "gemini-embedding-001", Purpose::Query),
            request(gemini(), "gemini-embedding-2", Purpose::Query),
            request(gemini(), "gemini-embedding-2", Purpose::Document),
            request(azure, "ignored", Purpose::Query),
        ]
        .join("\n")
    );
}

#[test]
fn new_hosts_and_pasted_endpoints_are_addressed() {
    let messages = [Message::user("Hi")];
    let address = |provider: Provider, path: &str| {
        let provider = local(provider).with_base_url(format!("http://127.0.0.1:9{path}"));
        let server = Server::new([""]);
        Chat::new(&messages)
            .send(&ChatModel::new(&server, provider, "toy"))
            .unwrap_err();
        let request = server.requests.take().pop().unwrap();
        format!(
            "{} {}",
            request.url,
            request.headers[1].split(':').next().unwrap()
        )
    };
    let compatible = || Provider::openai_compatible("");
    let project = |location| Provider::vertex_project("desk", location);
    assert_snapshot!(
        [
            address(Provider::bedrock(), ""),
            address(Provider::vertex(), "/v1/publishers/google"),
            address(
                project("eu"),
                "/v1/projects/desk/locations/eu/publishers/google"
            ),
            address(Provider::ollama(), "/api/chat"),
            address(Provider::ollama(), "/v1/chat/completions"),
            address(compatible(), "/api/chat"),
            address(
                compatible(),
                "/openai/deployments/desk/chat/completions?api-version=2024-10-21"
            ),
            address(compatible(), "/team/messages"),
            Provider::vertex().base_url().to_owned(),
            project("global").base_url().to_owned(),
            project("eu").base_url().to_owned(),
            project("europe-west4").base_url().to_owned(),
        ]
        .join("\n")
    );
    let with_key = compatible().with_base_url("http://127.0.0.1:9/v1?api-version=1&key=SECRET");
    assert!(with_key.check().is_err() && !format!("{with_key:?}").contains("SECRET"));
}
