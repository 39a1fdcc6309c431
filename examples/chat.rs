//! A chat in the terminal, which streams each answer and remembers the conversation.
//!
//! ```sh
//! BESPEAK_MODEL=ollama:qwen3.5 cargo run --example chat
//! ```

mod configured;

use std::io::{self, Write};
use std::ops::ControlFlow;

use bespeak::memory::Memory;
use bespeak::{ErrorKind, Event, Listener, Result, service};

#[service]
#[system("You are a friendly companion. Keep your answers short.")]
trait Companion {
    fn chat(
        &self,
        #[memory_id] conversation: &str,
        message: &str,
        #[stream] events: &mut dyn Listener,
    ) -> Result<String>;
}

const CONVERSATION: &str = "terminal";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let memory = Memory::in_process().last_messages(40);
    let companion = CompanionService::builder(configured::model()?)
        .memory(memory.clone())
        .build()?;

    eprint!("Say something. /clear forgets the conversation, and Ctrl-D ends it.\n> ");
    for line in io::stdin().lines() {
        match line?.trim() {
            "" => {}
            "/clear" => memory.clear(CONVERSATION)?,
            message => match companion.chat(CONVERSATION, message, &mut show) {
                Ok(_) => {}
                Err(error) if error.kind() == ErrorKind::Cancelled => break,
                // A failed turn is not remembered, so the conversation can go on.
                Err(error) => eprintln!("error: {error}"),
            },
        }
        eprint!("> ");
    }
    Ok(())
}

/// Prints the answer as it comes, and stops the model if nobody is reading.
fn show(event: Event<'_>) -> ControlFlow<()> {
    let text = match event {
        Event::Text(text) => text,
        Event::Withdrawn => " [withdrawn]\n",
        Event::Finished(_) => "\n",
        _ => return ControlFlow::Continue(()),
    };
    let mut out = io::stdout();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Ok(()) => ControlFlow::Continue(()),
        Err(_) => ControlFlow::Break(()),
    }
}
