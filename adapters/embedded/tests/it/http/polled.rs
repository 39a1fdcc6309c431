//! `AsyncHttp`, from a main loop, over a link that makes it wait at every step.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use bespeak::memory::{FixedStore, Memory};
use bespeak::message::{Media, MediaKind};
use bespeak::poll::PollBuffer;
use bespeak::{Event, Listener, Model, Result, Stack, service, tools};
use bespeak_embedded::{AsyncHttp, AsyncLink, Http, Link};
use bespeak_providers::transport::Url;
use bespeak_providers::{ChatModel, Provider};
use embedded_io::{ErrorKind, ErrorType};
use proptest::prelude::*;

use super::script::{Act, Script, say};
use super::{CHUNKED, chunk, chunked, completion, events, ok, provider, sized};

#[service]
#[system("You look after a house.")]
trait Butler {
    fn chat(&self, #[memory_id] who: &str, message: &str) -> Result<String>;

    fn tell(
        &self,
        #[memory_id] who: &str,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<String>;

    fn look(
        &self,
        #[memory_id] who: &str,
        message: &str,
        #[media] frame: Media<'_>,
    ) -> Result<String>;
}

#[derive(Default)]
struct Bell(Cell<u32>);

#[tools]
impl Bell {
    /// Ring the bell.
    #[tool]
    fn ring(&self) -> u32 {
        self.0.replace(self.0.get() + 1) + 1
    }
}

const CALL: &str = r#"{"choices":[{"message":{"tool_calls":[{"id":"a","function":{"name":"ring","arguments":"{}"}}]}}]}"#;

/// A script whose every answer comes one poll late.
struct Slow(Script);

async fn wait() {
    let mut has_waited = false;
    poll_fn(|_| match std::mem::replace(&mut has_waited, true) {
        true => Poll::Ready(()),
        false => Poll::Pending,
    })
    .await;
}

impl AsyncLink for Slow {
    type Stream<'a> = &'a mut Self;
    type Error = ErrorKind;

    async fn open(&mut self, url: Url<'_>) -> Result<&mut Self, ErrorKind> {
        wait().await;
        self.0.open(url)?;
        Ok(self)
    }

    fn resume(&mut self) -> Option<&mut Self> {
        Some(self)
    }

    fn close(&mut self) {
        self.0.close();
    }
}

impl ErrorType for Slow {
    type Error = ErrorKind;
}

impl embedded_io_async::Read for Slow {
    async fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        wait().await;
        embedded_io::Read::read(&mut self.0, buffer)
    }
}

impl embedded_io_async::Write for Slow {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        wait().await;
        embedded_io::Write::write(&mut self.0, bytes)
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        embedded_io::Write::flush(&mut self.0)
    }
}

fn poll<T>(future: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

fn finish<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = poll(future.as_mut()) {
            return output;
        }
    }
}

#[derive(Default)]
struct House {
    bell: Bell,
    history: FixedStore<1024>,
    buffer: PollBuffer<Stack<1024>>,
}

impl House {
    fn butler<'a>(&'a self, model: impl Model + 'a) -> impl Butler + 'a {
        let builder = ButlerService::builder(model).tools(&self.bell);
        let builder = builder.memory(Memory::inline(&self.history));
        builder.buffer(&self.buffer).build_inline().unwrap()
    }

    fn history(&self) -> String {
        let messages = Memory::inline(&self.history).all_messages("ada").unwrap();
        let lines = messages
            .iter()
            .map(|each| each.to_string().replace('\n', " "));
        lines.collect::<Vec<_>>().join("\n")
    }
}

/// What three calls in a row give, send and store, blocking or through a buffer of `size` bytes.
fn converse(
    script: &Script,
    is_streamed: bool,
    size: Option<usize>,
) -> (Vec<String>, String, String) {
    let (house, heard) = (House::default(), RefCell::new(String::new()));
    let call = |butler: &dyn Butler| {
        let mut listener = |event: Event<'_>| match event {
            Event::Text(text) => heard.borrow_mut().push_str(text),
            Event::Withdrawn => heard.borrow_mut().push('✗'),
            _ => {}
        };
        match is_streamed {
            true => butler.tell("ada", "Ring.", &mut listener),
            false => butler.chat("ada", "Ring."),
        }
    };
    let describe = |result| format!("{result:?} {}", heard.take()).trim_end().to_owned();
    let results = match size {
        Some(size) => {
            let mut bytes = vec![0; size];
            let http = AsyncHttp::new(Slow(script.clone()), &mut bytes);
            let butler = house.butler(ChatModel::new(http.transport(), provider(), "smol"));
            [(); 3].map(|()| describe(finish(http.call(&house.buffer, || call(&butler)))))
        }
        None => {
            let model = ChatModel::new(Http::new(script.clone()), provider(), "smol");
            let builder = ButlerService::builder(model).tools(&house.bell);
            let builder = builder.memory(Memory::inline(&house.history));
            let butler = builder.buffer(Stack::<1024>).build_inline().unwrap();
            [(); 3].map(|()| describe(call(&butler)))
        }
    };
    let sent = String::from_utf8(script.state().heard.clone()).unwrap();
    (results.into(), sent, house.history())
}

/// The acts that follow one request.
fn response() -> impl Strategy<Value = Vec<Act>> {
    let stream = events(&["It ", "has ", "rung."]);
    prop::sample::select(vec![
        vec![say(ok("Done."))],
        vec![say(sized("HTTP/1.1 200 OK", CALL))],
        vec![say(chunked(&[CALL[..9].into(), CALL[9..].into()]))],
        vec![say(chunked(&stream))],
        vec![say(format!("HTTP/1.1 100 Continue\r\n\r\n{}", ok("Late.")))],
        vec![say(sized("HTTP/1.1 200 OK\r\nConnection: close", CALL))],
        vec![
            say(format!("HTTP/1.0 200 OK\r\n\r\n{}", completion("Old."))),
            Act::HangUp,
        ],
        vec![say(sized(
            "HTTP/1.1 429 Slow",
            r#"{"error":{"message":"Wait."}}"#,
        ))],
        vec![say(format!("{CHUNKED}{}", chunk(&stream[0]))), Act::HangUp],
        vec![
            say(format!("{CHUNKED}{}", chunk(&stream[0]))),
            Act::Fail(ErrorKind::TimedOut),
        ],
        vec![say("ready\r\n")],
        vec![say(sized("HTTP/1.1 408 Idle", ""))],
        vec![Act::HangUp],
    ])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_gives_sends_and_stores_what_the_blocking_transport_does(
        responses in prop::collection::vec(response(), 8),
        is_streamed: bool,
        step in 1..300_usize,
        size in 128..600_usize,
    ) {
        let run = |size| {
            let acts = responses.iter().flat_map(|acts| [&[Act::Listen], &acts[..]].concat());
            let script = Script::new(acts);
            script.state().step = step;
            converse(&script, is_streamed, size)
        };
        prop_assert_eq!(run(Some(size)), run(None));
    }
}

#[test]
fn one_connection_serves_many_turns() {
    let script = Script::answering([
        sized("HTTP/1.1 200 OK", CALL),
        chunked(&events(&["a"])),
        ok("b"),
        ok("c"),
    ]);
    let (results, ..) = converse(&script, true, Some(256));
    assert_eq!(results, [r#"Ok("a") a"#, r#"Ok("b") b"#, r#"Ok("c") c"#]);
    assert_eq!(script.log(), "open 127.0.0.1:1, post, post, post, post");
}

#[test]
fn a_word_is_heard_before_the_next_has_arrived() {
    let script = Script::answering([chunked(&events(&["One ", "two."]))]);
    script.state().step = 16;
    let (house, heard, mut bytes) = (House::default(), RefCell::new(String::new()), [0; 96]);
    let http = AsyncHttp::new(Slow(script), &mut bytes);
    let butler = house.butler(ChatModel::new(http.transport(), provider(), "smol"));
    let mut listener = |event: Event<'_>| {
        if let Event::Text(text) = event {
            heard.borrow_mut().push_str(text);
        }
    };
    let mut call = pin!(http.call(&house.buffer, || butler.tell(
        "ada",
        "Count.",
        &mut listener
    )));
    let mut seen = Vec::new();
    while poll(call.as_mut()).is_pending() {
        seen.push(heard.borrow().clone());
    }
    seen.dedup();
    assert_eq!(seen, ["", "One ", "One two."]);
}

#[test]
fn dropped_at_any_poll_the_turn_is_closed_and_the_next_gets_its_own_answer() {
    let mut histories = Vec::new();
    for polls in 0.. {
        let script = Script::answering([sized("HTTP/1.1 200 OK", CALL), ok("Rung.")]);
        script.state().step = 50;
        let (house, mut bytes) = (House::default(), [0; 200]);
        let http = AsyncHttp::new(Slow(script.clone()), &mut bytes);
        let butler = house.butler(ChatModel::new(http.transport(), provider(), "smol"));

        let mut call = Box::pin(http.call(&house.buffer, || butler.chat("ada", "Ring.")));
        let has_ended = (0..polls).any(|_| poll(call.as_mut()).is_ready());
        drop(call);
        histories.push((house.bell.0.get(), house.history()));
        if has_ended {
            break;
        }

        script.replace([Act::Listen, say(ok("Yours."))]);
        let next = finish(http.call(&house.buffer, || butler.chat("bob", "Hello.")));
        assert_eq!(next.unwrap(), "Yours.", "after {polls} polls");
    }
    histories.dedup();
    let histories = histories
        .iter()
        .map(|(rung, history)| format!("rung {rung}\n{history}"));
    insta::assert_snapshot!(histories.collect::<Vec<_>>().join("\n"), @r"
    rung 0

    rung 1
    [user] Ring.
    [assistant] <call ring a> {}
    [tool] <result ring a> 1
    [assistant] (This turn ended with an error, before an answer was given.)
    rung 1
    [user] Ring.
    [assistant] <call ring a> {}
    [tool] <result ring a> 1
    [assistant] Rung.
    ");
}

#[test]
fn dropping_hangs_up_at_once() {
    let script = Script::answering([ok("Never read.")]);
    script.state().step = 8;
    let (house, mut bytes) = (House::default(), [0; 200]);
    let http = AsyncHttp::new(Slow(script.clone()), &mut bytes);
    let butler = house.butler(ChatModel::new(http.transport(), provider(), "smol"));
    let mut call = Box::pin(http.call(&house.buffer, || butler.chat("ada", "Hello.")));
    while !script.log().ends_with("post") {
        assert!(poll(call.as_mut()).is_pending());
    }
    let second = finish(http.call(&house.buffer, || butler.chat("bob", "Hello.")));
    assert_eq!(second.unwrap_err().kind(), bespeak::ErrorKind::Busy);
    drop(call);
    assert_eq!(script.log(), "open 127.0.0.1:1, post, close");
}

#[test]
fn a_frame_forty_times_the_size_of_both_buffers_is_sent_and_not_stored() {
    let pixels: Vec<u8> = (0..60_000_u32).map(|index| (index % 251) as u8).collect();
    let copied = Media::bytes(MediaKind::Image, "image/jpeg", &pixels);
    let frame = copied.without_history();
    let script = Script::answering([ok("A cat.")]);
    let (house, mut bytes) = (House::default(), [0; 476]);
    let http = AsyncHttp::new(Slow(script.clone()), &mut bytes);
    let butler = house.butler(ChatModel::new(http.transport(), provider(), "smol"));
    let answer = finish(http.call(&house.buffer, || butler.look("ada", "Who?", frame)));
    assert_eq!(answer.unwrap(), "A cat.");
    assert_eq!(house.history(), "[user] Who?\n[assistant] A cat.");

    let blocking = Script::answering([ok("A cat.")]);
    let model = ChatModel::new(Http::new(blocking.clone()), provider(), "smol");
    let builder = ButlerService::builder(model).tools(&house.bell);
    let butler = builder.memory(Memory::in_process()).build_inline().unwrap();
    butler.look("ada", "Who?", copied).unwrap();
    assert!(script.state().heard.len() > 80_000);
    assert_eq!(script.state().heard, blocking.state().heard);
}

#[test]
fn mistakes_are_named() {
    let attempt = |provider: Provider, size: usize, response: String| {
        let (house, mut bytes) = (House::default(), vec![0; size]);
        let http = AsyncHttp::new(Slow(Script::answering([response])), &mut bytes);
        let butler = house.butler(ChatModel::new(http.transport(), provider, "smol"));
        let result = finish(http.call(&house.buffer, || butler.chat("ada", "Hello.")));
        format!("{:?}", result.unwrap_err())
    };
    let page = format!("<html>Please log in.{}</html>", " ".repeat(500));
    let https = Provider::openai_compatible("https://127.0.0.1:1/v1");
    let errors = [
        attempt(provider(), 0, ok("Hi")),
        attempt(provider(), 64, ok("Hi")),
        attempt(provider(), 64, sized("HTTP/1.1 200 OK", &page)),
        attempt(provider(), 64, sized("HTTP/1.1 502 Bad", &page)),
        attempt(https, 200, ok("Hi")),
    ];
    insta::assert_snapshot!(errors.join("\n"), @r"
    Config: the transport needs a buffer of at least 64 bytes
    BufferFull: a response, or one event of it, does not fit in the transport's 64 bytes
    Malformed: openai-compatible answered 200, but not with a reply: Please log in.
    Server: openai-compatible answered 502: Please log in.
    Config: the URL is https, but the link is not encrypted
    ");
}

#[test]
fn a_model_on_another_transport_is_an_error_and_no_hang() {
    let (house, mut bytes, mut other_bytes) = (House::default(), [0; 200], [0; 200]);
    let http = AsyncHttp::new(Slow(Script::new([])), &mut bytes);
    let other = AsyncHttp::new(Slow(Script::new([])), &mut other_bytes);
    let butler = house.butler(ChatModel::new(other.transport(), provider(), "smol"));
    let result = finish(http.call(&house.buffer, || butler.chat("ada", "Hello.")));
    insta::assert_snapshot!(result.unwrap_err(), @"the service's model must be on the transport of the `AsyncHttp` that calls it");
}

#[test]
fn pieces_of_two_frames_are_never_joined() {
    let (house, mut bytes, mut shade) = (House::default(), [0; 200], 0);
    let http = AsyncHttp::new(Slow(Script::answering([ok("A cat.")])), &mut bytes);
    let butler = house.butler(ChatModel::new(http.transport(), provider(), "smol"));
    let result = finish(http.call(&house.buffer, || {
        shade += 1;
        let pixels = [shade; 900];
        let frame = Media::bytes(MediaKind::Image, "image/jpeg", &pixels);
        butler.look("ada", "Who?", frame.without_history())
    }));
    insta::assert_snapshot!(result.unwrap_err(), @"the request changed while it was being sent");
}
