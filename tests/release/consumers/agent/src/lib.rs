//! A server's program: turns that pause, stop and fan out, summaries, MCP, re-ranking and tokio.

use bespeak::message::{Media, MediaKind};
use bespeak::pause::{Paused, Progress};
use bespeak::tool::Invocation;
use bespeak::{Describe, Listener, Outcome, Result, service, tools};
use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Deserialize, Describe)]
pub struct Step {
    pub title: String,
}

#[service]
pub trait Support {
    fn chat(&self, #[memory_id] id: &str, message: &str) -> Result<Progress<Outcome<String>>>;

    #[resumes(chat)]
    fn resume(&self, #[memory_id] id: &str, turn: &Paused) -> Result<Progress<Outcome<String>>>;

    #[user(
        blocks,
        "Plan for:{{#each goals}} {{this}}{{/each}}{{#if is_urgent}}, now{{/if}}"
    )]
    fn plan(
        &self,
        goals: &[&str],
        is_urgent: bool,
        #[stream] to: &mut dyn Listener,
    ) -> Result<Vec<Step>>;
}

pub struct Shop;

#[tools]
impl Shop {
    /// Pay back an order.
    #[tool(destructive)]
    fn refund(&self, order: u32, #[call] call: &mut Invocation<'_>) -> Result<u32> {
        call.report(1.0, Some(2.0), "Paying")?;
        call.attach(Media::bytes(MediaKind::Image, "image/png", b"receipt"))?;
        Ok(order)
    }

    /// Ask the warehouse.
    #[tool(read_only)]
    fn ask(&self, #[call] call: &mut Invocation<'_>) -> Result<()> {
        call.defer()
    }

    /// Count the stock.
    #[tool]
    fn count(&self) -> Result<u8> {
        bespeak_tokio::block_on(async { 3 })
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufReader, pipe};
    use std::time::Duration;

    use bespeak::cancel::Cancel;
    use bespeak::memory::{Memory, Summariser};
    use bespeak::message::ToolCall;
    use bespeak::pause::WaitingFor;
    use bespeak::retrieval::{self, Candidates, PassageRef, Reranker};
    use bespeak::stream::Items;
    use bespeak::testing::{ScriptedModel, ScriptedReply};
    use bespeak::tool::Dispatch;
    use bespeak::{ErrorKind, Limits};
    use bespeak_knowledge::retrievers::{Fusion, Reranking};
    use bespeak_mcp::{Client, Server};
    use bespeak_tokio::Async;

    use super::*;

    fn support(model: ScriptedModel, memory: &Memory) -> Result<SupportService> {
        SupportService::builder(model)
            .tools(Shop)
            .approve(|call| match call.hints().destructive() {
                Some(true) => call.defer(),
                _ => Ok(()),
            })
            .parallel_tools(2)
            .durable()
            .limits(Limits::new().with_requests(4))
            .memory(memory.clone())
            .build()
    }

    #[test]
    fn pauses_and_resumes() -> Result<()> {
        let calls = ScriptedReply::call("ask", "{}").with_call("refund", "{order: 7}");
        let memory = Memory::in_process();
        let support = support(ScriptedModel::new([calls, "Done.".into()]), &memory)?;
        let paused = support.chat("ada", "Refund 7.")?.paused().unwrap();

        let mut turn: Paused = Paused::from_bytes(memory.paused_turns("ada")?[0].as_bytes())?;
        for call in paused.waiting() {
            match call.reason() {
                WaitingFor::Approval => turn.approve(call.id())?,
                _ => turn.succeed(call.id(), "In stock.")?,
            }
        }
        let outcome = support.resume("ada", &turn)?.done().unwrap();
        let results = outcome.tool_executions().iter().map(|call| call.result());
        assert!(results.eq(["In stock.", "7"]));
        assert_eq!(
            support.resume("ada", &turn).unwrap_err().kind(),
            ErrorKind::Conflict
        );
        Ok(())
    }

    #[test]
    fn plans_in_parts_and_stops() -> Result<()> {
        let model = ScriptedModel::new([r#"[{"title": "Pack"}, {"title": "Go"}]"#]);
        let support = support(model.clone(), &Memory::in_process())?;
        let mut most = 0;
        let mut items = Items::new(|so_far: &[Step]| most = most.max(so_far.len()));
        let mut plan = || support.plan(&["a", "b"], true, &mut items);

        let late = Cancel::after(Duration::ZERO).run(&mut plan);
        assert_eq!(late.unwrap_err().kind(), ErrorKind::Timeout);
        assert_eq!(plan()?.len(), 2);
        assert_eq!(most, 2);
        assert!(
            model
                .last_request()
                .last_text()
                .starts_with("Plan for: a b, now")
        );
        Ok(())
    }

    #[test]
    fn summarises() -> Result<()> {
        let summariser = Summariser::new(ScriptedModel::from_fn(|_| "They talked."));
        let memory = Memory::in_process()
            .last_messages(4)
            .with_summariser(summariser);
        let support = support(ScriptedModel::from_fn(|_| "Yes."), &memory)?;
        for _ in 0..6 {
            support.chat("ada", "Well?")?.done().unwrap();
        }
        assert_eq!(memory.summary("ada")?.as_deref(), Some("They talked."));
        Ok(())
    }

    struct Shortest;

    impl Reranker for Shortest {
        fn rerank(&self, candidates: &mut Candidates<'_>) -> Result<()> {
            for text in candidates.texts() {
                candidates.push(1.0 / text.len() as f32);
            }
            Ok(())
        }
    }

    #[test]
    fn reranks() -> Result<()> {
        let terms = retrieval::from_fn(|search| {
            search.push(PassageRef::new("Refunds take a week."))?;
            search.push(PassageRef::new("No refunds.")).map(drop)
        });
        let support = SupportService::builder(ScriptedModel::new(["No."]))
            .retriever(Reranking::new(Shortest, Fusion::new(terms)).with_max_passages(1))
            .memory(Memory::in_process())
            .build()?;
        let outcome = support.chat("ada", "Refunds?")?.done().unwrap();
        assert_eq!(outcome.sources()[0].text(), "No refunds.");
        Ok(())
    }

    #[test]
    fn serves_and_calls_over_mcp() -> Result<()> {
        let connect = || {
            let ((requests, to_server), (responses, to_client)) = (pipe()?, pipe()?);
            let server = Server::new("shop", "1.0.0", Shop);
            std::thread::spawn(move || {
                server.serve_streams(BufReader::new(requests), to_client, &())
            });
            Ok((responses, to_server))
        };
        let tools = Client::streams("shop", connect)
            .prefix("shop_")
            .connect()?
            .tools()?;
        let result =
            Dispatch::new(&tools).call(ToolCall::new("1", "shop_refund", r#"{"order": 7}"#))?;
        assert_eq!((result.text(), result.view().media().count()), ("7", 1));
        Ok(())
    }

    #[test]
    fn awaits() -> Result<()> {
        let model = ScriptedModel::new([ScriptedReply::call("count", "{}"), "Three.".into()]);
        let support = Async::new(support(model, &Memory::in_process())?).with_max_calls(2);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .build()
            .unwrap();
        let progress = runtime.block_on(support.call(|support| support.chat("ada", "Stock?")))?;
        assert_eq!(progress.done().unwrap().tool_executions()[0].result(), "3");
        Ok(())
    }
}
