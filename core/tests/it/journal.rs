//! Paused and durable turns in a store.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use bespeak::cancel::{self, Cancel};
use bespeak::memory::{Entries, InProcessStore, Journal, Load, Memory, Store, Swap, Turn};
use bespeak::message::Role;
use bespeak::pause::{Paused, WaitingFor};
use bespeak::testing::ScriptedModel;
use bespeak::{Error, ErrorKind, Event, Prompt, Result, Service};
use insta::assert_snapshot;

use crate::pausing::{Desk, Support, SupportService};
use crate::support::{Notebook, assert_valid, failure, note, say, stored};

fn approved(memory: &Memory) -> Paused {
    let mut turn = memory.paused_turns("ada").unwrap().remove(0);
    let id = turn.waiting().next().unwrap().id().to_owned();
    turn.approve(&id).unwrap();
    turn
}

#[test]
fn of_many_that_resume_at_once_exactly_one_runs_the_tool() {
    for _ in 0..20 {
        let desk = Desk::new([note("!refund"), say("Done.")]);
        desk.pause();
        let (turn, start) = (approved(&desk.memory), Barrier::new(4));
        let resume = || {
            start.wait();
            desk.support
                .resume("ada", &turn)
                .map_err(|error| error.kind())
        };
        let ends = std::thread::scope(|scope| {
            let threads = [(); 4].map(|()| scope.spawn(resume));
            threads.map(|thread| thread.join().unwrap().err())
        });
        let conflicts = ends.iter().filter(|end| **end == Some(ErrorKind::Conflict));
        assert_eq!(conflicts.count(), 3);
        assert_eq!(desk.notebook.notes(), ["!refund"]);
        assert_eq!(desk.memory.all_messages("ada").unwrap().len(), 4);
        assert!(desk.memory.paused_turns("ada").unwrap().is_empty());
    }
}

#[test]
fn paused_turns_are_listed_expired_and_cleared() {
    let ran = || note("ran").with_call("note", "{text: '!'}");
    let desk = Desk::new([ran(), ran(), ran()]);
    let memory = &desk.memory;
    for id in ["ada", "bob", "ada"] {
        desk.support.chat(id, "Go.").unwrap().paused().unwrap();
    }
    assert_eq!(memory.paused_turns("ada").unwrap().len(), 2);
    let first = memory.all_paused_turns(None, 2).unwrap();
    let rest = memory.all_paused_turns(first[1].id(), 2).unwrap();
    assert_eq!((first.len(), rest.len()), (2, 1));

    memory.clear("ada").unwrap();
    let hour = Duration::from_secs(3600);
    assert!(memory.expire_paused_turns(hour).unwrap().is_empty());
    let expired = memory.expire_paused_turns(Duration::ZERO).unwrap();
    let [expired] = &expired[..] else {
        panic!("{expired:?}");
    };
    assert_eq!(expired.conversation(), Some("bob"));
    assert!(stored(memory, "bob").contains("noted ran"));
    assert_eq!(stored(memory, "ada"), "");
    assert_snapshot!(
        failure(desk.support.resume("bob", expired)),
        @"Conflict: the paused turn has already been resumed or ended"
    );
}

#[test]
fn a_turn_is_found_by_its_id_in_its_own_conversation_until_it_ends() {
    let desk = Desk::new([note("!first"), note("!second")]);
    let (memory, _first, second) = (&desk.memory, desk.pause(), desk.pause());
    let id = second.id().unwrap();
    let found = memory.paused_turn("ada", id).unwrap().unwrap();
    assert_eq!(found.as_bytes(), second.as_bytes());
    assert!(memory.paused_turn("bob", id).unwrap().is_none());
    assert!(memory.paused_turn("ada", &id[..31]).unwrap().is_none());

    memory.abandon(&found).unwrap();
    assert!(memory.paused_turn("ada", id).unwrap().is_none());
}

/// A store for a process that dies at a given write: that one and all later ones are lost.
struct Dying {
    store: Arc<InProcessStore>,
    writes_left: AtomicUsize,
}

impl Dying {
    fn write(&self) -> Result<()> {
        let count_down = |left: usize| left.checked_sub(1);
        let left = (self.writes_left).fetch_update(Ordering::SeqCst, Ordering::SeqCst, count_down);
        left.map(drop)
            .map_err(|_| Error::new(ErrorKind::Store, "dead"))
    }
}

impl Store for Dying {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        self.store.load(load)
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        self.write().and_then(|()| self.store.append(turn))
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.store.clear(conversation)
    }

    fn journal(&self) -> Option<&dyn Journal> {
        Some(self)
    }
}

impl Journal for Dying {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        self.write()?;
        self.store.journal().unwrap().swap(swap)
    }

    fn entries(&self, entries: &mut Entries<'_>) -> Result<()> {
        self.store.journal().unwrap().entries(entries)
    }
}

fn durable(memory: Memory, notebook: &Notebook, at_once: usize) -> SupportService {
    let model = ScriptedModel::from_fn(|request| {
        let results = request.messages().iter().filter(|m| m.role() == Role::Tool);
        match results.count() {
            0 => note("a").with_call("note", "{text: b}"),
            2 => note("c"),
            _ => say("Done."),
        }
    });
    let service = SupportService::builder(model).tools(notebook.clone());
    let service = service.memory(memory).parallel_tools(at_once).durable();
    service.build().unwrap()
}

#[test]
fn after_a_death_at_any_write_no_tool_runs_twice_and_the_turn_is_stored_once() {
    // Two checkpoints for each of three tools, and three writes to end the turn.
    for (writes, at_once) in (1..=9).flat_map(|writes| [(writes, 1), (writes, 2)]) {
        let (store, notebook) = (Arc::new(InProcessStore::new()), Notebook::default());
        let dying = Memory::new(Dying {
            store: Arc::clone(&store),
            writes_left: writes.into(),
        });
        let first = durable(dying, &notebook, at_once).chat("ada", "Go.");
        assert_eq!(first.is_ok(), writes >= 8, "{writes}");

        let memory = Memory::new(store);
        let support = durable(memory.clone(), &notebook, at_once);
        for mut turn in memory.paused_turns("ada").unwrap() {
            let refused = support.resume("ada", &turn).unwrap_err();
            assert_eq!(refused.kind(), ErrorKind::Conflict);
            if turn.is_running() {
                assert_eq!(turn.retry("any").unwrap_err().kind(), ErrorKind::Conflict);
            }
            turn.take_over();
            for call in turn.clone().waiting() {
                assert_eq!(call.reason(), WaitingFor::Interrupted);
                assert_eq!(serde_json::json!(call)["reason"], "interrupted");
                let text = &call.arguments_json()[9..10];
                match notebook.notes().iter().any(|note| note == text) {
                    true => turn.succeed(call.id(), &format!("noted {text}")).unwrap(),
                    false => turn.retry(call.id()).unwrap(),
                }
            }
            match support.resume("ada", &turn) {
                Ok(progress) => assert_eq!(progress.done().unwrap(), "Done."),
                Err(error) => assert_eq!((error.kind(), writes), (ErrorKind::Conflict, 8)),
            }
        }
        let mut notes = notebook.notes();
        notes.sort();
        assert_eq!(notes, ["a", "b", "c"], "{writes}");
        let history = memory.all_messages("ada").unwrap();
        assert_valid(&history);
        assert_eq!(history.len(), 7, "{writes}");
        assert!(memory.paused_turns("ada").unwrap().is_empty());
    }
}

#[test]
fn a_process_whose_turn_was_taken_over_stops_and_stores_nothing() {
    let (memory, notebook) = (Memory::in_process(), Notebook::default());
    let rival = memory.clone();
    let model = ScriptedModel::new([note("a"), note("b")]);
    let service = SupportService::builder(model)
        .tools(notebook.clone())
        .memory(memory.clone())
        .on_request(move |_| rival.expire_paused_turns(Duration::ZERO).map(drop))
        .durable();
    let error = service.build().unwrap().plain("ada", "Go.").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Conflict);
    assert_eq!(notebook.notes(), ["a"]);
    assert_eq!(memory.all_messages("ada").unwrap().len(), 4);
}

#[test]
fn a_durable_turn_that_panics_is_closed_and_leaves_no_entry() {
    let memory = Memory::in_process();
    let service = SupportService::builder(ScriptedModel::new([note("a"), say("Done.")]))
        .tools(Notebook::default())
        .memory(memory.clone())
        .output_guard(|_| panic!("boom"))
        .durable();
    let service = service.build().unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| service.plain("ada", "Go."))).is_err());
    assert!(stored(&memory, "ada").contains("noted a"));
    assert!(memory.paused_turns("ada").unwrap().is_empty());
}

#[test]
fn a_durable_service_runs_no_tool_in_a_flow() {
    let (memory, notebook) = (Memory::in_process(), Notebook::default());
    let builder = || Service::builder(ScriptedModel::new([say("Yes."), note("a")])).durable();
    let without_tools = builder().memory(memory.clone()).build().unwrap();
    let with_tools = builder().memory(memory.clone()).tools(notebook.clone());
    let in_a_flow = |service: Service| {
        memory.flow("ada", "Go.", |flow| {
            service.ask::<String>(Prompt::text("Go.").with_memory_id(flow))
        })
    };
    assert_eq!(in_a_flow(without_tools).unwrap(), "Yes.");
    assert_snapshot!(
        failure(in_a_flow(with_tools.build().unwrap())),
        @"Config: a call in a flow cannot be durable: give it no tools, or call it outside the flow"
    );
}

#[test]
fn a_durable_service_needs_a_journal() {
    let store = bespeak::memory::FixedStore::<64>::new();
    let service = SupportService::builder(ScriptedModel::new([""])).memory(Memory::inline(&store));
    assert_snapshot!(
        failure(service.durable().build_inline()),
        @"Config: a durable service needs memory whose store can keep paused turns"
    );
}

#[test]
fn turns_whose_calls_share_an_id_have_different_keys_that_outlast_a_pause() {
    let (memory, keys) = (
        Memory::in_process(),
        Arc::new(std::sync::Mutex::new(Vec::new())),
    );
    let service = |reply| {
        let keys = Arc::clone(&keys);
        let service = SupportService::builder(ScriptedModel::new([reply]))
            .tools(Notebook::default())
            .memory(memory.clone())
            .approve(move |call| {
                let key = format!("{} {}", call.scope().turn_id().unwrap(), call.call_id());
                keys.lock().unwrap().push(key);
                call.defer()
            });
        service.build().unwrap()
    };
    let pause = || {
        service(note("a"))
            .chat("ada", "Go.")
            .unwrap()
            .paused()
            .unwrap()
    };
    let (mut first, _second) = (pause(), pause());
    first.approve("call_1_1").unwrap();
    service(say("Done."))
        .resume("ada", &first)
        .unwrap()
        .done()
        .unwrap();
    let keys = keys.lock().unwrap();
    assert_eq!(keys[0], format!("{} call_1_1", first.id().unwrap()));
    assert!(keys[0] != keys[1] && keys[0] == keys[2]);
}

/// A store whose first write to its journal is carried out, and reported as failed.
struct Unacknowledged(InProcessStore, AtomicUsize);

impl Store for Unacknowledged {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        self.0.load(load)
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        self.0.append(turn)
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.0.clear(conversation)
    }

    fn journal(&self) -> Option<&dyn Journal> {
        Some(self)
    }
}

impl Journal for Unacknowledged {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        let has_swapped = self.0.journal().unwrap().swap(swap)?;
        match self.1.fetch_add(1, Ordering::SeqCst) {
            0 => Err(Error::new(ErrorKind::Store, "timed out")),
            _ => Ok(has_swapped),
        }
    }

    fn entries(&self, entries: &mut Entries<'_>) -> Result<()> {
        self.0.journal().unwrap().entries(entries)
    }
}

#[test]
fn a_pause_that_was_saved_but_not_acknowledged_is_closed_once() {
    let memory = Memory::new(Unacknowledged(InProcessStore::new(), 0.into()));
    let calls = note("ran").with_call("note", "{text: waits}");
    let service = SupportService::builder(ScriptedModel::new([calls]))
        .tools(Notebook::default())
        .memory(memory.clone())
        .approve(|call| match call.call_id() {
            "call_1_2" => call.defer(),
            _ => Ok(()),
        });
    assert_eq!(
        failure(service.build().unwrap().chat("ada", "Go.")),
        "Store: timed out"
    );
    assert!(stored(&memory, "ada").contains("noted ran"));
    assert!(memory.paused_turns("ada").unwrap().is_empty());
}

#[test]
fn a_turn_stays_paused_if_an_approver_fails_as_it_is_resumed() {
    let desk = Desk::new([note("ran").with_call("note", "{text: '!'}"), say("Done.")]);
    desk.pause();
    let turn = approved(&desk.memory);
    let unlucky = SupportService::builder(ScriptedModel::new([""]))
        .tools(desk.notebook.clone())
        .memory(desk.memory.clone())
        .approve(|_| {
            Err(Error::new(
                ErrorKind::Connection,
                "the policy is out of reach",
            ))
        });
    let error = unlucky.build().unwrap().resume("ada", &turn).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Connection);
    assert_eq!(stored(&desk.memory, "ada"), "");

    let progress = desk.support.resume("ada", &turn).unwrap();
    assert_eq!(progress.done().unwrap(), "Done.");
    assert_eq!(desk.notebook.notes(), ["ran", "!"]);
}

/// A store that gives up when its call is cancelled, as one does that awaits.
#[derive(Default)]
struct Heedful(InProcessStore);

impl Store for Heedful {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        self.0.load(load)
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        cancel::check().and_then(|()| self.0.append(turn))
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.0.clear(conversation)
    }

    fn journal(&self) -> Option<&dyn Journal> {
        Some(self)
    }
}

impl Journal for Heedful {
    fn swap(&self, swap: &Swap<'_>) -> Result<bool> {
        cancel::check().and_then(|()| self.0.journal().unwrap().swap(swap))
    }

    fn entries(&self, entries: &mut Entries<'_>) -> Result<()> {
        self.0.journal().unwrap().entries(entries)
    }
}

#[test]
fn a_cancelled_call_is_recorded_also_in_a_store_that_heeds_cancelling() {
    for is_in_flow in [false, true] {
        let (memory, cancel) = (Memory::new(Heedful::default()), Cancel::new());
        let stop = cancel.clone();
        let builder = Service::builder(ScriptedModel::new([note("a"), say("Done.")]))
            .tools(Notebook::default())
            .memory(memory.clone())
            .listener(move |event: Event| {
                if let Event::ToolResult(_) = event {
                    stop.cancel();
                }
            });
        let error = cancel.run(|| match is_in_flow {
            true => {
                let service = builder.build()?;
                memory.flow("ada", "Go.", |flow| {
                    service.ask(Prompt::text("Go.").with_memory_id(flow))
                })
            }
            false => builder
                .durable()
                .build()?
                .ask::<String>(Prompt::text("Go.").with_memory_id("ada")),
        });
        let error = error.unwrap_err();
        assert_eq!(
            (error.kind(), error.lost_record()),
            (ErrorKind::Cancelled, None)
        );
        assert!(stored(&memory, "ada").contains("note"));
        assert!(memory.paused_turns("ada").unwrap().is_empty());
    }
}
