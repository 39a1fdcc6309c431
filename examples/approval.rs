//! A refund that waits for a person, across two runs of the program.
//!
//! ```sh
//! cargo run --example approval    # the model asks for a refund; the turn pauses, and is saved
//! cargo run --example approval    # approves it, and finishes the turn
//! ```
//!
//! It needs no server: a script stands in for the model. For a real one give `--model ollama:qwen3`.
//! `--decline` declines in the second run, and `--database FILE` says where the turn is kept.

use std::env;

use bespeak::memory::Memory;
use bespeak::message::Role;
use bespeak::pause::{Paused, Progress};
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{Model, Result, service, tool};
use bespeak_sqlite::SqliteStore;

#[service]
#[system("You are a shop's support. Use the refund tool when a customer asks for a refund.")]
trait Support {
    fn chat(&self, #[memory_id] customer: &str, message: &str) -> Result<Progress<String>>;

    #[resumes(chat)]
    fn resume(&self, #[memory_id] customer: &str, turn: &Paused) -> Result<Progress<String>>;
}

/// Pay back an order.
#[tool(destructive)]
fn refund(order: u32, #[memory_id] customer: &str) -> String {
    println!("Refunding order {order} to {customer}.");
    format!("Order {order} was refunded.")
}

fn main() -> Result<()> {
    let database =
        option("--database").map_or(env::temp_dir().join("bespeak-approval.db"), Into::into);
    let memory = Memory::new(SqliteStore::open(database)?);
    let support = SupportService::builder(model()?)
        .tools(RefundTool)
        .approve(|call| call.defer())
        .memory(memory.clone())
        .build()?;

    let progress = match memory.paused_turns("ada")?.pop() {
        None => support.chat("ada", "Please refund my order 7.")?,
        Some(mut turn) => {
            let declines = env::args().any(|argument| argument == "--decline");
            for call in turn.clone().waiting() {
                match declines {
                    true => turn.decline(call.id(), "the order has been used")?,
                    false => turn.approve(call.id())?,
                }
            }
            support.resume("ada", &turn)?
        }
    };
    match progress {
        Progress::Done(answer) => println!("Support: {answer}"),
        Progress::Paused(turn) => {
            for call in turn.waiting() {
                println!("Paused: {} {}", call.name(), call.arguments_json());
            }
            println!("Run this again to approve it.");
        }
    }
    Ok(())
}

fn option(name: &str) -> Option<String> {
    env::args().skip_while(|argument| argument != name).nth(1)
}

fn model() -> Result<Box<dyn Model + Send + Sync>> {
    if let Some(name) = option("--model") {
        return Ok(Box::new(bespeak_ureq::model(&name)?));
    }
    Ok(Box::new(ScriptedModel::from_fn(|request| {
        match request.messages().last().map(|message| message.role()) {
            Some(Role::Tool) => ScriptedReply::text(request.last_text()),
            _ => ScriptedReply::call("refund", r#"{"order": 7}"#),
        }
    })))
}
