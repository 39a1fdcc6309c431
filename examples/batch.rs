//! Extracts an order from each line of standard input, several at once, and writes JSON lines in the
//! same order. A message that fails gets a line with its error, and makes the exit status 1.
//!
//! ```sh
//! BESPEAK_MODEL=ollama:qwen3.5 cargo run --example batch < messages.txt > orders.jsonl
//! ```

mod configured;

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::thread;

use bespeak::model::Usage;
use bespeak::{Describe, Event, Result, service};
use serde::{Deserialize, Serialize};
use serde_json::json;

const WORKERS: usize = 8;

#[derive(Deserialize, Serialize, Describe)]
struct Order {
    item: String,
    #[describe(min = 1)]
    quantity: u32,
    urgent: bool,
}

#[service]
trait Clerk {
    #[user("Find the order in this message: {{it}}")]
    #[parameters(temperature = 0.0)]
    fn extract(&self, message: &str) -> Result<Order>;
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    // A listener sees every reply, so this also counts the tokens of the messages that fail.
    let usage = Arc::new(Mutex::new(Usage::default()));
    let meter = usage.clone();
    let clerk = ClerkService::builder(configured::model()?)
        .listener(move |event| {
            if let Event::Response(response) = event {
                *meter.lock().unwrap() += response.usage();
            }
        })
        .build()?;

    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let input = String::from_utf8_lossy(&input);

    // Each message has a channel of its own, which keeps the results in order.
    let (senders, results): (Vec<_>, Vec<_>) = input.lines().map(|_| mpsc::channel()).unzip();
    let jobs = Mutex::new(input.lines().zip(senders));
    let next_job = || jobs.lock().unwrap().next();

    let failures = thread::scope(|scope| {
        for _ in 0..WORKERS {
            scope.spawn(|| {
                while let Some((message, sender)) = next_job() {
                    if sender.send(clerk.extract(message)).is_err() {
                        break;
                    }
                }
            });
        }
        write_in_order(results)
    })?;

    let (count, failed) = (input.lines().count(), failures.values().sum::<usize>());
    let usage = usage.lock().unwrap();
    eprintln!("{failed} of {count} messages failed: {failures:?}");
    eprintln!("{} tokens in, {} out", usage.input(), usage.output());
    Ok(ExitCode::from(u8::from(failed > 0)))
}

/// Writes each result as soon as those before it are written, and counts the failures by kind.
fn write_in_order(results: Vec<Receiver<Result<Order>>>) -> io::Result<BTreeMap<String, usize>> {
    let mut failures = BTreeMap::new();
    for (line, result) in (1..).zip(results) {
        let record = match result.recv().map_err(io::Error::other)? {
            Ok(order) => json!({ "line": line, "order": order }),
            Err(error) => {
                *failures.entry(format!("{:?}", error.kind())).or_default() += 1;
                json!({ "line": line, "error": error.to_string() })
            }
        };
        writeln!(io::stdout(), "{record}")?;
    }
    Ok(failures)
}
