//! A driver written against the public seam alone, as one for a browser or for tokio would be.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use bespeak::message::Message;
use bespeak::model::{Chat, Fallback};
use bespeak::poll::PollBuffer;
use bespeak::{ErrorKind, Event, Listener, Result, service, tool};
use bespeak_providers::transport::{Arrived, Head, PollExchange, PollTransport, Polled};
use bespeak_providers::{ChatModel, ChatModelRef, Provider};

use crate::support::{compatible, deltas, local};

#[service]
trait Guide {
    fn ask(&self, message: &str, #[stream] events: &mut dyn Listener) -> Result<String>;
}

/// How high a mountain is.
#[tool]
fn height(mountain: &str) -> u32 {
    mountain.len() as u32 * 1000
}

#[derive(Default)]
struct Mailbox(Mutex<Mail>);

#[derive(Default)]
struct Mail {
    requests: Vec<String>,
    is_unsent: bool,
    response: Option<(Head, Vec<u8>, Arrived)>,
}

impl PollTransport for Mailbox {
    fn poll_send(&self, exchange: &mut PollExchange<'_>) -> Poll<Result<()>> {
        let mail = &mut *self.0.lock().unwrap();
        if exchange.is_new() {
            let request = exchange.request();
            let mut text = format!("{} ", request.url()).into_bytes();
            request.write_body(&mut |piece| {
                text.extend(piece);
                Ok(())
            })?;
            mail.requests.push(String::from_utf8(text).unwrap());
            (mail.is_unsent, mail.response) = (true, None);
        }
        let Some((head, body, arrived)) = &mut mail.response else {
            return Poll::Pending;
        };
        let mut rest = &body[..];
        let progress = exchange.receive(head, &mut rest, *arrived);
        *body = rest.to_vec();
        progress
    }
}

impl Mailbox {
    /// Answers each request with the next of `responses`, of which five bytes arrive after each wait.
    async fn drive<A>(
        &self,
        buffer: &PollBuffer,
        responses: &[(u16, String)],
        call: impl FnMut() -> Result<A>,
    ) -> Result<A> {
        let (mut responses, mut coming) = (responses.iter(), VecDeque::new());
        let mut call = buffer.start(call)?;
        loop {
            if let Poll::Ready(answer) = call.poll() {
                return answer;
            }
            let mut has_waited = false;
            poll_fn(|_| match std::mem::replace(&mut has_waited, true) {
                true => Poll::Ready(()),
                false => Poll::Pending,
            })
            .await;

            let mail = &mut *self.0.lock().unwrap();
            if std::mem::take(&mut mail.is_unsent) {
                let (status, body) = responses.next().expect("a request too many");
                coming = body.bytes().collect();
                mail.response = Some((Head::new(*status), Vec::new(), Arrived::Part));
            }
            let (_, body, arrived) = mail.response.as_mut().unwrap();
            body.extend(coming.drain(..coming.len().min(5)));
            if coming.is_empty() {
                *arrived = Arrived::All;
            }
        }
    }

    fn requests(&self) -> Vec<String> {
        self.0.lock().unwrap().requests.clone()
    }
}

/// Polls on a new thread each time, which only a future that is `Send` allows.
fn run_on_many_threads<T: Send>(future: impl Future<Output = T> + Send) -> T {
    let mut future = Box::pin(future);
    loop {
        let poll = || Pin::new(&mut future).poll(&mut Context::from_waker(Waker::noop()));
        let progress = std::thread::scope(|scope| scope.spawn(poll).join().unwrap());
        if let Poll::Ready(output) = progress {
            return output;
        }
    }
}

fn says(text: &str) -> (u16, String) {
    (200, deltas(&format!(r#"{{"content":"{text}"}}"#)))
}

fn refuses(status: u16, message: &str) -> (u16, String) {
    (status, format!(r#"{{"error":{{"message":"{message}"}}}}"#))
}

fn ask(
    mailbox: &Mailbox,
    model: impl bespeak::Model + Send + Sync,
    responses: &[(u16, String)],
) -> Result<String> {
    run_on_many_threads(async {
        let buffer = PollBuffer::new();
        let guide = GuideService::builder(model)
            .buffer(&buffer)
            .build_inline()?;
        let call = || guide.ask("Hello", &mut |_: Event<'_>| ());
        mailbox.drive(&buffer, responses, call).await
    })
}

#[test]
fn a_streamed_turn_with_a_tool_moves_between_threads() {
    let call = r#"{"tool_calls":[{"index":0,"id":"a","function":{"name":"height","arguments":"{\"moun"}}]}
        {"tool_calls":[{"index":0,"function":{"arguments":"tain\":\"K2\"}"}}]}"#;
    let answer = r#"{"content":"It is "}
        {"content":"high."}"#;
    let (mailbox, mut heard) = (Mailbox::default(), Vec::new());
    let answer = run_on_many_threads(async {
        let buffer = PollBuffer::new();
        let model = ChatModel::new(Polled::new(&mailbox), compatible(), "toy");
        let builder = GuideService::builder(model).tools(HeightTool);
        let guide = builder.buffer(&buffer).build_inline()?;
        let mut listener = |event: Event<'_>| match event {
            Event::Text(text) => heard.push(text.to_owned()),
            Event::ToolResult(done) => heard.push(done.result().to_owned()),
            _ => {}
        };
        let responses = [(200, deltas(call)), (200, deltas(answer))];
        let call = || guide.ask("How high is K2?", &mut listener);
        mailbox.drive(&buffer, &responses, call).await
    });
    assert_eq!(answer.unwrap(), "It is high.");
    assert_eq!(heard, ["2000", "It is ", "high."]);
    assert_eq!(mailbox.requests().len(), 2);
}

#[test]
fn a_refusal_is_adapted_to_across_polls() {
    let mailbox = Mailbox::default();
    let model = ChatModel::new(Polled::new(&mailbox), local(Provider::openai()), "toy");
    let responses = [
        refuses(400, "Unknown parameter: stream_options"),
        says("Hi"),
    ];
    assert_eq!(ask(&mailbox, model, &responses).unwrap(), "Hi");
    let asks_for_usage = |request: &String| request.contains("stream_options");
    let asked: Vec<_> = mailbox.requests().iter().map(asks_for_usage).collect();
    assert_eq!(asked, [true, false]);
}

#[test]
fn nested_fallbacks_try_each_model_once() {
    let mailbox = Mailbox::default();
    let model = |name| ChatModelRef::new(Polled::new(&mailbox), compatible(), name);
    let first_two = Fallback::new(model("one"), model("two"));
    let models = Fallback::new(first_two, Fallback::new(model("three"), model("four")));
    let cut_off = (200, says("Never mind").1.replace("data: [DONE]", ""));
    let responses = [refuses(500, "a"), cut_off, refuses(503, "c"), says("Hi")];
    assert_eq!(ask(&mailbox, models, &responses).unwrap(), "Hi");
    let name = |request: &String| request.split('"').nth(3).unwrap().to_owned();
    let asked: Vec<_> = mailbox.requests().iter().map(name).collect();
    assert_eq!(asked, ["one", "two", "three", "four"]);
}

#[test]
fn a_wrapper_that_disturbs_a_waiting_reply_gives_an_error_and_no_half_answer() {
    let mailbox = Mailbox::default();
    let inner = ChatModel::new(Polled::new(&mailbox), compatible(), "toy");
    let model = bespeak::model::from_fn(|call| {
        call.rewrite_system(|_, out| out.write_str("Be brief."))?;
        bespeak::Model::chat(&inner, call)
    });
    let responses = [(
        200,
        deltas("{\"content\":\"Do not \"}\n{\"content\":\"jump.\"}"),
    )];
    insta::assert_snapshot!(ask(&mailbox, model, &responses).unwrap_err(), @"a wrapper changed or read a call whose model was waiting: see `Call::has_waited`");
}

#[test]
fn a_call_that_cannot_wait_is_refused_before_anything_is_sent() {
    let mailbox = Mailbox::default();
    let model = ChatModel::new(Polled::new(&mailbox), compatible(), "toy");
    let error = Chat::new(&[Message::user("Hi")]).send(&model).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Config);
    insta::assert_snapshot!(error, @"this model never waits, so give its service a `PollBuffer` and a driver");
    assert!(mailbox.requests().is_empty());
}
