//! What every client does, and the meter that it reports with.
//!
//! A client is run as `CLIENT PORT turn|stream REPEATS [count] [mt]`.

// No client needs all of it.
#![allow(dead_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

pub const MODEL: &str = "gpt-4o-mini";
pub const SYSTEM: &str = "You are a helpful travel assistant. Answer briefly, use the tools when you need facts, and never invent prices or timetables.";
pub const USER: &str = "What is the weather like in Paris today?";
pub const ANSWER: &str = "It is 18 degrees and sunny in Paris today, so a light jacket will be enough for the afternoon.";
pub const CHUNKS: usize = 10_000;

/// The name, description and parameters of each tool.
pub const TOOLS: [(&str, &str, &str); 3] = [
    (
        "get_weather",
        "Get the current weather for a city",
        r#"{"type":"object","properties":{"city":{"type":"string","description":"City name"},"unit":{"type":"string","description":"celsius or fahrenheit"}},"required":["city","unit"]}"#,
    ),
    (
        "search_hotels",
        "Search hotels in a city",
        r#"{"type":"object","properties":{"city":{"type":"string","description":"City name"},"nights":{"type":"integer","description":"Number of nights"}},"required":["city","nights"]}"#,
    ),
    (
        "convert_currency",
        "Convert an amount to a currency",
        r#"{"type":"object","properties":{"amount":{"type":"number","description":"Amount in euros"},"to":{"type":"string","description":"Currency code"}},"required":["amount","to"]}"#,
    ),
];

/// 20 messages of about 170 bytes, each with whether it is the user's.
pub fn history() -> Vec<(bool, String)> {
    let text = "we talked about the \"spring\" trip, the trains between the cities, the hotels \
                near the station,\nand which museums are worth a visit when it rains all day.";
    let message = |index| (index % 2 == 0, format!("Message {index}: {text}"));
    (0..20).map(message).collect()
}

static TOOL_RUNS: AtomicU64 = AtomicU64::new(0);

pub fn weather(city: &str, unit: &str) -> String {
    TOOL_RUNS.fetch_add(1, Relaxed);
    format!("18 {unit}, sunny in {city}")
}

pub struct Args {
    pub base: String,
    pub stream: bool,
    pub repeats: usize,
    pub counts_allocations: bool,
    /// For the clients that have an async runtime.
    pub is_multi_threaded: bool,
}

pub fn args() -> Args {
    let words: Vec<String> = std::env::args().collect();
    // Only a port is taken, so the host is always loopback.
    let port: u16 = words[1].parse().unwrap();
    Args {
        base: format!("http://127.0.0.1:{port}/v1"),
        stream: words[2] == "stream",
        repeats: words[3].parse().unwrap(),
        counts_allocations: words.iter().any(|word| word == "count"),
        is_multi_threaded: words.iter().any(|word| word == "mt"),
    }
}

impl Args {
    /// How many repeats come before the meter starts.
    pub fn warm(&self) -> usize {
        if self.stream { 1 } else { 50 }
    }
}

pub struct Meter {
    cpu: Cpu,
    start: Instant,
}

impl Meter {
    pub fn start(args: &Args) -> Self {
        TOOL_RUNS.store(0, Relaxed);
        IS_COUNTING.store(args.counts_allocations, Relaxed);
        Self {
            cpu: Cpu::now(),
            start: Instant::now(),
        }
    }

    /// Prints the cost of one turn, or of one chunk, as a JSON object.
    pub fn report(self, args: &Args) {
        let cpu = Cpu::now();
        IS_COUNTING.store(false, Relaxed);
        if !args.stream {
            assert_eq!(TOOL_RUNS.load(Relaxed), args.repeats as u64);
        }
        let units = (args.repeats * if args.stream { CHUNKS } else { 1 }) as f64;
        let user = (cpu.user_us - self.cpu.user_us) / units;
        let system = (cpu.system_us - self.cpu.system_us) / units;
        println!(
            r#"{{"cpu_us":{:.3},"user_us":{user:.3},"sys_us":{system:.3},"wall_us":{:.3},"allocs":{:.2},"bytes":{:.0},"rss_kb":{}}}"#,
            user + system,
            self.start.elapsed().as_secs_f64() * 1e6 / units,
            ALLOCATIONS.load(Relaxed) as f64 / units,
            ALLOCATED_BYTES.load(Relaxed) as f64 / units,
            peak_memory_kb(),
        );
    }
}

struct Cpu {
    user_us: f64,
    system_us: f64,
}

unsafe extern "C" {
    fn getrusage(who: i32, usage: *mut [i64; 18]) -> i32;
}

impl Cpu {
    /// `tests/bench/instructions` counts what runs between the two calls of `getrusage`.
    fn now() -> Self {
        let mut usage = [0; 18];
        // SAFETY: on 64-bit Linux an `rusage` is 18 such numbers, and opens with the two times.
        unsafe { getrusage(0, &mut usage) };
        Self {
            user_us: usage[0] as f64 * 1e6 + usage[1] as f64,
            system_us: usage[2] as f64 * 1e6 + usage[3] as f64,
        }
    }
}

fn peak_memory_kb() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM"));
    let number = line.and_then(|line| line.split_whitespace().nth(1));
    number.unwrap().parse().unwrap()
}

static IS_COUNTING: AtomicBool = AtomicBool::new(false);
static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
static ALLOCATED_BYTES: AtomicU64 = AtomicU64::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[inline]
fn count(bytes: usize) {
    if IS_COUNTING.load(Relaxed) {
        ALLOCATIONS.fetch_add(1, Relaxed);
        ALLOCATED_BYTES.fetch_add(bytes as u64, Relaxed);
    }
}

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size());
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(size);
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}
