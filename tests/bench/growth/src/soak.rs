//! A million tool-calling turns over many conversations, on eight threads.

use bespeak::memory::{InProcessStore, Memory};
use bespeak::message::{Role, ToolCall};
use bespeak::{Result, model, service, tool};

use crate::meter::held_megabytes;

const THREADS: u64 = 8;
const PHASES: u64 = 10;
const TURNS_PER_PHASE: u64 = 100_000;

#[service]
trait Doubler {
    fn double(&self, #[memory_id] id: u64, message: &str) -> Result<u8>;
}

#[tool]
fn twice(number: u8) -> u8 {
    number * 2
}

pub(crate) fn run() -> bool {
    let model =
        model::from_fn(
            |call| match call.request().messages().last().map(|last| last.role()) {
                Some(Role::User) => {
                    call.reply()
                        .tool_call(ToolCall::new("", "twice", "{number: 21}"))
                }
                _ => call.reply().text("It is 42."),
            },
        );
    let memory = Memory::new(
        InProcessStore::new()
            .with_max_bytes(8 << 20)
            .with_max_conversation_bytes(16 << 10),
    );
    let doubler = DoublerService::builder(model)
        .tools(TwiceTool)
        .memory(memory)
        .build()
        .expect("a valid service");

    let held = (0..PHASES).map(|phase| {
        std::thread::scope(|scope| {
            for thread in 0..THREADS {
                let doubler = &doubler;
                let turns = (phase * TURNS_PER_PHASE + thread..(phase + 1) * TURNS_PER_PHASE)
                    .step_by(THREADS as usize);
                // Some conversations go on and on; the rest are new each time.
                let ids = turns.map(|turn| if turn % 3 == 0 { turn % 100 } else { turn });
                scope.spawn(move || {
                    ids.for_each(|id| assert_eq!(doubler.double(id, "Double 21.").ok(), Some(42)))
                });
            }
        });
        println!(
            "{:>9} turns: {:.2} MB held",
            (phase + 1) * TURNS_PER_PHASE,
            held_megabytes()
        );
        held_megabytes()
    });
    let held: Vec<_> = held.collect();
    held.iter().all(|&megabytes| megabytes <= held[0] * 1.1)
}
