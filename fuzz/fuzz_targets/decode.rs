//! Any bytes as the response of each format, plain or streamed. The result is the same however the
//! bytes are split or polled, a listener hears exactly the reply's text, and no error shows the key.

#![no_main]

use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak::{Event, Result};
use bespeak_fuzz::Pieces;
use bespeak_providers::transport::{Body, Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider, WireFormat};

#[path = "../../adapters/providers/tests/it/in_parts.rs"]
mod in_parts;

const KEY: &str = "sk-0123456789";

const PROVIDERS: [fn() -> Provider; 8] = [
    Provider::openrouter,
    Provider::openai_responses,
    Provider::anthropic,
    Provider::gemini,
    Provider::ollama,
    Provider::llama_cpp,
    || Provider::openai().with_format(WireFormat::OPENAI_FUNCTIONS),
    || Provider::openai_basic(""),
];

struct Canned<'a> {
    status: u16,
    body: Pieces<'a>,
}

impl Transport for Canned<'_> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        exchange.receive(&Head::new(self.status), &mut Arriving(self.body))
    }
}

struct Arriving<'a>(Pieces<'a>);

impl Body for Arriving<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        Ok(self.0.read(buffer))
    }
}

/// The provider, the status, and whether to stream.
fn choose(setup: u8) -> (Provider, u16, bool) {
    let provider = PROVIDERS[usize::from(setup % 8)]()
        .with_base_url("http://127.0.0.1")
        .with_key(KEY);
    let status = if setup & 16 != 0 { 400 } else { 200 };
    (provider, status, setup & 8 != 0)
}

/// All that a caller can see of the response.
fn decode(setup: u8, body: Pieces<'_>) -> String {
    let (provider, status, is_streamed) = choose(setup);
    let model = ChatModel::new(Canned { status, body }, provider, "any");

    let mut heard = String::new();
    let mut listener = |event: Event<'_>| {
        if let Event::Text(text) = event {
            heard += text;
        }
    };
    let messages = [Message::user("Hello")];
    let mut chat = Chat::new(&messages);
    if is_streamed {
        chat = chat.with_stream(&mut listener);
    }
    match chat.send(&model) {
        Ok(reply) => {
            assert!(!is_streamed || heard == reply.message().text());
            format!("{reply:?}")
        }
        Err(error) => {
            assert!(!format!("{error} {error:?}").contains(KEY));
            format!("{:?}", error.kind())
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [setup, split, body @ ..] = bytes else {
        return;
    };
    let whole = decode(*setup, Pieces::whole(body));
    assert_eq!(decode(*setup, Pieces::single_bytes(body)), whole);
    assert_eq!(decode(*setup, Pieces::uneven(body, *split)), whole);
    let (provider, status, is_streamed) = choose(*setup);
    in_parts::check(
        &provider,
        status,
        body,
        is_streamed,
        usize::from(*split) + 1,
    );
});
