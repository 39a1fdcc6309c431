use std::thread;
use std::time::Duration;

use bespeak::memory::Store;
use bespeak::testing::check_store;
use store_tests::{Place, exchange};

use crate::keys::{Keys, builder, command};

const BRIEF: Duration = Duration::from_millis(20);
const HOUR: Duration = Duration::from_secs(3600);

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn keeps_the_contract() {
    let keys = Keys::create();
    let store = builder(&keys.prefix)
        .expiry(Duration::MAX)
        .connect()
        .unwrap();
    assert!(store.evicts());
    check_store(&store).unwrap();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn leaves_no_trace_of_a_conversation() {
    let keys = Keys::create();
    let memory = keys.memory_with(|store| store.expiry(BRIEF));
    memory.seed("ada", &exchange("Hi")).unwrap();
    thread::sleep(2 * BRIEF);
    assert_eq!(memory.messages("ada").unwrap(), []);
    assert_eq!(keys.all(), [keys.key("format")]);
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn the_last_turn_sets_the_time() {
    let keys = Keys::create();
    let seconds_left = |name| command::<i64>(&["TTL", &keys.key(name)]);
    for hours in [1, 3] {
        let memory = keys.memory_with(|store| store.expiry(HOUR * hours));
        memory.seed("ada", &exchange("Hi")).unwrap();
        for name in ["turns:ada", "conversations"] {
            assert_eq!((seconds_left(name) + 1800) / 3600, i64::from(hours));
        }
    }
    keys.memory().seed("ada", &exchange("Hi")).unwrap();
    assert_eq!(["turns:ada", "conversations"].map(seconds_left), [-1, -1]);
    assert_eq!(keys.memory().messages("ada").unwrap().len(), 6);
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn expired_ids_are_not_listed_and_do_not_pile_up() {
    let keys = Keys::create();
    let lasting = keys.memory();
    let brief = keys.memory_with(|store| store.expiry(Duration::from_secs(1)));
    lasting.seed("zoe", &exchange("Hi")).unwrap();
    for id in 0..100 {
        brief.seed(id, &exchange("Hi")).unwrap();
    }
    thread::sleep(Duration::from_secs(1) + BRIEF);
    assert_eq!(lasting.conversations(None, 5).unwrap(), ["zoe"]);

    (0..7).for_each(|_| lasting.seed("zoe", &exchange("Hi")).unwrap());
    assert_eq!(command::<usize>(&["ZCARD", &keys.key("conversations")]), 1);
}
