//! The contract suite passes sound stores, and names the fault of broken ones.

use std::cell::RefCell;
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use bespeak::memory::{Archive, FixedStore, InProcessStore, Listing, Load, Paging, Store, Turn};
use bespeak::message::Message;
use bespeak::testing::{check_store, check_store_threads};
use bespeak::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    LoadsOldestFirst,
    SkipsRepeatedTurns,
    NeverClears,
    KeepsOnlyText,
    TrimsText,
    IgnoresCase,
    EndsIdsAtNul,
    ClearsByPrefix,
    CutsLongIds,
    RefusesLargeTurns,
    LoadsOneBatch,
    EvictsNewest,
    EvictsAllButOne,
    ListsUnsorted,
    ListsInclusively,
    PagesInclusively,
    PagesFromTheEnd,
}

/// A store that is not `Sync`, with one fault.
struct Faulty {
    fault: Fault,
    turns: RefCell<Vec<(String, Vec<Message>)>>,
}

impl Faulty {
    fn new(fault: Fault) -> Self {
        Self {
            fault,
            turns: RefCell::default(),
        }
    }

    fn key(&self, id: &str) -> String {
        match self.fault {
            Fault::IgnoresCase => id.to_lowercase(),
            Fault::EndsIdsAtNul => id.split('\0').next().unwrap().into(),
            Fault::CutsLongIds => id.chars().take(255).collect(),
            _ => id.into(),
        }
    }

    fn newest_first(&self, id: &str) -> Vec<Vec<Message>> {
        let (key, turns) = (self.key(id), self.turns.borrow());
        let own = turns.iter().rev().filter(|turn| turn.0 == key);
        own.map(|turn| turn.1.clone()).collect()
    }
}

impl Store for Faulty {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        let mut turns = self.newest_first(load.conversation());
        match self.fault {
            Fault::LoadsOldestFirst => turns.reverse(),
            Fault::LoadsOneBatch => turns.truncate(256),
            Fault::EvictsAllButOne => turns.truncate(1),
            _ => {}
        }
        turns
            .iter()
            .try_for_each(|turn| load.push_messages(turn).map(drop))
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let mut messages: Vec<_> = turn.messages().map(Message::from).collect();
        let key = self.key(turn.conversation());
        let mut turns = self.turns.borrow_mut();
        match self.fault {
            Fault::KeepsOnlyText => messages[0] = Message::user(messages[0].text()),
            Fault::TrimsText if messages[0].name().is_none() => {
                messages[0] = Message::user(messages[0].text().trim());
            }
            Fault::SkipsRepeatedTurns if turns.iter().any(|old| old.1 == messages) => return Ok(()),
            Fault::EvictsNewest if turns.len() == 100 => return Ok(()),
            Fault::RefusesLargeTurns if turn.encoded().len() > 65_535 => {
                return Err(Error::new(ErrorKind::Store, "too large"));
            }
            _ => {}
        }
        turns.push((key, messages));
        Ok(())
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        let key = self.key(conversation);
        self.turns.borrow_mut().retain(|(id, _)| match self.fault {
            Fault::NeverClears => true,
            Fault::ClearsByPrefix => !id.starts_with(&key),
            _ => *id != key,
        });
        Ok(())
    }

    fn evicts(&self) -> bool {
        matches!(self.fault, Fault::EvictsNewest | Fault::EvictsAllButOne)
    }

    fn archive(&self) -> Option<&dyn Archive> {
        Some(self)
    }
}

impl Archive for Faulty {
    fn list(&self, listing: &mut Listing<'_>) -> Result<()> {
        let turns = self.turns.borrow();
        let mut ids: Vec<_> = turns.iter().map(|turn| turn.0.as_str()).collect();
        if self.fault != Fault::ListsUnsorted {
            ids.sort_unstable();
        }
        ids.dedup();
        for id in ids {
            let is_last_seen = Some(id) == listing.after();
            if Some(id) > listing.after() || is_last_seen && self.fault == Fault::ListsInclusively {
                listing.push(id);
            }
        }
        Ok(())
    }

    fn page(&self, paging: &mut Paging<'_>) -> Result<()> {
        let turns = self.newest_first(paging.conversation());
        let top = match self.fault {
            Fault::PagesFromTheEnd => 1000,
            _ => turns.len() as u64,
        };
        let before = paging.before().unwrap_or(u64::MAX);
        for (position, turn) in (0..top).rev().zip(&turns) {
            if position < before || position == before && self.fault == Fault::PagesInclusively {
                paging.push_messages(position, turn)?;
            }
        }
        Ok(())
    }
}

#[test]
fn sound_stores_pass() {
    check_store(&FixedStore::<1024>::new()).unwrap();
    check_store(&InProcessStore::new()).unwrap();
    check_store(&InProcessStore::new().with_max_conversation_bytes(1024)).unwrap();
    check_store_threads(&InProcessStore::new()).unwrap();

    let store = Faulty::new(Fault::None);
    check_store(&store).unwrap();
    assert_eq!(*store.turns.borrow(), []);
}

#[test]
fn each_fault_breaks_its_rule() {
    for (fault, rule) in [
        (Fault::LoadsOldestFirst, "in order"),
        (Fault::SkipsRepeatedTurns, "in order"),
        (Fault::NeverClears, "the cleared conversation"),
        (Fault::KeepsOnlyText, "every kind of part"),
        (Fault::TrimsText, "any text is a message"),
        (Fault::IgnoresCase, "an id of its own"),
        (Fault::EndsIdsAtNul, "an id of its own"),
        (Fault::ClearsByPrefix, "an id of its own"),
        (Fault::CutsLongIds, "long ids"),
        (Fault::RefusesLargeTurns, "kept whole: too large"),
        (Fault::LoadsOneBatch, "only old turns"),
        (Fault::EvictsNewest, "only old turns"),
        (Fault::EvictsAllButOne, "in order"),
        (Fault::ListsUnsorted, "byte order"),
        (Fault::ListsInclusively, "the next ids"),
        (Fault::PagesInclusively, "pages cover"),
        (Fault::PagesFromTheEnd, "pages cover"),
    ] {
        let outcome = check_store(&Faulty::new(fault)).map_err(|error| error.to_string());
        let names_rule = outcome.as_ref().is_err_and(|error| error.contains(rule));
        assert!(names_rule, "{fault:?} gave {outcome:?}");
    }
}

#[test]
fn the_error_shows_the_difference() {
    let error = check_store(&Faulty::new(Fault::LoadsOldestFirst)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the store breaks the rule that turns come back in order: conversation \"contract\" has \
         User[Text(\"three\")] at index 0, and should have User[Text(\"one\")]"
    );
}

/// Loses an append that follows another thread's, as reading and then writing without a lock may.
#[derive(Default)]
struct Racy {
    inner: InProcessStore,
    last_writer: Mutex<Option<ThreadId>>,
}

impl Store for Racy {
    fn load(&self, load: &mut Load<'_>) -> Result<()> {
        self.inner.load(load)
    }

    fn append(&self, turn: &Turn<'_>) -> Result<()> {
        let writer = thread::current().id();
        match self.last_writer.lock().unwrap().replace(writer) {
            Some(other) if other != writer => Ok(()),
            _ => self.inner.append(turn),
        }
    }

    fn clear(&self, conversation: &str) -> Result<()> {
        self.inner.clear(conversation)
    }
}

#[test]
fn lost_updates_are_found() {
    check_store(&Racy::default()).unwrap();
    let error = check_store_threads(&Racy::default()).unwrap_err();
    assert!(error.to_string().contains("threads lose"), "{error}");
}
