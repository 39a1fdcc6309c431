//! History is always valid, and holds what was said.

use bespeak::memory::Memory;
use bespeak::message::{Message, Role};
use bespeak::model::FinishReason;
use bespeak::testing::{ScriptedModel, ScriptedReply};
use bespeak::{ErrorKind, Limits, Result, service};
use proptest::prelude::*;

use crate::support::{Notebook, assert_valid, note, say, seeded};

#[service]
#[system("Turn {{it}}")]
trait Counter {
    fn count(&self, #[memory_id] id: u8, message: &str) -> Result<u8>;
}

fn any_reply() -> impl Strategy<Value = ScriptedReply> {
    let calls = prop::collection::vec(
        prop::sample::select(&[("note", "{text: x}"), ("note", "{"), ("?", "")][..]),
        1..4,
    );
    let calls = calls.prop_map(|calls| {
        calls.iter().fold(say(""), |reply, (name, arguments)| {
            reply.with_call(name, arguments)
        })
    });
    prop_oneof![
        3 => Just(say("7")),
        1 => Just(say("rejected")),
        4 => calls,
        1 => Just(note("cut").with_finish_reason(FinishReason::Length)),
        1 => Just(note("lost").with_error(ErrorKind::Connection, "reset")),
    ]
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn under_any_replies_windows_and_sizes(
        replies in prop::collection::vec(any_reply(), 0..30),
        conversations in prop::collection::vec(0..2_u8, 1..8),
        window in 0..12_usize,
        bytes in prop_oneof![Just(1 << 20), 150..1500_usize],
    ) {
        let (model, notebook) = (ScriptedModel::new(replies), Notebook::default());
        let memory = Memory::in_process().last_messages(window);
        let limits = Limits::new().with_tool_rounds(2).with_transcript_bytes(bytes);
        let builder = CounterService::builder(model.clone()).memory(memory.clone());
        let counter = builder.tools(notebook.clone()).limits(limits).build().unwrap();

        for (number, id) in conversations.into_iter().enumerate() {
            let before = memory.all_messages(id).unwrap();
            let (notes, requests) = (notebook.notes().len(), model.requests().len());
            let message = format!("{id}-{number}");
            let result = counter.count(id, &message);
            let after = memory.all_messages(id).unwrap();
            assert_valid(&after);

            for request in &model.requests()[requests..] {
                assert_valid(request.messages());
                prop_assert_eq!(&request.messages()[0], &Message::system(format!("Turn {message}")));
                let history = request.messages()[1..].iter().take_while(|sent| !sent.text().starts_with(&message));
                prop_assert!(before.ends_with(&history.cloned().collect::<Vec<_>>()));
            }

            let added = after.strip_prefix(&before[..]).unwrap();
            let ran = notebook.notes().len() - notes;
            prop_assert_eq!(added.is_empty(), result.is_err() && ran == 0);
            if let [first, rounds @ .., last] = added {
                prop_assert_eq!(first, &Message::user(&message));
                prop_assert_eq!(last.role(), Role::Assistant);
                prop_assert_eq!(last.text() == "7", result.is_ok());
                prop_assert!(rounds.iter().all(|round| round.role() == Role::Tool || round.tool_calls().next().is_some()));
                let recorded = rounds.iter().filter(|round| ["noted x", "started, but its result was lost"].contains(&round.text()));
                prop_assert_eq!(recorded.count(), ran);
            }
        }
    }
}
