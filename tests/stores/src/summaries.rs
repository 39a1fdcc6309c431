//! Summarising memory on a store that outlives the process.

use bespeak::memory::{Memory, Summariser};
use bespeak::message::Message;
use bespeak::testing::ScriptedModel;

use crate::Place;

/// Each summary is made through a connection of its own, from the one before and the turns since.
pub fn survive_reopening_and_go_with_clear<P: Place>() {
    let place = P::create();
    let open = || -> Memory {
        let model =
            ScriptedModel::from_fn(|request| request.last_text().matches('§').collect::<String>());
        place
            .memory()
            .last_messages(8)
            .with_summariser(Summariser::new(model))
    };
    let turn = [Message::user("§\0"), Message::assistant("OK")];
    for round in 1..=3 {
        let memory = open();
        (0..20).for_each(|_| memory.seed("ada", &turn).unwrap());
        memory.summarise("ada").unwrap();
        assert_eq!(
            open().summary("ada").unwrap(),
            Some("§".repeat(20 * round - 2))
        );
    }
    let memory = open();
    assert_eq!(memory.messages("ada").unwrap().len(), 6);
    assert_eq!(memory.all_messages("ada").unwrap().len(), 120);
    assert_eq!(memory.conversations(None, 9).unwrap(), ["ada"]);
    memory.clear("ada").unwrap();
    assert!(place.memory().conversations(None, 9).unwrap().is_empty());
}
