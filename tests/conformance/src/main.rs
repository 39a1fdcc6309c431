//! Reads one JSON question a line, and prints one answer a line.
//!
//! With `--derived`, a schema for which a Rust type was declared is read as that type.

mod decode;
mod derived;
mod service;

use std::process::ExitCode;
use std::{env, io};

use bespeak::{Error, ErrorKind, Result};
use serde_json::{Value, json};

fn main() -> io::Result<ExitCode> {
    let wants_derived = env::args().any(|argument| argument == "--derived");
    let (mut asked, mut derived) = (0, 0);
    for line in io::stdin().lines() {
        let line = line?;
        let question = serde_json::from_str(&line).map_err(service::invalid);
        let answer = question.and_then(|question| {
            let typed = wants_derived.then(|| derived::answer(&question)).flatten();
            derived += usize::from(typed.is_some());
            typed.unwrap_or_else(|| answer(&question, &line))
        });
        asked += 1;
        match answer {
            Ok(value) => println!("{}", json!({ "ok": value })),
            Err(error) => {
                let kind = snake_case(error.kind());
                println!("{}", json!({ "error": error.to_string(), "kind": kind }));
            }
        }
    }
    if wants_derived {
        eprintln!("again, with {derived} of {asked} through derived types:");
        // Run-time schemas would otherwise pass in the name of types that were never declared.
        if derived * 2 < asked {
            eprintln!("that is too few; build with these cases in BESPEAK_CASES");
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn answer(question: &Value, line: &str) -> Result<Value> {
    match question["op"].as_str() {
        Some("decode") => decode::answer(question),
        Some("read") => service::read(line),
        Some("arguments") => service::arguments(line),
        Some("instruction") => service::instruction(line),
        Some("template") => service::template(line),
        _ => Err(Error::new(ErrorKind::Unsupported, "unknown op")),
    }
}

fn snake_case(kind: ErrorKind) -> String {
    let mut name = String::new();
    for letter in format!("{kind:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
