use bespeak::message::Message;
use bespeak::model::{Chat, SchemaSupport};
use bespeak::schema::JsonSchema;
use bespeak::tool::ToolSpec;
use bespeak::{ErrorKind, Model, Parameters};
use bespeak_providers::{ChatModel, Provider, WireFormat};
use insta::assert_snapshot;

use crate::support::{KEY, Sent, Server, compatible, local, sent};

fn hello(provider: Provider, parameters: Parameters) -> bespeak::Result<Sent> {
    let messages = [Message::user("Hi")];
    sent(&provider, Chat::new(&messages).with_parameters(parameters))
}

#[test]
fn base_urls_are_taken_in_the_forms_that_people_write() {
    let openai = |provider: Provider| provider.with_format(WireFormat::OPENAI_CHAT);
    let classic = || Provider::azure().with_api_version("2024-10-21");
    let cases = [
        (compatible(), "/v2/", "/v2/chat/completions"),
        (Provider::anthropic(), "/v1", "/v1/messages"),
        (Provider::anthropic(), "/gate", "/gate/v1/messages"),
        (Provider::gemini(), "", "/v1beta/models/toy:generateContent"),
        (Provider::gemini(), "/v1", "/v1/models/toy:generateContent"),
        (Provider::ollama(), "/v1", "/api/chat"),
        (openai(Provider::ollama()), "", "/v1/chat/completions"),
        (Provider::llama_cpp(), "/v1", "/v1/chat/completions"),
        (Provider::azure(), "/", "/openai/v1/chat/completions"),
        (
            Provider::azure(),
            "/openai/v1/",
            "/openai/v1/chat/completions",
        ),
        (
            classic(),
            "/openai",
            "/openai/deployments/toy/chat/completions?api-version=2024-10-21",
        ),
    ];
    for (provider, base, path) in cases {
        let provider = provider.with_base_url(format!("http://127.0.0.1:9{base}"));
        let request = hello(provider, Parameters::new()).unwrap();
        assert_eq!(request.url, format!("http://127.0.0.1:9{path}"));
    }
}

#[test]
fn mistakes_are_named_and_quote_no_secret() {
    let at = |url: &str| compatible().with_base_url(url.to_owned());
    let providers = [
        Provider::openai(),
        Provider::azure().with_key(KEY),
        at("127.0.0.1:9"),
        at(&format!("http://me:{KEY}@127.0.0.1")),
        at(&format!("http://127.0.0.1/v1?key={KEY}")),
        compatible().with_key(format!("{KEY}\r\nx: y")),
        compatible().with_header("x-token", format!("{KEY}\n")),
        compatible().with_header("x y", "z"),
        compatible().with_header("Content-Length", "0"),
        compatible().with_body_field("user", "ada"),
        compatible().with_body_field("n", "2"),
        compatible().with_body_field("a\"b", "2"),
    ];
    let mistakes = providers.map(|provider| {
        assert!(!format!("{provider:?}").contains(KEY));
        format!("{:?}", provider.check().unwrap_err())
    });
    assert_snapshot!(mistakes.join("\n"));
}

#[test]
fn an_unknown_preset_lists_the_known_ones() {
    let error = Provider::named("claude").unwrap_err().to_string();
    for name in Provider::names() {
        assert!(error.contains(name));
        assert_eq!(Provider::named(name).unwrap().name(), name);
    }
}

#[test]
fn a_model_name_cannot_leave_its_place_in_the_url() {
    for name in ["a b", "a\r\nx: y", "a?x=", "../files", "%2e%2e/files"] {
        let result = hello(
            local(Provider::gemini()),
            Parameters::new().with_model(name),
        );
        assert_eq!(result.err().unwrap().kind(), ErrorKind::Config, "{name}");
    }
}

#[test]
fn extra_headers_replace_those_of_the_same_name() {
    let provider = local(Provider::anthropic())
        .with_key(format!(" {KEY}\n"))
        .with_headers(&[("x-tenant", "old"), ("Anthropic-Version", "2030-01-01")])
        .with_header("X-Tenant", "new");
    let expected = [
        "content-type: application/json",
        &format!("x-api-key: {KEY}"),
        "Anthropic-Version: 2030-01-01",
        "X-Tenant: new",
    ];
    assert_eq!(
        hello(provider, Parameters::new()).unwrap().headers,
        expected
    );
}

#[test]
fn extra_fields_merge_with_objects_and_replace_the_rest() {
    let provider = local(Provider::ollama())
        .with_body_field("options", r#" {"num_ctx":8192,"temperature":1} "#)
        .with_body_field("truncate", "true")
        .with_body_field("messages", "null")
        .with_body_field("keep_alive", "0")
        .with_body_field("keep_alive", r#""5m""#)
        .with_body_field("x", "{}");
    let parameters = Parameters::new().with_temperature(0.5).with_seed(1);
    assert_eq!(
        hello(provider, parameters).unwrap().body,
        concat!(
            r#"{"model":"toy","messages":null,"options":{"seed":1,"num_ctx":8192,"temperature":1},"#,
            r#""truncate":true,"shift":false,"stream":false,"keep_alive":"5m","x":{}}"#
        )
    );
}

#[test]
fn extra_tools_join_those_of_the_service() {
    let provider = local(Provider::openai_responses())
        .with_body_field("tools", r#"[{"type":"web_search"}]"#)
        .with_body_field("store", "true");
    let (messages, nothing) = ([Message::user("Hi")], JsonSchema::object());
    let tools = [ToolSpec::new("ping", "", (&nothing).into())];
    let body = sent(&provider, Chat::new(&messages).with_tools(&tools));
    let body = body.unwrap().json();
    assert_eq!(body["tools"][0]["name"], "ping");
    assert_eq!(body["tools"][1]["type"], "web_search");
    assert_eq!(body["store"], true);
}

#[test]
fn profiles_promise_only_the_schemas_that_are_enforced() {
    let support = |provider| {
        let model = ChatModel::new(Server::new([""]), local(provider), "toy");
        (
            model.profile().schema(),
            model.profile().schema_beside_tools(),
        )
    };
    assert_eq!(support(Provider::openai()), (SchemaSupport::Full, true));
    assert_eq!(support(Provider::gemini()), (SchemaSupport::Full, false));
    assert_eq!(
        support(Provider::llama_cpp()),
        (SchemaSupport::Grammar, false)
    );
    let borrowed = Provider::llama_cpp().with_format(WireFormat::ANTHROPIC);
    assert_eq!(support(borrowed), (SchemaSupport::None, false));
    let responses = Provider::azure().with_format(WireFormat::OPENAI_RESPONSES);
    assert_eq!(support(responses), (SchemaSupport::Full, true));
    let told = Provider::openai().with_enforced_schemas(false);
    assert_eq!(support(told), (SchemaSupport::None, false));
}

#[test]
fn a_url_gives_a_link_its_host_and_port() {
    let parts = |url| {
        let url = bespeak_providers::transport::Url::parse(url)?;
        Some((url.host(), url.port()))
    };
    assert_eq!(
        parts("https://a.example/v1"),
        Some(("a.example", Some(443)))
    );
    assert_eq!(
        parts("http://10.0.0.1:8080"),
        Some(("10.0.0.1", Some(8080)))
    );
    assert_eq!(parts("http://[::1]"), Some(("::1", Some(80))));
    assert_eq!(parts("http://[::1]:81/"), Some(("::1", Some(81))));
    assert_eq!(parts("http://a:b"), Some(("a", None)));
    assert_eq!(parts("ftp://a"), None);
}
