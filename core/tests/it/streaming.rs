use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, mpsc};

use bespeak::memory::Memory;
use bespeak::model::{self, FinishReason, Usage};
use bespeak::retrieval::{self, PassageRef};
use bespeak::stream::{Events, OwnedEvent};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Event, Listener, Model, Result, service};
use insta::assert_snapshot;

use crate::support::{Notebook, assert_valid, describe, note, say, stored};

#[service]
#[system("Count.")]
#[moderate]
trait Counter {
    fn plain(&self, #[memory_id] id: &str, message: &str) -> Result<u8>;
    fn streamed(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<u8>;
}

struct Fixture {
    counter: CounterService,
    memory: Memory,
    observed: Arc<Mutex<Vec<String>>>,
}

fn fixture(model: impl Model + Send + Sync + 'static) -> Fixture {
    let (memory, observed) = (Memory::in_process(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&observed);
    let counter = CounterService::builder(model)
        .memory(memory.clone())
        .tools(Notebook::default())
        .retriever(retrieval::from_fn(|search| {
            search.push(PassageRef::new("fact")).map(drop)
        }))
        .moderator(bespeak::guard::from_fn(|review| {
            match review.texts().any(|text| text == "rude") {
                true => review.flag("rude"),
                false => Ok(()),
            }
        }))
        .output_guard(|output| {
            if output.text() == "13" {
                output.rewrite("14")
            } else {
                Ok(())
            }
        })
        .listener(move |event| log.lock().unwrap().push(describe(event)))
        .build()
        .unwrap();
    Fixture {
        counter,
        memory,
        observed,
    }
}

fn long_turn() -> Vec<ScriptedReply> {
    vec![
        note("x").with_reasoning("I should"),
        say("3 or 4"),
        say("13").with_usage(Usage::new(5, 1)),
    ]
}

#[test]
fn plain_and_streamed_calls_send_and_store_the_same() {
    let scenarios = [
        ("Go", vec![say("It is 7")]),
        ("Go", long_turn()),
        (
            "Go",
            vec![
                note("a").with_call("nope", "{}").with_call("note", "{"),
                say("1"),
            ],
        ),
        ("Go", vec![say("a b"), say("c d"), say("e f")]),
        (
            "Go",
            vec![
                note("a"),
                say("It is").with_finish_reason(FinishReason::Length),
            ],
        ),
        (
            "Go",
            vec![
                note("a"),
                say("It is").with_error(ErrorKind::Connection, "reset"),
            ],
        ),
        ("Go", vec![note("a"); 11]),
        ("rude", vec![]),
    ];
    for (message, replies) in scenarios {
        let [plain, streamed] = [false, true].map(|is_streamed| {
            let model = ScriptedModel::new(replies.iter().cloned().chain([say("2")]));
            let Fixture {
                counter, memory, ..
            } = fixture(model.clone());
            let answers = [message, "Next"].map(|message| match is_streamed {
                true => counter.streamed("a", message, &mut |_: Event<'_>| ()),
                false => counter.plain("a", message),
            });
            let requests = model.requests();
            assert!(
                requests
                    .iter()
                    .all(|request| request.is_streamed() == is_streamed)
            );
            let requests: Vec<_> = requests.iter().map(ToString::to_string).collect();
            (format!("{answers:?}"), requests, stored(&memory, "a"))
        });
        assert_eq!(plain, streamed);
        assert!(plain.0.ends_with("Ok(2)]"), "{plain:?}");
    }
}

#[test]
fn the_stream_and_the_services_listener_see_every_step() {
    let Fixture {
        counter, observed, ..
    } = fixture(ScriptedModel::new(long_turn()));
    let mut events = Vec::new();
    assert_eq!(
        counter
            .streamed("a", "Go", &mut |event: Event<'_>| events
                .push(describe(event)))
            .unwrap(),
        14
    );
    assert_snapshot!(events.join("\n"), @r#"
    started Counter::streamed
    source fact
    request of 2
    reasoning "I "
    reasoning "should"
    response ToolCalls
    call note
    result noted x
    request of 4
    text "3 "
    text "or "
    text "4"
    response Stop
    withdrawn
    request of 6
    text "13"
    response Stop
    withdrawn
    text "14"
    finished after 6 tokens
    "#);
    assert_eq!(events, *observed.lock().unwrap());
}

#[test]
fn a_listener_can_cancel_at_any_event_and_history_stays_valid() {
    for stop_at in 0.. {
        let Fixture {
            counter,
            memory,
            observed,
        } = fixture(ScriptedModel::new(long_turn()));
        let mut seen = 0;
        let result = counter.streamed("a", "Go", &mut |_: Event<'_>| {
            seen += 1;
            if seen > stop_at {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        let history = memory.all_messages("a").unwrap();
        assert_valid(&history);
        let Err(error) = result else {
            assert!(stop_at > 15);
            return;
        };
        assert_eq!(error.kind(), ErrorKind::Cancelled);
        let tool_ran = observed
            .lock()
            .unwrap()
            .contains(&"result noted x".to_owned());
        assert_eq!(history.len(), if tool_ran { 4 } else { 0 }, "{stop_at}");
    }
}

#[test]
fn events_can_be_iterated() {
    let Fixture { counter, .. } = fixture(ScriptedModel::new(long_turn()));
    let mut events = Events::spawn(move |listener| counter.streamed("a", "Go", listener));
    let mut screen = String::new();
    for event in &mut events {
        match event {
            OwnedEvent::Text(text) => screen += &text,
            OwnedEvent::Withdrawn => screen.clear(),
            _ => {}
        }
    }
    assert_eq!((&*screen, events.finish().unwrap()), ("14", 14));
}

#[test]
fn dropping_the_iterator_cancels_the_call() {
    let Fixture { counter, .. } = fixture(model::from_fn(|call| {
        let mut reply = call.reply();
        loop {
            reply.text("on ")?;
        }
    }));
    let (sender, result) = mpsc::channel();
    let events = Events::spawn(move |listener| sender.send(counter.streamed("a", "Go", listener)));
    assert_eq!(events.take(3).count(), 3);
    assert_eq!(
        result.recv().unwrap().unwrap_err().kind(),
        ErrorKind::Cancelled
    );
}

#[test]
fn a_parameter_that_is_declared_as_a_closure_gives_the_event_its_type() {
    #[service]
    trait Teacher {
        fn borrowed(&self, topic: &str, #[stream] events: &mut dyn FnMut(Event)) -> Result<String>;
        fn owned(&self, topic: &str, #[stream] events: impl FnMut(Event)) -> Result<String>;
        fn cancellable(
            &self,
            topic: &str,
            #[stream] events: &mut (dyn FnMut(Event) -> ControlFlow<()> + Send),
        ) -> Result<String>;
    }

    let model = ScriptedModel::from_fn(|_| "It falls.");
    let teacher = TeacherService::builder(model).build().unwrap();
    let mut screen = String::new();
    let mut show = |event: &Event| {
        if let Event::Text(text) = event {
            screen += text;
        }
    };
    teacher.borrowed("rain", &mut |event| show(&event)).unwrap();
    teacher.owned("rain", |event| show(&event)).unwrap();
    assert_eq!(screen, "It falls.It falls.");

    let stopped = teacher.cancellable("rain", &mut |_| ControlFlow::Break(()));
    assert_eq!(stopped.unwrap_err().kind(), ErrorKind::Cancelled);
}
