//! Wrapping the threads of a call.

use std::cell::RefCell;
use std::panic::catch_unwind;

use bespeak::stream::Events;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::threads::with_wrapper;
use bespeak::{ErrorKind, Outcome, Prompt, Result, Service, tool};

thread_local!(static MARKS: RefCell<String> = RefCell::default());

fn mark(mark: char) -> impl Fn(&mut dyn FnMut()) {
    move |work| {
        MARKS.with_borrow_mut(|marks| marks.push(mark));
        work();
    }
}

fn marks_of_a_new_thread() -> String {
    Events::spawn(|_| MARKS.take()).finish()
}

#[tool]
fn look() -> String {
    MARKS.take() + &marks_of_a_new_thread()
}

fn look_twice() -> Result<Outcome<String>> {
    let calls = ScriptedReply::call("look", "{}").with_call("look", "{}");
    let builder = Service::builder(ScriptedModel::new([calls, "Done.".into()]));
    let service = builder.tools(LookTool).parallel_tools(2).build()?;
    service.ask(Prompt::text("Go."))
}

#[test]
fn wrappers_nest_and_end_with_their_work() {
    with_wrapper(mark('a'), || {
        assert_eq!(with_wrapper(mark('b'), marks_of_a_new_thread), "ab");
        assert!(catch_unwind(|| with_wrapper(mark('c'), || panic!("oh no"))).is_err());
        assert_eq!(marks_of_a_new_thread(), "a");
    });
    assert_eq!(marks_of_a_new_thread(), "");
}

#[test]
fn a_wrapper_reaches_parallel_tools_and_their_threads() {
    let outcome = with_wrapper(mark('a'), look_twice).unwrap();
    let results = outcome.tool_executions().iter().map(|tool| tool.result());
    assert_eq!(Vec::from_iter(results), ["aa", "aa"]);
}

#[test]
fn a_wrapper_that_panics_or_skips_the_work_fails_the_call() {
    let wrappers: [fn(&mut dyn FnMut()); 2] = [|_| panic!("oh no"), |_| {}];
    for wrapper in wrappers {
        let error = with_wrapper(wrapper, look_twice).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Tool);
    }
}
