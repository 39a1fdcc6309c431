use bespeak::memory::Memory;
use bespeak_langchain4j::{Repair, export, import};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::repairs::{ai, result, user};

/// Messages in any order, from so few ids and names that they often collide.
/// Each text is `<index>`, unless it is an AI message's and empty.
fn conversation() -> impl Strategy<Value = Vec<Value>> {
    let id = select(&["", "1", "2", "3", "lc0000001"][..]);
    let message = prop_oneof![
        2 => Just(user("?")),
        3 => (select(&["", "?"][..]), vec((id.clone(), select(&["a", "b"][..])), 0..4))
            .prop_map(|(text, calls)| ai(text, &calls)),
        4 => (id, select(&["", "a", "b"][..])).prop_map(|(id, name)| result(id, name, "?")),
        1 => Just(json!({"text": "?", "type": "SYSTEM"})),
        1 => Just(json!({"attributes": {"text": "?"}, "type": "CUSTOM"})),
    ];
    vec(message, 0..14).prop_map(|messages| {
        let numbered = messages.iter().enumerate().map(|(index, message)| {
            let json = message.to_string().replace('?', &format!("<{index}>"));
            serde_json::from_str(&json).unwrap()
        });
        numbered.collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn memory_accepts_every_import(messages in conversation()) {
        let import = import(Value::from(messages).to_string())?;
        let memory = Memory::in_process();
        memory.seed("id", import.messages())?;
        prop_assert_eq!(memory.all_messages("id")?, import.messages());
    }

    #[test]
    fn every_text_is_kept_or_handed_back_once(messages in conversation()) {
        let json = Value::from(messages.as_slice()).to_string();
        let import = import(&json)?;
        let mut kept: Vec<_> = import.messages().iter().map(|m| m.text()).collect();
        kept.extend(import.system_messages().iter().map(String::as_str));
        kept.extend(import.custom_messages().iter().map(String::as_str));
        kept.extend(import.repairs().iter().filter_map(Repair::removed));
        for mark in (0..messages.len()).map(|index| format!("<{index}>")) {
            let count = kept.concat().matches(&mark).count();
            prop_assert_eq!(count, json.matches(&mark).count(), "{}", mark);
        }
    }

    #[test]
    fn a_repaired_conversation_needs_no_more_repairs(messages in conversation()) {
        let first = import(Value::from(messages).to_string())?;
        let second = import(export(first.messages())?.json())?;
        prop_assert_eq!(second.messages(), first.messages());
        prop_assert_eq!(second.repairs(), []);
    }
}
