use std::time::Duration;

use bespeak::memory::{Memory, Store};
use bespeak::testing::{check_store, check_store_threads};
use bespeak_postgres::{Pool, PostgresStore};
use insta::assert_snapshot;
use store_tests::server::{self, error_text};
use store_tests::{Place, exchange, fixture, processes};

use crate::Database;

const VERSION_1: &str = include_str!("../fixtures/conversations-v1.sql");

fn with_timeout(database: &Database, timeout: Duration) -> Memory {
    let pool = Pool::builder(database.address()).timeout(timeout);
    Memory::new(PostgresStore::open(&pool.connect().unwrap()).unwrap())
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn keeps_the_contract() {
    let database = Database::create();
    let store = Database::open(&database.address());
    assert!(!store.evicts() && store.archive().is_some() && store.journal().is_some());
    check_store(&store).unwrap();
    check_store_threads(&store).unwrap();
    assert_eq!(database.sql("SELECT count(*) FROM bespeak_messages"), "0");
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn two_processes_lose_nothing() {
    processes::two_processes_lose_nothing::<Database>();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn killed_writers_leave_whole_turns() {
    processes::killed_writers_leave_whole_turns::<Database>();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn survives_restarts_whatever_the_defaults() {
    let database = Database::create();
    let name = &database.name;
    database.sql(&format!(
        "ALTER DATABASE {name} SET synchronous_commit = off;
         ALTER DATABASE {name} SET default_transaction_isolation = serializable"
    ));
    server::survives_restarts("postgres", &with_timeout(&database, Duration::from_secs(3)));
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn opens_version_1() {
    let database = Database::holding(VERSION_1);
    fixture::check(&database.memory());
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn rows_can_be_read_with_plain_sql() {
    let database = Database::create();
    let memory = database.memory();
    memory.seed("ada", &exchange("Hi")).unwrap();
    memory.seed("ada", &exchange("雨伞?")).unwrap();
    let select = "SELECT conversation, turn, position, role, text, message -> 'parts'
                  FROM bespeak_conversations JOIN bespeak_messages USING (key)
                  WHERE time > now() - interval '1 hour' ORDER BY turn, position";
    assert_snapshot!(database.sql(select), @r#"
    ada | 1 | 1 | user | Hi | [{"type":"text","text":"Hi"}]
    ada | 1 | 2 | assistant | Hi | [{"type":"text","text":"Hi"}]
    ada | 2 | 1 | user | 雨伞? | [{"type":"text","text":"雨伞?"}]
    ada | 2 | 2 | assistant | 雨伞? | [{"type":"text","text":"雨伞?"}]
    "#);
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn ids_of_nuls_and_escapes_and_long_ids_are_listed_in_order() {
    let database = Database::create();
    let memory = database.memory();
    let letters = ["", "\0", "\x01", "\x02"];
    let pairs = letters
        .iter()
        .flat_map(|a| letters.map(|b| format!("{a}{b}")));
    let mut ids: Vec<_> = pairs
        .flat_map(|ab| letters.map(|c| format!("{ab}{c}")))
        .collect();
    ids.extend(["b", "B", "a"].map(|end| "x".repeat(300) + end));
    for id in &ids {
        memory.seed(id, &exchange("Hi")).unwrap();
    }
    ids.sort();
    ids.dedup();
    assert_eq!(memory.conversations(None, usize::MAX).unwrap(), ids);
    for pair in ids.windows(2) {
        assert_eq!(memory.conversations(Some(&pair[0]), 1).unwrap(), pair[1..]);
    }
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn turns_that_were_deleted_by_hand_are_passed_over() {
    let database = Database::create();
    let memory = database.memory();
    for number in 1..=100 {
        memory.seed("ada", &exchange(&number.to_string())).unwrap();
    }
    database.sql("DELETE FROM bespeak_messages WHERE turn NOT IN (2, 99)");
    assert_eq!(
        memory.messages("ada").unwrap(),
        ["2", "99"].map(exchange).concat()
    );
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn a_newer_format_is_refused_and_left_alone() {
    let database = Database::holding(VERSION_1);
    let memory = database.memory();
    database.sql("UPDATE bespeak_formats SET version = 2");
    let error = error_text(PostgresStore::connect(database.address()));
    assert_snapshot!(error, @"Store: PostgreSQL at SERVER: `conversations` has format version 2, and this bespeak-postgres reads version 1");
    assert_eq!(error_text(memory.seed("ada", &exchange("Hi"))), error);
    assert_eq!(error_text(memory.clear("ada")), error);
    assert_eq!(error_text(memory.messages("ada")), error);

    database.sql("UPDATE bespeak_formats SET version = 1");
    fixture::check(&memory);
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn damaged_rows_are_errors() {
    let database = Database::holding(VERSION_1);
    let memory = database.memory();
    database.sql("DELETE FROM bespeak_messages WHERE role = 'tool'");
    assert_snapshot!(error_text(memory.messages("ada")), @"Store: PostgreSQL at SERVER: turn 2 of the conversation cannot be read: a stored turn has a tool call without a result");
    database.sql(r#"UPDATE bespeak_messages SET message = '{"version": 2}'"#);
    assert_snapshot!(error_text(memory.messages("ada")), @"Store: PostgreSQL at SERVER: turn 2 of the conversation cannot be read: the message has format version 2, and this bespeak reads version 1");
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn an_append_that_times_out_stores_nothing() {
    let database = Database::create();
    let memory = with_timeout(&database, Duration::from_secs(2));
    let mut other = database.client();
    other.batch_execute("BEGIN; LOCK bespeak_messages").unwrap();
    assert_snapshot!(error_text(memory.seed("ada", &exchange("one"))), @"Store: PostgreSQL at SERVER: no answer within the `timeout` of 2s");
    drop(other);
    memory.seed("ada", &exchange("two")).unwrap();
    assert_eq!(memory.all_messages("ada").unwrap(), exchange("two"));
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn existing_tables_need_no_right_to_create() {
    let database = Database::create();
    let role = &database.name;
    database.sql(&format!("CREATE ROLE {role} LOGIN PASSWORD 'open-sesame'"));
    let url = database
        .address()
        .replace("//bespeak:", &format!("//{role}:"));
    assert_snapshot!(error_text(PostgresStore::connect(&url)), @"Store: PostgreSQL at SERVER: permission denied for schema public");

    database.sql(VERSION_1);
    database.sql(&format!(
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}"
    ));
    fixture::check(&Memory::new(Database::open(&url)));
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn each_schema_has_its_own_conversations() {
    let database = Database::holding(VERSION_1);
    database.sql("CREATE SCHEMA other");
    let url = format!("{}?options=-csearch_path%3Dother", database.address());
    check_store(&Database::open(&url)).unwrap();
    fixture::check(&database.memory());
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn works_inside_a_tokio_runtime() {
    let database = Database::create();
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.unwrap().block_on(async {
        fixture::write(&database.memory());
        fixture::check(&database.memory());
    });
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn keeps_summaries() {
    store_tests::summaries::survive_reopening_and_go_with_clear::<Database>();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn of_two_processes_one_resumes_each_turn() {
    store_tests::pausing::of_two_processes_one_resumes_each_turn::<Database>();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn a_killed_process_never_repeats_a_finished_tool() {
    store_tests::pausing::a_killed_process_never_repeats_a_finished_tool::<Database>();
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn opens_version_1_of_paused_turns() {
    let database = Database::holding(include_str!("../fixtures/paused-v1.sql"));
    store_tests::paused_fixture::check(&database.memory());
}
