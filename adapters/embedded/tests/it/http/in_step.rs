//! On a wire with junk, resets and late replies, no call gets the answer to another.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::time::Duration;

use bespeak::Result;
use bespeak::message::Message;
use bespeak::model::Chat;
use bespeak_embedded::{Http, Link, Timed, Wire};
use bespeak_providers::ChatModel;
use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{chunked, completion, ok, provider};

const SILENCE_MS: u32 = 100;

/// A serial line in simulated time, whose server repeats each question as its answer.
#[derive(Default)]
struct Line {
    now_ms: u32,
    /// Each byte on its way to the board, and when it arrives.
    incoming: VecDeque<(u32, u8)>,
    request: Vec<u8>,
    /// How the server treats the next request.
    service: Service,
}

#[derive(Clone, Debug, Default)]
struct Service {
    delay_ms: u32,
    is_chunked: bool,
    /// Comes after the request and before the response.
    junk: Vec<u8>,
    /// Where the line loses the rest of the response.
    cut: Option<Index>,
}

impl Line {
    fn deliver(&mut self, bytes: &[u8], delay_ms: u32) {
        let arrival = self.now_ms + delay_ms;
        self.incoming
            .extend(bytes.iter().map(|&byte| (arrival, byte)));
    }

    fn answer(&mut self, question: &str) {
        let service = std::mem::take(&mut self.service);
        let response = match service.is_chunked {
            true => chunked(&[completion(question)]),
            false => ok(question),
        };
        let len = service
            .cut
            .map_or(response.len(), |at| at.index(response.len()));
        self.deliver(&service.junk, 0);
        self.deliver(&response.as_bytes()[..len], service.delay_ms);
    }
}

struct Uart<'a>(&'a RefCell<Line>);

impl ErrorType for Uart<'_> {
    type Error = Infallible;
}

impl ReadReady for Uart<'_> {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        let mut line = self.0.borrow_mut();
        let is_ready = line
            .incoming
            .front()
            .is_some_and(|next| next.0 <= line.now_ms);
        line.now_ms += u32::from(!is_ready);
        Ok(is_ready)
    }
}

impl Read for Uart<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        buffer[0] = self.0.borrow_mut().incoming.pop_front().unwrap().1;
        Ok(1)
    }
}

impl WriteReady for Uart<'_> {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(true)
    }
}

impl Write for Uart<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.0.borrow_mut().request.extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        let mut line = self.0.borrow_mut();
        let request = String::from_utf8(std::mem::take(&mut line.request)).unwrap();
        line.answer(request.rsplit('"').nth(1).unwrap());
        Ok(())
    }
}

fn wire(line: &RefCell<Line>) -> Wire<impl Read + Write + ReadReady> {
    let silence = Duration::from_millis(SILENCE_MS.into());
    Wire::new(Timed::new(Uart(line), || line.borrow().now_ms).with_silence(silence))
}

fn ask(http: &Http<impl Link>, question: &str) -> Result<String> {
    let model = ChatModel::new(http, provider(), "smol");
    let completion = Chat::new(&[Message::user(question)]).send(&model)?;
    Ok(completion.message().text().into())
}

#[test]
fn a_plain_wire_passes_over_a_greeting_and_the_end_of_an_old_reply() {
    let (sized, chunked) = (ok("old"), chunked(&[completion("old")]));
    let ends = [&sized, &chunked]
        .into_iter()
        .flat_map(|old| (1..old.len()).map(|at| &old[at..]));
    for waiting in ends.chain(["ready\r\n"]) {
        let line = RefCell::new(Line::default());
        line.borrow_mut().deliver(waiting.as_bytes(), 0);
        let http = Http::new(wire(&line));
        for question in ["one", "two"] {
            assert_eq!(ask(&http, question).unwrap(), question, "{waiting:?}");
        }
    }
}

#[test]
fn a_plain_wire_gets_back_in_step_after_the_start_of_an_old_reply() {
    let old = ok("old");
    for len in 1..old.len() {
        // Junk that completes a body makes a whole response, which only draining rules out.
        let junk = if len < old.find('{').unwrap() {
            "\r\nready\r\n"
        } else {
            ""
        };
        for junk in ["", junk] {
            let line = RefCell::new(Line::default());
            line.borrow_mut()
                .deliver(format!("{}{junk}", &old[..len]).as_bytes(), 0);
            let http = Http::new(wire(&line));
            if let Ok(answer) = ask(&http, "one") {
                assert_eq!(answer, "one");
            }
            for question in ["two", "three"] {
                assert_eq!(ask(&http, question).unwrap(), question, "{len} {junk:?}");
            }
        }
    }
}

#[derive(Clone, Debug)]
enum Event {
    Call(Service),
    /// Bytes arrive while the board is idle.
    Unasked(Vec<u8>),
    /// The board is reset when it has sent a request, and misses so many bytes as it starts.
    Reset(Service, usize),
}

fn junk() -> impl Strategy<Value = Vec<u8>> {
    let words = select(
        &[
            "ready",
            "\r\n",
            "HTTP/1.",
            "HTTP/1.1 200 OK\r\n",
            "0\r\n\r\n",
            "}",
        ][..],
    );
    let piece = prop_oneof![
        words.prop_map(Vec::from),
        any::<[u8; 3]>().prop_map(Vec::from)
    ];
    prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat())
}

fn service(slowest_ms: u32) -> impl Strategy<Value = Service> {
    let cut = prop::option::weighted(0.2, any::<Index>());
    let junk = prop_oneof![Just(Vec::new()), junk()];
    (0..slowest_ms, any::<bool>(), junk, cut).prop_map(|(delay_ms, is_chunked, junk, cut)| {
        Service {
            delay_ms,
            is_chunked,
            // Junk may end a call at once, and then only the next one waits for the response.
            junk: if delay_ms < SILENCE_MS {
                junk
            } else {
                Vec::new()
            },
            cut,
        }
    })
}

fn event() -> impl Strategy<Value = Event> {
    let old_reply = any::<Index>().prop_map(|at| {
        let replies = ok("old").repeat(2);
        Vec::from(&replies[..at.index(replies.len())])
    });
    prop_oneof![
        // Half of these come too late for their own call.
        4 => service(2 * SILENCE_MS - 10).prop_map(Event::Call),
        1 => junk().prop_map(Event::Unasked),
        1 => old_reply.prop_map(Event::Unasked),
        1 => (service(SILENCE_MS), 0..40_usize).prop_map(|(service, missed)| Event::Reset(service, missed)),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(18),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_call_gets_the_answer_to_another(events in prop::collection::vec(event(), 1..12)) {
        let line = RefCell::new(Line::default());
        let mut http = Http::new(wire(&line).draining());
        for (number, event) in events.into_iter().enumerate() {
            let question = format!("question {number}");
            match event {
                Event::Call(service) => {
                    let is_prompt = service.delay_ms < SILENCE_MS;
                    let is_sound = is_prompt && service.junk.is_empty() && service.cut.is_none();
                    line.borrow_mut().service = service;
                    match ask(&http, &question) {
                        Ok(answer) => prop_assert_eq!(answer, question),
                        Err(error) => prop_assert!(!is_sound, "{error:?}"),
                    }
                }
                Event::Unasked(bytes) => line.borrow_mut().deliver(&bytes, 0),
                Event::Reset(service, missed) => {
                    let mut state = line.borrow_mut();
                    state.service = service;
                    state.answer(&question);
                    let missed = missed.min(state.incoming.len());
                    state.incoming.drain(..missed);
                    http = Http::new(wire(&line).draining().after_reset());
                }
            }
        }
    }
}
