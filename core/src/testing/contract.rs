//! What every [`Store`] must do.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt::Debug;

use crate::memory::{Memory, Store};
use crate::message::{Detail, Media, MediaKind, Message, ProviderState, ToolCall};
use crate::{Error, ErrorKind, Result};

pub(super) type Subject<'a> = Memory<&'a dyn Store>;
type Rule = (&'static str, fn(&Subject<'_>) -> Result<()>);

const RULES: [Rule; 10] = [
    ("a new conversation is empty", starts_empty),
    ("turns come back in order", keeps_order),
    ("every kind of part is kept", keeps_every_part),
    ("any text is a message", takes_any_text),
    ("any text is an id of its own", takes_any_id),
    ("large turns and long ids are kept whole", takes_large_turns),
    ("only old turns are evicted, if any", keeps_many_turns),
    ("conversations are listed in byte order", lists),
    ("pages cover a conversation once", pages),
    (
        "a paused turn changes only from the revision that is expected",
        super::journal::keeps_paused_turns,
    ),
];

/// Checks that a store keeps the contract of [`Store`]. The error names the rule that it broke.
///
/// Give it an empty store, which it leaves empty. A store that [evicts](Store::evicts) needs room
/// for 1 KiB of turns; beyond that it may drop the oldest, and refuse a large turn with an error.
/// Listing and paging are checked if the store has an [archive](Store::archive), and paused turns if
/// it has a [journal](Store::journal).
///
/// ```
/// use bespeak::memory::FixedStore;
///
/// bespeak::testing::check_store(&FixedStore::<2048>::new())?;
/// # Ok::<(), bespeak::Error>(())
/// ```
pub fn check_store(store: &dyn Store) -> Result<()> {
    let memory = Memory::inline(store);
    RULES
        .iter()
        .try_for_each(|(rule, check)| check(&memory).map_err(|error| broke(rule, &error)))
}

/// Checks that eight threads, which append to one conversation and read it, lose nothing and see
/// only whole turns. It goes with [`check_store`], for a store that is `Sync` and has room for 32 KiB.
pub fn check_store_threads(store: &(dyn Store + Sync)) -> Result<()> {
    takes_threads(store).map_err(|error| broke("threads lose and mix nothing", &error))
}

fn takes_threads(store: &(dyn Store + Sync)) -> Result<()> {
    const THREADS: usize = 8;
    const TURNS: usize = 20;
    let turn = |thread, number| exchange(&format!("{thread}/{number}"));
    let memory = Memory::inline(store);
    let write = |thread| {
        (0..TURNS).try_for_each(|number| {
            memory.seed(ID, &turn(thread, number))?;
            let is_empty = memory.messages(ID)?.is_empty();
            same("whether the window is empty", &[is_empty], &[false])
        })
    };
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..THREADS)
            .map(|thread| scope.spawn(move || write(thread)))
            .collect();
        writers.into_iter().try_for_each(|writer| {
            let outcome = writer.join();
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })?;

    let stored = memory.all_messages(ID)?;
    same("the count", &[stored.len()], &[THREADS * TURNS * 2])?;
    for thread in 0..THREADS {
        let mark = format!("{thread}/");
        let own = stored
            .chunks(2)
            .filter(|turn| turn[0].text().starts_with(&mark));
        let written: Vec<_> = (0..TURNS).flat_map(|number| turn(thread, number)).collect();
        same(
            "a thread's messages",
            &own.collect::<Vec<_>>().concat(),
            &written,
        )?;
    }
    memory.clear(ID)
}

const ID: &str = "contract";

/// Texts that a careless store takes for one another, or for syntax.
pub(super) const LOOKALIKES: [&[&str]; 11] = [
    &["", " ", "\0"],
    &["a", "a\0", "a\0b", "a\0c"],
    &["a", "A", "a ", "ab"],
    &["a/b", "a_b", "a:b", "a%2Fb"],
    &["7", "07", "7.0"],
    &["ab", "a*", "a?", "[a]b"],
    &["ab", "a%", "a_", "a\\b"],
    &["'; --", "\"", "{a}:b", "../a"],
    &["\u{e9}", "e\u{301}", "雨伞", "🌂"],
    &["\0", "\u{1}", "\u{1}\u{1}", "\\u0000"],
    &["\n", "\r\n", "\u{fffd}", "\u{feff}"],
];

fn starts_empty(memory: &Subject<'_>) -> Result<()> {
    holds(memory, ID, &[])?;
    memory.clear(ID)
}

fn keeps_order(memory: &Subject<'_>) -> Result<()> {
    // A turn that repeats the one before it is a turn of its own.
    let messages = ["one", "two", "two", "three"].map(exchange).concat();
    memory.seed(ID, &messages)?;
    holds(memory, ID, &messages)?;
    for (window, start) in [(0, 6), (4, 4), (5, 4), (8, 0)] {
        let seen = memory.clone().last_messages(window).messages(ID)?;
        same("the window", &seen, &messages[start..])?;
    }
    // Reading through a window must have dropped nothing.
    holds(memory, ID, &messages)?;
    clears(memory, ID)
}

fn keeps_every_part(memory: &Subject<'_>) -> Result<()> {
    let find = ToolCall::new("1", "find", r#"{ "b": 1.0, "a": 2 }"#);
    let ring = ToolCall::new("2", "ring", "{not json");
    let photo = Media::bytes(MediaKind::Image, "image/png", &[0, 0x89, 0xff]);
    let messages = [
        Message::user("Mine?")
            .with_name("Ada")
            .with_media(photo.with_detail(Detail::High)),
        Message::user("").with_media(Media::url(MediaKind::Pdf, "https://example.com/a")),
        Message::assistant("")
            .with_reasoning("Look.")
            .with_state(ProviderState::new("acme", "signature"))
            .with_tool_call(find)
            .with_tool_call(ring),
        Message::tool_success(find, "[]"),
        Message::tool_error(ring, "busy"),
        Message::assistant("No."),
    ];
    round_trip(memory, ID, &messages)
}

fn takes_any_text(memory: &Subject<'_>) -> Result<()> {
    LOOKALIKES.iter().try_for_each(|texts| {
        let messages: Vec<_> = texts.iter().copied().flat_map(exchange).collect();
        round_trip(memory, ID, &messages)
    })
}

fn takes_any_id(memory: &Subject<'_>) -> Result<()> {
    LOOKALIKES
        .iter()
        .try_for_each(|ids| kept_apart(memory, ids))
}

fn kept_apart(memory: &Subject<'_>, ids: &[&str]) -> Result<()> {
    let own = |number| exchange(&format!("for id {number}"));
    for (number, id) in ids.iter().enumerate() {
        memory.seed(id, &own(number))?;
    }
    for (cleared, id) in ids.iter().enumerate() {
        clears(memory, id)?;
        for (number, other) in ids.iter().enumerate().filter(|other| other.0 != cleared) {
            holds(memory, other, &own(number))?;
        }
        memory.seed(id, &own(cleared))?;
    }
    ids.iter().try_for_each(|id| clears(memory, id))
}

fn takes_large_turns(memory: &Subject<'_>) -> Result<()> {
    let long = noise(10_000);
    for (id, text) in [(ID, noise(1 << 20)), (&long, noise(10))] {
        let messages = exchange(&text);
        match memory.seed(id, &messages) {
            Ok(()) => holds(memory, id, &messages).and_then(|()| clears(memory, id))?,
            Err(_) if memory.store().evicts() => holds(memory, id, &[])?,
            Err(error) => return Err(error),
        }
    }
    if memory.store().evicts() {
        return Ok(());
    }
    kept_apart(memory, &[&format!("{long}a"), &format!("{long}b")])
}

fn keeps_many_turns(memory: &Subject<'_>) -> Result<()> {
    let messages = numbered(300);
    memory.seed(ID, &messages)?;
    let stored = memory.all_messages(ID)?;
    let evicted = if memory.store().evicts() {
        messages.len().saturating_sub(stored.len().max(2))
    } else {
        0
    };
    same("the conversation", &stored, &messages[evicted..])?;
    clears(memory, ID)
}

fn lists(memory: &Subject<'_>) -> Result<()> {
    if memory.store().archive().is_none() {
        return Ok(());
    }
    let ids = ["", "B", "a", "a\0", "a\u{1}", "z", "\u{fffd}", "🌂"].map(String::from);
    for id in ids.iter().rev().chain(&ids[..2]) {
        memory.seed(id, &exchange("hi"))?;
    }
    same("the list", &memory.conversations(None, usize::MAX)?, &ids)?;
    same("a list of 3", &memory.conversations(None, 3)?, &ids[..3])?;
    for (number, id) in ids.iter().enumerate() {
        let next = &ids[number + 1..ids.len().min(number + 3)];
        same("the next ids", &memory.conversations(Some(id), 2)?, next)?;
    }
    let next = memory.conversations(Some("m"), 1)?;
    same("the id after an absent one", &next, &ids[5..6])?;
    ids.iter().try_for_each(|id| memory.clear(id))?;
    same("the cleared list", &memory.conversations(None, 1)?, &[])
}

fn pages(memory: &Subject<'_>) -> Result<()> {
    if memory.store().archive().is_none() {
        return Ok(());
    }
    let messages = numbered(7);
    memory.seed(ID, &messages)?;
    for before in [None, Some(u64::MAX)] {
        let whole = memory.page(ID, before, usize::MAX)?;
        same("the only page", whole.messages(), &messages)?;
    }
    let mut before = None;
    for (number, expected) in messages.rchunks(6).enumerate() {
        let page = memory.page(ID, before, 3)?;
        same("a page", page.messages(), expected)?;
        before = page.older();
        same("whether pages remain", &[before.is_some()], &[number < 2])?;
        // A new turn must not move the older ones.
        memory.seed(ID, &exchange("late"))?;
    }
    memory.clear(ID)?;
    same("a cleared page", memory.page(ID, None, 3)?.messages(), &[])
}

fn exchange(text: &str) -> Vec<Message> {
    vec![Message::user(text), Message::assistant(text)]
}

fn numbered(turns: usize) -> Vec<Message> {
    let texts = (0..turns).map(|number| format!("turn {number}"));
    texts.flat_map(|text| exchange(&text)).collect()
}

/// Letters that do not compress, since databases measure their limits after compression.
fn noise(len: usize) -> String {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let states = core::iter::successors(Some(1), next).take(len);
    states
        .map(|state| char::from(b'0' + (state >> 26) as u8))
        .collect()
}

fn round_trip(memory: &Subject<'_>, id: &str, messages: &[Message]) -> Result<()> {
    memory.seed(id, messages)?;
    holds(memory, id, messages)?;
    clears(memory, id)
}

fn holds(memory: &Subject<'_>, id: &str, expected: &[Message]) -> Result<()> {
    let what = format!("conversation {}", brief(&id));
    same(&what, &memory.all_messages(id)?, expected)
}

fn clears(memory: &Subject<'_>, id: &str) -> Result<()> {
    memory.clear(id)?;
    let what = format!("the cleared conversation {}", brief(&id));
    same(&what, &memory.all_messages(id)?, &[])
}

pub(super) fn same<T: PartialEq + Debug>(what: &str, found: &[T], expected: &[T]) -> Result<()> {
    let mut places = 0..found.len().max(expected.len());
    let Some(place) = places.find(|&place| found.get(place) != expected.get(place)) else {
        return Ok(());
    };
    let show = |items: &[T]| {
        items
            .get(place)
            .map_or("nothing".into(), |item| brief(item))
    };
    let (found, expected) = (show(found), show(expected));
    let message = format!("{what} has {found} at index {place}, and should have {expected}");
    Err(Error::new(ErrorKind::Store, message))
}

fn brief(value: &dyn Debug) -> String {
    let text = format!("{value:?}");
    match text.char_indices().nth(400) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn broke(rule: &str, error: &Error) -> Error {
    let message = format!("the store breaks the rule that {rule}: {error}");
    Error::new(ErrorKind::Store, message)
}
