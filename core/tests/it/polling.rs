//! Turns whose model waits. They must do all that a blocking turn does, and nothing twice.

use std::cell::{Cell, RefCell};
use std::task::Poll;

use bespeak::memory::Memory;
use bespeak::model::{Call, Usage};
use bespeak::pause::{Paused, Progress};
use bespeak::poll::PollBuffer;
use bespeak::retrieval::{self, PassageRef};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::Tool;
use bespeak::{Error, ErrorKind, Event, Heap, Listener, Model, Outcome, Result, Stack, service};
use bespeak::{Prompt, Service};
use proptest::prelude::*;

use crate::support::{Chat, ChatService, Notebook, describe, failure, note, say, seeded, stored};

/// Leaves each request pending `waits` times.
struct Late {
    model: ScriptedModel,
    waits: usize,
    left: Cell<usize>,
}

fn late(waits: usize, replies: impl IntoIterator<Item = ScriptedReply>) -> Late {
    Late {
        model: ScriptedModel::new(replies),
        waits,
        left: Cell::new(0),
    }
}

impl Model for Late {
    fn chat(&self, call: &mut Call<'_>) -> Result<()> {
        if !call.has_waited() {
            self.left.set(self.waits);
        }
        match self.left.replace(self.left.get().saturating_sub(1)) {
            0 => self.model.chat(call),
            _ => Err(Error::new(ErrorKind::Pending, "not yet")),
        }
    }
}

fn drive<A>(buffer: &PollBuffer, call: impl FnMut() -> Result<A>) -> Result<A> {
    let mut call = buffer.start(call)?;
    loop {
        if let Poll::Ready(answer) = call.poll() {
            return answer;
        }
    }
}

#[service]
#[system("You count.")]
trait Counter {
    fn count(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[stream] to: &mut dyn Listener,
    ) -> Result<Outcome<u8>>;
}

/// All that can be seen of three turns of a service that has every stage.
fn observe(replies: &[ScriptedReply], waits: usize) -> Vec<String> {
    let log = RefCell::new(Vec::new());
    let write = |line: String| log.borrow_mut().push(line);
    let (model, memory) = (late(waits, replies.to_vec()), Memory::in_process());
    let builder = CounterService::builder(&model)
        .tools(Notebook::default())
        .tools_for(|_, _| {
            write("tools".into());
            Ok(Vec::<Tool>::new())
        })
        .memory(memory.clone())
        .retriever(retrieval::from_fn(|search| {
            write("search".into());
            search
                .push(PassageRef::new("Two and two are four."))
                .map(drop)
        }))
        .input_guard(|_| {
            write("guard".into());
            Ok(())
        })
        .on_request(|call| {
            write("hook".into());
            *call.parameters_mut() = bespeak::Parameters::new().with_seed(7);
            call.rewrite_system(|old, out| write!(out, "{old} Carefully."))
        });
    let mut listener = |event: Event<'_>| match event {
        Event::LeftOut(omission) => write(format!("{omission:?}")),
        _ => write(describe(event)),
    };
    let buffer = PollBuffer::new();
    if waits == 0 {
        let counter = builder.build_inline().unwrap();
        for _ in 0..3 {
            write(format!("{:?}", counter.count("ada", "Go.", &mut listener)));
        }
    } else {
        let counter = builder.buffer(&buffer).build_inline().unwrap();
        for _ in 0..3 {
            let answer = drive(&buffer, || counter.count("ada", "Go.", &mut listener));
            write(format!("{answer:?}"));
        }
    }
    for request in model.model.requests() {
        write(format!("{request}\n{:?}", request.parameters()));
    }
    write(stored(&memory, "ada"));
    log.take()
}

fn reply() -> impl Strategy<Value = ScriptedReply> {
    let replies = prop::sample::select(vec![
        say("4"),
        say("<think>Hm.</think>4"),
        say("I cannot say."),
        note(&"long ".repeat(300)),
        note("a").with_call("nobody", "{}"),
        ScriptedReply::error(ErrorKind::ContextTooLong, "too long"),
        say("Half a").with_error(ErrorKind::Connection, "cut"),
    ]);
    replies.prop_map(|reply| reply.with_usage(Usage::new(3, 2)))
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_polled_turn_does_what_a_blocking_one_does(
        replies in prop::collection::vec(reply(), 60),
        waits in 1..4_usize,
    ) {
        prop_assert_eq!(observe(&replies, waits), observe(&replies, 0));
    }
}

#[service]
trait Clerk {
    fn chat(&self, #[memory_id] id: &str, message: &str) -> Result<Progress<String>>;

    #[resumes(chat)]
    fn resume(&self, #[memory_id] id: &str, turn: &Paused) -> Result<Progress<String>>;
}

#[test]
fn a_durable_turn_waits_pauses_and_is_resumed() {
    let model = late(2, [note("free"), note("dear"), say("Noted.")]);
    let (notebook, memory, buffer) = (Notebook::default(), Memory::in_process(), PollBuffer::new());
    let clerk = ClerkService::builder(model)
        .tools(&notebook)
        .approve(|call| match call.arguments_json().contains("dear") {
            true => call.defer(),
            false => Ok(()),
        })
        .durable()
        .memory(memory.clone())
        .buffer(&buffer)
        .build_inline()
        .unwrap();

    let paused = drive(&buffer, || clerk.chat("ada", "Note both."));
    let mut turn = paused.unwrap().paused().unwrap();
    assert_eq!(memory.paused_turns("ada").unwrap().len(), 1);
    let id = turn.waiting().next().unwrap().id().to_owned();
    turn.approve(&id).unwrap();

    let answer = drive(&buffer, || clerk.resume("ada", &turn));
    assert_eq!(answer.unwrap().done().unwrap(), "Noted.");
    assert_eq!(notebook.notes(), ["free", "dear"]);
    assert!(memory.paused_turns("ada").unwrap().is_empty());
    assert_eq!(memory.all_messages("ada").unwrap().len(), 6);
}

#[test]
fn dropping_a_call_tells_its_listener_and_stores_the_tool_that_ran() {
    let (memory, buffer) = (Memory::in_process(), PollBuffer::<Stack<512>>::new());
    let last_event = RefCell::new(String::new());
    let chat = ChatService::builder(late(1, [note("a"), say("Never sent.")]))
        .tools(Notebook::default())
        .listener(|event: Event<'_>| drop(last_event.replace(describe(event))))
        .memory(memory.clone())
        .buffer(&buffer)
        .build_inline()
        .unwrap();
    let mut call = buffer.start(|| chat.chat("ada", "Note a.")).unwrap();
    assert!(call.poll().is_pending() && call.poll().is_pending());
    assert_eq!(stored(&memory, "ada"), "");
    drop(call);
    insta::assert_snapshot!(format!("{}\n{}", last_event.take(), stored(&memory, "ada")), @r#"
    failed Cancelled
    [user] Note a.
    [assistant] <call note call_1_1> {"text":"a"}
    [tool] <result note call_1_1> noted a
    [assistant] (This turn ended with an error, before an answer was given.)
    "#);
}

#[test]
fn a_closure_that_breaks_the_rules_gets_an_error_and_frees_the_buffer() {
    let (memory, buffer) = (Memory::in_process(), PollBuffer::<Heap>::new());
    let model = Late {
        model: ScriptedModel::from_fn(|_| "Hi."),
        ..late(1, [])
    };
    let builder = ChatService::builder(&model).memory(memory.clone());
    let chat = builder.buffer(&buffer).build_inline().unwrap();
    let dynamic = Service::builder(&model).memory(memory.clone());
    let dynamic = dynamic.buffer(&buffer).build_inline().unwrap();
    let blocking = ChatService::builder(&model).memory(memory.clone());
    let blocking = blocking.build_inline().unwrap();
    let (mut names, mut messages) = (["ada", "bob"].into_iter(), ["Hello."].into_iter());

    let errors = [
        failure(chat.chat("ada", "Hello.")),
        failure(blocking.chat("ada", "Hello.")),
        failure(drive(&buffer, || {
            chat.chat(names.next().unwrap(), "Hello.")
        })),
        failure(drive(&buffer, || match messages.next() {
            Some(message) => chat.chat("ada", message),
            None => Ok(String::new()),
        })),
        failure(drive(&buffer, || {
            chat.chat("eve", &chat.chat("eve", "Hello.")?)
        })),
        failure(drive(&buffer, || {
            memory.flow("fay", "Hello.", |flow| {
                dynamic.ask::<String>(Prompt::text("Hello.").with_memory_id(flow))
            })
        })),
        failure(drive(&buffer, || buffer.start(|| Ok(())))),
    ];
    insta::assert_snapshot!(errors.join("\n"), @r"
    Config: give this service's own `PollBuffer` to a driver: `http.call(&buffer, || …).await`
    Pending: not yet
    Config: a polled closure must make the same call each time
    Config: a polled closure must make the same call each time
    Config: a polled closure makes one call, so drive each call by itself
    Config: a call in a flow cannot be polled
    Busy: the buffer is in use by another call
    ");
    assert_eq!(stored(&memory, "ada") + &stored(&memory, "bob"), "");
    assert_eq!(
        drive(&buffer, || chat.chat("ada", "Hello.")).unwrap(),
        "Hi."
    );
}

#[test]
fn a_panic_in_a_poll_stores_the_tool_that_ran_and_frees_the_buffer() {
    let (memory, buffer) = (Memory::in_process(), PollBuffer::new());
    let chat = ChatService::builder(late(1, [note("a"), say("Boom."), say("Calm.")]))
        .tools(Notebook::default())
        .listener(|event: Event<'_>| assert!(!matches!(event, Event::Text("Boom."))))
        .memory(memory.clone())
        .buffer(&buffer)
        .build_inline()
        .unwrap();
    let call = || drive(&buffer, || chat.chat("ada", "Go."));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(call)).is_err());
    assert_eq!(memory.all_messages("ada").unwrap().len(), 4);
    assert_eq!(call().unwrap(), "Calm.");
}
