//! bespeak-redis, against a real server.

mod connecting;
mod expiry;
mod keys;
mod store;
#[cfg(feature = "tls")]
mod tls;

use bespeak::memory::Memory;
use bespeak_redis::RedisStoreBuilder;
use keys::Keys;

impl Keys {
    fn key(&self, name: &str) -> String {
        format!("{}:{name}", self.prefix)
    }

    fn memory_with(&self, set: impl FnOnce(RedisStoreBuilder) -> RedisStoreBuilder) -> Memory {
        Memory::new(set(keys::builder(&self.prefix)).connect().unwrap())
    }
}

/// Runs a command for its effect.
fn run(words: &[&str]) {
    keys::command(words)
}
