//! Deadlines, by a clock that ticks whenever it is read.

use std::cell::Cell;
use std::time::Duration;

use bespeak_embedded::{Http, Timed, Wire};
use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write, WriteReady};
use insta::assert_snapshot;

use super::script::Script;
use super::{ask, failure, ok};

/// It starts just before it wraps.
fn ticking() -> impl Fn() -> u32 {
    let now = Cell::new(u32::MAX - 20);
    move || now.replace(now.get().wrapping_add(1))
}

/// Is ready only every so many polls.
struct Slow {
    script: Script,
    polls: u32,
    read_every: u32,
    write_every: u32,
}

impl Slow {
    fn poll(&mut self, every: u32) -> Result<bool, ErrorKind> {
        self.polls += 1;
        Ok(self.polls.is_multiple_of(every))
    }
}

impl ErrorType for Slow {
    type Error = ErrorKind;
}

impl ReadReady for Slow {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        self.poll(self.read_every)
    }
}

impl WriteReady for Slow {
    fn write_ready(&mut self) -> Result<bool, ErrorKind> {
        self.poll(self.write_every)
    }
}

impl Read for Slow {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ErrorKind> {
        self.script.read(&mut buffer[..1])
    }
}

impl Write for Slow {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        self.script.write(bytes)
    }

    fn flush(&mut self) -> Result<(), ErrorKind> {
        self.script.flush()
    }
}

#[test]
fn silence_is_limited_for_each_byte_and_in_both_directions() {
    let http = |read_every, write_every| {
        let slow = Slow {
            script: Script::answering([ok("Hello")]),
            polls: 0,
            read_every,
            write_every,
        };
        let timed = Timed::new(slow, ticking()).with_silence(Duration::from_millis(50));
        Http::new(Wire::new(timed))
    };
    assert_eq!(ask(&http(50, 50)).unwrap(), "Hello");
    assert_snapshot!(failure(&http(51, 1)), @"Timeout: the connection failed: the silence limit was reached");
    assert_eq!(failure(&http(1, 51)), failure(&http(51, 1)));
}

#[test]
fn a_deadline_stops_a_trickle_and_starts_afresh_for_each_request() {
    let script = Script::answering([ok("Slow"), ok("Quick")]);
    let limit = Duration::from_millis(50);
    let http = Http::new(script.clone()).with_deadline(limit, ticking());
    script.state().step = 1;
    assert_snapshot!(failure(&http), @"Timeout: the request's deadline has passed");
    script.state().step = 4;
    assert_eq!(ask(&http).unwrap(), "Quick");
}

#[test]
fn skipping_an_overdue_response_takes_nothing_from_the_next_deadline() {
    let script = Script::answering([ok(&"Slow".repeat(200)), ok("Quick")]);
    script.state().step = 4;
    let http = Http::new(Wire::new(script)).with_deadline(Duration::from_millis(50), ticking());
    ask(&http).unwrap_err();
    assert_eq!(ask(&http).unwrap(), "Quick");
}
