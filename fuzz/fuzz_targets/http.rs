//! Any bytes as a response to the embedded HTTP client. The result is the same however they are
//! split, and whatever they were, the next call starts clean.

#![no_main]

use std::convert::Infallible;

use bespeak::ErrorKind;
use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_embedded::{Http, Link};
use bespeak_fuzz::Pieces;
use bespeak_providers::transport::Url;
use bespeak_providers::{ChatModel, Provider};
use embedded_io::{ErrorType, Read, Write};

const SOUND: &[u8] = b"HTTP/1.1 200 OK\r\nContent-Length: 66\r\n\r\n\
    {\"choices\":[{\"message\":{\"content\":\"Yes\"},\"finish_reason\":\"stop\"}]}";

/// Its first connection gets the fuzzer's bytes, and each later one a sound response.
struct Server<'a>(Option<Pieces<'a>>);

impl<'a> Link for Server<'a> {
    type Stream<'s>
        = Connection<'a>
    where
        Self: 's;
    type Error = Infallible;

    fn open(&mut self, _: Url<'_>) -> Result<Connection<'a>, Infallible> {
        Ok(Connection(self.0.take().unwrap_or(Pieces::whole(SOUND))))
    }
}

struct Connection<'a>(Pieces<'a>);

impl ErrorType for Connection<'_> {
    type Error = Infallible;
}

impl Read for Connection<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        Ok(self.0.read(buffer))
    }
}

impl Write for Connection<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

fn exchange(response: Pieces<'_>) -> Result<String, (ErrorKind, Option<u16>)> {
    let http = Http::new(Server(Some(response)));
    let provider = Provider::openai_compatible("http://127.0.0.1/v1");
    let model = ChatModel::new(http, provider, "any");
    let ask = || match Chat::new(&[Message::user("Hello")]).send(&model) {
        Ok(reply) => Ok(reply.message().text().to_owned()),
        Err(error) => Err((error.kind(), error.status())),
    };
    let first = ask();
    assert_eq!(ask().as_deref(), Ok("Yes"));
    first
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [split, response @ ..] = bytes else {
        return;
    };
    let whole = exchange(Pieces::whole(response));
    assert_eq!(exchange(Pieces::single_bytes(response)), whole);
    assert_eq!(exchange(Pieces::uneven(response, *split)), whole);
});
