//! The state that providers need again is stored with messages, so its form is for good. The fixture is
//! released data: never change it.
//!
//! Claude's state is bound to the system message and the tools of `desk`.

use bespeak::Parameters;
use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::model::Effort;
use hosted_tests::StandIn;
use hosted_tests::models::*;
use serde_json::Value;

use crate::desk::{desk, say};

/// A line for each of the models: the messages of one turn with a tool. `SERVER` stands for a host and port.
const VERSION_1: &str = include_str!("../fixtures/states-v1.jsonl");

const MODELS: [Model; 6] = [OPUS_5_5, HAIKU_4_5, GPT_6, GEMINI_3_7, MISTRAL, DEEPSEEK];

fn converse(server: &StandIn, model: Model, memory: &Memory, message: &str) {
    let parameters = Parameters::new().with_reasoning_effort(Effort::High);
    say(
        &*desk(server.client(model.name), memory, parameters, false),
        message,
    );
}

fn authority(server: &StandIn) -> String {
    server.url().split('/').nth(2).unwrap().to_owned()
}

/// What is sent when the conversation in `memory` goes on.
fn next_request(server: &StandIn, model: Model, memory: &Memory) -> Value {
    let earlier = server.requests().len();
    converse(server, model, memory, "#hello");
    server.requests()[earlier].body.clone()
}

#[test]
fn version_1_is_sent_back_as_fresh_state_is() {
    assert_eq!(VERSION_1.lines().count(), MODELS.len());
    for (model, stored) in MODELS.into_iter().zip(VERSION_1.lines()) {
        let server = StandIn::start(model);
        let (fresh, old) = (Memory::in_process(), Memory::in_process());
        converse(&server, model, &fresh, "#fee");

        assert!(stored.contains("@SERVER"), "{model:?} has no state");
        let stored = stored.replace("SERVER", &authority(&server));
        let messages: Vec<Message> = serde_json::from_str(&stored).unwrap();
        old.seed("a", &messages).unwrap();

        let [fresh, old] = [fresh, old].map(|memory| next_request(&server, model, &memory));
        assert_eq!(old, fresh, "{model:?}");
        assert_eq!(server.refusals(), [""; 0]);
    }
}
