//! A greenhouse controller that takes its orders in words, with no operating system and no allocator.
//!
//! It is tuned for size: see `bytes.rs`, `build.rs`, `build.sh` and the end of this file. The house is the
//! firmware to start from.

#![no_std]
#![no_main]

mod bytes;
mod service;

use core::cell::RefCell;
use core::fmt::{self, Display};

use bespeak::memory::{FixedStore, Memory};
use bespeak::{Result, Stack};
use bespeak_embedded::{Http, Timed, Wire};
use bespeak_providers::{ChatModel, Provider};
use board::Uart;
use cortex_m_semihosting::hprintln;

use service::{Action, Gardener, GardenerService, Greenhouse};

const ORDERS: [&str; 2] = ["Open the vent to 37.5 cm.", "What is the temperature?"];

fn run() -> Result<()> {
    let http = Http::new(Wire::new(Timed::new(Uart::enable(), board::millis)));
    let provider = Provider::openai_basic("http://gateway/v1");
    let history = FixedStore::<1024>::new();
    let greenhouse = RefCell::new(Greenhouse {
        celsius: 31.0,
        vent_cm: 0.0,
        readings: 0,
    });
    let gardener = GardenerService::builder(ChatModel::new(&http, provider, "smol"))
        .tools(&greenhouse)
        .memory(Memory::inline(&history).last_messages(12))
        .json_only()
        .buffer(Stack::<2048>)
        .build_inline()?;

    for order in ORDERS {
        hprintln!("> {}", order);
        gardener.obey("grower", order)?;
        let report = gardener.report("grower")?;
        let action = match report.action {
            Action::MovedVent => "moved the vent",
            Action::Measured => "measured",
        };
        hprintln!("{}: {} ({})", action, hundredths(report.value), report.note);

        // Between turns, the state that the tools change is the main loop's.
        let mut greenhouse = greenhouse.borrow_mut();
        greenhouse.celsius -= greenhouse.vent_cm / 10.0;
        let (vent, readings) = (hundredths(greenhouse.vent_cm), greenhouse.readings);
        hprintln!("vent {}, {} readings", vent, readings);
    }
    Ok(())
}

/// `Display` for `f32` would take 12 KB of flash.
fn hundredths(value: f32) -> impl Display {
    let sign = if value < 0.0 { "-" } else { "" };
    let scaled = (value.abs() * 100.0 + 0.5) as u32;
    fmt::from_fn(move |f| write!(f, "{sign}{}.{:02}", scaled / 100, scaled % 100))
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // The kind as a number, since the names of all the kinds would take half a kilobyte.
    board::finish(run().map_err(|error| error.kind() as u32))
}

/// The controller uses no interrupts. Left to itself, cortex-m-rt would link 240 vectors.
#[unsafe(link_section = ".vector_table.interrupts")]
#[unsafe(no_mangle)]
static __INTERRUPTS: [usize; 1] = [0];
