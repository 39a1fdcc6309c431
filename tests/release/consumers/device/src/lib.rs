//! A firmware's logic that never blocks, with no allocator: settings from flash, a camera, a tool that
//! defers, and an MCP server.

#![no_std]

use bespeak::memory::{FixedStore, Memory};
use bespeak::message::{Media, MediaKind};
use bespeak::pause::{Paused, Progress};
use bespeak::poll::PollBuffer;
use bespeak::tool::Invocation;
use bespeak::{Result, Stack, service, tool};
use bespeak_embedded::{AsyncHttp, AsyncLink};
use bespeak_mcp::server::{Request, Server};
use bespeak_providers::{ChatModelRef, Provider};

pub type Text = heapless::String<64>;
type Saved = Stack<512>;

#[service]
trait Doorbell {
    fn look(
        &self,
        #[memory_id] door: &str,
        question: &str,
        #[media] frame: Media<'_>,
    ) -> Result<Progress<Text, Saved>>;

    #[resumes(look)]
    fn go_on(&self, #[memory_id] door: &str, turn: &Paused<Saved>)
    -> Result<Progress<Text, Saved>>;
}

/// Ask whoever is at home.
#[tool]
fn intercom(#[call] call: &mut Invocation<'_>) -> Result<()> {
    call.defer()
}

/// Ring the bell.
#[tool]
fn ring(times: u8) -> u8 {
    times
}

pub async fn answer_the_door(
    link: impl AsyncLink,
    url: &str,
    key: &str,
    jpeg: &[u8],
) -> Result<Text> {
    let (mut bytes, history) = ([0; 256], FixedStore::<512>::new());
    let (http, buffer) = (
        AsyncHttp::new(link, &mut bytes),
        PollBuffer::<Stack<1024>>::new(),
    );
    let model = ChatModelRef::new(http.transport(), Provider::openai_compatible(""), "smol");
    let doorbell = DoorbellService::builder(model.with_base_url(url).with_key(key))
        .tools(IntercomTool)
        .memory(Memory::inline(&history))
        .buffer(&buffer)
        .build_inline()?;

    let frame = Media::bytes(MediaKind::Image, "image/jpeg", jpeg).without_history();
    let mut progress = http
        .call(&buffer, || doorbell.look("front", "Who?", frame))
        .await?;
    loop {
        let mut turn = match progress {
            Progress::Done(answer) => return Ok(answer),
            Progress::Paused(turn) => turn,
        };
        for call in turn.clone().waiting() {
            turn.succeed(call.id(), "Let them in.")?;
        }
        progress = http
            .call(&buffer, || doorbell.go_on("front", &turn))
            .await?;
    }
}

pub fn serve(line: &[u8], mut send: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let server = Server::new("door", "1.0.0", RingTool).with_json_only();
    server.handle_in(&mut [0; 256], Request::line(line), &mut send)
}

#[cfg(test)]
mod tests {
    use core::convert::Infallible;
    use core::pin::pin;
    use core::task::{Context, Poll, Waker};

    use bespeak_providers::transport::Url;
    use embedded_io_async::{ErrorType, Read, Write};

    use super::*;

    /// Each connection gives the next response, and then ends.
    struct Canned(core::slice::Iter<'static, &'static str>);

    struct Connection(&'static [u8]);

    impl AsyncLink for Canned {
        type Stream<'a> = Connection;
        type Error = Infallible;

        async fn open(&mut self, url: Url<'_>) -> Result<Connection, Infallible> {
            assert_eq!((url.host(), url.port()), ("127.0.0.1", Some(80)));
            Ok(Connection(self.0.next().unwrap().as_bytes()))
        }
    }

    impl ErrorType for Connection {
        type Error = Infallible;
    }

    impl Read for Connection {
        async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
            self.0.read(buffer).await
        }
    }

    impl Write for Connection {
        async fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
            Ok(bytes.len())
        }

        async fn flush(&mut self) -> Result<(), Infallible> {
            Ok(())
        }
    }

    #[test]
    fn answers_the_door() {
        const RESPONSES: &[&str] = &[
            concat!(
                "HTTP/1.0 200 OK\r\n\r\n",
                r#"{"choices":[{"message":{"tool_calls":[{"function":{"name":"intercom"}}]}}]}"#
            ),
            concat!(
                "HTTP/1.0 200 OK\r\n\r\n",
                r#"{"choices":[{"message":{"content":"Come in."}}]}"#
            ),
        ];
        let link = Canned(RESPONSES.iter());
        let mut call = pin!(answer_the_door(
            link,
            "http://127.0.0.1/v1",
            "key",
            &[7; 4000]
        ));
        let answer = loop {
            if let Poll::Ready(answer) = call.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                break answer;
            }
        };
        assert_eq!(answer.unwrap(), "Come in.");
    }

    #[test]
    fn serves_a_tool() {
        let line = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ring","arguments":{"times":2}}}"#;
        let mut response = heapless::String::<256>::new();
        let send = |bytes: &[u8]| {
            response.push_str(str::from_utf8(bytes).unwrap()).unwrap();
            Ok(())
        };
        serve(line, send).unwrap();
        assert!(response.contains(r#""text":"2""#), "{response}");
    }
}
