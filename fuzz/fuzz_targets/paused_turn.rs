//! Bytes that claim to be a paused turn. Whatever is accepted can be decided, resumed and abandoned,
//! and leads only to valid history.

#![no_main]

use bespeak::memory::{FixedStore, Memory};
use bespeak::pause::{Paused, Progress};
use bespeak::schema::JsonSchema;
use bespeak::testing::ScriptedModel;
use bespeak::tool::Tool;
use bespeak::{Outcome, Prompt, Service};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Paused::<bespeak::Heap>::from_bytes(bytes);
    // With its checksum mended, a changed input gets as far as the checks of its structure.
    let Some((content, _)) = bytes.split_last_chunk::<4>() else {
        return;
    };
    let sealed = [content, &fnv(content).to_le_bytes()].concat();
    let Ok(mut turn) = Paused::<bespeak::Heap>::from_bytes(&sealed) else {
        return;
    };
    turn.take_over();
    for (index, call) in turn.clone().waiting().enumerate() {
        let _ = match (bytes.len() + index) % 5 {
            0 => turn.approve(call.id()),
            1 => turn.decline(call.id(), "no"),
            2 => turn.succeed(call.id(), call.name()),
            3 => turn.retry(call.id()),
            _ => Ok(()),
        };
        Paused::<bespeak::Heap>::from_bytes(turn.as_bytes()).unwrap();
    }

    let store = FixedStore::<16_384>::new();
    let memory = Memory::inline(&store);
    let tools = ["note", "ask"]
        .map(|name| Tool::new(name, "", JsonSchema::object(), |call| call.succeed("done")));
    let model = ScriptedModel::from_fn(|_| "Done.");
    let service = Service::builder(model).tools(Vec::from(tools));
    let service = service.memory(memory.clone()).build_inline().unwrap();
    let prompt = Prompt::resume(&turn).with_memory_id("ada");
    if let Ok(Progress::<Outcome<String>>::Paused(again)) = service.ask(prompt) {
        Paused::<bespeak::Heap>::from_bytes(again.as_bytes()).unwrap();
    }
    let _ = memory.abandon(&turn);
    for turn in memory
        .all_messages("ada")
        .unwrap()
        .chunk_by(|_, next| next.role() != bespeak::message::Role::User)
    {
        Memory::in_process().seed("ada", turn).unwrap();
    }
});

fn fnv(bytes: &[u8]) -> u32 {
    let mix = |hash: u32, byte: &u8| (hash ^ u32::from(*byte)).wrapping_mul(0x0100_0193);
    bytes.iter().fold(0x811c_9dc5, mix)
}
