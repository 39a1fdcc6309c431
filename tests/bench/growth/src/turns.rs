//! What a turn costs as its history and its tools grow. It is the benchmark's turn, two requests
//! with a tool call between them, through the chat format and with no socket.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::schema::JsonSchema;
use bespeak::tool::Tool;
use bespeak::{Prompt, Result, Service};
use bespeak_providers::transport::{Exchange, Head, Transport};
use bespeak_providers::{ChatModel, Provider};

use crate::meter::{RUNS, measure};

/// Messages of history, and tools. Each is ten times the one before.
const SIZES: [(usize, usize); 3] = [(20, 5), (200, 50), (2000, 500)];

const CALL: &str = r#"{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":
    [{"id":"c1","function":{"name":"tool0","arguments":"{\"city\":\"Oslo\",\"nights\":2}"}}]}}]}"#;
const ANSWER: &str = r#"{"choices":[{"finish_reason":"stop","message":{"content":"Booked."}}]}"#;

pub(crate) fn run() -> bool {
    println!(
        "| Messages | Tools | KB sent | CPU µs | Times the row above |\n|--:|--:|--:|--:|--:|"
    );
    let (mut is_linear, mut smaller) = (true, None);
    for (messages, tools) in SIZES {
        let (kilobytes, micros) = cost(messages, tools);
        let ratio = smaller.replace(micros).map(|smaller| micros / smaller);
        // Quadratic growth would be a hundredfold. The largest turn also outgrows the caches.
        is_linear &= ratio.is_none_or(|ratio| ratio < 30.0);
        let ratio = ratio.map_or(String::new(), |ratio| format!("{ratio:.1}"));
        println!("| {messages} | {tools} | {kilobytes:.0} | {micros:.0} | {ratio} |");
    }
    is_linear
}

/// The kilobytes that one turn sends, and its microseconds.
fn cost(messages: usize, tools: usize) -> (f64, f64) {
    let repeats = 10_000 / messages;
    // Every turn must begin with the same history, so each has a conversation of its own.
    let (memory, history) = (
        Memory::in_process().last_messages(messages),
        history(messages),
    );
    (0..RUNS * repeats).for_each(|id| memory.seed(id, &history).unwrap());

    let server = Arc::new(Server::default());
    let provider = Provider::openai_compatible("http://127.0.0.1/v1");
    let service = Service::builder(ChatModel::new(Arc::clone(&server), provider, "m"));
    let service = service.tools((0..tools).map(tool).collect::<Vec<_>>());
    let service = service.memory(memory).build().unwrap();

    let next_id = Cell::new(0);
    let turn = |_| {
        let id = next_id.replace(next_id.get() + 1);
        let answer = service.ask::<String>(Prompt::text("Book it.").with_memory_id(&id));
        answer.map(|answer| assert_eq!(answer, "Booked."))
    };
    let cost = measure(&|| (0..repeats).try_for_each(turn));
    assert_eq!(cost.outcome, "Ok");
    let bytes = server.bytes.load(Relaxed) / next_id.get();
    assert!(
        bytes > 2 * messages * TEXT.len(),
        "all history should be sent"
    );
    (bytes as f64 / 1e3, cost.millis * 1e3 / repeats as f64)
}

const TEXT: &str = "We talked about the \"spring\" trip, the trains between the cities, the hotels \
                    near the station,\nand which museums are worth a visit when it rains all day.";

fn history(messages: usize) -> Vec<Message> {
    let turn = |_| [Message::user(TEXT), Message::assistant(TEXT)];
    (0..messages / 2).flat_map(turn).collect()
}

fn tool(number: usize) -> Tool {
    let parameters = JsonSchema::object()
        .with_field::<String>("city", "Which city")
        .with_field::<u32>("nights", "Length of the stay");
    let name = format!("tool{number}");
    Tool::new(&name, "Books a room in a hotel", parameters, |call| {
        call.succeed("Done.")
    })
}

/// Counts what it is sent, and answers with a call and with a text in turn.
#[derive(Default)]
struct Server {
    requests: AtomicUsize,
    bytes: AtomicUsize,
}

impl Transport for Server {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        self.bytes.fetch_add(exchange.body_len()?, Relaxed);
        let body = [CALL, ANSWER][self.requests.fetch_add(1, Relaxed) % 2];
        exchange.receive(&Head::new(200), &mut body.as_bytes())
    }
}
