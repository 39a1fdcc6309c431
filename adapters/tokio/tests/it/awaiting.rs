use std::rc::Rc;
use std::time::Duration;

use bespeak::cancel::Cancel;
use bespeak::stream::Events;
use bespeak::{ErrorKind, Result, tool, tools};
use bespeak_tokio::{Async, block_on};
use insta::assert_snapshot;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Handle};
use tokio::sync::Barrier;

use crate::support::{Agent, AgentService, Stuck, calling, soon};

/// Needs the runtime's timers, sockets and tasks, and is not `Send`.
#[tool]
fn fetch() -> Result<String> {
    block_on(async {
        let unit = Rc::new("degrees");
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            let (mut socket, _) = listener.accept().await.unwrap();
            tokio::time::sleep(Duration::from_millis(5)).await;
            socket.write_u8(13).await.unwrap();
        });
        let mut socket = TcpStream::connect(address).await.unwrap();
        format!("{} {unit}", socket.read_u8().await.unwrap())
    })
}

fn fetcher() -> AgentService {
    let builder = AgentService::builder(calling(&["fetch"]));
    builder.tools(FetchTool).build().unwrap()
}

async fn ask(agent: AgentService) -> Result<String> {
    soon(Async::new(agent).call(|agent| agent.ask("Go"))).await
}

#[tokio::test]
async fn a_tool_awaits() {
    assert_eq!(ask(fetcher()).await.unwrap(), "13 degrees");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_tool_awaits_on_a_runtime_of_many_threads() {
    assert_eq!(ask(fetcher()).await.unwrap(), "13 degrees");
}

#[test]
fn the_runtime_needs_no_timers() {
    let runtime = Builder::new_current_thread().build().unwrap();
    let service = Async::new(());
    let call = service.call(|()| block_on(async { tokio::spawn(async { 7 }).await.unwrap() }));
    assert_eq!(runtime.block_on(call).unwrap(), 7);
}

#[tokio::test]
async fn parallel_tools_await_at_once_on_the_callers_runtime() {
    struct Meeting(Barrier);

    #[tools]
    impl Meeting {
        #[tool]
        fn meet(&self) -> Result<String> {
            // A timer needs the runtime as it is made, which is before `block_on` has it.
            block_on(tokio::time::timeout(Duration::from_secs(60), self.0.wait()))?.unwrap();
            Ok(Handle::current().id().to_string())
        }
    }

    let builder = AgentService::builder(calling(&["meet", "meet", "meet"]));
    let agent = builder.tools(Meeting(Barrier::new(3))).parallel_tools(3);
    let runtime = ask(agent.build().unwrap()).await.unwrap();
    assert_eq!(runtime, Handle::current().id().to_string());
}

#[tokio::test]
async fn a_service_that_a_tool_calls_awaits_too() {
    struct Experts(Async<AgentService>);

    #[tools]
    impl Experts {
        #[tool]
        fn direct(&self) -> Result<String> {
            self.0.blocking().ask("Go")
        }

        #[tool]
        fn in_a_future(&self) -> Result<String> {
            block_on(async { self.direct() })?
        }

        #[tool]
        fn awaited(&self) -> Result<String> {
            block_on(self.0.call(|inner| inner.ask("Go")))?
        }

        #[tool]
        fn iterated(&self) -> Result<String> {
            Events::spawn(|events| fetcher().watch("Go", events)).finish()
        }
    }

    for way in [&["direct"], &["in_a_future"], &["awaited"], &["iterated"]] {
        let outer = AgentService::builder(calling(way)).tools(Experts(Async::new(fetcher())));
        assert_eq!(ask(outer.build().unwrap()).await.unwrap(), "13 degrees");
    }
}

#[tokio::test]
async fn a_cancel_interrupts_the_awaits_of_parallel_and_nested_tools() {
    struct Expert(AgentService);

    #[tools]
    impl Expert {
        #[tool]
        fn consult(&self) -> Result<String> {
            self.0.ask("Go")
        }
    }

    let (own, nested) = (Stuck::default(), Stuck::default());
    let inner = AgentService::builder(calling(&["pay"])).tools(nested.clone());
    let outer = AgentService::builder(calling(&["pay", "consult"]))
        .tools(own.clone())
        .tools(Expert(inner.build().unwrap()))
        .parallel_tools(2);
    let agent = Async::new(outer.build().unwrap());

    let cancel = Cancel::new();
    let stop_button = cancel.clone();
    tokio::spawn(async move {
        own.began.notified().await;
        nested.began.notified().await;
        stop_button.cancel();
    });
    let call = agent.call(move |agent| cancel.run(|| agent.ask("Go")));
    assert_eq!(soon(call).await.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[tokio::test]
async fn a_future_does_not_start_once_the_call_is_cancelled() {
    let service = Async::new(());
    let call = service.call(|()| {
        Cancel::current().unwrap().cancel();
        block_on(async {})
    });
    assert_snapshot!(call.await.unwrap_err(), @"the call was cancelled");
}

#[tokio::test]
async fn calling_the_service_directly_says_what_to_do() {
    assert_snapshot!(fetcher().ask("Go").unwrap_err(), @"the tool `fetch` panicked: `bespeak_tokio::block_on` has no runtime to await on: wrap the service in `bespeak_tokio::Async`, and call it through `call` or `stream`");
}
