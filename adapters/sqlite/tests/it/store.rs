use std::time::Duration;

use bespeak::memory::{Memory, Store};
use bespeak::message::Message;
use bespeak::testing::{check_store, check_store_threads};
use bespeak_sqlite::SqliteStore;
use insta::assert_snapshot;
use store_tests::{Place, exchange, fixture, processes};

use crate::File;

#[test]
fn keeps_the_contract() {
    let file = File::create();
    for path in [&file.address(), ":memory:"] {
        let store = File::open(path);
        assert!(!store.evicts() && store.archive().is_some() && store.journal().is_some());
        check_store(&store).unwrap();
        check_store_threads(&store).unwrap();
    }
}

#[test]
fn two_processes_lose_nothing() {
    processes::two_processes_lose_nothing::<File>();
}

#[test]
fn killed_writers_leave_whole_turns() {
    processes::killed_writers_leave_whole_turns::<File>();
}

#[test]
fn many_can_create_the_file_at_once() {
    for _ in 0..10 {
        let file = File::create();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| file.memory().seed("ada", &exchange("Hi")).unwrap());
            }
        });
        assert_eq!(file.memory().all_messages("ada").unwrap().len(), 16);
    }
}

#[test]
fn opens_version_1() {
    let file = File::holding(include_bytes!("../fixtures/conversations-v1.db"));
    fixture::check(&file.memory());
}

#[test]
fn rows_can_be_read_with_plain_sql() {
    let file = File::create();
    let memory = file.memory();
    memory.seed("ada", &exchange("Hi")).unwrap();
    let turn = [
        Message::user("雨伞?").with_name("Ada"),
        Message::assistant("No."),
    ];
    memory.seed("ada", &turn).unwrap();

    let select = "
        SELECT group_concat(concat_ws(' | ', conversation, turn, position, role, text, message), char(10))
        FROM bespeak_messages WHERE abs(unixepoch(time) - unixepoch()) < 3600";
    let rows: String = file.sql().query_row(select, [], |row| row.get(0)).unwrap();
    assert_snapshot!(rows, @r#"
    ada | 1 | 1 | user | Hi | {"version":1,"role":"user","parts":[{"type":"text","text":"Hi"}]}
    ada | 1 | 2 | assistant | Hi | {"version":1,"role":"assistant","parts":[{"type":"text","text":"Hi"}]}
    ada | 2 | 1 | user | 雨伞? | {"version":1,"role":"user","name":"Ada","parts":[{"type":"text","text":"雨伞?"}]}
    ada | 2 | 2 | assistant | No. | {"version":1,"role":"assistant","parts":[{"type":"text","text":"No."}]}
    "#);
}

#[test]
fn shares_a_file_with_the_application() {
    let file = File::create();
    let own = "CREATE TABLE messages (a); INSERT INTO messages VALUES (4); PRAGMA user_version = 9";
    file.sql().execute_batch(own).unwrap();
    fixture::write(&file.memory());
    fixture::check(&file.memory());

    let select = "SELECT * FROM messages, pragma_user_version, pragma_journal_mode";
    let found = file.sql().query_row(select, [], |row| row.try_into());
    assert_eq!(found, Ok((4, 9, String::from("wal"))));
}

#[test]
fn a_held_lock_stops_only_writers_and_only_until_the_timeout() {
    let file = File::create();
    let store = SqliteStore::open(file.path()).unwrap();
    let memory = Memory::new(store.with_timeout(Duration::from_millis(20)));
    memory.seed("ada", &exchange("one")).unwrap();

    let other = file.sql();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_snapshot!(
        file.error(memory.seed("ada", &exchange("two"))),
        @"Store: desk.db: another connection kept the file locked until the `timeout`"
    );
    assert_eq!(file.memory().messages("ada").unwrap(), exchange("one"));
    drop(other);
    memory.seed("ada", &exchange("two")).unwrap();
}

#[test]
fn any_timeout_is_valid() {
    for timeout in [Duration::ZERO, Duration::MAX] {
        let memory = Memory::new(File::open(":memory:").with_timeout(timeout));
        memory.seed("ada", &exchange("one")).unwrap();
    }
}

#[test]
fn an_append_that_fails_halfway_stores_nothing() {
    let file = File::create();
    let memory = file.memory();
    let trigger = "CREATE TRIGGER full BEFORE INSERT ON bespeak_messages WHEN new.position = 2
                   BEGIN SELECT raise(FAIL, 'no room'); END";
    file.sql().execute_batch(trigger).unwrap();
    assert_snapshot!(file.error(memory.seed("ada", &exchange("one"))), @"Store: desk.db: no room");
    assert_eq!(memory.all_messages("ada").unwrap(), []);
}

#[test]
fn keeps_summaries() {
    store_tests::summaries::survive_reopening_and_go_with_clear::<File>();
}

#[test]
fn of_two_processes_one_resumes_each_turn() {
    store_tests::pausing::of_two_processes_one_resumes_each_turn::<File>();
}

#[test]
fn a_killed_process_never_repeats_a_finished_tool() {
    store_tests::pausing::a_killed_process_never_repeats_a_finished_tool::<File>();
}

#[test]
fn a_file_of_version_1_gets_no_table_for_paused_turns_until_it_has_one() {
    let file = File::holding(include_bytes!("../fixtures/conversations-v1.db"));
    let memory = file.memory();
    assert!(memory.all_paused_turns(None, 10).unwrap().is_empty());
    memory.clear("nobody").unwrap();
    assert!(
        !file
            .sql()
            .table_exists(None, "bespeak_paused_turns")
            .unwrap()
    );
}

#[test]
fn a_damaged_paused_turn_is_named_and_keeps_nothing_else_from_working() {
    let file = File::create();
    let memory = file.memory();
    check_store(memory.store()).unwrap();
    let insert = "INSERT INTO bespeak_paused_turns VALUES ('00', 'ada', 1, x'42535054')";
    file.sql().execute_batch(insert).unwrap();
    assert_snapshot!(
        file.error(memory.paused_turns("ada")),
        @"Store: the entry 00 cannot be read: the paused turn is damaged"
    );
    assert!(memory.all_paused_turns(Some("00"), 10).unwrap().is_empty());
    assert!(
        memory
            .expire_paused_turns(Duration::ZERO)
            .unwrap()
            .is_empty()
    );
    memory.clear("ada").unwrap();
    assert!(memory.paused_turns("ada").unwrap().is_empty());
}

#[test]
fn opens_version_1_of_paused_turns() {
    let file = File::holding(include_bytes!("../fixtures/paused-v1.db"));
    store_tests::paused_fixture::check(&file.memory());
}
