use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Error, ErrorKind, Result};
use bespeak_tokio::Async;
use tokio::runtime::{Builder, Runtime};
use tracing::{Instrument, Span, info_span};

use crate::support::{Agent, AgentService, agent, soon};

#[tokio::test]
async fn the_runtime_goes_on_while_a_call_blocks() {
    let (sender, receiver) = std::sync::mpsc::channel();
    let agent = Async::new(agent("Hello."));
    let call = tokio::spawn(async move {
        let work = move |agent: &AgentService| agent.ask(receiver.recv().unwrap());
        agent.call(work).await
    });
    tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    sender.send("Hi").unwrap();
    assert_eq!(soon(call).await.unwrap().unwrap(), "Hello.");
}

#[tokio::test]
async fn an_error_may_be_of_the_callers_type() {
    struct Mine(ErrorKind);

    impl From<Error> for Mine {
        fn from(error: Error) -> Self {
            Self(error.kind())
        }
    }

    let model = ScriptedModel::new([ScriptedReply::error(ErrorKind::Quota, "pay first")]);
    let agent = Async::new(AgentService::builder(model).build().unwrap());
    let answer = agent.call(|agent| agent.ask("Hi").map_err(Mine::from));
    assert!(matches!(answer.await, Err(Mine(ErrorKind::Quota))));
}

#[tokio::test]
async fn a_panic_reaches_the_caller_and_frees_its_place() {
    let agent = Async::new(agent("Hello.")).with_max_calls(1);
    let clone = agent.clone();
    let panics = async move { clone.call(|_| -> Result<()> { panic!("oh no") }).await };
    let panic = tokio::spawn(panics).await.unwrap_err().into_panic();
    assert_eq!(panic.downcast_ref(), Some(&"oh no"));
    let answer = soon(agent.call(|agent| agent.ask("Hi"))).await;
    assert_eq!(answer.unwrap(), "Hello.");
}

#[tokio::test]
async fn work_runs_in_the_callers_span() {
    tracing::subscriber::set_global_default(tracing_subscriber::registry()).unwrap();
    let (service, span) = (Async::new(()), info_span!("request"));
    let call = service.call(|()| Ok::<_, Error>(Span::current().id()));
    let seen = call.instrument(span.clone()).await.unwrap();
    assert!(seen.is_some());
    assert_eq!(seen, span.id());
}

/// Blocks on a runtime of its own to work and to close, as a client of the `postgres` crate does.
struct Client(Runtime, std::sync::mpsc::Sender<&'static str>);

impl Drop for Client {
    fn drop(&mut self) {
        self.1.send(self.0.block_on(async { "closed" })).unwrap();
    }
}

fn client() -> (Async<Client>, std::sync::mpsc::Receiver<&'static str>) {
    let (sender, receiver) = std::sync::mpsc::channel();
    let runtime = Builder::new_current_thread().build().unwrap();
    (Async::new(Client(runtime, sender)), receiver)
}

#[tokio::test]
async fn a_service_with_its_own_runtime_works_and_is_dropped_in_async_code() {
    let (client, closing) = client();
    let answer = client.call(|client| Ok::<_, Error>(client.0.block_on(async { 7 })));
    assert_eq!(answer.await.unwrap(), 7);
    drop(client);
    assert_eq!(closing.try_recv(), Ok("closed"));
}

#[test]
fn such_a_service_is_also_dropped_by_a_runtime_that_shuts_down() {
    let runtime = Runtime::new().unwrap();
    let (client, closing) = client();
    runtime.spawn(async move {
        let _client = client;
        std::future::pending::<()>().await;
    });
    drop(runtime);
    assert_eq!(closing.try_recv(), Ok("closed"));
}
