use std::sync::Arc;
use std::time::Duration;

use bespeak::memory::Memory;
use bespeak::message::Role;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Listener, Result, service, tools};
use bespeak_tokio::block_on;
use tokio::sync::Notify;

#[service]
pub(crate) trait Agent {
    fn ask(&self, message: &str) -> Result<String>;
    fn watch(&self, message: &str, #[stream] events: &mut dyn Listener) -> Result<String>;
}

#[service]
pub(crate) trait Desk {
    fn chat(&self, #[memory_id] user: &str, message: &str) -> Result<String>;
}

pub(crate) fn agent(reply: &str) -> AgentService {
    let model = ScriptedModel::new([reply]);
    AgentService::builder(model).build().unwrap()
}

/// Calls these tools in one reply, and then answers with the last result.
pub(crate) fn calling(tools: &'static [&'static str]) -> ScriptedModel {
    ScriptedModel::from_fn(move |request| {
        if request.messages().last().unwrap().role() == Role::Tool {
            return ScriptedReply::text(request.last_text());
        }
        let add = |reply: ScriptedReply, tool: &&str| reply.with_call(tool, "{}");
        tools.iter().fold(ScriptedReply::default(), add)
    })
}

/// A tool that awaits an hour, and says when its timer is set.
#[derive(Clone, Default)]
pub(crate) struct Stuck {
    pub(crate) began: Arc<Notify>,
}

#[tools]
impl Stuck {
    #[tool]
    fn pay(&self) -> Result<()> {
        block_on(async {
            let timer = tokio::time::sleep(Duration::from_secs(3600));
            tokio::join!(timer, async { self.began.notify_one() });
        })
    }
}

impl Stuck {
    /// A desk whose model asks for two payments.
    pub(crate) fn desk(&self, memory: &Memory) -> DeskService {
        let builder = DeskService::builder(calling(&["pay", "pay"])).tools(self.clone());
        builder.memory(memory.clone()).build().unwrap()
    }
}

pub(crate) fn history(memory: &Memory) -> String {
    let messages = memory.all_messages("ada").unwrap();
    let lines = messages
        .iter()
        .map(|message| format!("{:?}: {}", message.role(), message.text()));
    lines.map(|line| line.trim().to_owned() + "\n").collect()
}

/// Turns a hang into a failure.
pub(crate) async fn soon<T>(future: impl Future<Output = T>) -> T {
    let limited = tokio::time::timeout(Duration::from_secs(60), future);
    limited.await.expect("it should have ended")
}

/// Polls `call` until `moment` has come, and then drops it.
pub(crate) async fn drop_at<T>(moment: impl Future<Output = T>, call: impl Future) -> T {
    tokio::select! {
        value = soon(moment) => value,
        _ = call => panic!("the call should not have ended"),
    }
}
