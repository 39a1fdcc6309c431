//! A conversation with tools that is many times as long as llama-server's context of 2,048 tokens.
//!
//! It begins with history that is already at the limit, so that even a short run crosses it, and
//! goes on for `BESPEAK_TURNS` turns, 12 by default. Run it with `tests/live/run long`.

use std::env;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bespeak::memory::{Memory, Summariser};
use bespeak::message::{Message, Role, ToolCall};
use bespeak::{Event, Outcome, Parameters, Result, service, tools};
use bespeak_ureq::{ChatModel, Client, Provider};

#[service]
trait Guide {
    fn ask(&self, #[memory_id] id: u8, question: &str) -> Result<Outcome<String>>;
}

struct Atlas;

#[tools]
impl Atlas {
    /// How many bridges a city has.
    #[tool]
    fn bridges(&self, city: &str) -> u16 {
        bridges_in(city)
    }
}

const CITIES: [&str; 7] = ["Graz", "Oslo", "Lyon", "Bern", "Riga", "Kyoto", "Lima"];

fn bridges_in(city: &str) -> u16 {
    city.bytes().map(u16::from).sum()
}

/// A turn as it should go. Every fourth needs the tool, and the others are short, to save time.
fn script(turn: usize) -> Vec<Message> {
    let city = CITIES[turn % CITIES.len()];
    if !turn.is_multiple_of(4) {
        return vec![
            Message::user(format!("Say {city}.")),
            Message::assistant(format!("{city}.")),
        ];
    }
    let (arguments, count) = (format!(r#"{{"city":"{city}"}}"#), bridges_in(city));
    let call = ToolCall::new("call", "bridges", &arguments);
    vec![
        Message::user(format!("How many bridges are in {city}?")),
        Message::assistant("").with_tool_call(call),
        Message::tool_success(call, count.to_string()),
        Message::assistant(format!("{count} bridges.")),
    ]
}

/// Without retries, which would hide a failure.
fn smol() -> ChatModel {
    let url = env::var("LLAMA_BASE_URL").expect("run tests/live/run long");
    // The server then reuses its work on turns that have only moved, which saves most of the time.
    let provider = Provider::llama_cpp().with_body_field("n_cache_reuse", "32");
    let client = Client::builder().retries(0).build().unwrap();
    client
        .model_of(provider.with_base_url(url), "smol")
        .unwrap()
}

fn greedy(max_tokens: u32) -> Parameters {
    Parameters::new()
        .with_temperature(0.0)
        .with_max_tokens(max_tokens)
}

/// Goes on after `seeded` turns. Returns how many requests had to leave out some of the window.
fn converse(memory: &Memory, seeded: usize) -> usize {
    let turns = env::var("BESPEAK_TURNS").map_or(12, |turns| turns.parse().unwrap());
    let [requests, shortened] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
    let counters = (Arc::clone(&requests), Arc::clone(&shortened));
    let count = move |event: Event<'_>| {
        counters
            .0
            .fetch_add(matches!(event, Event::Request(_)).into(), Relaxed);
        counters
            .1
            .fetch_add(matches!(event, Event::LeftOut(_)).into(), Relaxed);
    };
    let builder = GuideService::builder(smol())
        .parameters(greedy(60))
        .listener(count);
    let guide = builder.tools(Atlas).memory(memory.clone()).build().unwrap();

    memory
        .seed(0, &Vec::from_iter((0..seeded).flat_map(script)))
        .unwrap();
    let (mut calls, mut right) = (0, 0);
    for turn in seeded..seeded + turns {
        let script = script(turn);
        let outcome = guide.ask(0, script[0].text());
        let outcome = outcome.unwrap_or_else(|error| panic!("turn {turn}: {error}"));
        calls += outcome.tool_executions().len();
        right += usize::from(Some(outcome.value().as_str()) == script.last().map(Message::text));
    }
    let [requests, shortened] = [requests, shortened].map(|count| count.load(Relaxed));
    println!("{turns} turns, {right} as scripted, {calls} tool calls");
    println!("{requests} requests, {shortened} of them shortened");
    // How well so small a model answers is its own affair, but it must have used the tool.
    assert!(calls >= turns / 8);
    let stored = memory.all_messages(0).unwrap();
    let questions = stored.iter().filter(|message| message.role() == Role::User);
    assert_eq!(questions.count(), seeded + turns);
    shortened
}

#[test]
#[ignore = "needs llama-server; run tests/live/run long"]
fn without_summaries() {
    let far_too_wide = Memory::in_process().last_messages(1000);
    assert!(
        converse(&far_too_wide, 75) > 0,
        "the context was never full"
    );
}

#[test]
#[ignore = "needs llama-server; run tests/live/run long"]
fn with_summaries() {
    // Left to itself, a model this small copies the conversation out.
    let one_sentence = greedy(120).with_stop(&[".", "\n"]);
    let summariser = Summariser::new(smol())
        .with_max_words(40)
        .with_parameters(one_sentence)
        .on_failure(|_, error| println!("not summarised: {error}"));
    let memory = Memory::in_process()
        .last_messages(60)
        .with_summariser(summariser);
    converse(&memory, 20);
    println!(
        "the last summary: {}",
        memory.summary(0).unwrap().expect("no summary was made")
    );
}
