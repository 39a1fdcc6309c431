//! What a newcomer gets wrong. `error_text` also checks that no error holds the password.

use std::time::Duration;

use bespeak_redis::RedisStore;
use insta::assert_snapshot;
use store_tests::server::{error_text, silent_port};

use crate::keys::url;

#[test]
fn bad_settings() {
    let (_listener, port) = silent_port();
    let builder = || RedisStore::builder(format!("redis://:sesame@127.0.0.1:{port}"));
    assert!(!format!("{:?}", builder()).contains("sesame"));
    let errors = [
        RedisStore::builder("postgres://ada:sesame@localhost"),
        RedisStore::builder("redis://:sesame@localhost/first"),
        RedisStore::builder("redis://localhost:1#sesame@localhost"),
        builder().max_connections(0),
        builder().expiry(Duration::ZERO),
        builder().timeout(Duration::from_millis(50)),
    ]
    .map(|builder| error_text(builder.connect()));
    assert_snapshot!(errors.join("\n"), @r"
    Config: the Redis store is set up wrongly: the URL should look like redis://user:password@host:6379/0
    Config: the Redis store is set up wrongly: the URL should look like redis://user:password@host:6379/0
    Config: the Redis store is set up wrongly: write `/`, `?` and `#` in a password as `%2F`, `%3F` and `%23`
    Config: the Redis store is set up wrongly: `max_connections` and `timeout` must be more than zero
    Config: the Redis store is set up wrongly: `expiry` must be at least a millisecond
    Store: Redis at SERVER: no answer within the `timeout` of 50ms
    ");
}

#[test]
fn an_absent_server() {
    let (_, port) = silent_port();
    let url = format!("redis://:sesame@127.0.0.1:{port}");
    assert!(error_text(RedisStore::connect(url)).contains("refused"));
}

#[test]
#[ignore = "needs Redis; run tests/live/databases"]
fn passwords() {
    let store = RedisStore::builder(url()).timeout(Duration::MAX).connect();
    assert!(!format!("{:?}", store.unwrap()).contains("sesame"));
    let urls = [
        url().replace("open-", "shut-"),
        url().replace(":open-sesame@", ""),
    ];
    let errors = urls.map(|url| error_text(RedisStore::connect(url)));
    assert_snapshot!(errors.join("\n"), @r"
    Store: Redis at SERVER: the user or the password is wrong
    Store: Redis at SERVER: NOAUTH Authentication required.
    ");
}
