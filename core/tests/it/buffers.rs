//! No panic, no hang and no silent truncation, at any buffer size.

use std::cell::RefCell;

use bespeak::memory::Memory;
use bespeak::message::Message;
use bespeak::retrieval::{self, PassageRef};
use bespeak::testing::{RecordedRequest, ScriptedModel};
use bespeak::{Buffer, Describe, ErrorKind, Heap, Limits, Result, Stack, service};
use serde::Deserialize;

use crate::support::{Ask, AskService, Notebook, assert_valid, note, say};

#[derive(Debug, Deserialize, Describe, PartialEq)]
struct Report {
    lines: Vec<String>,
}

#[service]
#[system("You take notes.")]
trait Scribe {
    fn report(&self, #[memory_id] id: &str, message: &str) -> Result<Report>;
}

struct Observed {
    result: Result<Report>,
    requests: Vec<RecordedRequest>,
    notes: usize,
    stored: Vec<Message>,
}

const SEEDED: usize = 6;

fn one_turn(buffer: impl Buffer, limit: usize) -> Observed {
    let first = note("a \"quoted\" é").with_call("note", "{text: b}");
    let model = ScriptedModel::new([first, say("{lines: "), say(r#"{"lines": "[\"x\\ny\"]"}"#)]);
    let (memory, notebook) = (Memory::in_process(), Notebook::default());
    for question in ["One", "Two", "Three"] {
        memory
            .seed(
                "a",
                &[Message::user(question), Message::assistant("Some answer")],
            )
            .unwrap();
    }
    let scribe = ScribeService::builder(&model)
        .memory(memory.clone())
        .tools(&notebook)
        .retriever(retrieval::from_fn(|search| {
            search.push(PassageRef::new("A fact.")).map(drop)
        }))
        .input_guard(|input| input.rewrite(input.text().trim()))
        .limits(Limits::new().with_transcript_bytes(limit))
        .buffer(buffer);
    Observed {
        result: scribe.build_inline().unwrap().report("a", " Four "),
        requests: model.requests(),
        notes: notebook.notes().len(),
        stored: memory.all_messages("a").unwrap(),
    }
}

#[test]
fn one_turn_at_every_size_from_zero_up() {
    let roomy = one_turn(Heap, usize::MAX);
    assert_eq!(roomy.result.as_ref().unwrap().lines, ["x\ny"]);
    let (mut has_fitted, mut has_shed) = (false, false);
    for size in 0..1400 {
        let fixed = one_turn(RefCell::new(vec![0xaa; size]), usize::MAX);
        assert_valid(&fixed.stored);
        for (request, whole) in fixed.requests.iter().zip(&roomy.requests) {
            assert_valid(request.messages());
            assert!(
                whole.messages().ends_with(&request.messages()[1..]),
                "{size}"
            );
            has_shed |= request.messages().len() < whole.messages().len();
        }
        match &fixed.result {
            Ok(report) => assert_eq!(
                (Some(report), &fixed.stored),
                (roomy.result.as_ref().ok(), &roomy.stored)
            ),
            Err(error) => {
                assert!(
                    !has_fitted,
                    "{size} bytes are too few, though fewer were enough"
                );
                assert_eq!(error.kind(), ErrorKind::BufferFull, "{size}: {error}");
                assert!(error.to_string().contains(&format!("{size} bytes")));
                assert_eq!(fixed.stored.len() > SEEDED, fixed.notes > 0, "{size}");
            }
        }
        has_fitted |= fixed.result.is_ok();

        // At equal limits, the kind of buffer changes nothing.
        let growing = one_turn(Heap, size);
        assert_eq!(
            (growing.requests, growing.stored),
            (fixed.requests, fixed.stored),
            "{size}"
        );
    }
    assert!(has_fitted && has_shed);
    assert_eq!(one_turn(Stack::<1400>, usize::MAX).requests, roomy.requests);
}

#[test]
fn entering_a_buffer_twice_is_busy() {
    let buffer = RefCell::new([0; 256]);
    let service = AskService::builder(ScriptedModel::new(["ok"]))
        .buffer(&buffer)
        .build_inline()
        .unwrap();
    let held = buffer.borrow_mut();
    assert_eq!(service.ask("Hi").unwrap_err().kind(), ErrorKind::Busy);
    drop(held);
    assert_eq!(service.ask("Hi").unwrap(), "ok");
}
