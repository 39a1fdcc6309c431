//! Writers in other processes.
//!
//! A writer is the calling test, run again with its orders in the environment. So each function
//! here must be all that its test does.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Lines, Read};
use std::process::{self, Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, io, thread};

use bespeak::memory::Memory;
use bespeak::message::{Message, ToolCall};

use crate::Place;

const CONVERSATION: &str = "shared";
const THREADS: usize = 8;

/// Two processes of eight threads create one store at once, and append to one conversation.
pub fn two_processes_lose_nothing<P: Place>() {
    const TURNS: usize = 25;
    obey_orders::<P>(TURNS);
    let place = P::create();
    let mut writers = ["left", "right"].map(|name| Writer::spawn(name, &place));
    writers.iter_mut().for_each(Writer::start);
    for mut writer in writers {
        assert_eq!(writer.acknowledgements().count(), THREADS * TURNS);
        assert!(writer.child.wait().unwrap().success());
    }
    let counts = count_whole_turns(&place.memory());
    assert_eq!(
        counts.into_values().collect::<Vec<_>>(),
        [TURNS; 2 * THREADS]
    );
}

/// A process that appends from eight threads gets SIGKILL, at 50 random moments.
pub fn killed_writers_leave_whole_turns<P: Place>() {
    obey_orders::<P>(usize::MAX);
    let place = P::create();
    let mut random = fastrand::Rng::with_seed(50);
    for round in 0..50 {
        let mut writer = Writer::spawn(&format!("round{round}"), &place);
        writer.start();
        // Some writers die while they open the store, and the first of them while it creates it.
        let awaited = if round % 10 == 0 {
            0
        } else {
            random.usize(1..10)
        };
        let mut acknowledged: Vec<_> = writer.acknowledgements().take(awaited).collect();
        assert_eq!(acknowledged.len(), awaited, "the writer failed");
        thread::sleep(Duration::from_micros(random.u64(..10_000)));
        writer.child.kill().unwrap();
        acknowledged.extend(writer.acknowledgements());
        let status = writer.child.wait().unwrap();
        assert!(!cfg!(unix) || status.code().is_none(), "the writer failed");

        let memory = place.memory();
        let counts = count_whole_turns(&memory);
        for (author, number) in acknowledged {
            let stored = counts.get(&author).copied().unwrap_or(0);
            assert!(number < stored, "turn {number} of {author} is lost");
        }
        // Reading everything after each death would take quadratic time.
        if round % 5 == 4 {
            memory.clear(CONVERSATION).unwrap();
        }
    }
}

/// A turn of several rows and pages, which would still be valid without its tool round.
fn turn(author: &str, number: usize) -> [Message; 4] {
    let label = format!("{author} {number}");
    let call = ToolCall::new(&label, "find", "{}");
    [
        Message::user(&label),
        Message::assistant("").with_tool_call(call),
        Message::tool_success(call, label.repeat(1 + number % 3 * 300)),
        Message::assistant(&label),
    ]
}

/// How many turns each author has, after checking that they are whole, in order and without gaps.
fn count_whole_turns(memory: &Memory) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    for stored in memory.all_messages(CONVERSATION).unwrap().chunks(4) {
        let (author, _) = stored[0].text().split_once(' ').unwrap();
        let count = counts.entry(author.to_owned()).or_default();
        assert_eq!(stored, turn(author, *count));
        *count += 1;
    }
    counts
}

/// In a writer, appends `turns` from each thread and exits. Elsewhere it does nothing.
fn obey_orders<P: Place>(turns: usize) {
    let Some((name, address)) = orders() else {
        return;
    };
    let memory = Memory::new(P::open(&address));
    let write = |author: String| {
        for number in 0..turns {
            if let Err(error) = memory.seed(CONVERSATION, &turn(&author, number)) {
                eprintln!("{author} could not append: {error:?}");
                process::exit(1);
            }
            println!("stored {author} {number}");
        }
    };
    thread::scope(|scope| {
        for thread in 0..THREADS {
            let author = format!("{name}-{thread}");
            scope.spawn(move || write(author));
        }
    });
    process::exit(0);
}

/// In a writer, waits to be started, and gives its name and the store's address.
pub(crate) fn orders() -> Option<(String, String)> {
    let orders = (
        env::var("WRITER_NAME").ok()?,
        env::var("WRITER_ADDRESS").ok()?,
    );
    println!("\nready");
    io::stdin().read_to_end(&mut Vec::new()).unwrap();
    Some(orders)
}

pub(crate) struct Writer {
    pub(crate) child: Child,
    output: Lines<BufReader<ChildStdout>>,
}

impl Writer {
    pub(crate) fn spawn(name: &str, place: &impl Place) -> Self {
        let mut child = Command::new(env::current_exe().unwrap())
            .arg(
                thread::current()
                    .name()
                    .expect("a test's thread has its name"),
            )
            .args(["--exact", "--include-ignored", "--nocapture"])
            .env("WRITER_NAME", name)
            .env("WRITER_ADDRESS", place.address())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
        let is_ready = output.any(|line| line.unwrap() == "ready");
        let writer = Self { child, output };
        assert!(is_ready, "the writer did not start");
        writer
    }

    pub(crate) fn start(&mut self) {
        drop(self.child.stdin.take());
    }

    /// The author and number of each turn whose append has returned.
    pub(crate) fn acknowledgements(&mut self) -> impl Iterator<Item = (String, usize)> {
        self.output.by_ref().filter_map(|line| {
            let line = line.unwrap();
            let (author, number) = line.strip_prefix("stored ")?.split_once(' ')?;
            Some((author.to_owned(), number.parse().ok()?))
        })
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        // A failed test must leave no writer behind.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
