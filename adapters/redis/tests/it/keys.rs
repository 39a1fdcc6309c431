use bespeak_redis::{RedisStore, RedisStoreBuilder};
use redis::{Connection, FromRedisValue};
use store_tests::{Place, server, unique_name};

/// The keys under a prefix of their own.
pub(crate) struct Keys {
    pub(crate) prefix: String,
}

impl Keys {
    pub(crate) fn all(&self) -> Vec<String> {
        command(&["KEYS", &format!("{}:*", self.prefix)])
    }
}

impl Place for Keys {
    type Store = RedisStore;

    fn create() -> Self {
        Self {
            prefix: unique_name(),
        }
    }

    fn address(&self) -> String {
        self.prefix.clone()
    }

    fn open(prefix: &str) -> RedisStore {
        builder(prefix).connect().unwrap()
    }
}

impl Drop for Keys {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.all().iter().for_each(|key| command(&["DEL", key]))
        }
    }
}

pub(crate) fn url() -> String {
    server::variable("BESPEAK_REDIS_URL")
}

pub(crate) fn builder(prefix: &str) -> RedisStoreBuilder {
    RedisStore::builder(url()).prefix(prefix)
}

pub(crate) fn connection() -> Connection {
    redis::Client::open(url())
        .unwrap()
        .get_connection()
        .unwrap()
}

pub(crate) fn command<T: FromRedisValue>(words: &[&str]) -> T {
    redis::Cmd::new()
        .arg(words)
        .query(&mut connection())
        .unwrap()
}
