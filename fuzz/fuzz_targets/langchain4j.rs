//! Whatever is imported must be valid history, and must survive a round trip with no more repairs.

#![no_main]

use bespeak::memory::Memory;
use bespeak_langchain4j::{export, import};

libfuzzer_sys::fuzz_target!(|json: &[u8]| {
    let Ok(first) = import(json) else {
        return;
    };
    let memory = Memory::in_process();
    memory.seed("id", first.messages()).unwrap();

    let exported = export(first.messages()).unwrap();
    assert_eq!(exported.repairs(), []);
    let second = import(exported.json()).unwrap();
    assert_eq!(second.messages(), first.messages());
    assert_eq!(second.repairs(), []);
});
