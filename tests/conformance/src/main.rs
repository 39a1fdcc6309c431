//! Reads one JSON question a line, and prints one answer a line.

mod decode;
mod service;

use std::io;

use bespeak::{Error, ErrorKind, Result};
use serde_json::{Value, json};

fn main() -> io::Result<()> {
    for line in io::stdin().lines() {
        match answer(&line?) {
            Ok(value) => println!("{}", json!({ "ok": value })),
            Err(error) => {
                let kind = snake_case(error.kind());
                println!("{}", json!({ "error": error.to_string(), "kind": kind }));
            }
        }
    }
    Ok(())
}

fn answer(line: &str) -> Result<Value> {
    let question: Value = serde_json::from_str(line).map_err(service::invalid)?;
    match question["op"].as_str() {
        Some("decode") => decode::answer(&question),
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
