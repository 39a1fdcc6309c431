//! Reasoning state goes back where it is valid, and nowhere else.

use std::sync::atomic::{AtomicUsize, Ordering};

use bespeak::memory::Memory;
use bespeak::message::{Message, ProviderState};
use bespeak::model::{self, Chat, Effort};
use bespeak::{Model, Parameters};
use hosted_tests::models::*;
use hosted_tests::{COMMENTARY, REASONING, StandIn};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::desk::{PAID, desk, plain_desk, say};

/// How many thinking blocks each request held.
fn blocks_sent(server: &StandIn) -> Vec<usize> {
    let bodies = server.requests().into_iter().map(|it| it.body.to_string());
    bodies
        .map(|it| it.matches(r#""signature":"#).count())
        .collect()
}

#[test]
fn claude_gets_back_every_block_that_is_still_valid() {
    let server = StandIn::start(OPUS_5_5);
    let memory = Memory::in_process().last_messages(12);
    let desk = desk(
        server.client(OPUS_5_5.name),
        &memory,
        Parameters::new(),
        false,
    );
    // The passage is not stored, so the answer to `#rule` is bound to what never comes again.
    for message in ["#fee", "#hello", "#rule", "#hello", "#hello", "#fee"] {
        say(&*desk, message);
    }
    // The window slides in the fifth turn, which spoils all the blocks that were made before.
    assert_eq!(blocks_sent(&server), [0, 2, 3, 4, 5, 5, 0, 1, 3, 4]);
    assert_eq!(server.refusals(), [""; 0]);
}

#[test]
fn a_change_within_a_turn_drops_the_blocks_that_it_spoils() {
    let server = StandIn::start(OPUS_5_5);
    let (inner, requests) = (server.client(OPUS_5_5.name), AtomicUsize::new(0));
    let desk = plain_desk(model::from_fn(move |call| {
        if requests.fetch_add(1, Ordering::Relaxed) == 1 {
            call.rewrite_system(|old, out| write!(out, "{old} Hurry."))?;
        }
        inner.chat(call)
    }));
    assert_eq!(say(&*desk, "#fee"), PAID);
    // The third request is like the first again, so the first reply's blocks are valid once more.
    assert_eq!(blocks_sent(&server), [0, 0, 2]);
    assert_eq!(server.refusals(), [""; 0]);
}

#[test]
fn state_that_a_provider_cannot_read_is_left_out_of_that_request() {
    for model in [HAIKU_4_5, GPT_5_6, GEMINI_3_7] {
        let server = StandIn::start(model);
        let client = (server.client(model.name)).map_provider(|it| it.with_shown_reasoning(true));
        let ask = |messages: &[Message]| {
            let parameters = Parameters::new().with_reasoning_effort(Effort::Low);
            let reply = Chat::new(messages)
                .with_parameters(parameters)
                .send(&client);
            reply.unwrap().into_message()
        };
        let answer = ask(&[Message::user("Hi")]);
        let mut damaged = Message::assistant(answer.text());
        for state in answer.view().states() {
            let data = state.data().replace(":s", ":x").replace(":c2", ":x");
            damaged = damaged.with_state(ProviderState::new(state.provider(), &data));
        }
        for answer in [damaged, answer] {
            ask(&[Message::user("Hi"), answer, Message::user("And?")]);
        }
        assert_eq!(server.refusals().len(), 1, "{model:?}");
        let sizes = Vec::from_iter(server.requests().iter().map(|it| it.body.to_string().len()));
        assert!(sizes[3] > sizes[2], "{model:?} lost sound state too");
    }
}

#[test]
fn reasoning_is_shown_on_request() {
    let shown = [
        OPUS_5_5,
        HAIKU_5_5,
        GPT_5_6,
        GPT_6,
        GEMINI_3_7,
        GEMINI_2_5_PRO,
    ];
    for (model, is_streamed) in shown.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let server = StandIn::start(model);
        let reasoning = |is_shown| {
            let client =
                (server.client(model.name)).map_provider(|it| it.with_shown_reasoning(is_shown));
            let (messages, mut listener) = ([Message::user("Hi")], |_: bespeak::Event<'_>| ());
            let mut chat = Chat::new(&messages);
            if is_streamed {
                chat = chat.with_stream(&mut listener);
            }
            let reply = chat.send(&client).unwrap();
            assert_eq!(reply.message().text(), "Hello.");
            reply
                .message()
                .reasoning()
                .map(|it| it.replace(COMMENTARY, ""))
        };
        assert_eq!(reasoning(false), None, "{model:?}");
        assert_eq!(reasoning(true).as_deref(), Some(REASONING), "{model:?}");
    }
}

#[test]
fn commentary_goes_back_with_its_phase_and_mistral_gets_its_thinking() {
    for is_streamed in [false, true] {
        let last_request = |model| {
            let (server, memory) = (StandIn::start(model), Memory::in_process());
            let high = Parameters::new().with_reasoning_effort(Effort::High);
            let client =
                (server.client(model.name)).map_provider(|it| it.with_shown_reasoning(true));
            let desk = desk(client, &memory, high, is_streamed);
            say(&*desk, "#hello");
            say(&*desk, "#hello");
            server.requests().pop().unwrap().body
        };
        let input = &last_request(GPT_5_6)["input"];
        let message =
            |at: usize| format!("{} {}", input[at]["phase"], input[at]["content"][0]["text"]);
        assert_eq!(input[2]["type"], "reasoning");
        assert_eq!(message(3), r#""commentary" "One moment.""#);
        assert_eq!(message(4), r#""final_answer" "Hello.""#);

        let content = &last_request(MISTRAL)["messages"][2]["content"];
        assert_eq!(content[0]["thinking"][0]["text"], REASONING);
        assert_eq!(content[1]["text"], "Hello.");
    }
}

/// What may happen to a conversation between two requests.
#[derive(Clone, Debug)]
enum Edit {
    None,
    DropOldestTurn,
    Reword(prop::sample::Index),
    System(bool),
    Undo,
}

fn edit() -> impl Strategy<Value = Edit> {
    prop_oneof![
        3 => Just(Edit::None),
        1 => Just(Edit::DropOldestTurn),
        1 => any::<prop::sample::Index>().prop_map(Edit::Reword),
        1 => any::<bool>().prop_map(Edit::System),
        2 => Just(Edit::Undo),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: 40,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..Config::default()
    })]

    /// Edits change what is sent and not what is kept, so an earlier prefix can come back.
    #[test]
    fn no_edit_of_history_gets_a_request_refused(edits in prop::collection::vec(edit(), 1..12)) {
        let server = StandIn::start(OPUS_5_5);
        let client = server.client(OPUS_5_5.name);
        let (mut turns, mut system, mut first, mut reworded) = (Vec::<Message>::new(), false, 0, None);
        for edit in edits {
            match edit {
                Edit::None => {}
                Edit::DropOldestTurn => first = turns.len().min(first + 1),
                Edit::Reword(index) => reworded = Some(index.index(turns.len() + 1)),
                Edit::System(has_one) => system = has_one,
                Edit::Undo => (system, first, reworded) = (false, 0, None),
            }
            let mut messages = Vec::from_iter(system.then(|| Message::system("Be kind.")));
            for at in first..=turns.len() {
                messages.push(Message::user(if reworded == Some(at) { "Ho" } else { "Hi" }));
                messages.extend(turns.get(at).cloned());
            }
            turns.push(Chat::new(&messages).send(&client).unwrap().into_message());
        }
        prop_assert_eq!(server.refusals(), [""; 0]);
    }
}
