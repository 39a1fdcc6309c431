//! Whole turns under a hostile model, in a buffer of any size. Every request and all of history stay
//! valid, and a tool that ran is never forgotten.

#![no_main]

use std::cell::{Cell, RefCell};

use arbitrary::Unstructured;
use bespeak::memory::Memory;
use bespeak::message::{Message, ToolCall};
use bespeak::model::{self, Call, Destination, FinishReason, MetadataField, Reply, Slot};
use bespeak::output::Format;
use bespeak::{Error, ErrorKind, Limits, Result, service, tools};
use bespeak_fuzz::assert_valid;

#[service]
#[system("Count.")]
trait Counter {
    fn count(&self, #[memory_id] id: u8, message: &str) -> Result<Vec<u8>>;
}

struct Bell(Cell<usize>);

#[tools]
impl Bell {
    #[tool]
    fn ring(&self, times: Option<u8>) -> String {
        self.0.set(self.0.get() + 1);
        "dong ".repeat(times.unwrap_or(1).into())
    }

    #[tool(direct)]
    fn peal(&self) -> [u8; 1] {
        self.0.set(self.0.get() + 1);
        [1]
    }
}

const WORDS: [&str; 10] = [
    "",
    "ring",
    "peal",
    "give_answer",
    "[1]",
    "{}",
    "{times: 90}",
    "{\"values\":[2]}",
    "x\"é\\",
    "{",
];

/// Does one thing to the reply, and tells whether to go on.
fn act(reply: &mut Reply<'_>, slots: &mut Vec<Slot>, [action, a, b]: [u8; 3]) -> Result<bool> {
    let word = |index: u8| WORDS[usize::from(index) % WORDS.len()];
    match (action % 16, slots.get(usize::from(b) % 4).copied()) {
        (0 | 1, _) => reply.text(word(a))?,
        (2 | 3, _) => reply.tool_call(ToolCall::new(word(b), word(a % 4), word(b)))?,
        (4, _) => slots.push(reply.start_call()?),
        (5, _) => slots.push(reply.start_state(word(a))?),
        (6, Some(slot)) => reply.call_name(slot, word(a))?,
        (7, Some(slot)) => reply.call_arguments(slot, word(a))?,
        (8, _) => reply.hold(word(a))?,
        (9, slot) => reply.release(slot.map_or(
            [Destination::Text, Destination::Nowhere][usize::from(a % 2)],
            Destination::State,
        ))?,
        (10, _) => reply.reasoning(&word(a).repeat(b.into()))?,
        (11, _) => reply.metadata(MetadataField::Id, word(a))?,
        (12, _) => {
            reply.finish([FinishReason::Length, FinishReason::ToolCalls][usize::from(a % 2)])
        }
        (13, _) => return Err(Error::new(ErrorKind::Connection, "reset")),
        _ => return Ok(false),
    }
    Ok(true)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut bytes = Unstructured::new(bytes);
    let (size, window, format): (u16, u8, u8) = bytes.arbitrary().unwrap_or_default();
    let mut actions = bytes.take_rest().as_chunks::<3>().0.iter();
    let actions = RefCell::new(&mut actions);
    let model = model::from_fn(|call: &mut Call<'_>| {
        assert_valid(
            &call
                .request()
                .messages()
                .map(Message::from)
                .collect::<Vec<_>>(),
        );
        let (mut reply, mut slots) = (call.reply(), Vec::new());
        while let Some(action) = actions.borrow_mut().next()
            && act(&mut reply, &mut slots, *action)?
        {}
        Ok(())
    });
    let (bell, memory) = (
        Bell(Cell::new(0)),
        Memory::in_process().last_messages(usize::from(window % 16)),
    );
    let counter = CounterService::builder(model)
        .tools(&bell)
        .memory(memory.clone())
        .format([Format::Instruction, Format::Native, Format::Tool][usize::from(format % 3)])
        .limits(Limits::new().with_tool_rounds(3).with_tool_calls(6))
        .buffer(RefCell::new(vec![0xff; usize::from(size % 2048)]));
    let counter = counter.build_inline().unwrap();

    for _ in 0..4 {
        let (rings, before) = (bell.0.get(), memory.all_messages(1).unwrap());
        let result = counter.count(1, "Go");
        let after = memory.all_messages(1).unwrap();
        assert_valid(&after);
        assert!(after.starts_with(&before));
        assert_eq!(
            after.len() > before.len(),
            result.is_ok() || bell.0.get() > rings,
            "{result:?}"
        );
    }
});
