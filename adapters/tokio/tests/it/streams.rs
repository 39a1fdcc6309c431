use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use bespeak::cancel::Cancel;
use bespeak::stream::OwnedEvent;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Error, ErrorKind, Event, Result, tool};
use bespeak_tokio::{Async, Update, Updates};
use futures_util::StreamExt;
use futures_util::stream::FusedStream;
use insta::assert_snapshot;
use tokio::sync::oneshot;
use tokio::time::sleep;

use crate::support::{Agent, AgentService, agent, calling, soon};

async fn outline(updates: &mut Updates<String>) -> String {
    let lines = updates.map(|update| match update {
        Update::Event(OwnedEvent::Text(text)) => format!("text {text:?}\n"),
        Update::Event(OwnedEvent::ToolCall { name, .. }) => format!("call {name}\n"),
        Update::Event(OwnedEvent::ToolResult(tool)) => format!("result {}\n", tool.result()),
        Update::Event(OwnedEvent::Response(_)) => "response\n".into(),
        Update::Event(event) => format!("{event:?}\n"),
        Update::End(end) => format!("end {:?}\n", end.map_err(|error| error.kind())),
    });
    soon(lines.collect()).await
}

#[tokio::test]
async fn the_events_come_in_order_and_then_the_result() {
    #[tool]
    fn time() -> &'static str {
        "Twelve noon."
    }

    let agent = AgentService::builder(calling(&["time"])).tools(TimeTool);
    let agent = Async::new(agent.build().unwrap());
    let mut updates = agent.stream(|agent, events| agent.watch("When?", events));
    assert!(!updates.is_terminated());
    assert_snapshot!(outline(&mut updates).await, @r#"
    response
    call time
    result Twelve noon.
    text "Twelve "
    text "noon."
    response
    end Ok("Twelve noon.")
    "#);
    assert!(updates.is_terminated() && updates.next().await.is_none());
}

#[tokio::test]
async fn a_failure_is_the_last_item() {
    let reply = ScriptedReply::text("Half").with_error(ErrorKind::Connection, "it broke");
    let agent = AgentService::builder(ScriptedModel::new([reply])).build();
    let agent = Async::new(agent.unwrap());
    let mut updates = agent.stream(|agent, events| agent.watch("Hi", events));
    assert_snapshot!(outline(&mut updates).await, @r#"
    text "Half"
    Withdrawn
    end Err(Connection)
    "#);
}

#[tokio::test]
async fn a_panic_reaches_the_reader() {
    let updates = Async::new(()).stream(|(), _| -> Result<()> { panic!("oh no") });
    let panic = tokio::spawn(updates.count()).await.unwrap_err();
    assert_eq!(panic.into_panic().downcast_ref(), Some(&"oh no"));
}

#[tokio::test]
async fn the_call_waits_for_a_slow_reader_and_loses_nothing() {
    let sent = Async::new(AtomicUsize::new(0));
    let updates = sent.stream(|sent, events| {
        for number in 0..1000 {
            let flow = events.on_event(Event::Text(&number.to_string()));
            assert!(flow.is_continue());
            sent.fetch_add(1, SeqCst);
        }
        Ok::<_, Error>(())
    });
    while sent.blocking().load(SeqCst) < 64 {
        sleep(Duration::from_millis(5)).await;
    }
    sleep(Duration::from_millis(50)).await;
    assert_eq!(sent.blocking().load(SeqCst), 64);

    let numbers = updates.filter_map(async |update| match update {
        Update::Event(OwnedEvent::Text(text)) => text.parse::<usize>().ok(),
        _ => None,
    });
    let numbers: Vec<usize> = soon(numbers.collect()).await;
    assert_eq!(numbers, Vec::from_iter(0..1000));
}

#[tokio::test]
async fn a_deadline_frees_the_thread_of_a_reader_that_has_stalled() {
    let agent = Async::new(agent(&"word ".repeat(1000)));
    let (ending, ended) = oneshot::channel();
    let mut updates = agent.stream(|agent, events| {
        let deadline = Cancel::after(Duration::from_millis(100));
        let answer = deadline.run(|| agent.watch("Go on", events));
        ending.send(()).unwrap();
        answer
    });
    soon(ended).await.unwrap();
    assert!(outline(&mut updates).await.ends_with("end Err(Timeout)\n"));
}
