//! The assistant and its tool.

use std::error::Error;
use std::io;
use std::path::PathBuf;

use bespeak::memory::Memory;
use bespeak::pause::{Paused, Progress};
use bespeak::{Listener, Result, service, tools};
use bespeak_tokio::block_on;
use bespeak_ureq::ChatModel;
use tokio::fs::File;
use tokio::io::AsyncWriteExt;

#[service]
#[system(
    "You are a shop's support. Be brief. Use the refund tool when a customer asks for a refund."
)]
pub trait Support {
    fn chat(
        &self,
        #[memory_id] customer: &str,
        message: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<Progress<String>>;

    #[resumes(chat)]
    fn resume(&self, #[memory_id] customer: &str, turn: &Paused) -> Result<Progress<String>>;
}

pub fn build(model: ChatModel, memory: Memory, ledger: PathBuf) -> Result<SupportService> {
    SupportService::builder(model)
        .tools(Payments { ledger })
        .approve(|call| call.defer())
        .memory(memory)
        .build()
}

/// A file stands in for the payment provider, whose client would be as asynchronous.
struct Payments {
    ledger: PathBuf,
}

#[tools]
impl Payments {
    /// Pay back an order.
    #[tool(destructive)]
    fn refund(&self, order: u32, #[memory_id] customer: &str) -> Result<String, Box<dyn Error>> {
        // The first `?` is for a call that was cancelled, and the second for the payment.
        block_on(self.pay_back(order, customer))??;
        Ok(format!("Order {order} was refunded."))
    }

    async fn pay_back(&self, order: u32, customer: &str) -> io::Result<()> {
        let mut ledger = File::options()
            .create(true)
            .append(true)
            .open(&self.ledger)
            .await?;
        let line = format!("order {order} to {customer:?}\n");
        ledger.write_all(line.as_bytes()).await?;
        ledger.flush().await?;
        ledger.sync_data().await
    }
}
