//! What a newcomer gets wrong. `error_text` also checks that no error holds the password.

use std::time::Duration;

use bespeak_postgres::{Pool, PostgresStore};
use insta::assert_snapshot;
use store_tests::Place;
use store_tests::server::{error_text, silent_port};

use crate::Database;

#[test]
fn bad_urls() {
    let errors = [
        "",
        "redis://:sesame@localhost",
        "postgres://ada:open@sesame@localhost/desk",
        "postgres://ada:sesame@localhost:port/desk",
        "postgres://ada:sesame@localhost/desk?sslmode=maybe",
        "postgres://ada:sesame@localhost/desk?sslrootcert=ca.pem",
        "postgres://ada:sesame@localhost/desk?sslkey=key.pem",
        "host=localhost password=open sesame=1",
    ]
    .map(|url| error_text(Pool::connect(url)));
    assert_snapshot!(errors.join("\n"), @r"
    Config: the PostgreSQL URL is not valid: it names no host
    Config: the PostgreSQL URL is not valid: it should look like postgres://user:password@host:5432/database
    Config: the PostgreSQL URL is not valid: write an `@` in the user or the password as `%40`
    Config: the PostgreSQL URL is not valid: invalid value for option `port`
    Config: the PostgreSQL URL is not valid: invalid value for option `sslmode`
    Config: the PostgreSQL URL is not valid: give `sslrootcert` to `PoolBuilder::root_certificates`
    Config: the PostgreSQL URL is not valid: give `sslcert` and `sslkey` to `PoolBuilder::client_certificate`
    Config: the PostgreSQL URL is not valid: it has an unknown option
    ");
}

#[test]
fn servers_that_are_silent_or_absent() {
    let (listener, port) = silent_port();
    let builder = || Pool::builder(format!("postgres://ada:sesame@127.0.0.1:{port}/desk"));
    assert!(!format!("{:?}", builder()).contains("sesame"));
    assert_snapshot!(error_text(builder().max_connections(0).connect()), @"Config: `max_connections` and `timeout` must be more than zero");
    assert_snapshot!(error_text(builder().timeout(Duration::from_millis(50)).connect()), @"Store: PostgreSQL at SERVER: no answer within the `timeout` of 50ms");
    drop(listener);
    assert!(error_text(builder().connect()).contains("refused"));
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn refusals_by_the_server() {
    let database = Database::with_options("ENCODING LATIN1");
    let url = database.address();
    let errors = [
        url.replace("open-", "shut-"),
        url.replace(&database.name, "absent"),
        url,
    ];
    let errors = errors.map(|url| error_text(Pool::connect(url)));
    assert_snapshot!(errors.join("\n"), @r#"
    Store: PostgreSQL at SERVER: password authentication failed for user "bespeak"
    Store: PostgreSQL at SERVER: database "absent" does not exist
    Store: PostgreSQL at SERVER: the database's encoding is LATIN1, and must be UTF8
    "#);
}

#[test]
#[ignore = "needs PostgreSQL; run tests/live/databases"]
fn one_connection_serves_many_threads() {
    let database = Database::create();
    let builder = Pool::builder(database.address()).max_connections(1);
    let pool = builder.timeout(Duration::MAX).connect().unwrap();
    let store = PostgresStore::open(&pool).unwrap();
    bespeak::testing::check_store_threads(&store).unwrap();
    let count = "SELECT count(*) FROM pg_stat_activity
                 WHERE application_name = 'bespeak' AND datname = current_database()";
    assert_eq!(database.sql(count), "1");
    assert!(!format!("{pool:?} {store:?}").contains("sesame"));

    drop((pool, store));
    assert!((0..1000).any(|_| database.sql(count) == "0"));
    let abandoned =
        "SELECT sessions_abandoned FROM pg_stat_database WHERE datname = current_database()";
    assert_eq!(database.sql(abandoned), "0");
}
