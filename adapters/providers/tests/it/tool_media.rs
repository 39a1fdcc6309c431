//! Media in a tool's result goes where the format takes it, and never fails a request.

use bespeak::message::{Media, MediaKind, Message, ToolCall};
use bespeak::model::Chat;
use bespeak_providers::{Capability, Provider, WireFormat};

use crate::support::{local, sent};

fn request(provider: Provider) -> String {
    let (look, listen) = (
        ToolCall::new("a", "look", "{}"),
        ToolCall::new("b", "listen", "{}"),
    );
    let messages = [
        Message::user("Go."),
        Message::assistant("")
            .with_tool_call(look)
            .with_tool_call(listen),
        Message::tool_success(look, "").with_media(Media::bytes(
            MediaKind::Image,
            "image/png",
            b"png",
        )),
        Message::tool_success(listen, "A \"bark\".")
            .with_media(Media::bytes(MediaKind::Audio, "audio/wav", b"wav"))
            .with_media(Media::bytes(MediaKind::Image, "", b"untyped")),
    ];
    sent(&local(provider), Chat::new(&messages))
        .unwrap()
        .to_string()
}

/// `tests/sdk/run` checks this snapshot against the request types of the official SDKs.
#[test]
fn each_format_has_its_way() {
    let providers = [
        Provider::openai(),
        Provider::openai().with_capability(Capability::MediaFromTools, false),
        Provider::openai().with_format(WireFormat::OPENAI_FUNCTIONS),
        Provider::openai_responses(),
        Provider::mistral(),
        Provider::anthropic(),
        Provider::gemini(),
        Provider::gemini().with_capability(Capability::MediaInsideResults, true),
        Provider::ollama(),
    ];
    insta::assert_snapshot!(providers.map(request).join("\n\n"));
}

#[test]
fn an_error_reaches_anthropic_with_text_and_its_media_after_the_round() {
    let [look, run, count] = ["look", "run", "count"].map(|name| ToolCall::new(name, name, "{}"));
    let screenshot = Media::bytes(MediaKind::Image, "image/png", b"png");
    let calls = Message::assistant("").with_tool_call(look);
    let messages = [
        Message::user("Go."),
        calls.with_tool_call(run).with_tool_call(count),
        Message::tool_error(look, "No such button.").with_media(screenshot),
        Message::tool_error(run, "\n"),
        Message::tool_success(count, ""),
    ];
    let body = sent(&local(Provider::anthropic()), Chat::new(&messages)).unwrap();
    insta::assert_snapshot!("anthropic_errors", body);
}
