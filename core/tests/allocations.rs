//! With a fixed buffer, a whole turn allocates nothing. This is a binary of its own for its allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};

use bespeak::memory::{FixedStore, Memory};
use bespeak::message::{Role, ToolCall};
use bespeak::pause::{Paused, Progress};
use bespeak::{Describe, Result, Stack, model, service, tools};
use serde::Deserialize;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Deserialize, Describe)]
struct Status {
    summary: heapless::String<32>,
    level: f32,
}

#[service]
#[system("Today is {{current_date}}.")]
trait Tank {
    #[user("Fill to {{it}}.")]
    fn fill(&self, #[memory_id] id: u8, level: f32) -> Result<Status>;
}

struct Pump(f32);

#[tools]
impl Pump {
    #[tool]
    fn pump(&mut self, litres: f32, why: &str) -> f32 {
        assert_eq!(why, "a \"b\"");
        self.0 += litres;
        self.0
    }
}

#[test]
fn a_typed_tool_calling_turn_with_memory_allocates_nothing() {
    let model = model::from_fn(|call| {
        match call
            .request()
            .messages()
            .last()
            .map(|last| (last.role(), last.text().starts_with("Fill")))
        {
            Some((Role::User, true)) => call.reply().tool_call(ToolCall::new(
                "",
                "pump",
                r#"{litres: 1.5, why: "a \"b\""}"#,
            )),
            Some((Role::Tool, _)) => call.reply().text("It is full."),
            _ => call
                .reply()
                .text("```json\n{summary: 'Full\\n', level: '1.5'}\n```"),
        }
    });
    let (pump, store) = (RefCell::new(Pump(0.0)), FixedStore::<512>::new());

    let before = ALLOCATIONS.get();
    let builder = TankService::builder(model)
        .tools(&pump)
        .memory(Memory::inline(&store));
    let tank = builder.buffer(Stack::<2048>).build_inline().unwrap();
    for _ in 0..4 {
        let status = tank.fill(1, 1.5).unwrap();
        assert_eq!((&*status.summary, status.level), ("Full\n", 1.5));
    }
    assert_eq!((ALLOCATIONS.get(), pump.borrow().0), (before, 6.0));

    assert!(!Memory::inline(&store).messages(1).unwrap().is_empty());
    assert!(ALLOCATIONS.get() > before, "the counter must count");
}

#[service]
trait Valve {
    fn open(&self, #[memory_id] id: u8, order: &str) -> Result<Progress<bool, Stack<512>>>;

    #[resumes(open)]
    fn resume(
        &self,
        #[memory_id] id: u8,
        turn: &Paused<Stack<512>>,
    ) -> Result<Progress<bool, Stack<512>>>;
}

#[test]
fn pausing_saving_and_resuming_allocate_nothing() {
    let model = model::from_fn(|call| match call.request().messages().count() {
        1 => {
            let arguments = r#"{"litres": 2, "why": "a \"b\""}"#;
            call.reply()
                .tool_call(ToolCall::new("1", "pump", arguments))
        }
        _ => call.reply().text("true"),
    });
    let (pump, store) = (RefCell::new(Pump(0.0)), FixedStore::<512>::new());

    let before = ALLOCATIONS.get();
    let builder = ValveService::builder(model)
        .tools(&pump)
        .approve(|call| call.defer())
        .memory(Memory::inline(&store));
    let valve = builder.buffer(Stack::<1024>).build_inline().unwrap();
    let turn = valve.open(1, "Fill it.").unwrap().paused().unwrap();
    assert_eq!(pump.borrow().0, 0.0);

    let mut restored = Paused::from_bytes(turn.as_bytes()).unwrap();
    restored.approve("1").unwrap();
    assert_eq!(valve.resume(1, &restored).unwrap().done(), Some(true));
    assert_eq!((ALLOCATIONS.get(), pump.borrow().0), (before, 2.0));
    assert_eq!(Memory::inline(&store).messages(1).unwrap().len(), 4);
}
