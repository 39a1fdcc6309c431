//! A tool call while the model writes it.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use bespeak::model::{self, Destination, Fallback, Model};
use bespeak::stream::{Events, OwnedEvent, WithToolCallDeltas};
use bespeak::testing::ScriptedModel;
use bespeak::{ErrorKind, Event, Prompt, Service};
use insta::assert_snapshot;

use crate::support::{Notebook, describe, note, say};

/// Writes two calls in turns, with provider state between them, and then answers.
fn interleaving() -> impl Model + Send + Sync {
    model::from_fn(|call| {
        if call.request().messages().count() > 1 {
            return call.reply().text("Done");
        }
        let mut reply = call.reply();
        let first = reply.start_call()?;
        reply.call_id(first, "a")?;
        reply.call_name(first, "note")?;
        let state = reply.start_state("provider")?;
        reply.state(state, "signature")?;
        reply.hold(r#"{"text":"#)?;
        let second = reply.start_call()?;
        reply.release(Destination::Arguments(second))?;
        reply.call_arguments(first, r#"{"text":"one"#)?;
        reply.hold("more signature")?;
        reply.release(Destination::State(state))?;
        reply.call_name(second, "note")?;
        reply.call_arguments(second, r#""two"}"#)?;
        reply.call_arguments(first, "")?;
        reply.call_arguments(first, r#""}"#)
    })
}

fn describe_with_deltas(event: Event<'_>) -> String {
    match event {
        Event::ToolCallDelta(delta) => {
            let parts = [delta.id(), delta.name(), delta.arguments()];
            format!("delta {}: {}", delta.index(), parts.join("|"))
        }
        other => describe(other),
    }
}

/// What the call's listener saw, and what the service's did.
fn watch(model: impl Model + Send + Sync + 'static, opts_in: bool) -> [Vec<String>; 2] {
    let observed = Arc::new(Mutex::new(Vec::new()));
    let log = observed.clone();
    let builder = Service::builder(model).tools(Notebook::default());
    let builder = builder.listener(move |event| log.lock().unwrap().push(describe(event)));
    let (service, prompt) = (builder.build().unwrap(), Prompt::text("Go"));
    let mut seen = Vec::new();
    let mut listener = |event: Event<'_>| seen.push(describe_with_deltas(event));
    let answer = match opts_in {
        true => {
            service.ask::<String>(prompt.with_stream(&mut WithToolCallDeltas::new(&mut listener)))
        }
        false => service.ask(prompt.with_stream(&mut listener)),
    };
    assert_eq!(answer.unwrap(), "Done");
    [seen, observed.lock().unwrap().clone()]
}

#[test]
fn each_piece_says_which_call_it_belongs_to() {
    let [seen, _] = watch(interleaving(), true);
    assert_snapshot!(seen.join("\n"), @r#"
    started ::
    request of 1
    delta 0: a||
    delta 0: |note|
    delta 1: ||{"text":
    delta 0: ||{"text":"one
    delta 1: |note|
    delta 1: ||"two"}
    delta 0: ||"}
    response ToolCalls
    call note
    result noted one
    call note
    result noted two
    request of 4
    text "Done"
    response Stop
    finished after 0 tokens
    "#);
}

#[test]
fn only_the_listener_that_asks_sees_deltas_or_their_withdrawal() {
    let model = || {
        let broken = note("lost").with_error(ErrorKind::Server, "reset");
        Fallback::new(
            ScriptedModel::new([broken]),
            ScriptedModel::new([say("Done")]),
        )
    };
    let [seen, observed] = watch(model(), true);
    assert_snapshot!(seen.join("\n"), @r#"
    started ::
    request of 1
    delta 0: call_1_1||
    delta 0: |note|
    delta 0: ||{"text":"lost"}
    withdrawn
    text "Done"
    response Stop
    finished after 0 tokens
    "#);
    assert_eq!(watch(model(), false), [observed.clone(), observed]);
}

#[test]
fn a_delta_counts_as_delivered_and_can_cancel() {
    let model = model::from_fn(|call| {
        let mut reply = call.reply();
        let slot = reply.start_call()?;
        let written = reply.call_arguments(slot, "{");
        assert!(call.has_delivered());
        written
    });
    let mut listener = |event: Event<'_>| match event {
        Event::ToolCallDelta(_) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let mut listener = WithToolCallDeltas::new(&mut listener);
    let service = Service::builder(model).build().unwrap();
    let answer = service.ask::<String>(Prompt::text("Go").with_stream(&mut listener));
    assert_eq!(answer.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn an_iterator_of_events_can_ask_too() {
    let service = Service::builder(interleaving()).tools(Notebook::default());
    let service = service.build().unwrap();
    let events = Events::spawn(move |listener| {
        service
            .ask::<String>(Prompt::text("Go").with_stream(&mut WithToolCallDeltas::new(listener)))
    });
    let mut calls = [String::new(), String::new()];
    for event in events {
        if let OwnedEvent::ToolCallDelta {
            index, arguments, ..
        } = event
        {
            calls[index] += &arguments;
        }
    }
    assert_eq!(calls, [r#"{"text":"one"}"#, r#"{"text":"two"}"#]);
}
