//! Our pool when the server stops answering, and PgBouncer's in front of the server.

use bespeak::memory::Memory;
use bespeak::testing::{check_store, check_store_threads};
use bespeak_postgres::{Pool, PostgresStore};
use store_tests::{Place, exchange, server};

use crate::Database;

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn the_timeout_holds_while_the_server_is_frozen() {
    let database = Database::create();
    server::survives_freezing("postgres", |connections, timeout| {
        let pool = Pool::builder(database.address()).max_connections(connections);
        Memory::new(PostgresStore::open(&pool.timeout(timeout).connect().unwrap()).unwrap())
    });
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn each_search_path_holds_through_pgbouncer() {
    let Ok(address) = std::env::var("BESPEAK_PGBOUNCER_URL") else {
        // `tests/live/databases` has said that it found no PgBouncer.
        return;
    };
    let database = Database::holding(r#"CREATE SCHEMA chat; CREATE SCHEMA "Ada's""#);
    let open =
        |query| PostgresStore::connect(format!("{address}/{}{query}", database.name)).unwrap();
    let chat = open("?options=-csearch_path%3Dchat");
    check_store(&chat).unwrap();
    check_store_threads(&chat).unwrap();

    let quoted =
        open("?sslmode=disable&options=-c%20search_path%3D%22Ada's%22&application_name=desk");
    let memories = [chat, quoted, open("")].map(Memory::new);
    for (memory, text) in memories.iter().zip(["one", "two", "three"]) {
        memory.seed("ada", &exchange(text)).unwrap();
    }
    let questions = ["chat", r#""Ada's""#, "public"].map(|schema| {
        database.sql(&format!(
            "SELECT text FROM {schema}.bespeak_messages WHERE role = 'user'"
        ))
    });
    assert_eq!(questions, ["one", "two", "three"]);
}
