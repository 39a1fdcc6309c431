//! Extracts a struct from a sentence, then lets the model call a tool and answer from its result.
//!
//! ```sh
//! BESPEAK_MODEL=ollama:qwen3.5 cargo run --example hello
//! ```

mod configured;

use bespeak::{Describe, Outcome, Result, service, tools};
use serde::Deserialize;

#[derive(Debug, Deserialize, Describe)]
struct Guest {
    name: String,
    nights: u8,
}

#[service]
#[system("You work at the reception of a hotel.")]
trait Reception {
    #[user("Who is the guest, and for how many nights? {{it}}")]
    #[no_tools]
    fn check_in(&self, greeting: &str) -> Result<Guest>;

    fn ask(&self, question: &str) -> Result<Outcome<String>>;
}

struct Register;

#[tools]
impl Register {
    /// The number of a guest's room.
    #[tool]
    fn room(&self, guest: &str) -> Option<u16> {
        let rooms = [("Ada", 412), ("Emil", 207)];
        let (_, room) = rooms.into_iter().find(|(name, _)| guest.contains(name))?;
        Some(room)
    }
}

fn main() -> Result<()> {
    let reception = ReceptionService::builder(configured::model()?)
        .tools(Register)
        .build()?;

    let guest = reception.check_in("Good evening, my name is Ada. I am staying for 3 nights.")?;
    println!("guest: {}, {} nights", guest.name, guest.nights);

    let answer = reception.ask(&format!("Which room is {} in?", guest.name))?;
    for call in answer.tool_executions() {
        println!(
            "tool: {}({}) = {}",
            call.name(),
            call.arguments(),
            call.result()
        );
    }
    println!("answer: {}", answer.value());
    Ok(())
}
