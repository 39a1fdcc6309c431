use std::fmt::Debug;
use std::sync::{Arc, Mutex};

use bespeak::memory::{Memory, Store};
use bespeak::message::{Message, Role};
use bespeak::testing::ScriptedReply;
use bespeak::{Event, Result, service, tools};
use proptest::test_runner::{Config, RngSeed};

#[service]
pub(crate) trait Chat {
    fn chat(&self, #[memory_id] id: &str, message: &str) -> Result<String>;
}

#[service]
pub(crate) trait Ask {
    fn ask(&self, message: &str) -> Result<String>;
}

/// A toolbox with a side effect that tests can see.
#[derive(Clone, Default)]
pub(crate) struct Notebook(Arc<Mutex<Vec<String>>>);

#[tools]
impl Notebook {
    /// Write something down.
    #[tool]
    fn note(&self, text: &str) -> String {
        self.0.lock().unwrap().push(text.into());
        format!("noted {text}")
    }
}

impl Notebook {
    pub(crate) fn notes(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }
}

pub(crate) fn note(text: &str) -> ScriptedReply {
    ScriptedReply::call("note", serde_json::json!({ "text": text }))
}

pub(crate) fn say(text: &str) -> ScriptedReply {
    ScriptedReply::text(text)
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

/// An error's kind and text.
#[track_caller]
pub(crate) fn failure<T: Debug>(result: Result<T>) -> String {
    format!("{:?}", result.unwrap_err())
}

/// Each message on a line.
pub(crate) fn lines(messages: &[Message]) -> String {
    let lines = messages
        .iter()
        .map(|message| message.to_string().replace('\n', " "));
    lines.collect::<Vec<_>>().join("\n")
}

pub(crate) fn stored(memory: &Memory<impl Store>, id: &str) -> String {
    lines(&memory.all_messages(id).unwrap())
}

pub(crate) fn describe(event: Event<'_>) -> String {
    match event {
        Event::Started(scope) => format!("started {}::{}", scope.service(), scope.method()),
        Event::Source(passage) => format!("source {}", passage.text()),
        Event::Request(request) => format!("request of {}", request.messages().count()),
        Event::Text(text) => format!("text {text:?}"),
        Event::Reasoning(text) => format!("reasoning {text:?}"),
        Event::Response(response) => format!("response {:?}", response.finish_reason()),
        Event::ToolCall(call) => format!("call {}", call.name()),
        Event::ToolResult(execution) => format!("result {}", execution.result()),
        Event::Withdrawn => "withdrawn".into(),
        Event::Finished(usage) => format!("finished after {} tokens", usage.total()),
        Event::Failed(error) => format!("failed {:?}", error.kind()),
        other => panic!("unknown event {other:?}"),
    }
}

/// What providers demand of a conversation, written apart from the library's own check.
#[track_caller]
pub(crate) fn assert_valid(messages: &[Message]) {
    let has_system = messages
        .first()
        .is_some_and(|first| first.role() == Role::System);
    let messages = &messages[usize::from(has_system)..];
    assert!(
        messages
            .first()
            .is_none_or(|first| first.role() == Role::User),
        "{messages:?}"
    );
    let mut open = Vec::new();
    let mut ids = Vec::new();
    for message in messages {
        assert_ne!(message.role(), Role::System, "{messages:?}");
        if let Some(result) = message.tool_result() {
            assert_eq!(open.first(), Some(&result.id()), "{messages:?}");
            open.remove(0);
        } else {
            assert!(open.is_empty(), "{messages:?}");
            open.extend(message.tool_calls().map(|call| call.id()));
            assert!(
                open.iter().all(|id| !id.is_empty() && !ids.contains(id)),
                "{messages:?}"
            );
            ids.extend(open.iter().copied());
        }
    }
    assert!(open.is_empty(), "{messages:?}");
}
