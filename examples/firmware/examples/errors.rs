//! Prints what a firmware learns from a server that refuses it, with and without terse errors.

#![no_std]
#![no_main]

use bespeak::{Result, Stack, service};
use bespeak_embedded::{Http, Wire};
use bespeak_providers::{ChatModel, Provider};
use board::Uart;
use cortex_m_semihosting::hprintln;

#[service]
trait Assistant {
    fn ask(&self, question: &str) -> Result<heapless::String<32>>;
}

fn run() -> Result<()> {
    let http = Http::new(Wire::new(Uart::enable()));
    let model = ChatModel::new(http, Provider::openai_basic("http://gateway/v1"), "smol");
    let builder = AssistantService::builder(model).json_only();
    let assistant = builder.buffer(Stack::<1024>).build_inline()?;
    while let Err(error) = assistant.ask("Hello") {
        let (kind, status, wait) = (error.kind(), error.status(), error.retry_after());
        hprintln!("{:?} {:?} {:?}: {}", kind, status, wait, error);
    }
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    board::finish(run())
}
