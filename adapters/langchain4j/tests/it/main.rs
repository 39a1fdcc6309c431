//! Tests through the public API.

mod formats;
mod properties;
mod repairs;

use bespeak::memory::Memory;
use bespeak_langchain4j::{Repair, import};

/// The history that `json` becomes once it is stored, and then the repairs.
fn imported(json: &str) -> String {
    let import = import(json).unwrap();
    let memory = Memory::in_process();
    memory.seed("id", import.messages()).unwrap();
    let messages = memory.all_messages("id").unwrap();
    let messages = messages.iter().map(|m| m.to_string().replace('\n', " | "));
    let lines: Vec<_> = messages
        .chain(import.repairs().iter().map(describe))
        .collect();
    lines.join("\n")
}

fn describe(repair: &Repair) -> String {
    match repair.removed() {
        Some(json) => format!("{:?}, {repair}: {json}", repair.kind()),
        None => format!("{:?}, {repair}", repair.kind()),
    }
}
