//! A controller for a house, written as the manual says and with no tuning. It has no operating
//! system and no allocator, and keeps its conversation in flash.

#![no_std]
#![no_main]

mod service;

use core::cell::RefCell;

use bespeak::memory::Memory;
use bespeak::{Result, Stack};
use bespeak_embedded::{FlashStore, Http, Timed, Wire};
use bespeak_providers::{ChatModel, Provider};
use board::{Flash, Uart};
use cortex_m_semihosting::hprintln;

use service::{Butler, ButlerService, House, Intent};

const MESSAGES: [&str; 2] = [
    "Dim the kitchen light to 40 percent, and set the heating to Eco.",
    "How warm is the bedroom?",
];

fn run() -> Result<()> {
    let http = Http::new(Wire::new(Timed::new(Uart::enable(), board::millis)));
    let history = FlashStore::open(Flash, 0..Flash::BYTES)?;
    let house = RefCell::new(House {
        light_percent: [100, 0],
        celsius: [22, 19],
        target_celsius: 21,
    });

    #[cfg(not(feature = "full"))]
    let builder = {
        let provider = Provider::openai_basic("http://gateway/v1");
        ButlerService::builder(ChatModel::new(&http, provider, "smol")).json_only()
    };
    #[cfg(feature = "full")]
    let builder = {
        let provider = Provider::openai_compatible("http://gateway/v1");
        ButlerService::builder(ChatModel::new(&http, provider, "smol"))
    };
    let butler = builder
        .tools(&house)
        .memory(Memory::inline(&history).last_messages(12))
        .buffer(Stack::<2048>)
        .build_inline()?;

    for message in MESSAGES {
        let intent = match butler.intent(message)? {
            Intent::Order => "order",
            Intent::Question => "question",
            Intent::Chatter => "chatter",
        };
        hprintln!("{}: {}", intent, message);
        hprintln!("answer: {}", butler.chat("owner", message)?);

        // Between turns, the state that the tools change is the main loop's.
        let house = house.borrow();
        let (light, target) = (house.light_percent[0], house.target_celsius);
        hprintln!("kitchen light {}, heating to {}", light, target);
    }
    Ok(())
}

#[cortex_m_rt::entry]
fn main() -> ! {
    board::finish(run())
}
