//! Calls inside calls: their depth, their cost, and stopping them.

use std::sync::{Arc, OnceLock, mpsc};
use std::thread;
use std::time::Duration;

use bespeak::cancel::{self, Cancel};
use bespeak::memory::Memory;
use bespeak::model::{Fallback, Usage};
use bespeak::schema::JsonSchema;
use bespeak::stream::Events;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::{Locked, Tool};
use bespeak::{ErrorKind, Limits, Outcome, Prompt, Result, Service, tools};
use insta::assert_snapshot;

use crate::support::{Notebook, failure, note, say, stored};

/// A tool named `inner`, whose errors go to the model.
fn inner(work: impl Fn() -> Result<String> + Send + Sync + 'static) -> Tool {
    Tool::new("inner", "", JsonSchema::object(), move |call| {
        match work() {
            Ok(answer) => call.succeed(&answer),
            Err(error) => call.fail(error),
        }
    })
}

fn call_inner() -> ScriptedReply {
    ScriptedReply::call("inner", "{}")
}

fn ask(service: &Service) -> Result<String> {
    service.ask(Prompt::text("Go."))
}

fn ask_on_a_thread(service: &Service) -> Result<String> {
    let service = service.clone();
    Events::spawn(move |events| service.ask(Prompt::text("Go.").with_stream(events))).finish()
}

#[test]
fn a_service_that_calls_itself_for_ever_ends_at_the_nesting_limit() {
    for ask in [ask, ask_on_a_thread] {
        let itself = Arc::new(OnceLock::new());
        let handle = Arc::clone(&itself);
        let model = ScriptedModel::from_fn(|_| call_inner());
        let service = Service::builder(model.clone());
        let service = service.tools(inner(move || ask(handle.get().unwrap())));
        let service = itself.get_or_init(|| service.build().unwrap());
        for round in 1..=2 {
            assert_eq!(
                failure(ask(service)),
                "Limit: services call each other more than 32 deep, the nesting limit"
            );
            assert_eq!(model.requests().len(), 32 * round);
        }
    }
}

struct Recursive(Arc<OnceLock<Service>>);

#[tools]
impl Recursive {
    #[tool]
    fn inner(&mut self) -> Result<String> {
        ask_on_a_thread(self.0.get().unwrap())
    }
}

#[test]
fn a_locked_toolbox_that_waits_for_itself_through_events_is_an_error() {
    let itself = Arc::new(OnceLock::new());
    let model = ScriptedModel::from_fn(|request| match request.messages().len() {
        1 => call_inner(),
        _ => say(request.last_text()),
    });
    let toolbox = Locked::new(Recursive(Arc::clone(&itself)));
    let service = itself.get_or_init(|| Service::builder(model).tools(toolbox).build().unwrap());
    assert_snapshot!(ask(service).unwrap(), @"the toolbox is in use by a call that waits for this one");
}

#[test]
fn two_locked_toolboxes_that_wait_for_each_other_are_an_error() {
    let (first, second) = (Locked::new(()), Locked::new(()));
    let both_hold_one = std::sync::Barrier::new(2);
    let take = |own: &Locked<()>, other: &Locked<()>| {
        let inner = own.with(|()| {
            both_hold_one.wait();
            other.with(|()| ())
        });
        inner.unwrap().err().map(|error| error.kind())
    };
    let ends = thread::scope(|scope| {
        let other = scope.spawn(|| take(&second, &first));
        [take(&first, &second), other.join().unwrap()]
    });
    assert!(ends.contains(&Some(ErrorKind::Busy)), "{ends:?}");
}

fn costing(reply: ScriptedReply, tokens: u64) -> ScriptedReply {
    reply.with_usage(Usage::new(tokens, 0))
}

#[test]
fn the_usage_of_a_nested_service_adds_to_its_callers() {
    for ask in [ask, ask_on_a_thread] {
        let broken = costing(say("Half"), 20).with_error(ErrorKind::Connection, "reset");
        let expert = ScriptedModel::new([costing(say("42"), 100), broken]);
        let expert = Service::builder(expert).build().unwrap();
        let replies = [call_inner(), call_inner(), say("It is 42.")];
        let model = ScriptedModel::new(replies.map(|reply| costing(reply, 1)));
        let service = Service::builder(model).tools(inner(move || ask(&expert)));
        let outcome: Outcome<String> = service.build().unwrap().ask(Prompt::text("Go.")).unwrap();
        assert_eq!(outcome.usage().total(), 123);
    }
}

#[test]
fn an_error_tells_what_was_used_and_so_does_a_fallback() {
    let broken = || costing(say("Half"), 20).with_error(ErrorKind::Connection, "reset");
    let model = ScriptedModel::new([costing(note("a"), 5), broken()]);
    let service = Service::builder(model).tools(Notebook::default());
    let error = ask(&service.build().unwrap()).unwrap_err();
    assert_eq!(error.usage().total(), 25);

    let second = ScriptedModel::new([costing(say("Whole"), 7)]);
    let service = Service::builder(Fallback::new(ScriptedModel::new([broken()]), second));
    let outcome: Outcome<String> = service.build().unwrap().ask(Prompt::text("Go.")).unwrap();
    assert_eq!(outcome.usage().total(), 27);
}

#[test]
fn a_budget_ends_the_call_and_the_calls_inside_it() {
    let mut errors = Vec::new();
    let limits = Limits::new();
    for limits in [limits.with_requests(4), limits.with_tokens(35)] {
        let busy = ScriptedModel::from_fn(|_| costing(note("again"), 10));
        let expert = Service::builder(busy.clone()).tools(Notebook::default());
        let expert = expert.build().unwrap();
        let model = ScriptedModel::from_fn(|_| costing(call_inner(), 10));
        let memory = Memory::in_process();
        let service = Service::builder(model).tools(inner(move || ask(&expert)));
        let service = service.memory(memory.clone()).limits(limits);
        let prompt = Prompt::text("Go.").with_memory_id("ada");
        let error = service.build().unwrap().ask::<String>(prompt).unwrap_err();
        assert_eq!((busy.requests().len(), error.usage().total()), (3, 40));
        errors.push(format!("{error:?}"));
        errors.push(memory.all_messages("ada").unwrap()[2].text().into());
    }
    assert_snapshot!(errors.join("\n"), @"
    Limit: the call has used its budget of 4 requests, the requests limit
    the call around this one has reached its requests limit
    Limit: the call has used its budget of 35 tokens, the tokens limit
    the call around this one has reached its tokens limit
    ");
}

const FOREVER: Duration = Duration::from_secs(3600);

#[test]
fn another_thread_cancels_a_tool_of_a_nested_service_and_the_turn_is_stored() {
    let (started, has_started) = mpsc::channel();
    let waiting = inner(move || {
        started.send(()).unwrap();
        cancel::sleep(FOREVER).map(|()| String::new())
    });
    let expert = Service::builder(ScriptedModel::new([call_inner()])).tools(waiting);
    let expert = expert.build().unwrap();
    let memory = Memory::in_process();
    let service = Service::builder(ScriptedModel::new([call_inner().with_call("inner", "{}")]))
        .tools(inner(move || ask_on_a_thread(&expert)))
        .memory(memory.clone());
    let service = service.build().unwrap();

    let cancel = Cancel::new();
    let button = cancel.clone();
    thread::spawn(move || has_started.recv().map(|()| button.cancel()));
    let answer = cancel.run(|| service.ask::<String>(Prompt::text("Go.").with_memory_id("ada")));
    assert_eq!(failure(answer), "Cancelled: the call was cancelled");
    assert_snapshot!(stored(&memory, "ada"), @"
    [user] Go.
    [assistant] <call inner call_1_1> {} <call inner call_1_2> {}
    [tool] <error inner call_1_1> the call was cancelled
    [tool] <error inner call_1_2> not run
    [assistant] (This turn ended with an error, before an answer was given.)
    ");
    assert!(Cancel::current().is_none());
}

#[test]
fn a_deadline_stops_a_waiting_model_and_no_other_is_tried() {
    let silent = bespeak::model::from_fn(|_| cancel::sleep(FOREVER));
    let second = ScriptedModel::new(["Too late"]);
    let service = Service::builder(Fallback::new(silent, second.clone()));
    let service = service.build().unwrap();
    let deadline = Cancel::after(Duration::from_millis(30));
    let answer = deadline.run(|| Cancel::new().run(|| ask(&service)));
    assert_eq!(failure(answer), "Timeout: the call's deadline has passed");
    assert!(second.requests().is_empty());
}

#[test]
fn dropping_events_stops_a_silent_call() {
    let silent = bespeak::model::from_fn(|_| cancel::sleep(FOREVER));
    let service = Service::builder(silent).build().unwrap();
    let (ended, has_ended) = mpsc::channel();
    drop(Events::spawn(move |_| ended.send(ask(&service))));
    let answer = has_ended.recv().unwrap();
    assert_eq!(failure(answer), "Cancelled: the call was cancelled");
}
