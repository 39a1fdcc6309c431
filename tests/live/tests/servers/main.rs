//! The model is tiny, so these tests ask it only for what it reliably gets right at temperature 0.

mod chat;
mod embeddings;
mod polled;

use bespeak::ErrorKind;
use bespeak_ureq::{ChatModel, Client, Provider, WireFormat};

/// Declares a test for each call, which is ignored unless asked for.
macro_rules! live {
    ($($name:ident: $body:expr;)*) => {$(
        #[test]
        #[ignore = "needs llama-server and Ollama; run tests/live/run"]
        fn $name() {
            $body
        }
    )*};
}

/// Runs each scenario on every format. One scenario's tests run together, so that a server can
/// reuse its work on the prompt.
macro_rules! on_every_format {
    ($($file:ident::$scenario:ident),* $(,)?) => {$(
        mod $scenario {
            use crate::$file::$scenario as check;
            use crate::{WireFormat, llama, ollama, smol};

            live! {
                llama_chat: check(smol(llama()));
                llama_responses: check(smol(llama().with_format(WireFormat::OPENAI_RESPONSES)));
                llama_anthropic: check(smol(llama().with_format(WireFormat::ANTHROPIC)));
                ollama_own: check(smol(ollama()));
                ollama_chat: check(smol(ollama().with_format(WireFormat::OPENAI_CHAT)));
                ollama_responses: check(smol(ollama().with_format(WireFormat::OPENAI_RESPONSES)));
                ollama_anthropic: check(smol(ollama().with_format(WireFormat::ANTHROPIC)));
            }
        }
    )*};
}

on_every_format![
    chat::answers_alike_plain_and_streamed,
    chat::fills_a_struct,
    chat::calls_a_tool_plain_and_streamed,
    polled::calls_a_tool_when_polled,
    chat::remembers,
    chat::stops_at_the_token_limit,
    chat::goes_on_after_a_cancelled_stream,
];

live! {
    llama_refuses_too_long_a_prompt:
        for format in [WireFormat::OPENAI_CHAT, WireFormat::OPENAI_RESPONSES, WireFormat::ANTHROPIC] {
            chat::refuses_too_long_a_prompt(smol(llama().with_format(format)));
        };
    // In the other formats Ollama cuts the prompt, and has no way to be told not to.
    ollama_refuses_too_long_a_prompt: chat::refuses_too_long_a_prompt(smol(ollama()));
    ollama_names_an_unknown_model: {
        let error = chat::ask(&Client::new().model_of(ollama(), "absent").unwrap(), "Hi").unwrap_err();
        assert_eq!((error.kind(), error.status()), (ErrorKind::BadRequest, Some(404)));
        assert!(error.to_string().contains("absent"), "{error}");
    };
    a_conversation_moves_between_formats: chat::moves(
        smol(llama().with_format(WireFormat::ANTHROPIC)),
        smol(ollama()),
    );

    llama_embeds: embeddings::check(llama_for_embeddings(), true);
    ollama_embeds: embeddings::check(ollama(), true);
    ollama_embeds_like_openai: embeddings::check(ollama().with_format(WireFormat::OPENAI_CHAT), false);
}

fn llama() -> Provider {
    Provider::llama_cpp().with_base_url(url_in("LLAMA_BASE_URL"))
}

fn llama_for_embeddings() -> Provider {
    Provider::llama_cpp().with_base_url(url_in("LLAMA_EMBEDDINGS_URL"))
}

fn ollama() -> Provider {
    Provider::ollama().with_base_url(url_in("OLLAMA_HOST"))
}

fn url_in(variable: &str) -> String {
    std::env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run tests/live/run"))
}

/// Without retries, which would hide a failure.
fn smol(provider: Provider) -> ChatModel {
    let client = Client::builder().retries(0).build().unwrap();
    client.model_of(provider, "smol").unwrap()
}
