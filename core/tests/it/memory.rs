use std::sync::{Arc, Barrier, Mutex};

use bespeak::memory::{
    FixedStore, Flow, InProcessStore, Load, Memory, MemoryId, Store, Turn, Window, estimate_tokens,
};
use bespeak::message::{Message, ToolCall};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::HistoryTool;
use bespeak::{Error, ErrorKind, Result, service};
use insta::assert_snapshot;

use crate::support::{Chat, ChatService, Notebook, failure, lines, note, say, stored};

fn turn(question: &str) -> [Message; 2] {
    [Message::user(question), Message::assistant("ok")]
}

#[test]
fn the_window_counts_stored_messages_in_whole_turns() {
    let memory = Memory::in_process();
    let model = ScriptedModel::new([say("1"), note("x"), say("2"), say("3")]);
    let chat = ChatService::builder(model)
        .memory(memory.clone())
        .tools(Notebook::default())
        .build()
        .unwrap();
    for message in ["One", "Two", "Three"] {
        chat.chat("a", message).unwrap();
    }
    let sizes = [0, 1, 5, 6, 7, 8].map(|window| {
        memory
            .clone()
            .last_messages(window)
            .messages("a")
            .unwrap()
            .len()
    });
    assert_eq!(sizes, [2, 2, 2, 6, 6, 8]);
    assert!(memory.messages("b").unwrap().is_empty());
}

#[test]
fn a_window_of_tokens_can_have_its_own_counter_and_differ_by_conversation() {
    let memory = Memory::in_process();
    for (id, text) in [("english", "a".repeat(40)), ("chinese", "伞".repeat(40))] {
        (0..5).for_each(|_| memory.seed(id, &turn(&text)).unwrap());
    }
    let sizes =
        |memory: Memory| ["english", "chinese"].map(|id| memory.messages(id).unwrap().len());
    assert!(estimate_tokens(&"伞".repeat(40)) >= 40);
    assert_eq!(sizes(memory.clone().last_tokens(80)), [8, 2]);
    assert_eq!(
        sizes(memory.clone().last_tokens(80).token_counter(|_| 16)),
        [4, 4]
    );
    assert_eq!(
        sizes(memory.window_for(|id| Window::Messages(if id == "chinese" { 6 } else { 4 }))),
        [4, 6]
    );
}

#[test]
fn conversations_can_be_listed_paged_and_cleared() {
    let memory = Memory::in_process();
    for (id, question) in [("b", "1"), ("a", "x"), ("b", "2"), ("c", "y"), ("b", "3")] {
        memory.seed(id, &turn(question)).unwrap();
    }
    assert_eq!(memory.conversations(Some("a"), 1).unwrap(), ["b"]);
    let newest = memory.page("b", None, 2).unwrap();
    assert_eq!(newest.messages(), [turn("2"), turn("3")].concat());
    let oldest = memory.page("b", newest.older(), 2).unwrap();
    assert_eq!((oldest.messages(), oldest.older()), (&turn("1")[..], None));
    memory.clear("b").unwrap();
    assert_eq!(memory.conversations(None, 9).unwrap(), ["a", "c"]);
    assert_snapshot!(failure(Memory::inline(FixedStore::<64>::new()).conversations(None, 1)), @"Unsupported: this store cannot list or page");
}

#[test]
fn a_seed_that_would_corrupt_history_stores_nothing() {
    let call = ToolCall::new("1", "f", "{}");
    let (user, answer) = (Message::user("q"), Message::assistant("a"));
    let (asks, result) = (
        Message::assistant("").with_tool_call(call),
        Message::tool_success(call, "r"),
    );
    let seeds = [
        vec![answer.clone()],
        vec![Message::system("s"), user.clone(), answer.clone()],
        vec![user.clone(), answer.clone(), user.clone()],
        vec![user.clone(), asks.clone(), answer.clone()],
        vec![user.clone(), result.clone(), answer],
        vec![user, asks, result],
    ];
    let memory = Memory::in_process();
    assert_snapshot!(seeds.map(|seed| failure(memory.seed("a", &seed))).join("\n"), @r"
    InvalidInput: turn 1 of the seed does not open with the user
    InvalidInput: turn 1 of the seed holds a system message
    InvalidInput: turn 2 of the seed does not end with an answer
    InvalidInput: turn 1 of the seed has a tool call without a result
    InvalidInput: turn 1 of the seed has a tool result that answers no call
    InvalidInput: turn 1 of the seed does not end with an answer
    ");
    assert_eq!(stored(&memory, "a"), "");
}

#[test]
fn in_process_memory_drops_the_conversation_that_was_idle_longest() {
    let memory = Memory::new(InProcessStore::new().with_max_conversations(5));
    let (mut idlest_first, mut random) = (Vec::new(), 1_u32);
    for _ in 0..2000 {
        random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let id = (random >> 29).to_string();
        idlest_first.retain(|other| *other != id);
        if (random >> 16).is_multiple_of(10) {
            memory.clear(&id).unwrap();
        } else {
            memory.seed(&id, &turn("?")).unwrap();
            idlest_first.push(id);
        }
        idlest_first.drain(..idlest_first.len().saturating_sub(5));
        let mut expected = idlest_first.clone();
        expected.sort();
        assert_eq!(memory.conversations(None, 9).unwrap(), expected);
    }
}

#[test]
fn in_process_memory_is_bounded_and_says_what_it_drops() {
    let dropped = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&dropped);
    let store = InProcessStore::new()
        .with_max_conversations(3)
        .with_max_conversation_bytes(60)
        .with_max_bytes(250);
    let memory = Memory::new(store.on_drop(move |gone| {
        log.lock().unwrap().push((
            gone.conversation().to_owned(),
            gone.turns(),
            gone.is_whole(),
        ));
    }));
    for (id, size) in [
        ("a", 1),
        ("b", 1),
        ("a", 1),
        ("a", 1),
        ("c", 1),
        ("d", 1),
        ("e", 190),
    ] {
        memory.seed(id, &turn(&"x".repeat(size))).unwrap();
    }
    assert_snapshot!(format!("{:?}", dropped.lock().unwrap()), @r#"[("a", 1, false), ("b", 1, true), ("a", 2, true), ("c", 1, true)]"#);
    assert_eq!(memory.conversations(None, 9).unwrap(), ["d", "e"]);
}

/// Gives these bytes as history, and cannot store.
struct Broken(Vec<u8>);

impl Store for Broken {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        load.push(&self.0).map(drop)
    }

    fn append(&self, _: &Turn<'_>) -> Result<()> {
        Err(Error::new(ErrorKind::Store, "the disk is full"))
    }

    fn clear(&self, _: &str) -> Result<()> {
        Ok(())
    }
}

/// A turn in version 1 of the format, which every later release must read.
const STORED: &[u8] = b"\x01\x02\x07\0\0\0\x11\x02\0\0\0Hi\x03\x07\0\0\0\x11\x02\0\0\0ok";

#[test]
fn a_store_that_fails_fails_the_call_and_keeps_the_answer() {
    let model = ScriptedModel::new(["Precious"]);
    let chat = ChatService::builder(model.clone())
        .memory(Memory::new(Broken(STORED.into())))
        .build()
        .unwrap();
    let error = chat.chat("a", "Go").unwrap_err();
    assert_eq!(
        (error.kind(), error.reply()),
        (ErrorKind::Store, Some("Precious"))
    );
    assert_eq!(model.last_request().messages()[..2], turn("Hi"));
}

#[test]
fn damaged_or_newer_history_is_an_error() {
    let read = |bytes: &[u8]| Memory::new(Broken(bytes.into())).messages("a");
    assert!((0..STORED.len()).all(|len| read(&STORED[..len]).is_err()));
    assert!(
        (0..STORED.len())
            .all(|at| read(&[&STORED[..at], &[0xff], &STORED[at + 1..]].concat()).is_err())
    );
    assert_snapshot!(failure(read(&[&[2], &STORED[1..]].concat())), @"Store: a stored turn has format version 2, which needs a newer bespeak");
}

#[test]
fn concurrent_calls_do_not_wait_and_interleave_as_whole_turns() {
    let all_asking = Barrier::new(4);
    let model = ScriptedModel::from_fn(move |request| match request.messages() {
        [question] => {
            all_asking.wait();
            note(question.text())
        }
        _ => say(request.last_text()),
    });
    let memory = Memory::in_process();
    let chat = ChatService::builder(model)
        .memory(memory.clone())
        .tools(Notebook::default())
        .build()
        .unwrap();
    std::thread::scope(|scope| {
        for message in ["0", "1", "2", "3"] {
            scope.spawn(|| chat.chat("a", message).unwrap());
        }
    });
    let history = memory.all_messages("a").unwrap();
    assert_eq!(history.len(), 16);
    assert!(
        history
            .chunks(4)
            .all(|turn| turn[3].text() == format!("noted {}", turn[0].text()))
    );
}

#[service]
trait Desk {
    #[user("Is this a greeting? {{it}}")]
    fn greets(&self, #[memory_id] flow: &Flow, message: &str) -> Result<bool>;
    fn reply(&self, #[memory_id] id: &dyn MemoryId, message: &str) -> Result<String>;
}

#[test]
fn a_flow_stores_exactly_its_message_and_its_reply() {
    let replies = [
        say("true"),
        note("x"),
        say("Hello!"),
        say("true"),
        note("y"),
        ScriptedReply::error(ErrorKind::Timeout, "slow"),
    ];
    let (model, memory) = (ScriptedModel::new(replies), Memory::in_process());
    let desk = DeskService::builder(model.clone())
        .memory(memory.clone())
        .tools(Notebook::default())
        .build()
        .unwrap();
    let answer = |message| {
        memory.flow(7, message, |flow| {
            assert!(desk.greets(flow, message)?);
            memory.flow(flow, "inner", |flow| desk.reply(flow, message))
        })
    };
    assert_eq!(answer("Hi").unwrap(), "Hello!");
    assert_eq!(answer("Again").unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(
        lines(&model.last_request().messages()[..3]),
        "[user] Hi\n[assistant] Hello!\n[user] Again"
    );
    assert_snapshot!(stored(&memory, "7"), @r"
    [user] Hi
    [assistant] Hello!
    [user] Again
    [assistant] (This turn ended with an error, before an answer was given.) (These tools ran: note succeeded.)
    ");
}

#[test]
fn the_history_tool_reads_its_own_conversations_last_twenty() {
    let memory = Memory::in_process().last_messages(2);
    memory.seed("other", &turn("secret")).unwrap();
    (0..12).for_each(|number| memory.seed("a", &turn(&number.to_string())).unwrap());
    let model = ScriptedModel::new([
        ScriptedReply::call("read_history", r#"{"id": "other"}"#),
        say(""),
    ]);
    let builder = DeskService::builder(model.clone()).memory(memory.clone());
    builder
        .tools(HistoryTool::new(memory))
        .build()
        .unwrap()
        .reply(&"a", "Now")
        .unwrap();

    let read: Vec<serde_json::Value> =
        serde_json::from_str(model.last_request().last_text()).unwrap();
    assert_eq!(
        (read.len(), &read[0]),
        (20, &serde_json::json!({ "role": "user", "text": "2" }))
    );
    assert_eq!(read[18]["text"], "11");
}
