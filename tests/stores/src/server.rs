//! The servers that `tests/live/databases` runs.

use std::fmt::Debug;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use bespeak::ErrorKind;
use bespeak::memory::Memory;

use crate::exchange;

/// One of the variables that the script sets.
pub fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run tests/live/databases"))
}

/// One of the PEM files that the script made.
pub fn pem(name: &str) -> Vec<u8> {
    fs::read(Path::new(&variable("BESPEAK_DATABASES")).join(name)).unwrap()
}

/// The error's kind and text, without the server's port. It must not hold the password `…sesame`.
pub fn error_text<T: Debug>(outcome: bespeak::Result<T>) -> String {
    let error = outcome.unwrap_err();
    assert!(!format!("{error:?}").contains("sesame"), "{error:?}");
    let text = format!("{:?}: {error}", error.kind());
    let words = text.split(' ').map(|word| match word.split_once(':') {
        Some(("localhost" | "127.0.0.1", _)) => "SERVER:",
        _ => word,
    });
    words.collect::<Vec<_>>().join(" ")
}

/// A loopback port that takes connections and never answers, while the listener lives.
pub fn silent_port() -> (TcpListener, u16) {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// Crashes and restarts `server` under `memory`, which should have a short timeout.
pub fn survives_restarts(server: &str, memory: &Memory) {
    // Threads fill the pool, so that the restart leaves several dead connections in it.
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..5).for_each(|_| memory.seed("ada", &exchange("a")).unwrap()));
        }
    });
    control("crash", server);
    control("start", server);
    memory.seed("ada", &exchange("after a restart")).unwrap();

    control("crash", server);
    let while_down = memory.seed("ada", &exchange("never stored"));
    control("start", server);
    let error = while_down.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Store);
    assert!(error.to_string().contains("refused"), "{error}");
    memory.seed("ada", &exchange("after an outage")).unwrap();

    let mut texts = vec!["a"; 20];
    texts.extend(["after a restart", "after an outage"]);
    let expected: Vec<_> = texts.into_iter().flat_map(exchange).collect();
    assert_eq!(memory.all_messages("ada").unwrap(), expected);
}

/// Freezes `server` under a memory with many idle connections. `open` makes that memory, from the
/// size of its pool and its timeout.
pub fn survives_freezing(server: &str, open: impl Fn(u16, Duration) -> Memory) {
    const CONNECTIONS: u16 = 30;
    // Longer than the wait for one idle connection, so that a call goes on to another.
    let timeout = Duration::from_secs(3);
    let memory = &open(CONNECTIONS, timeout);
    // On a busy machine some of these may time out. They only have to fill the pool.
    thread::scope(|scope| {
        for id in 0..CONNECTIONS {
            scope.spawn(move || (0..20).for_each(|_| drop(memory.seed(id, &exchange("a")))));
        }
    });
    control("freeze", server);
    let failures = [(); 2].map(|()| {
        let started = Instant::now();
        (
            memory.seed("ada", &exchange("never stored")),
            started.elapsed(),
        )
    });
    control("thaw", server);
    for (outcome, waited) in failures {
        let error = error_text(outcome);
        assert!(error.contains("within the `timeout` of 3s"), "{error}");
        assert!(waited < 2 * timeout, "waited {waited:?}");
    }
    let after = exchange("after a freeze");
    memory.seed("ada", &after).unwrap();
    assert_eq!(memory.all_messages("ada").unwrap(), after);
}

fn control(action: &str, server: &str) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../live/databases");
    let status = Command::new(script).args([action, server]).status();
    assert!(status.unwrap().success(), "could not {action} {server}");
}
