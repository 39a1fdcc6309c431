use std::time::Duration;

use bespeak::memory::Store;
use bespeak::testing::{check_store, check_store_threads};
use insta::assert_snapshot;
use store_tests::server::{self, error_text};
use store_tests::{Place, exchange, fixture, processes};

use crate::keys::{Keys, builder, command, connection};
use crate::run;

fn version_1() -> Keys {
    replay(include_bytes!("../fixtures/conversations-v1.resp"))
}

/// Replays a fixture, which is commands in Redis's own protocol, as `redis-cli --pipe` takes them.
fn replay(mut file: &[u8]) -> Keys {
    let mut parser = redis::Parser::new();
    while let Ok(words) = parser.parse_value(&mut file) {
        let words: Vec<Vec<u8>> = redis::from_redis_value(words).unwrap();
        redis::Cmd::new()
            .arg(words)
            .exec(&mut connection())
            .unwrap();
    }
    Keys {
        prefix: "bespeak".into(),
    }
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn keeps_the_contract() {
    let keys = Keys::create();
    let store = Keys::open(&keys.prefix);
    assert!(!store.evicts() && store.archive().is_some() && store.journal().is_some());
    check_store(&store).unwrap();
    check_store_threads(&store).unwrap();
    assert_eq!(keys.all(), [keys.key("format")]);
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn two_processes_lose_nothing() {
    processes::two_processes_lose_nothing::<Keys>();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn killed_writers_leave_whole_turns() {
    processes::killed_writers_leave_whole_turns::<Keys>();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn survives_restarts() {
    let keys = Keys::create();
    let memory = keys.memory_with(|store| store.timeout(Duration::from_secs(3)));
    server::survives_restarts("redis", &memory);
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn the_timeout_holds_while_the_server_is_frozen() {
    let keys = Keys::create();
    server::survives_freezing("redis", |connections, timeout| {
        keys.memory_with(|store| store.max_connections(connections).timeout(timeout))
    });
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn opens_version_1() {
    let _keys = version_1();
    let store = bespeak_redis::RedisStore::connect(crate::keys::url()).unwrap();
    fixture::check(&bespeak::memory::Memory::new(store));
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_newer_format_is_refused_and_left_alone() {
    let keys = version_1();
    let memory = keys.memory();
    run(&["SET", "bespeak:format", "2"]);
    let error = error_text(builder("bespeak").connect());
    assert_snapshot!(error, @"Store: Redis at SERVER: the keys have format version 2, and this bespeak-redis reads version 1");
    assert_eq!(error_text(memory.seed("ada", &exchange("Hi"))), error);
    assert_eq!(error_text(memory.clear("ada")), error);
    assert_eq!(error_text(memory.messages("ada")), error);

    run(&["SET", "bespeak:format", "1"]);
    fixture::check(&memory);
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn damaged_turns_are_errors() {
    let keys = version_1();
    let errors = ["\x01\x02", "\x02"].map(|turn| {
        run(&["LSET", "bespeak:turns:ada", "0", turn]);
        error_text(keys.memory().messages("ada"))
    });
    assert_snapshot!(errors.join("\n"), @r"
    Store: Redis at SERVER: item 0 of the conversation cannot be read: a stored turn is damaged
    Store: Redis at SERVER: item 0 of the conversation cannot be read: a stored turn has format version 2, which needs a newer bespeak
    ");
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_foreign_key_is_an_error_that_changes_nothing() {
    let keys = Keys::create();
    let key = keys.key("turns:ada");
    run(&["SET", &key, "mine"]);
    let error = error_text(keys.memory().seed("ada", &exchange("Hi")));
    assert_snapshot!(error, @"Store: Redis at SERVER: a key with the prefix holds a string in place of a list");
    assert_eq!(error_text(keys.memory().clear("ada")), error);
    assert_eq!(command::<String>(&["GET", &key]), "mine");
    assert_eq!(keys.all(), [key]);
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_full_server_stores_nothing_and_can_still_be_read_and_cleared() {
    let keys = Keys::create();
    let memory = keys.memory();
    memory.seed("ada", &exchange("one")).unwrap();
    run(&["CONFIG", "SET", "maxmemory", "1"]);
    let appended = memory.seed("ada", &exchange("two"));
    let (read, cleared) = (memory.messages("ada"), memory.clear("ada"));
    run(&["CONFIG", "SET", "maxmemory", "0"]);
    assert!(error_text(appended).contains("maxmemory"));
    assert_eq!(read.unwrap(), exchange("one"));
    cleared.unwrap();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_late_answer_is_not_taken_for_the_next() {
    let keys = Keys::create();
    let memory = keys.memory_with(|store| store.max_connections(1).timeout(Duration::from_secs(1)));
    memory.seed("ada", &exchange("one")).unwrap();
    run(&["CLIENT", "PAUSE", "60000", "WRITE"]);
    let appended = memory.seed("bob", &exchange("two"));
    run(&["CLIENT", "UNPAUSE"]);
    assert_snapshot!(error_text(appended), @"Store: Redis at SERVER: no answer within the `timeout` of 1s");
    assert_eq!(memory.messages("ada").unwrap(), exchange("one"));
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_server_that_may_lose_turns_makes_the_store_say_so() {
    for (setting, risky, safe) in [
        ("appendfsync", "everysec", "always"),
        ("maxmemory-policy", "allkeys-lru", "noeviction"),
    ] {
        run(&["CONFIG", "SET", setting, risky]);
        let store = builder("unused").connect();
        run(&["CONFIG", "SET", setting, safe]);
        assert!(store.unwrap().evicts(), "{setting} {risky}");
    }
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_user_who_may_touch_only_the_prefix_can_use_it() {
    let keys = Keys::create();
    let (user, pattern) = (&keys.prefix, format!("~{}", keys.key("*")));
    run(&[
        "ACL", "SETUSER", user, "on", ">secret", &pattern, "+@all", "-@admin",
    ]);
    let url = crate::keys::url().replace(":open-sesame", &format!("{user}:secret"));
    let store = bespeak_redis::RedisStore::builder(url).prefix(user);
    let store = store.connect().unwrap();
    check_store(&store).unwrap();
    assert!(store.evicts(), "it cannot know the server's settings");
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn keeps_summaries() {
    store_tests::summaries::survive_reopening_and_go_with_clear::<Keys>();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn of_two_processes_one_resumes_each_turn() {
    store_tests::pausing::of_two_processes_one_resumes_each_turn::<Keys>();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn a_killed_process_never_repeats_a_finished_tool() {
    store_tests::pausing::a_killed_process_never_repeats_a_finished_tool::<Keys>();
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn opens_version_1_of_paused_turns() {
    let keys = replay(include_bytes!("../fixtures/paused-v1.resp"));
    store_tests::paused_fixture::check(&keys.memory());
}
