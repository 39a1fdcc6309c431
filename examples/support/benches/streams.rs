//! Many streams at once from a slow model: what each costs the server, and how long other requests take.
//!
//! `cargo bench -p support` measures. `cargo test` runs a short form, which checks that all the streams
//! are open at once and that each gets its own whole answer. It reads `/proc`, so it needs Linux.

#[path = "../tests/it/provider.rs"]
mod provider;
#[path = "../tests/it/server.rs"]
#[expect(dead_code, reason = "the tests use more of it")]
mod server;

use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::Value;

use crate::provider::{Provider, Request};
use crate::server::Server;

const BETWEEN_WORDS: Duration = Duration::from_millis(200);
const BETWEEN_PROBES: Duration = Duration::from_millis(10);

/// One path that only the runtime serves, and one that needs a blocking thread and SQLite.
const OTHER_PATHS: [&str; 2] = ["/health", "/chats/somebody"];

fn main() {
    if !cfg!(target_os = "linux") {
        return eprintln!("SKIPPED: the benchmark of streams needs Linux");
    }
    let is_measuring = env::args().any(|argument| argument == "--bench");
    // Each stream is two open files in each process, which is more than many shells allow for 1,000.
    let streams = if is_measuring || env::var_os("CI").is_some() {
        1000
    } else {
        100
    };
    let words = if is_measuring { 100 } else { 2 };

    let (provider, folder) = (Provider::start(), tempfile::tempdir().unwrap());
    let server = Server::start(&provider, folder.path());
    let idle_latencies = latencies(&server, BETWEEN_WORDS * words);
    let idle = Resources::of(&server);

    let (mut readers, mut requests) = (Vec::new(), Vec::new());
    for number in 0..streams {
        let events = server.chat(&format!("customer-{number}"), "Tell me a story.");
        readers.push(thread::spawn(|| events.collect::<Vec<Value>>()));
        requests.push(provider.request());
    }

    let (start, opened) = (Instant::now(), Resources::of(&server));
    let busy_latencies = thread::scope(|scope| {
        scope.spawn(|| write_slowly(&requests, words));
        latencies(&server, BETWEEN_WORDS * words)
    });
    let (elapsed, busy) = (start.elapsed(), Resources::of(&server));

    for (number, request) in requests.into_iter().enumerate() {
        request.finish(&number.to_string());
    }
    for (number, reader) in readers.into_iter().enumerate() {
        let events = reader.join().unwrap();
        let answer = format!("{}{number}", "word ".repeat(words as usize));
        assert_eq!(events.len(), words as usize + 2);
        assert_eq!(events.last().unwrap()["text"], answer);
    }

    let each = |idle: f64, busy: f64| (busy - idle) / f64::from(streams);
    println!("{streams} streams of {words} words were open at once, and all ended");
    println!("threads: {} idle, {} busy", idle.threads, busy.threads);
    println!(
        "resident KiB: {} idle, {} busy",
        idle.resident_kib, busy.resident_kib
    );
    println!(
        "resident KiB for each stream: {:.0}",
        each(idle.resident_kib, busy.resident_kib)
    );
    let cores = (busy.cpu_seconds - opened.cpu_seconds) / elapsed.as_secs_f64();
    println!("cores in use: {cores:.2}");
    for (index, path) in OTHER_PATHS.iter().enumerate() {
        println!("{path} idle: {}", summary(&idle_latencies[index]));
        println!("{path} busy: {}", summary(&busy_latencies[index]));
    }
}

/// The streams take turns, since those of real users are not in step.
fn write_slowly(requests: &[Request], words: u32) {
    let mut due = Instant::now();
    for request in (0..words).flat_map(|_| requests) {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        request.write("word ");
        due += BETWEEN_WORDS / requests.len() as u32;
    }
}

/// For each of the other paths, how long its requests took, from the shortest.
fn latencies(server: &Server, duration: Duration) -> [Vec<Duration>; 2] {
    let (start, mut times) = (Instant::now(), [Vec::new(), Vec::new()]);
    while start.elapsed() < duration {
        for (path, times) in OTHER_PATHS.iter().zip(&mut times) {
            let asked = Instant::now();
            server.get(path);
            times.push(asked.elapsed());
        }
        thread::sleep(BETWEEN_PROBES);
    }
    times.iter_mut().for_each(|times| times.sort());
    times
}

fn summary(times: &[Duration]) -> String {
    let percentile = |percent: usize| times[(times.len() - 1) * percent / 100];
    let [median, p99, longest] = [50, 99, 100].map(percentile);
    format!(
        "median {median:.2?}, p99 {p99:.2?}, longest {longest:.2?} of {}",
        times.len()
    )
}

/// What the server's process holds and has used.
struct Resources {
    threads: f64,
    resident_kib: f64,
    cpu_seconds: f64,
}

impl Resources {
    fn of(server: &Server) -> Self {
        const TICKS_PER_SECOND: f64 = 100.0;
        let read =
            |file| fs::read_to_string(format!("/proc/{}/{file}", server.process.id())).unwrap();
        let word = |text: &str, index| -> f64 {
            text.split_whitespace().nth(index).unwrap().parse().unwrap()
        };
        let (status, stat) = (read("status"), read("stat"));
        let field = |name| word(status.split_once(name).unwrap().1, 0);
        let (user_ticks, system_ticks) = (word(&stat, 13), word(&stat, 14));
        Self {
            threads: field("Threads:"),
            resident_kib: field("VmRSS:"),
            cpu_seconds: (user_ticks + system_ticks) / TICKS_PER_SECOND,
        }
    }
}
