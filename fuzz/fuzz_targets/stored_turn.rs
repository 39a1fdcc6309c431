//! Bytes from a store, in the binary form or as JSON lines. What is accepted is valid history, and
//! survives both forms.

#![no_main]

use bespeak::memory::{Memory, Store, Turn};
use bespeak::message::Message;
use bespeak_fuzz::assert_valid;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let memory = Memory::in_process();
    if let Ok(turn) = Turn::decode("a", bytes) {
        memory.store().append(&turn).unwrap();
        let messages: Vec<_> = turn.messages().map(Message::from).collect();
        assert_eq!(memory.all_messages("a").unwrap(), messages);
    } else {
        let lines = bytes.split(|&byte| byte == b'\n');
        let messages: Vec<_> = lines
            .map_while(|line| serde_json::from_slice(line).ok())
            .collect();
        let expected = memory
            .seed("a", &messages)
            .map_or(Vec::new(), |()| messages);
        assert_eq!(memory.all_messages("a").unwrap(), expected);
    }
    let messages = memory.all_messages("a").unwrap();
    assert_valid(&messages);
    let json = serde_json::to_string(&messages).unwrap();
    assert_eq!(
        serde_json::from_str::<Vec<Message>>(&json).unwrap(),
        messages
    );
});
