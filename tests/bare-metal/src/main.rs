//! A typed, tool-calling turn with memory, blocks and a pause. There is no global allocator, so it links only while
//! nothing in bespeak needs one.

#![no_std]
#![no_main]

use core::cell::RefCell;
use core::hint::black_box;

use bespeak::memory::{FixedStore, Memory};
use bespeak::message::{Role, ToolCall};
use bespeak::pause::{Paused, Progress};
use bespeak::{Describe, Result, Stack, model, service, tools};
use serde::Deserialize;

#[derive(Deserialize, Describe)]
struct Receipt {
    item: heapless::String<32>,
    left: u8,
}

#[service]
#[system("You keep a shelf.")]
trait Clerk {
    #[user(
        blocks,
        "Hand me{{#if count}} {{count}} of{{/if}}{{#each items}} {{this}}{{/each}}."
    )]
    fn fetch(
        &self,
        #[memory_id] customer: u32,
        items: &[&str],
        count: u8,
    ) -> Result<Progress<Receipt, Stack<512>>>;

    #[resumes(fetch)]
    fn resume(&self, #[memory_id] customer: u32, turn: &Paused<Stack<512>>) -> Result<Receipt>;
}

struct Shelf {
    stock: u8,
}

#[tools]
impl Shelf {
    /// Take some, and say how many are left.
    #[tool]
    fn take(&mut self, count: u8) -> u8 {
        self.stock = self.stock.saturating_sub(count);
        self.stock
    }
}

fn turn() -> Result<Receipt> {
    let model = model::from_fn(|call| {
        let last = call.request().messages().last();
        match last.map(|message| message.role()) {
            Some(Role::Tool) => call.reply().text(r#"{"item":"tea","left":3}"#),
            _ => (call.reply()).tool_call(ToolCall::new("1", "take", r#"{"count":2}"#)),
        }
    });
    let clerk = ClerkService::builder(model)
        .approve(|call| call.defer())
        .tools(RefCell::new(Shelf { stock: 5 }))
        .memory(Memory::inline(FixedStore::<512>::new()))
        .buffer(Stack::<1024>)
        .build_inline()?;
    match clerk.fetch(7, &["tea"], 2)? {
        Progress::Done(receipt) => Ok(receipt),
        Progress::Paused(turn) => {
            let mut restored = Paused::from_bytes(turn.as_bytes())?;
            restored.approve("1")?;
            clerk.resume(7, &restored)
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    loop {
        black_box(turn().map(|receipt| (receipt.item, receipt.left)).ok());
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
