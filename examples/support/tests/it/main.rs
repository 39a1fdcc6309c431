//! The server as a process of its own, with a client on one side and a mock provider on the other.

mod chats;
mod provider;
mod refunds;
mod server;

use std::thread::sleep;
use std::time::{Duration, Instant};

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        sleep(Duration::from_millis(10));
    }
}
