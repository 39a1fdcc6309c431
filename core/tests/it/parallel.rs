//! Tools that run side by side.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Condvar, Mutex};
use std::thread::{self, ThreadId};

use bespeak::memory::Memory;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::tool::Invocation;
use bespeak::{Event, Prompt, Result, Service, service, tool, tools};
use insta::assert_snapshot;

use crate::support::{describe, failure, say, stored};

fn calls(name: &str, count: usize) -> ScriptedReply {
    let with_call =
        |reply: ScriptedReply, number| reply.with_call(name, format!("{{n: {number}}}"));
    (0..count).fold(say(""), with_call)
}

/// Four calls that can end only from the last to the first, and so only if all run at once.
#[derive(Default)]
struct Relay {
    ended: Mutex<usize>,
    changed: Condvar,
    panics_at: Option<usize>,
}

#[tools]
impl Relay {
    #[tool]
    fn relay(&self, n: usize, #[call] call: &mut Invocation<'_>) -> Result<usize> {
        let ended = self.ended.lock().unwrap();
        let mut ended = self
            .changed
            .wait_while(ended, |ended| *ended != 3 - n)
            .unwrap();
        call.report(1.0, None, "nearly")?;
        *ended += 1;
        drop(ended);
        self.changed.notify_all();
        assert!(self.panics_at != Some(n), "boom");
        Ok(n)
    }
}

#[test]
fn tools_run_at_once_and_everything_keeps_the_order_of_the_calls() {
    let (log, here) = (Arc::<Mutex<Vec<_>>>::default(), thread::current().id());
    let (approvals, events) = (Arc::clone(&log), Arc::clone(&log));
    let service = Service::builder(ScriptedModel::new([calls("relay", 4), say("Done.")]))
        .tools(Relay::default())
        .parallel_tools(4)
        .approve(move |call| {
            let entry = format!("approve {}", call.call_id());
            approvals.lock().unwrap().push(entry);
            Ok(())
        })
        .listener(move |event: Event| {
            assert_eq!(thread::current().id(), here);
            match event {
                Event::ToolProgress(progress) => events.lock().unwrap().push(progress.id().into()),
                Event::ToolResult(_) => events.lock().unwrap().push(describe(event)),
                _ => {}
            }
        });
    service
        .build()
        .unwrap()
        .ask::<()>(Prompt::text("Go."))
        .unwrap();
    assert_snapshot!(log.lock().unwrap().join(", "), @"approve call_1_1, approve call_1_2, approve call_1_3, approve call_1_4, call_1_4, call_1_3, call_1_2, call_1_1, result 0, result 1, result 2, result 3");
}

#[test]
fn a_tool_that_panics_does_not_lose_the_results_of_the_others() {
    let memory = Memory::in_process();
    let relay = Relay {
        panics_at: Some(1),
        ..Relay::default()
    };
    let service = Service::builder(ScriptedModel::new([calls("relay", 4)])).tools(relay);
    let service = service
        .parallel_tools(8)
        .memory(memory.clone())
        .build()
        .unwrap();
    let answer = service.ask::<()>(Prompt::text("Go.").with_memory_id("ada"));
    assert_snapshot!(failure(answer), @"Tool: the tool `relay` panicked: boom");
    assert_snapshot!(stored(&memory, "ada").splitn(3, '\n').last().unwrap(), @"
    [tool] <result relay call_1_1> 0
    [tool] <error relay call_1_2> started, but its result was lost
    [tool] <result relay call_1_3> 2
    [tool] <result relay call_1_4> 3
    [assistant] (This turn ended with an error, before an answer was given.)
    ");
}

struct Pairs {
    pair: Barrier,
    running: AtomicUsize,
}

#[tools]
impl Pairs {
    #[tool]
    fn pair(&self, n: usize) -> usize {
        assert!(self.running.fetch_add(1, Ordering::SeqCst) < 2);
        self.pair.wait();
        thread::yield_now();
        self.running.fetch_sub(1, Ordering::SeqCst);
        n
    }
}

#[test]
fn no_more_run_at_once_than_the_bound() {
    let pairs = Pairs {
        pair: Barrier::new(2),
        running: 0.into(),
    };
    let service = Service::builder(ScriptedModel::new([calls("pair", 40), say("Done.")]));
    let service = service.tools(pairs).parallel_tools(2).build().unwrap();
    service.ask::<()>(Prompt::text("Go.")).unwrap();
}

#[service]
trait Contexts {
    fn shared(&self, message: &str, #[context] caller: &ThreadId) -> Result<String>;
    fn unshared(&self, message: &str, #[context] caller: &Cell<ThreadId>) -> Result<String>;
}

#[tool]
fn whereabouts(
    n: u8,
    #[context] shared: Option<&ThreadId>,
    #[context] unshared: Option<&Cell<ThreadId>>,
) -> String {
    let caller = shared.copied().or(unshared.map(Cell::get)).unwrap();
    format!(
        "{n} on the caller's thread: {}",
        caller == thread::current().id()
    )
}

#[test]
fn a_context_always_reaches_the_tools_and_one_that_is_not_sync_keeps_them_in_turn() {
    let model = ScriptedModel::from_fn(|request| match request.messages().len() {
        1 => calls("whereabouts", 2),
        _ => say(request.last_text()),
    });
    let service = ContextsService::builder(model).tools(WhereaboutsTool);
    let service = service.parallel_tools(2).build().unwrap();
    let here = thread::current().id();
    assert_eq!(
        service.shared("Go.", &here).unwrap(),
        "1 on the caller's thread: false"
    );
    assert_eq!(
        service.unshared("Go.", &Cell::new(here)).unwrap(),
        "1 on the caller's thread: true"
    );
}

#[test]
fn an_inline_service_cannot_run_tools_in_parallel() {
    let service = Service::builder(ScriptedModel::new([""])).parallel_tools(2);
    assert_snapshot!(
        failure(service.build_inline()),
        @"Config: parallel tools need a service that threads can share: use .build()"
    );
}

struct Ledger(Vec<usize>);

#[tools]
impl Ledger {
    #[tool]
    fn enter(&mut self, n: usize) {
        self.0.push(n);
    }
}

#[test]
fn the_tools_of_a_locked_toolbox_keep_their_order() {
    let ledger = bespeak::tool::Locked::new(Ledger(Vec::new()));
    let service = Service::builder(ScriptedModel::new([calls("enter", 100), say("Done.")]));
    let service = service
        .tools(ledger.clone())
        .parallel_tools(16)
        .build()
        .unwrap();
    service.ask::<()>(Prompt::text("Go.")).unwrap();
    assert_eq!(
        ledger.with(|ledger| ledger.0.clone()).unwrap(),
        Vec::from_iter(0..100)
    );
}

#[test]
fn a_listener_that_panics_while_tools_run_leaves_a_record_of_them() {
    let memory = Memory::in_process();
    let service = Service::builder(ScriptedModel::new([calls("relay", 4)]))
        .tools(Relay::default())
        .parallel_tools(4)
        .memory(memory.clone())
        .listener(|event: Event| assert!(!matches!(event, Event::ToolProgress(_)), "boom"));
    let service = service.build().unwrap();
    let ask = || service.ask::<()>(Prompt::text("Go.").with_memory_id("ada"));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(ask)).is_err());
    assert_eq!(stored(&memory, "ada").matches("started, but").count(), 4);
}
