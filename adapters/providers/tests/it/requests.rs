//! Request bodies. `tests/sdk/run` checks these snapshots against the official SDKs' types.

use bespeak::message::{Detail, Media, MediaKind, Message, ToolCall};
use bespeak::model::{Chat, Effort, ToolChoice};
use bespeak::schema::{JsonSchema, SchemaRef};
use bespeak::tool::ToolSpec;
use bespeak::{Event, Parameters};
use bespeak_providers::{CacheLifetime, Provider, WireFormat};
use insta::assert_snapshot;

use crate::support::{compatible, local, sent};

fn parcel() -> JsonSchema {
    let schema = r#"{"type":"object","required":["label","kilos"],"properties":{
        "label":{"type":"string","maxLength":20},
        "kilos":{"type":"integer","minimum":1,"maximum":30},
        "tags":{"type":"array","items":{"type":"string"},"minItems":2}}}"#;
    schema.parse().unwrap()
}

/// Two calls at once, of which one went wrong in every way.
fn tool_round() -> Vec<Message> {
    let good = ToolCall::new("call_1", "weigh", r#"{"label":"A4"}"#);
    let bad = ToolCall::new("functions.ship it:0", "ship it!", "{label: ");
    vec![
        Message::system("You run a depot."),
        Message::user("Weigh A4 and ship it."),
        Message::assistant("On it.")
            .with_tool_call(good)
            .with_tool_call(bad),
        Message::tool_success(good, "12"),
        Message::tool_error(bad, "There is no such tool."),
    ]
}

fn all_turns(provider: Provider) -> String {
    let provider = local(provider);
    let mut text = String::new();
    let mut add = |title: &str, provider: &Provider, chat: Chat<'_>| match sent(provider, chat) {
        Ok(request) => text += &format!("# {title}\n{request}\n\n"),
        Err(error) => text += &format!("# {title}\n{error:?}\n\n"),
    };

    let plain = [
        Message::system("You run a depot."),
        Message::user("Say \"hi\"\n\t\\ é📦").with_name("Ada L."),
        Message::assistant("Hi."),
        Message::user("And now?").with_name("李明"),
    ];
    let terse = Parameters::new().with_temperature(0.2).with_max_tokens(64);
    add("plain", &provider, Chat::new(&plain).with_parameters(terse));

    let question = [Message::user("Describe it.")];
    let mut listener = |_: Event<'_>| ();
    let effort = Parameters::new().with_reasoning_effort(Effort::Low);
    let chat = Chat::new(&question).with_parameters(effort);
    add(
        "streamed, thinking",
        &provider,
        chat.with_stream(&mut listener),
    );

    let (parcel, round) = (parcel(), tool_round());
    let tools = [ToolSpec::new("weigh", "Weighs a parcel", (&parcel).into())];
    add("tools", &provider, Chat::new(&round).with_tools(&tools));
    let forced = Chat::new(&question).with_tools(&tools);
    let forced = forced.with_tool_choice(ToolChoice::Named("weigh"));
    add("forced tool", &provider, forced);
    let strict = provider.clone().with_strict_tools(true);
    add(
        "strict tool",
        &strict,
        Chat::new(&question).with_tools(&tools),
    );

    add(
        "schema",
        &provider,
        Chat::new(&question).with_schema(&parcel),
    );
    let map = r#"{"type":"object","additionalProperties":{"type":"boolean"}}"#;
    let map: JsonSchema = map.parse().unwrap();
    add(
        "schema with no strict form",
        &provider,
        Chat::new(&question).with_schema(&map),
    );

    let photo = Media::bytes(MediaKind::Image, "image/png", b"\x89PNG").with_detail(Detail::Low);
    let media = [
        ("image", photo),
        (
            "image by URL",
            Media::url(MediaKind::Image, "https://example.com/a.png"),
        ),
        (
            "audio",
            Media::bytes(MediaKind::Audio, "audio/wav", b"RIFF."),
        ),
        (
            "PDF",
            Media::url(MediaKind::Pdf, "data:application/pdf;base64,JVBE"),
        ),
        (
            "PDF by URL",
            Media::url(MediaKind::Pdf, "https://example.com/a.pdf"),
        ),
    ];
    for (title, media) in media {
        let message = [Message::user("What is this?").with_media(media)];
        add(title, &provider, Chat::new(&message));
    }
    text
}

#[test]
fn openai_chat() {
    assert_snapshot!(all_turns(Provider::openai()));
}

#[test]
fn openai_functions() {
    let provider = Provider::openai().with_format(WireFormat::OPENAI_FUNCTIONS);
    assert_snapshot!(all_turns(provider.with_developer_role(true)));
}

#[test]
fn openai_responses() {
    assert_snapshot!(all_turns(Provider::openai_responses()));
}

#[test]
fn anthropic() {
    assert_snapshot!(all_turns(Provider::anthropic()));
}

#[test]
fn anthropic_second_version_with_caching() {
    let provider = Provider::anthropic().with_api_version("2026-10-21");
    assert_snapshot!(all_turns(
        provider.with_prompt_caching(CacheLifetime::OneHour)
    ));
}

#[test]
fn gemini() {
    assert_snapshot!(all_turns(Provider::gemini()));
}

#[test]
fn ollama() {
    assert_snapshot!(all_turns(Provider::ollama()));
}

/// Those that speak chat completions go beyond OpenAI's types, so the SDK check leaves them out.
#[test]
fn quirks_of_presets() {
    let names = [
        "azure",
        "dashscope",
        "deepseek",
        "openrouter",
        "groq",
        "mistral",
        "llama-cpp",
        "vllm",
    ];
    let (round, schema) = (
        tool_round(),
        JsonSchema::object().with_field::<u8>("kilos", ""),
    );
    let parameters = Parameters::new().with_seed(7).with_max_tokens(64);
    let parameters = parameters.with_reasoning_effort(Effort::High);
    let requests = names.map(|name| {
        let mut listener = |_: Event<'_>| ();
        let chat = Chat::new(&round[2..4]).with_schema(&schema);
        let chat = chat
            .with_parameters(parameters.clone())
            .with_stream(&mut listener);
        let request = sent(&local(Provider::named(name).unwrap()), chat).unwrap();
        format!("# {name}\n{request}")
    });
    assert_snapshot!(requests.join("\n\n"));
}

#[test]
fn the_basic_preset_sends_the_same_bytes_as_the_full_one() {
    let (parcel, round) = (parcel(), tool_round());
    let tools = [ToolSpec::new("weigh", "Weighs a parcel", (&parcel).into())];
    let [basic, full] = [local(Provider::openai_basic("")), compatible()].map(|provider| {
        let chat = Chat::new(&round).with_tools(&tools).with_schema(&parcel);
        let chat = chat.with_parameters(Parameters::new().with_temperature(0.5));
        sent(&provider, chat).unwrap().to_string()
    });
    assert_eq!(basic, full);
}

#[test]
fn base64_is_right_at_every_length() {
    let encoded = |bytes: &[u8]| {
        let message = [Message::user("").with_media(Media::bytes(MediaKind::Image, "a/b", bytes))];
        let request = sent(&local(Provider::ollama()), Chat::new(&message)).unwrap();
        request.json()["messages"][0]["images"][0].clone()
    };
    assert_eq!(encoded(b"f"), "Zg==");
    assert_eq!(encoded(b"fo"), "Zm8=");
    assert_eq!(encoded(b"\xFB\xFF\xFE"), "+//+");
    let long = "foo".repeat(1000) + "b";
    assert_eq!(encoded(long.as_bytes()), "Zm9v".repeat(1000) + "Yg==");
}

#[test]
fn what_cannot_be_sent_is_refused() {
    let photo = Media::bytes(MediaKind::Image, "image/png", b"png");
    let refusal = |provider, message: Message, parameters: Parameters| {
        let messages = [message];
        let chat = Chat::new(&messages).with_parameters(parameters);
        format!("{:?}", sent(&local(provider), chat).err().unwrap())
    };
    let (hello, unset) = (|| Message::user("Hello"), Parameters::new);
    let untyped = Media::bytes(MediaKind::Image, "", b"png");
    let refusals = [
        refusal(Provider::deepseek(), hello().with_media(photo), unset()),
        refusal(
            Provider::openai_basic(""),
            hello().with_media(photo),
            unset(),
        ),
        refusal(
            Provider::gemini(),
            Message::assistant("").with_media(photo),
            unset(),
        ),
        refusal(Provider::openai(), hello().with_media(untyped), unset()),
        refusal(Provider::openai(), hello(), unset().with_top_k(5)),
        refusal(Provider::anthropic(), hello(), unset().with_seed(5)),
        refusal(
            Provider::openai_responses(),
            hello(),
            unset().with_stop(&["."]),
        ),
        refusal(Provider::ollama(), hello(), unset().with_top_p(f32::NAN)),
    ];
    assert_snapshot!(refusals.join("\n"));
}

#[test]
fn a_reply_that_said_nothing_is_left_out_where_it_is_refused() {
    let messages = [
        Message::user("One"),
        Message::assistant(""),
        Message::user("Two"),
    ];
    let count = |provider, list: &str| {
        let body = sent(&local(provider), Chat::new(&messages)).unwrap().json();
        body[list].as_array().unwrap().len()
    };
    assert_eq!(count(Provider::llama_cpp(), "messages"), 3);
    assert_eq!(count(Provider::mistral(), "messages"), 2);
    assert_eq!(count(Provider::anthropic(), "messages"), 2);
    assert_eq!(count(Provider::gemini(), "contents"), 2);
    assert_eq!(count(Provider::openai_responses(), "input"), 2);
}

/// A schema's text is kept after its first request.
#[test]
fn a_schema_is_sent_as_it_is_now_and_in_each_providers_dialect() {
    let parameters_at = |provider: Provider, schema: SchemaRef<'_>| {
        let (question, tools) = ([Message::user("?")], [ToolSpec::new("t", "", schema)]);
        let request = sent(&local(provider), Chat::new(&question).with_tools(&tools));
        request.unwrap().json()["tools"][0]["function"]["parameters"].take()
    };
    let check = |schema: SchemaRef<'_>, fields: usize| {
        for is_strict in [false, true, false, true] {
            let json = parameters_at(compatible().with_strict_tools(is_strict), schema);
            assert_eq!(json["properties"].as_object().unwrap().len(), fields);
            assert_eq!(json.get("additionalProperties").is_some(), is_strict);
        }
    };
    check(SchemaRef::of::<bool>(), 1);
    let mut schema = JsonSchema::object();
    for fields in 1..10 {
        schema = schema.with_field::<u8>(&format!("field{fields}"), "");
        check((&schema).into(), fields);
        check((&schema.clone()).into(), fields);
    }
}

#[test]
fn an_empty_message_in_history_gets_text_where_a_provider_demands_some() {
    let messages = [
        Message::user(" "),
        Message::assistant("Yes?"),
        Message::user("Hi"),
    ];
    for (provider, stand_ins) in [
        (Provider::anthropic(), 1),
        (Provider::gemini(), 1),
        (Provider::openai(), 0),
    ] {
        let body = sent(&local(provider), Chat::new(&messages)).unwrap();
        assert_eq!(body.to_string().matches("\"(no text)\"").count(), stand_ins);
    }
}
