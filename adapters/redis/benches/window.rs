//! Loading a window must not slow down as its conversation grows.

#[path = "../tests/it/keys.rs"]
mod keys;

const REPEAT: &str = "
    local turn = redis.call('LINDEX', KEYS[1], 0)
    for _ = 2, tonumber(ARGV[1]) do redis.call('RPUSH', KEYS[1], turn) end";

fn main() {
    store_tests::bench::window(|keys: &keys::Keys, turns| {
        let list = format!("{}:turns:ada", keys.prefix);
        keys::command::<()>(&["EVAL", REPEAT, "1", &list, &turns.to_string()]);
    });
}
