//! A tool that ran is never forgotten.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bespeak::memory::{Flow, Load, Memory, Store, Turn};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Error, ErrorKind, Event, Prompt, Result, Service, Stack};
use insta::assert_snapshot;

use crate::support::{Chat, ChatService, Notebook, failure, note, say, stored};

#[test]
fn a_panic_after_a_tool_stores_the_rounds_and_goes_on() {
    let places = ["listener", "guard", "approve", "on_request", "model"];
    for (place, is_streamed) in places.into_iter().flat_map(|p| [(p, false), (p, true)]) {
        let (notebook, memory) = (Notebook::default(), Memory::in_process());
        let trap = {
            let notebook = notebook.clone();
            move |here: &str| {
                assert!(here != place || notebook.notes().is_empty(), "boom");
                Ok(())
            }
        };
        let in_model = trap.clone();
        let model = ScriptedModel::from_fn(move |request| {
            in_model("model").unwrap();
            match request.messages().len() {
                1 => note("paid"),
                3 => note("receipt"),
                _ => say("Done."),
            }
        });
        let service = Service::builder(model)
            .tools(notebook.clone())
            .memory(memory.clone())
            .listener(|_: Event| trap("listener").unwrap())
            .output_guard(|_| trap("guard"))
            .approve(|_| trap("approve"))
            .on_request(|_| trap("on_request"))
            .buffer(Stack::<1024>);
        let service = service.build_inline().unwrap();

        let mut screen = |_: Event| ();
        let prompt = Prompt::text("Pay.").with_memory_id("ada");
        let prompt = match is_streamed {
            true => prompt.with_stream(&mut screen),
            false => prompt,
        };
        let panic = catch_unwind(AssertUnwindSafe(|| service.ask::<String>(prompt)));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"boom"), "{place}");
        let history = stored(&memory, "ada");
        assert!(history.contains("noted paid"), "{place}: {history}");
        assert!(history.ends_with("before an answer was given.)"));
        assert_eq!(history.contains("not run"), place == "approve");
    }
}

#[test]
fn a_panic_before_any_tool_stores_nothing() {
    let memory = Memory::in_process();
    let model = ScriptedModel::from_fn(|_| -> &str { panic!("boom") });
    let chat = ChatService::builder(model).memory(memory.clone());
    let chat = chat.build().unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| chat.chat("ada", "Hi"))).is_err());
    assert_eq!(stored(&memory, "ada"), "");
}

fn rate_limit() -> ScriptedReply {
    ScriptedReply::error(ErrorKind::RateLimit, "429: slow down")
}

fn paying_service(memory: &Memory, replies: Vec<ScriptedReply>) -> Service {
    let service = Service::builder(ScriptedModel::new(replies))
        .tools(Notebook::default())
        .memory(memory.clone())
        .input_guard(|input| match input.text() {
            "secret" => input.refuse("no secrets"),
            _ => Ok(()),
        });
    service.build().unwrap()
}

fn ask(service: &Service, flow: &Flow, text: &str) -> Result<String> {
    service.ask(Prompt::text(text).with_memory_id(flow))
}

#[test]
fn the_note_of_a_failed_flow_names_the_tools_that_ran() {
    let memory = Memory::in_process();
    let twice = note("paid").with_call("note", "{}");
    let replies = vec![note("looked"), say("Found."), twice, rate_limit()];
    let service = paying_service(&memory, replies);
    let result = memory.flow("ada", "Pay it.", |flow| {
        ask(&service, flow, "Find the bill.")?;
        memory.flow(flow, "inner", |flow| ask(&service, flow, "Pay it."))
    });
    assert_eq!(failure(result), "RateLimit: 429: slow down");
    assert_snapshot!(stored(&memory, "ada"), @"
    [user] Pay it.
    [assistant] (This turn ended with an error, before an answer was given.) (These tools ran: note succeeded, note succeeded.)
    ");
}

#[test]
fn a_flow_that_gets_over_a_failure_still_records_its_tools() {
    let memory = Memory::in_process();
    let service = paying_service(&memory, vec![note("paid"), rate_limit()]);
    let reply = memory.flow("ada", "Pay it.", |flow| {
        Ok::<_, Error>(ask(&service, flow, "Pay.").unwrap_or("Sorry.".into()))
    });
    assert_eq!(reply.unwrap(), "Sorry.");
    assert_snapshot!(stored(&memory, "ada"), @"
    [user] Pay it.
    [assistant] Sorry. (These tools ran: note succeeded.)
    ");
}

#[test]
fn a_flow_that_panics_or_is_refused_after_a_tool_records_it() {
    let memory = Memory::in_process();
    let replies = vec![note("a"), say("Paid."), note("b"), say("Paid.")];
    let service = paying_service(&memory, replies);
    let panicking = AssertUnwindSafe(|| {
        memory.flow("ada", "Pay it.", |flow| -> Result<String> {
            ask(&service, flow, "Pay.")?;
            panic!("boom")
        })
    });
    assert!(catch_unwind(panicking).is_err());
    let refused = memory.flow("ada", "secret", |flow| {
        ask(&service, flow, "Pay.")?;
        ask(&service, flow, "secret")
    });
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Guard);
    assert_snapshot!(stored(&memory, "ada"), @"
    [user] Pay it.
    [assistant] (This turn ended with an error, before an answer was given.) (These tools ran: note succeeded.)
    [user] (This message was refused.)
    [assistant] (This turn ended with an error, before an answer was given.) (These tools ran: note succeeded.)
    ");
}

#[test]
fn a_flow_with_very_many_tools_has_a_bounded_note() {
    let memory = Memory::in_process();
    let many = (0..100).fold(note("a"), |reply, _| reply.with_call("note", "{text: a}"));
    let service = paying_service(&memory, vec![many, rate_limit()]);
    let result = memory.flow("ada", "Go.", |flow| ask(&service, flow, "Go."));
    result.unwrap_err();
    assert!(stored(&memory, "ada").ends_with("note succeeded, and more.)"));
}

struct FullDisk;

impl Store for FullDisk {
    fn load(&self, _: &mut Load<'_>) -> Result<()> {
        Ok(())
    }

    fn append(&self, _: &Turn<'_>) -> Result<()> {
        Err(Error::new(ErrorKind::Store, "the disk is full"))
    }

    fn clear(&self, _: &str) -> Result<()> {
        Ok(())
    }
}

#[test]
fn an_error_says_when_the_record_of_a_tool_was_lost() {
    let memory = Memory::new(FullDisk);
    let mut errors = Vec::new();
    for replies in [
        vec![note("paid"), rate_limit()],
        vec![note("paid"), say("Paid.")],
        vec![rate_limit()],
        vec![say("Hello.")],
    ] {
        let service = paying_service(&memory, replies.clone());
        let plain = service.ask::<String>(Prompt::text("Pay.").with_memory_id("ada"));
        let service = paying_service(&memory, replies);
        let in_flow = memory.flow("ada", "Pay.", |flow| ask(&service, flow, "Pay."));
        for error in [plain.unwrap_err(), in_flow.unwrap_err()] {
            errors.push(format!("{error:?} | {:?}", error.lost_record()));
        }
    }
    assert_snapshot!(errors.join("\n"), @r#"
    RateLimit: a tool ran, but that could not be stored (the disk is full): 429: slow down | Some("the disk is full")
    Store: a tool ran, but that could not be stored (the disk is full): the flow failed | Some("the disk is full")
    Store: a tool ran, but that could not be stored: the disk is full | Some("the disk is full")
    Store: a tool ran, but that could not be stored: the disk is full | Some("the disk is full")
    RateLimit: 429: slow down | None
    RateLimit: 429: slow down | None
    Store: the disk is full | None
    Store: the disk is full | None
    "#);
}

#[test]
fn a_flow_stores_no_message_that_was_stopped_before_its_guard() {
    let memory = Memory::in_process();
    let service = paying_service(&memory, Vec::new());
    let cancel = bespeak::cancel::Cancel::new();
    cancel.cancel();
    let result = cancel.run(|| memory.flow("ada", "secret", |flow| ask(&service, flow, "secret")));
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(stored(&memory, "ada"), "");
}
