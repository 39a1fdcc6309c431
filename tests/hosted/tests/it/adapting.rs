//! What is done when a model cannot take a request as it is.

use bespeak::memory::Memory;
use bespeak::message::{Media, MediaKind, Message, ToolCall};
use bespeak::model::{Chat, Effort, Fallback, ToolChoice};
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak::{ErrorKind, Limits, Parameters};
use bespeak_ureq::{Capability, Client, Provider, WireFormat};
use hosted_tests::StandIn;
use hosted_tests::models::*;
use insta::assert_snapshot;

use crate::desk::{PAID, desk, plain_desk, say};

/// The last word of each request's path, with a star if it was refused.
fn endpoints(server: &StandIn) -> String {
    let word = |request: hosted_tests::Logged| {
        let star = request.refused_by.map_or("", |_| "*");
        format!("{}{star}", request.target.rsplit('/').next().unwrap())
    };
    Vec::from_iter(server.requests().into_iter().map(word)).join(" ")
}

fn compatible(server: &StandIn) -> bespeak_ureq::ChatModel {
    let provider = Provider::openai_compatible(server.url() + "/v1");
    server.client("ours").map_provider(|_| provider)
}

#[test]
fn a_deployment_finds_its_way_to_responses_and_its_clones_know() {
    let server = StandIn::start(AZURE_GPT_5_6);
    let model = server.client("our-deployment");
    assert!(model.supports(Capability::ChatToolsWhileThinking));
    assert_eq!(say(&*plain_desk(model.clone()), "#fee"), PAID);
    assert!(!model.supports(Capability::ChatToolsWhileThinking));
    assert_eq!(say(&*plain_desk(model.clone()), "#hello"), "Hello.");
    // A request that chat completions can take stays there.
    Chat::new(&[Message::user("Hi")]).send(&model).unwrap();
    assert_snapshot!(endpoints(&server), @"completions* responses responses responses responses completions");
}

#[test]
fn a_lesson_holds_for_one_model_only() {
    let server = StandIn::start(GPT_5_6);
    let model = server.client("ours");
    for name in ["one", "two", "one"] {
        let parameters = Parameters::new().with_model(name);
        say(
            &*desk(model.clone(), &Memory::in_process(), parameters, false),
            "#hello",
        );
    }
    assert_snapshot!(endpoints(&server), @"completions* responses completions* responses responses");
    assert!(model.supports(Capability::ChatToolsWhileThinking));
}

#[test]
fn a_gateway_without_responses_gets_chat_completions() {
    let server = StandIn::start(DEEPSEEK);
    let gateway = Provider::openai().with_base_url(server.url() + "/v1");
    let desk = plain_desk(server.client("gpt-5.6").map_provider(|_| gateway));
    say(&*desk, "#hello");
    say(&*desk, "#hello");
    assert_snapshot!(endpoints(&server), @"responses completions completions");
}

#[test]
fn the_users_word_beats_the_table_and_every_refusal() {
    let server = StandIn::start(GPT_5_6);
    let with = |change: fn(Provider) -> Provider| {
        plain_desk(server.client(GPT_5_6.name).map_provider(change)).chat("a", "#hello")
    };
    with(|it| it.with_capability(Capability::ChatCompletions, false)).unwrap();
    with(|it| it.with_body_field("reasoning_effort", r#""none""#)).unwrap();
    let chosen = with(|it| it.with_format(WireFormat::OPENAI_CHAT)).unwrap_err();
    assert!(chosen.to_string().contains("use /v1/responses"), "{chosen}");
    assert_snapshot!(endpoints(&server), @"responses completions completions*");

    let server = StandIn::start(OPUS_5_5);
    let model = server.client(OPUS_5_5.name);
    let model = model.map_provider(|it| it.with_capability(Capability::ForcedTools, true));
    let error = plain_desk(model).weigh("a", "#count").unwrap_err();
    assert_eq!(
        (error.kind(), server.requests().len()),
        (ErrorKind::BadRequest, 1)
    );
}

#[test]
fn a_call_that_cannot_be_forced_is_asked_for_and_checked() {
    let server = StandIn::start(OPUS_5_5);
    let memory = Memory::in_process();
    let forced = Parameters::new().with_tool_choice(ToolChoice::Named("fee"));
    let desk = desk(server.client(OPUS_5_5.name), &memory, forced, false);
    assert_eq!(say(&*desk, "#lazy"), "4 euros");
    let [first, second] = &server.requests()[..] else {
        panic!("{:?}", server.requests());
    };
    assert_snapshot!(first.body["system"][0]["text"].as_str().unwrap(), @r"
    You run the lost-and-found desk.

    You must call the tool `fee`. Do not answer without a call.
    ");
    assert_eq!(
        second.body["system"][0]["text"],
        "You run the lost-and-found desk."
    );

    let error = desk.chat("a", "#hello").unwrap_err();
    assert_snapshot!(format!("{:?}: {error}", error.kind()), @"Unreadable: the model did not make the tool call that was required, and cannot be forced to");
    // The model is told, as often as it would be of an answer that cannot be read.
    assert_eq!(server.requests().len(), 2 + 3);
    assert!(
        server.requests()[3]
            .body
            .to_string()
            .contains("did not make the tool call")
    );
}

#[test]
fn an_answer_that_should_be_a_call_may_come_as_text() {
    let server = StandIn::start(OPUS_5_5);
    let desk = plain_desk(server.client(OPUS_5_5.name));
    assert_eq!(desk.weigh("a", "#json").unwrap().kilos, 3);
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_call_is_still_forced_where_it_can_be() {
    let server = StandIn::start(DEEPSEEK);
    let quick = Parameters::new().with_reasoning_effort(Effort::None);
    let desk = desk(
        server.client(DEEPSEEK.name),
        &Memory::in_process(),
        quick,
        false,
    );
    assert_eq!(desk.weigh("a", "#count").unwrap().kilos, 3);
    assert_eq!(server.requests()[0].body["tool_choice"], "required");
}

#[test]
fn a_parameter_is_never_dropped() {
    let server = StandIn::start(GPT_5_6);
    let ask = |model, parameters| {
        let error = desk(model, &Memory::in_process(), parameters, false).chat("a", "#hello");
        let error = error.unwrap_err();
        format!("{:?}: {error}", error.kind())
    };
    let (model, cold) = (
        server.client(GPT_5_6.name),
        Parameters::new().with_temperature(0.0),
    );
    let known = (model.clone())
        .map_provider(|it| it.with_capability(Capability::SamplingWhileThinking, false));
    let errors = [
        ask(model.clone(), cold.clone()),
        ask(known.clone(), cold.clone()),
        ask(model, Parameters::new().with_seed(7)),
    ];
    assert_snapshot!(errors.join("\n"), @r"
    BadRequest: openai answered 400: Unsupported parameter: 'temperature' is not supported with this model.
    Unsupported: openai's gpt-5.6-sol cannot take temperature while it thinks; if it can, grant the provider `Capability::Sampling`
    Unsupported: openai (openai-responses format) cannot take seed
    ");
    assert_eq!(server.requests().len(), 1);

    let quick = cold.with_reasoning_effort(Effort::None);
    assert_eq!(
        say(&*desk(known, &Memory::in_process(), quick, false), "#hello"),
        "Hello."
    );
}

#[test]
fn the_models_mistake_goes_back_to_it_and_is_not_stored() {
    let server = StandIn::start(GROQ);
    let desk = plain_desk(server.client(GROQ.name));
    assert_eq!(say(&*desk, "#botch"), "4 euros");
    let told = &server.requests()[1].body["messages"][1]["content"];
    assert_snapshot!(told.as_str().unwrap(), @r#"
    #botch

    Your last reply was not accepted, and no tool ran for it. Correct it and reply again. The reason: Tool call validation failed: errors: [missing properties: 'days'] (the model wrote: {"name": "fee", "arguments": {"weeks": 1}})
    "#);
    say(&*desk, "#hello");
    assert_eq!(
        server.requests()[3].body["messages"][1]["content"],
        "#botch"
    );

    let days = JsonSchema::object().with_field::<u8>("days", "");
    let tools = [ToolSpec::new("fee", "", (&days).into())];
    let messages = [Message::user("#botch")];
    let chat = Chat::new(&messages).with_tools(&tools);
    let once = chat.with_limits(Limits::new().with_answer_retries(0));
    let error = once.send(&server.client(GROQ.name)).unwrap_err();
    assert_eq!(
        (error.kind(), error.status()),
        (ErrorKind::Unreadable, Some(400))
    );
}

#[test]
fn a_server_of_no_known_kind_teaches_its_rules_too() {
    let server = StandIn::start(GPT_5_6);
    let limited = Parameters::new().with_max_tokens(99);
    let desk = desk(compatible(&server), &Memory::in_process(), limited, true);
    desk.parcel_alone("a", "#json").unwrap();
    assert_eq!(say(&*desk, "#fee"), PAID);
    assert_snapshot!(endpoints(&server), @"completions* completions completions* responses responses responses");

    let server = StandIn::start(DEEPSEEK);
    let desk = plain_desk(compatible(&server));
    for _ in 0..2 {
        desk.parcel_alone("a", "#json").unwrap();
        desk.weigh("b", "#count").unwrap();
    }
    assert_snapshot!(endpoints(&server), @"completions* completions completions* completions completions completions");

    let server = StandIn::start(MISTRAL);
    let desk = crate::desk::desk(
        compatible(&server),
        &Memory::in_process(),
        Parameters::new(),
        false,
    );
    say(&*desk, "#silent");
    assert_eq!(say(&*desk, "#hello"), "Hello.");
    assert_snapshot!(endpoints(&server), @"completions completions completions* completions");
}

#[test]
fn azure_gets_a_pdf_through_responses() {
    let server = StandIn::start(AZURE_GPT_4O_MINI);
    let pdf = Media::bytes(MediaKind::Pdf, "application/pdf", b"%PDF");
    let messages = [Message::user("Read this.").with_media(pdf)];
    Chat::new(&messages).send(&server.client("ours")).unwrap();
    assert_eq!(endpoints(&server), "responses");
}

#[test]
fn every_model_takes_a_result_with_an_image_or_a_note_of_it() {
    let ask = |model: &dyn bespeak::Model| {
        let call = ToolCall::new("a", "look", "{}");
        let photo = Media::bytes(MediaKind::Image, "image/png", b"png");
        let mut messages = vec![
            Message::user("Look."),
            Message::assistant("").with_tool_call(call),
            Message::tool_success(call, "").with_media(photo),
        ];
        for _ in 0..2 {
            let answer = Chat::new(&messages).send(model).unwrap();
            messages.extend([answer.into_message(), Message::user("And?")]);
        }
    };
    for model in ALL {
        let server = StandIn::start(model);
        ask(&server.client(model.name));
        assert_eq!(server.refusals(), [""; 0], "{model:?}");
        let body = server.requests()[1].body.to_string();
        assert_eq!(
            body.contains("cG5n"),
            model.host != Host::DeepSeek,
            "{body}"
        );
        assert_eq!(
            body.contains("left out"),
            model.host == Host::DeepSeek,
            "{body}"
        );
    }
    let server = StandIn::start(DEEPSEEK);
    let blind = compatible(&server)
        .map_provider(|it| it.with_body_field("thinking", r#"{"type":"disabled"}"#));
    ask(&blind);
    assert_eq!(endpoints(&server), "completions* completions completions");
}

#[test]
fn a_schema_that_is_too_complex_is_given_in_words_and_the_next_is_not() {
    let optional = |count: usize| {
        let add = |schema: JsonSchema, n| schema.with_field::<Option<bool>>(&format!("f{n}"), "");
        (0..count).fold(JsonSchema::object(), add)
    };
    let server = StandIn::start(OPUS_5_5);
    let model = server
        .client(OPUS_5_5.name)
        .map_provider(|it| it.with_strict_tools(true));
    let (messages, nine) = ([Message::user("Hi")], optional(9));
    let tools = [ToolSpec::new("nine", "", (&nine).into())];
    for (fields, tools) in [(16, &[][..]), (9, &tools), (15, &[])] {
        let schema = optional(fields);
        let chat = Chat::new(&messages).with_tools(tools).with_schema(&schema);
        chat.send(&model).unwrap();
    }
    let is_enforced = |it: &hosted_tests::Logged| it.body["output_config"].is_object();
    let enforced = Vec::from_iter(server.requests().iter().map(is_enforced));
    assert_eq!(enforced, [false, true, false, true]);
    assert_eq!(endpoints(&server), "messages messages* messages messages");
}

#[test]
fn a_fallback_adapts_by_its_own_model() {
    let (first, second) = (StandIn::start(GPT_5_6), StandIn::start(OPUS_5_5));
    let broken = (first.client(GPT_5_6.name)).map_provider(|it| it.with_base_url(first.url()));
    let desk = plain_desk(Fallback::new(broken, second.client(OPUS_5_5.name)));
    assert_eq!(desk.weigh("a", "#weigh").unwrap().kilos, 3);
    assert_eq!(second.refusals(), [""; 0]);
}

#[test]
fn a_recording_replays_what_was_learned_and_what_was_sent_before_the_table_knew_better() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("{}.jsonl", std::process::id()));
    let replay = |provider, name| {
        let client = Client::builder().replay(&path).build().unwrap();
        client.model_of(provider, name).unwrap()
    };
    let record = |provider, name| {
        let client = Client::builder().no_proxy().record(&path).build().unwrap();
        client.model_of(provider, name).unwrap()
    };

    let server = StandIn::start(AZURE_GPT_5_6);
    for model in [&record as &dyn Fn(_, _) -> _, &replay] {
        assert_eq!(
            say(&*plain_desk(model(server.provider(), "ours")), "#fee"),
            PAID
        );
    }

    let server = StandIn::start(GEMINI_3_7);
    let low = Parameters::new().with_reasoning_effort(Effort::Low);
    let ask = |model, text| {
        let messages = [Message::user(text)];
        Chat::new(&messages)
            .with_parameters(low.clone())
            .send(&model)
    };
    let with_budget = server
        .provider()
        .with_capability(Capability::ThinkingLevels, false);
    ask(record(with_budget, GEMINI_3_7.name), "Hi").unwrap();
    ask(replay(server.provider(), GEMINI_3_7.name), "Hi").unwrap();
    let error = ask(replay(server.provider(), GEMINI_3_7.name), "Ho").unwrap_err();
    assert!(
        error.to_string().contains(r#"was "Hi" and is now "Ho""#),
        "{error}"
    );
    assert_eq!(server.requests().len(), 1);
    std::fs::remove_file(path).unwrap();
}
