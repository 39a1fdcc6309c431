//! Counts the allocations of a turn like the benchmark's: 20 messages of history, three tools, one
//! call and two round trips. Only the calling thread is counted, so the server is not.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use bespeak::memory::{FixedStore, Memory};
use bespeak::message::Message;
use bespeak::{Event, Listener, Result, Stack, service, tools};
use bespeak_bench::{Guide, GuideService, Travel};
use bespeak_providers::transport::{Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};

/// What a turn needs. Lower it with each gain. The benchmark's replies, being longer, take a
/// few more.
const ALLOCATIONS: u64 = 22;

const CALL: &str = r#"{"id":"r1","model":"m","choices":[{"finish_reason":"tool_calls","message":
    {"tool_calls":[{"id":"c1","function":{"name":"get_weather",
    "arguments":"{\"city\":\"Oslo\",\"unit\":\"C\"}"}}]}}]}"#;
const ANSWER: &str = r#"{"id":"r2","model":"m","choices":[{"finish_reason":"stop","message":
    {"content":"Rain."}}],"usage":{"prompt_tokens":900,"completion_tokens":2}}"#;

fn events(chunks: usize) -> String {
    let text = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\n\n".repeat(chunks);
    text + "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n"
}

fn history() -> Vec<Message> {
    let text = "Something that was said. ".repeat(7);
    let turn = || [Message::user(&text), Message::assistant(&text)];
    (0..10).flat_map(|_| turn()).collect()
}

fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

/// A guide with two like conversations, whose server sends `bodies` in turn over one connection.
fn guide(bodies: Vec<String>) -> GuideService {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    thread::spawn(move || serve(listener.accept()?.0, &bodies));

    let memory = Memory::in_process();
    (0..2).for_each(|id| memory.seed(id, &history()).unwrap());
    let model = bespeak_ureq::openai_compatible(&url, "m").unwrap();
    GuideService::builder(model.map_provider(|provider| provider.with_key("key")))
        .system("You are a guide.")
        .tools(Travel::new(|city, _| format!("Rain in {city}.")))
        .memory(memory)
        .build()
        .unwrap()
}

fn serve(mut socket: TcpStream, bodies: &[String]) -> io::Result<()> {
    let mut reader = BufReader::new(socket.try_clone()?);
    for body in bodies.iter().cycle() {
        let lines = (&mut reader).lines().map_while(Result::ok);
        let head = lines.take_while(|line| !line.is_empty());
        let lengths = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let length = lengths.last().ok_or(io::ErrorKind::UnexpectedEof)?;
        io::copy(&mut (&mut reader).take(length), &mut io::sink())?;
        let head = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", body.len());
        socket.write_all((head + body).as_bytes())?;
    }
    Ok(())
}

#[test]
fn a_turn_through_ureq_allocates_no_more_than_it_did() {
    let guide = guide(vec![CALL.into(), ANSWER.into()]);
    let turn = |id| assert_eq!(guide.chat(id, "How is Oslo?").unwrap(), "Rain.");
    turn(0);
    let count = allocations(|| turn(1));
    assert!((1..=ALLOCATIONS).contains(&count), "{count}");
}

#[test]
fn a_streamed_chunk_allocates_nothing() {
    let count = |chunks| {
        let guide = guide(vec![events(chunks)]);
        let turn = |id| guide.chat_aloud(id, "Go on.", &mut |_: Event| ()).unwrap();
        turn(0);
        allocations(|| assert_eq!(turn(1).len(), chunks))
    };
    // Only the transcript grows, by doubling.
    let (few, many) = (count(10), count(20_000));
    assert!(many <= few + 8, "{few} and {many}");
}

#[service]
#[system("You are a guide.")]
trait Pocket {
    fn chat(&self, #[memory_id] id: u8, message: &str) -> Result<heapless::String<64>>;

    fn chat_aloud(
        &self,
        #[memory_id] id: u8,
        message: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<heapless::String<64>>;
}

struct Window;

#[tools]
impl Window {
    /// Looks outside.
    #[tool]
    fn get_weather(&self, city: &str, unit: &str) -> usize {
        city.len() + unit.len()
    }
}

/// Writes each request to nowhere, and answers with the next body.
struct Canned<'a>(std::cell::Cell<&'a [&'a str]>);

impl Transport for Canned<'_> {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        assert!(exchange.body_len()? > 3000, "the history should be sent");
        let (body, rest) = self.0.get().split_first().unwrap();
        self.0.set(rest);
        exchange.receive(&Head::new(200), &mut body.as_bytes())
    }
}

#[test]
fn core_and_codec_allocate_nothing_with_a_fixed_buffer() {
    let bodies = [CALL, ANSWER, &events(50)];
    let provider = Provider::openai_compatible("http://127.0.0.1/v1");
    let memory = Memory::inline(FixedStore::<16384>::new());
    memory.seed(0, &history()).unwrap();
    let pocket = PocketService::builder(ChatModel::new(Canned(bodies[..].into()), provider, "m"))
        .tools(Window)
        .memory(memory)
        .buffer(Stack::<16384>)
        .build_inline()
        .unwrap();
    let count = allocations(|| {
        assert_eq!(pocket.chat(0, "How is Oslo?").unwrap(), "Rain.");
        let streamed = pocket.chat_aloud(0, "Go on.", &mut |_: Event| ());
        assert_eq!(streamed.unwrap().len(), 50);
    });
    assert_eq!(count, 0);
}
