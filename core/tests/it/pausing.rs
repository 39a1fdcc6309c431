//! Turns that wait, and are taken up again.

use bespeak::memory::{FixedStore, Memory};
use bespeak::model::Usage;
use bespeak::pause::{Paused, Progress, WaitingFor};
use bespeak::retrieval::{self, PassageRef};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::Invocation;
use bespeak::{Describe, ErrorKind, Event, Listener, Outcome, Prompt, Result, Service, Stack};
use bespeak::{service, tool};
use insta::assert_snapshot;
use serde::Deserialize;

use crate::support::{Notebook, assert_valid, describe, failure, note, say, stored};

#[derive(Debug, PartialEq, Deserialize, serde::Serialize, Describe)]
pub(crate) struct Receipt {
    pub(crate) amount: u32,
}

#[service]
#[system("You handle refunds.")]
pub(crate) trait Support {
    fn chat(&self, #[memory_id] id: &str, message: &str) -> Result<Progress<String>>;

    #[resumes(chat)]
    fn resume(&self, #[memory_id] id: &str, turn: &Paused) -> Result<Progress<String>>;

    #[parameters(temperature = 0.5)]
    #[examples([("Refund 1", Receipt { amount: 1 })])]
    fn settle(
        &self,
        #[memory_id] id: &str,
        message: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<Progress<Outcome<Receipt>>>;

    #[resumes(settle)]
    fn resume_settling(
        &self,
        #[memory_id] id: &str,
        turn: Paused,
        #[stream] events: &mut dyn Listener,
    ) -> Result<Progress<Outcome<Receipt>>>;

    fn plain(&self, #[memory_id] id: &str, message: &str) -> Result<String>;
}

/// Ask a colleague.
#[tool]
fn ask_colleague(question: &str, #[call] call: &mut Invocation<'_>) -> Result<(), &'static str> {
    call.defer().unwrap();
    match question {
        "" => Err("ask something"),
        _ => Ok(()),
    }
}

fn colleague(question: &str) -> ScriptedReply {
    ScriptedReply::call("ask_colleague", serde_json::json!({ "question": question }))
}

/// A service whose notes need approval if they begin with `!`.
pub(crate) struct Desk {
    pub(crate) support: SupportService,
    pub(crate) model: ScriptedModel,
    pub(crate) notebook: Notebook,
    pub(crate) memory: Memory,
}

impl Desk {
    pub(crate) fn new(replies: impl IntoIterator<Item = ScriptedReply>) -> Self {
        let (model, memory) = (ScriptedModel::new(replies), Memory::in_process());
        let notebook = Notebook::default();
        let policy = retrieval::from_fn(|search| match search.question() {
            "Refund 7" => search.push(PassageRef::new("Refunds are free.")).map(drop),
            _ => Ok(()),
        });
        let support = SupportService::builder(model.clone())
            .tools(notebook.clone())
            .tools(AskColleagueTool)
            .retriever(policy)
            .memory(memory.clone())
            .approve(|call| match call.arguments_json().contains("\"!") {
                true => call.defer(),
                false => Ok(()),
            });
        Self {
            support: support.build().unwrap(),
            model,
            notebook,
            memory,
        }
    }

    #[track_caller]
    pub(crate) fn pause(&self) -> Paused {
        self.support.chat("ada", "Go.").unwrap().paused().unwrap()
    }
}

fn waiting(turn: &Paused) -> String {
    let calls = turn.waiting().map(|call| {
        let (id, name, arguments) = (call.id(), call.name(), call.arguments_json());
        format!("{id} {name} {arguments} {:?}", call.reason())
    });
    calls.collect::<Vec<_>>().join("\n")
}

#[test]
fn a_deferred_call_runs_once_it_is_approved_and_the_answer_is_typed() {
    let costing = |reply: ScriptedReply| reply.with_usage(Usage::new(10, 1));
    let replies = [say("Seven"), note("!refund"), say(r#"{"amount": 7}"#)];
    let desk = Desk::new(replies.map(costing));
    let mut events = Vec::new();
    let mut listener = |event: Event| {
        events.push(match event {
            Event::Paused(usage) => format!("paused after {} tokens", usage.total()),
            Event::Resumed(scope) => format!("resumed {}", scope.method()),
            Event::Text(_) | Event::Response(_) => return,
            other => describe(other),
        });
    };
    let progress = desk.support.settle("ada", "Refund 7", &mut listener);
    let turn = progress.unwrap().paused().unwrap();
    assert_snapshot!(waiting(&turn), @r#"call_2_1 note {"text":"!refund"} Approval"#);
    assert!(desk.notebook.notes().is_empty());
    assert_eq!(stored(&desk.memory, "ada"), "");

    let mut turn: Paused = Paused::from_bytes(turn.as_bytes()).unwrap();
    turn.approve("call_2_1").unwrap();
    let progress = desk.support.resume_settling("ada", turn, &mut listener);
    let outcome = progress.unwrap().done().unwrap();
    assert_eq!(outcome.value(), &Receipt { amount: 7 });
    assert_eq!(outcome.usage().total(), 33);
    assert_eq!(outcome.sources()[0].text(), "Refunds are free.");
    assert_eq!(outcome.tool_executions()[0].result(), "noted !refund");

    let [_, before, after] = &desk.model.requests()[..] else {
        panic!("three requests");
    };
    assert!(after.messages().starts_with(before.messages()));
    assert_eq!(after.parameters().temperature(), Some(0.5));
    assert_snapshot!(stored(&desk.memory, "ada"), @r#"
    [user] Refund 7
    [assistant] <call note call_2_1> {"text":"!refund"}
    [tool] <result note call_2_1> noted !refund
    [assistant] {"amount": 7}
    "#);
    assert_snapshot!(events.join("\n"), @"
    started Support::settle
    source Refunds are free.
    request of 4
    withdrawn
    request of 6
    call note
    paused after 22 tokens
    resumed settle
    result noted !refund
    request of 8
    finished after 33 tokens
    ");
}

#[test]
fn calls_are_decided_in_any_order_and_tools_still_start_in_theirs() {
    let calls = colleague("May we?")
        .with_call("note", "{text: first}")
        .with_call("note", "{text: '!second'}")
        .with_call("note", "{text: third}")
        .with_call("nothing", "{}")
        .with_call("note", "{text: '!fourth'}");
    let desk = Desk::new([calls, say("Done.")]);
    let mut turn = desk.pause();
    assert_snapshot!(waiting(&turn), @r#"
    call_1_1 ask_colleague {"question":"May we?"} Result
    call_1_3 note {"text":"!second"} Approval
    call_1_6 note {"text":"!fourth"} Approval
    "#);
    assert_eq!(desk.notebook.notes(), ["first"]);

    turn.decline("call_1_6", "too much").unwrap();
    turn.approve("call_1_3").unwrap();
    let progress = desk.support.resume("ada", &turn).unwrap();
    let mut turn = progress.paused().unwrap();
    assert_eq!(turn.waiting().count(), 1);
    assert_eq!(desk.notebook.notes(), ["first", "!second", "third"]);

    turn.succeed("call_1_1", &[true]).unwrap();
    let progress = desk.support.resume("ada", &turn).unwrap();
    assert_eq!(progress.done().unwrap(), "Done.");
    let history = stored(&desk.memory, "ada");
    assert_snapshot!(history.splitn(3, '\n').last().unwrap(), @"
    [tool] <result ask_colleague call_1_1> [true]
    [tool] <result note call_1_2> noted first
    [tool] <result note call_1_3> noted !second
    [tool] <result note call_1_4> noted third
    [tool] <error nothing call_1_5> There is no tool named `nothing`. The tools are: note, ask_colleague.
    [tool] <error note call_1_6> The call was declined: too much
    [assistant] Done.
    ");
}

#[test]
fn a_tool_that_fails_after_deferring_does_not_pause() {
    let desk = Desk::new([colleague(""), say("Sorry.")]);
    let progress = desk.support.chat("ada", "Go.").unwrap();
    assert_eq!(progress.done().unwrap(), "Sorry.");
}

#[test]
fn a_decision_must_fit_its_call() {
    let desk = Desk::new([colleague("?").with_call("note", "{text: '!'}")]);
    let mut turn = desk.pause();
    let before = turn.as_bytes().to_vec();
    let errors = [
        failure(turn.approve("call_1_1")),
        failure(turn.retry("call_1_2")),
        failure(turn.approve("call_9")),
    ];
    assert_snapshot!(errors.join("\n"), @"
    InvalidInput: the call `call_1_1` has run already: give its result, or retry it
    InvalidInput: the call `call_1_2` has not run: approve or decline it
    InvalidInput: no call with the id `call_9` is waiting
    ");
    assert_eq!(turn.as_bytes(), before);
}

#[test]
fn an_approver_can_still_decline_what_was_approved() {
    let first = Desk::new([note("!refund")]);
    let mut turn = first.pause();
    turn.approve("call_1_1").unwrap();
    let stricter = SupportService::builder(ScriptedModel::new(["Sorry."]))
        .tools(first.notebook.clone())
        .memory(first.memory.clone())
        .approve(|call| call.defer())
        .approve(|call| call.decline("the policy has changed"));
    let progress = stricter.build().unwrap().resume("ada", &turn).unwrap();
    assert_eq!(progress.done().unwrap(), "Sorry.");
    assert!(first.notebook.notes().is_empty());
}

#[test]
fn a_turn_that_does_not_belong_is_refused_and_stays_resumable() {
    let desk = Desk::new([note("!refund"), say("Done.")]);
    let mut turn = desk.pause();
    turn.approve("call_1_1").unwrap();
    let support = &desk.support;
    let in_flow = desk.memory.flow("bob", "Hi", |flow| {
        let service = Service::builder(ScriptedModel::new([note("!")])).tools(Notebook::default());
        let service = service
            .approve(|call| call.defer())
            .memory(desk.memory.clone());
        let prompt = Prompt::text("Hi").with_memory_id(flow);
        service.build()?.ask::<Progress<String>>(prompt).map(|_| "")
    });
    let errors = [
        failure(support.resume("bob", &turn)),
        failure(support.resume_settling("ada", turn.clone(), &mut |_: Event| ())),
        failure(Desk::new([note("!")]).support.plain("ada", "Go.")),
        failure(in_flow),
        failure(Paused::<bespeak::Heap>::from_bytes(b"{}")),
        failure(Paused::<bespeak::Heap>::from_bytes(b"BSPT\x02")),
        failure(Paused::<Stack<64>>::from_bytes(turn.as_bytes())),
    ];
    assert_snapshot!(errors.join("\n"), @"
    InvalidInput: the paused turn is from another conversation
    InvalidInput: the paused turn is from another method, `Support::chat`
    Config: a call was deferred: its method must return `Progress`, and not be in a flow
    Config: a call was deferred: its method must return `Progress`, and not be in a flow
    InvalidInput: these bytes are not a paused turn
    InvalidInput: the paused turn has format version 2, which needs a newer bespeak
    BufferFull: the paused turn does not fit: enlarge the `Stack` that holds it
    ");
    assert_eq!(
        support.resume("ada", &turn).unwrap().done().unwrap(),
        "Done."
    );
}

#[test]
fn a_turn_without_memory_resumes_only_as_its_own_type() {
    let service = Service::builder(ScriptedModel::new([colleague("?"), say("{amount: 3}")]));
    let service = service.tools(AskColleagueTool).build().unwrap();
    let progress: Progress<Receipt> = service.ask(Prompt::text("Go.")).unwrap();
    let mut turn = progress.paused().unwrap();
    assert_eq!((turn.id(), turn.conversation()), (None, None));
    turn.fail("call_1_1", "nobody is in").unwrap();
    assert_snapshot!(
        failure(service.ask::<Vec<Receipt>>(Prompt::resume(&turn))),
        @"InvalidInput: the paused turn asks for another type of answer"
    );
    let receipt: Receipt = service.ask(Prompt::resume(&turn)).unwrap();
    assert_eq!(receipt.amount, 3);
}

#[test]
fn every_damaged_byte_is_found() {
    let turn = Desk::new([note("a").with_call("note", "{text: '!'}")]).pause();
    let bytes = turn.as_bytes();
    for index in 0..bytes.len() {
        let mut damaged = bytes.to_vec();
        damaged[index] ^= 0x10;
        for bytes in [&damaged[..], &bytes[..index]] {
            let error = Paused::<bespeak::Heap>::from_bytes(bytes).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
        }
    }
}

#[test]
fn abandoning_stores_the_turn_only_if_a_tool_ran() {
    let calls = colleague("?")
        .with_call("note", "{text: ran}")
        .with_call("note", "{text: '!waits'}");
    let desk = Desk::new([note("!waits"), calls]);
    desk.memory.abandon(&desk.pause()).unwrap();
    assert_eq!(stored(&desk.memory, "ada"), "");

    let turn = desk.pause();
    desk.memory.abandon(&turn).unwrap();
    let history = stored(&desk.memory, "ada");
    assert_snapshot!(history.splitn(3, '\n').last().unwrap(), @"
    [tool] <error ask_colleague call_2_1> started, but its result was lost
    [tool] <result note call_2_2> noted ran
    [tool] <error note call_2_3> not run
    [assistant] (This turn ended with an error, before an answer was given.)
    ");
    assert_eq!(
        desk.memory.abandon(&turn).unwrap_err().kind(),
        ErrorKind::Conflict
    );
    assert_eq!(stored(&desk.memory, "ada"), history);
}

#[test]
fn a_resumed_turn_that_fails_keeps_every_result_that_it_has() {
    let calls = note("!a")
        .with_call("ask_colleague", "{question: b}")
        .with_call("nothing", "{}");
    let desk = Desk::new([colleague("first").with_call("note", "{text: ran}"), calls]);
    let mut turn = desk.pause();
    turn.succeed("call_1_1", "yes").unwrap();
    let mut turn = desk.support.resume("ada", &turn).unwrap().paused().unwrap();
    turn.approve("call_2_1").unwrap();

    let cancelling = SupportService::builder(desk.model.clone())
        .tools(desk.notebook.clone())
        .tools(AskColleagueTool)
        .memory(desk.memory.clone())
        .listener(|event: Event| match event {
            Event::ToolResult(_) => std::ops::ControlFlow::Break(()),
            _ => std::ops::ControlFlow::Continue(()),
        });
    let error = cancelling
        .build()
        .unwrap()
        .resume("ada", &turn)
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    let history = stored(&desk.memory, "ada");
    let results = history.lines().filter(|line| line.starts_with("[tool]"));
    assert_snapshot!(results.collect::<Vec<_>>().join("\n"), @"
    [tool] <result ask_colleague call_1_1> yes
    [tool] <result note call_1_2> noted ran
    [tool] <result note call_2_1> noted !a
    [tool] <error ask_colleague call_2_2> not run
    [tool] <error nothing call_2_3> There is no tool named `nothing`. The tools are: note, ask_colleague.
    ");
    assert!(desk.memory.paused_turns("ada").unwrap().is_empty());
}

#[test]
fn any_size_of_buffer_pauses_whole_or_says_that_it_is_full() {
    let mut answered = 0;
    for size in (0..1600).step_by(7) {
        let calls = colleague("?").with_call("note", "{text: ran}");
        let (notebook, store) = (Notebook::default(), FixedStore::<2048>::new());
        let memory = Memory::inline(&store);
        let service = Service::builder(ScriptedModel::new([calls, say("Done.")]))
            .tools(notebook.clone())
            .tools(AskColleagueTool)
            .memory(memory.clone())
            .buffer(std::cell::RefCell::new(vec![0; size]));
        let service = service.build_inline().unwrap();
        let prompt = Prompt::text("Go.").with_memory_id("ada");
        let answer = service
            .ask(prompt)
            .and_then(|progress: Progress<String, Stack<600>>| {
                let mut turn = progress.paused().unwrap();
                assert_eq!(turn.waiting().next().unwrap().reason(), WaitingFor::Result);
                turn.succeed("call_1_1", "yes")?;
                let answer = service.ask::<String>(Prompt::resume(&turn).with_memory_id("ada"));
                // A turn that could not even be restored is still the caller's to close.
                answer.inspect_err(|_| {
                    if stored(&memory, "ada").is_empty() {
                        memory.abandon(&turn).unwrap();
                    }
                })
            });
        match answer {
            Ok(_) => answered += 1,
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::BufferFull, "{size}");
                assert_eq!(error.lost_record(), None, "{size}");
            }
        }
        let history = stored(&memory, "ada");
        let is_recorded = history.contains("noted ran") || history.contains("call_1_2> started");
        assert_eq!(
            is_recorded,
            !notebook.notes().is_empty(),
            "{size}: {history}"
        );
    }
    assert!(answered > 50, "{answered}");
}

#[test]
fn a_call_that_was_to_be_retried_is_never_recorded_as_not_run() {
    let desk = Desk::new([colleague("?")]);
    let mut turn = desk.pause();
    turn.retry("call_1_1").unwrap();
    desk.memory.abandon(&turn).unwrap();
    assert!(stored(&desk.memory, "ada").contains("started, but its result was lost"));
}

#[test]
fn waiting_calls_serialise_for_whoever_decides_them() {
    let desk = Desk::new([colleague("Why?").with_call("note", "{text: '!'}")]);
    let turn = desk.pause();
    let calls = turn
        .waiting()
        .map(|call| serde_json::to_string(&call).unwrap());
    assert_snapshot!(calls.collect::<Vec<_>>().join("\n"), @r#"
    {"id":"call_1_1","name":"ask_colleague","arguments":"{\"question\":\"Why?\"}","reason":"result"}
    {"id":"call_1_2","name":"note","arguments":"{\"text\":\"!\"}","reason":"approval"}
    "#);
}

#[test]
fn work_that_failed_by_hand_is_remembered_if_the_turn_then_fails() {
    let busy = ScriptedReply::error(ErrorKind::RateLimit, "busy");
    let desk = Desk::new([note("!refund"), busy]);
    let mut turn = desk.pause();
    turn.fail("call_1_1", "only half was paid").unwrap();
    desk.support.resume("ada", &turn).unwrap_err();
    assert!(stored(&desk.memory, "ada").contains("only half was paid"));
}

#[test]
fn a_turn_that_paused_while_another_took_its_call_id_gets_past_a_strict_provider() {
    let refusal = ScriptedReply::error(ErrorKind::BadRequest, "ids must be unique");
    let desk = Desk::new([note("!pay"), refusal, say("Paid.")]);
    let mut turn = desk.pause();
    // Each scripted model counts its calls from one.
    let other = SupportService::builder(ScriptedModel::new([note("look"), say("Seen.")]));
    let other = other
        .tools(desk.notebook.clone())
        .memory(desk.memory.clone());
    other.build().unwrap().plain("ada", "Look.").unwrap();
    turn.approve("call_1_1").unwrap();

    let answer = desk.support.resume("ada", &turn).unwrap().done();
    assert_eq!(answer.unwrap(), "Paid.");
    assert_valid(desk.model.last_request().messages());
    assert_eq!(desk.notebook.notes(), ["look", "!pay"]);
}
