//! Windows that shorten old tool results, and that move in steps.

use std::fmt::Write;

use bespeak::memory::{FixedStore, Memory, Store, Summariser};
use bespeak::message::{Message, ToolCall};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Prompt, Service};
use insta::assert_snapshot;

fn exchange(text: &str) -> [Message; 2] {
    [Message::user(text), Message::assistant("OK")]
}

/// A turn with a round for each of `results`.
fn work(request: &str, results: &[&str]) -> Vec<Message> {
    let call = ToolCall::new("1", "read", "{}");
    let round = |result| {
        [
            Message::assistant("").with_tool_call(call),
            Message::tool_success(call, result),
        ]
    };
    let [request, answer] = exchange(request);
    let rounds = results.iter().flat_map(round);
    [request]
        .into_iter()
        .chain(rounds)
        .chain([answer])
        .collect()
}

fn texts<S: Store>(memory: &Memory<S>) -> Vec<String> {
    let messages = memory.messages("ada").unwrap();
    let texts = messages.iter().map(|message| message.text().to_owned());
    texts
        .filter(|text| !text.is_empty() && text != "OK")
        .collect()
}

#[test]
fn a_piece_of_work_outlasts_the_thanks_for_it() {
    let plain = Memory::in_process();
    let memory = plain.clone().shorten_results(8);
    let result = "Seven é and some forty more letters that nobody needs";
    let stored = [work("Tidy up.", &[result; 15]), exchange("Thanks!").into()];

    memory.seed("ada", &stored[0]).unwrap();
    assert_eq!(memory.messages("ada").unwrap(), stored[0]);

    memory.seed("ada", &stored[1]).unwrap();
    assert_eq!(texts(&plain), ["Thanks!"]);
    let short = work("Tidy up.", &["Seven é\n[cut: 46 more bytes]"; 15]);
    assert_eq!(
        memory.messages("ada").unwrap(),
        [short, stored[1].clone()].concat()
    );
    assert_eq!(memory.all_messages("ada").unwrap(), stored.concat());
}

#[test]
fn results_are_shortened_only_when_turns_would_be_dropped() {
    let memory = Memory::in_process().last_tokens(300).shorten_results(0);
    let result = "word".repeat(100);
    let add = |request| memory.seed("ada", &work(request, &[&result])).unwrap();
    add("1");
    add("2");
    assert_eq!(texts(&memory), ["1", &result, "2", &result]);
    add("3");
    let cut = "\n[cut: 400 more bytes]";
    assert_eq!(texts(&memory), ["1", cut, "2", cut, "3", &result]);
    ["4", "5", "6", "7", "8", "9"].into_iter().for_each(add);
    assert_eq!(texts(&memory)[..2], ["3", cut]);
}

#[test]
fn a_window_in_steps_halves_and_then_grows() {
    let store = FixedStore::<1024>::new();
    let mut starts = String::new();
    for turn in 0..30 {
        let memory = Memory::inline(&store).last_messages(12).in_steps();
        let shown = memory.messages("ada").unwrap();
        let model = ScriptedModel::new(["OK"]);
        let service = Service::builder(model.clone())
            .memory(memory)
            .build_inline()
            .unwrap();
        service
            .ask::<()>(Prompt::text(&turn.to_string()).with_memory_id("ada"))
            .unwrap();
        let request = model.last_request();
        assert_eq!(request.messages().split_last().unwrap().1, shown);
        write!(starts, "{} ", request.messages()[0].text()).unwrap();
    }
    assert_snapshot!(starts, @"0 0 0 0 0 0 0 4 4 4 4 8 8 8 8 12 12 12 12 16 16 16 16 20 20 20 20 24 24 24");
}

/// Over 100 turns, of which every third reads 2 kB: the percentage of the bytes sent with which the
/// request before began too, how many kB are new in all, and how many turns a request holds.
fn repetition(memory: Memory) -> String {
    #[bespeak::tool]
    fn read(page: u8) -> String {
        format!("Page {page} goes on and on. ").repeat(80)
    }
    let model =
        ScriptedModel::from_fn(
            |request| match request.last_text().strip_prefix("Read page ") {
                Some(page) => ScriptedReply::call("read", format!(r#"{{"page":{page}}}"#)),
                None => "That is a fair question, and here is its answer. "
                    .repeat(8)
                    .into(),
            },
        );
    let builder = Service::builder(model.clone()).system("You help with a book.");
    let service = builder.tools(ReadTool).memory(memory).build().unwrap();
    for turn in 0..100 {
        let text = match turn % 3 {
            0 => format!("Read page {turn}"),
            _ => format!("Question {turn}: what does that mean for the rest of the story?"),
        };
        service
            .ask::<()>(Prompt::text(&text).with_memory_id("ada"))
            .unwrap();
    }

    let (mut sent, mut repeated, mut turns, mut previous) = (0, 0, 0, String::new());
    let requests = model.requests();
    for request in &requests {
        let text: String = request.messages().iter().map(Message::to_string).collect();
        repeated += text
            .bytes()
            .zip(previous.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        sent += text.len();
        turns += text.matches("[user]").count() - text.matches("A summary").count();
        previous = text;
    }
    let (share, new) = (100 * repeated / sent, (sent - repeated) / 1000);
    format!(
        "{share}% repeated, {new} kB new, {} turns",
        turns / requests.len()
    )
}

/// `docs/long-conversations.md` quotes these figures.
#[test]
fn steps_keep_the_start_of_a_request_the_same() {
    let memory = || Memory::in_process().last_tokens(4000);
    let summary = "They have read some of the book, and talked it over. ".repeat(10);
    let summariser = Summariser::new(ScriptedModel::from_fn(move |request| {
        format!(
            "{} {summary}",
            request.last_text().lines().nth(5).unwrap_or_default()
        )
    }));
    let rows = [
        ("20 messages", Memory::in_process()),
        ("20 messages, in steps", Memory::in_process().in_steps()),
        ("4,000 tokens", memory()),
        ("in steps", memory().in_steps()),
        ("shortened", memory().shorten_results(200)),
        (
            "shortened, in steps",
            memory().shorten_results(200).in_steps(),
        ),
        ("summarised", memory().with_summariser(summariser)),
    ];
    let rows = rows.map(|(name, memory)| format!("{name}: {}", repetition(memory)));
    assert_snapshot!(rows.join("\n"), @r"
    20 messages: 46% repeated, 583 kB new, 8 turns
    20 messages, in steps: 80% repeated, 159 kB new, 6 turns
    4,000 tokens: 73% repeated, 489 kB new, 13 turns
    in steps: 87% repeated, 175 kB new, 10 turns
    shortened: 36% repeated, 1162 kB new, 22 turns
    shortened, in steps: 87% repeated, 166 kB new, 16 turns
    summarised: 87% repeated, 181 kB new, 10 turns
    ");
}
