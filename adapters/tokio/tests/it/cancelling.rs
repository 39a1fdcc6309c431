use bespeak::Error;
use bespeak::memory::Memory;
use bespeak_tokio::Async;
use insta::assert_snapshot;
use tokio::io::AsyncReadExt;
use tokio::net::{TcpListener, TcpStream};

use crate::support::{Agent, AgentService, Desk, Stuck, drop_at, history, soon};

/// An agent whose server takes a request and never answers.
async fn unanswered() -> (Async<AgentService>, impl Future<Output = TcpStream>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let model = bespeak_ureq::openai_compatible(&url, "silent").unwrap();
    let request = async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        let mut request = Vec::new();
        while !request.ends_with(b"}") {
            assert_ne!(socket.read_buf(&mut request).await.unwrap(), 0);
        }
        socket
    };
    let agent = AgentService::builder(model).build().unwrap();
    (Async::new(agent), request)
}

async fn closing_of(mut socket: TcpStream) {
    soon(socket.read_to_end(&mut Vec::new())).await.unwrap();
}

#[tokio::test]
async fn dropping_the_future_closes_a_silent_connection() {
    let (agent, request) = unanswered().await;
    let socket = drop_at(request, agent.call(|agent| agent.ask("Hi"))).await;
    closing_of(socket).await;
}

#[tokio::test]
async fn dropping_the_stream_closes_a_silent_connection() {
    let (agent, request) = unanswered().await;
    let updates = agent.stream(|agent, events| agent.watch("Hi", events));
    let socket = soon(request).await;
    drop(updates);
    closing_of(socket).await;
}

#[tokio::test]
async fn a_turn_that_is_dropped_while_its_tool_awaits_is_closed_and_stored() {
    let (stuck, memory) = (Stuck::default(), Memory::in_process());
    let desk = Async::new(stuck.desk(&memory)).with_max_calls(1);
    let call = desk.call(|desk| desk.chat("ada", "Pay twice."));
    drop_at(stuck.began.notified(), call).await;

    // With room for one call, this begins when the first has ended.
    let stored = desk.call(move |_| Ok::<_, Error>(history(&memory)));
    assert_snapshot!(soon(stored).await.unwrap(), @"
    User: Pay twice.
    Assistant:
    Tool: the call was cancelled; the work had begun, and may have taken effect
    Tool: not run
    Assistant: (This turn ended with an error, before an answer was given.)
    ");
}

#[tokio::test]
async fn a_detached_stream_lets_its_call_finish_after_the_reader_has_left() {
    let (left, has_left) = tokio::sync::oneshot::channel();
    let (ended, has_ended) = tokio::sync::oneshot::channel();
    let long = "word ".repeat(200);
    let updates = Async::new(crate::support::agent(&long)).stream(move |agent, events| {
        bespeak_tokio::block_on(has_left)?.unwrap();
        ended.send(agent.watch("Hi", events)).unwrap();
        Ok::<_, Error>(())
    });
    drop(updates.detached());
    left.send(()).unwrap();
    assert_eq!(soon(has_ended).await.unwrap().unwrap().trim(), long.trim());
}
