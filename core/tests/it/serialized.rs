//! The serde forms of usage and of owned events. Users store and send them, so they must not change.

use bespeak::model::{self, FinishReason, MetadataField, Usage};
use bespeak::retrieval::{self, PassageRef};
use bespeak::stream::{Events, OwnedEvent, WithToolCallDeltas};
use bespeak::{Prompt, Service, message::ToolCall};
use insta::assert_snapshot;
use serde_json::json;

use crate::support::Notebook;

/// Every kind of event. It is released data: never change it.
const VERSION_1: &str = include_str!("../fixtures/events-v1.jsonl");

const USAGE: Usage = Usage::new(50, 40)
    .with_cached(30)
    .with_cache_written(20)
    .with_reasoning(10);

fn events_of_a_turn() -> Vec<OwnedEvent> {
    let model = model::from_fn(|call| {
        if call.request().messages().count() > 1 {
            // Starting the reply again withdraws this.
            call.reply().reasoning("Hm")?;
            return call.reply().text("Done");
        }
        let mut reply = call.reply();
        reply.metadata(MetadataField::Model, "small")?;
        reply.metadata(MetadataField::Fingerprint, "fp")?;
        reply.created(7);
        reply.usage(USAGE);
        reply.tool_call(ToolCall::new("a", "note", r#"{"text":"x"}"#))
    });
    let retriever = retrieval::from_fn(|search| {
        search.push(
            PassageRef::new("Open")
                .with_source("hours.md")
                .with_score(0.1),
        )?;
        search.push(PassageRef::new("Shut")).map(drop)
    });
    let builder = Service::builder(model).tools(Notebook::default());
    let service = builder.retriever(retriever).build().unwrap();
    let events = Events::spawn(move |listener| {
        service
            .ask::<String>(Prompt::text("Go").with_stream(&mut WithToolCallDeltas::new(listener)))
    });
    events
        .chain([OwnedEvent::LeftOut(Default::default())])
        .collect()
}

#[test]
fn events_have_a_stable_form_and_read_back() {
    let mut lines = Vec::new();
    for event in events_of_a_turn() {
        let json = serde_json::to_string(&event).unwrap();
        let read: OwnedEvent = serde_json::from_str(&json).unwrap();
        assert_eq!(format!("{read:?}"), format!("{event:?}"));
        lines.push(json);
    }
    let of_the_turn = VERSION_1
        .lines()
        .filter(|line| !line.contains("tool_progress"));
    assert_eq!(lines, Vec::from_iter(of_the_turn));
}

#[test]
fn version_1_is_read_whole() {
    for line in VERSION_1.lines() {
        let event: OwnedEvent = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::to_string(&event).unwrap(), line);
    }
}

#[test]
fn what_a_later_release_may_add_is_passed_over() {
    let usage = json!({ "audio": [1], "output": 2, "input": 1 });
    assert_eq!(
        serde_json::from_value::<Usage>(usage).unwrap(),
        Usage::new(1, 2)
    );
    let reason = serde_json::from_value::<FinishReason>(json!("paused"));
    assert_eq!(reason.unwrap(), FinishReason::Other);
    let event = serde_json::from_value(json!({ "text": "a", "at": 1, "type": "text" }));
    assert!(matches!(event, Ok(OwnedEvent::Text(text)) if text == "a"));
}

#[test]
fn usage_also_reads_from_a_format_without_keys() {
    assert_eq!(
        serde_json::from_str::<Usage>("[50, 40, 30, 20, 10]").unwrap(),
        USAGE
    );
}

#[test]
fn a_form_that_is_wrong_says_how() {
    let events = [
        json!({ "type": "applause" }),
        json!({ "type": "text" }),
        json!({ "type": "source", "passage": { "text": 1 } }),
    ];
    let errors = events.map(|event| serde_json::from_value::<OwnedEvent>(event).unwrap_err());
    let usage = serde_json::from_value::<Usage>(json!({ "prompt_tokens": 5 })).unwrap_err();
    let errors: Vec<_> = errors
        .iter()
        .chain([&usage])
        .map(ToString::to_string)
        .collect();
    assert_snapshot!(errors.join("\n"), @r"
    this bespeak knows no event of the type `applause`
    missing field `text`
    `passage`: `text`: invalid type: integer `1`, expected a string
    missing field `input`
    ");
}
