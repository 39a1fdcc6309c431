//! A new project's first program: one tool-calling turn, against a server on loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use bespeak::{Result, service, tool};

#[service]
trait Calculator {
    fn ask(&self, question: &str) -> Result<u32>;
}

/// Doubles a number.
#[tool]
fn double(number: u32) -> u32 {
    number * 2
}

/// Calls the tool, and then repeats what it said.
fn answer(mut stream: &TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let mut len = 0;
    for line in reader.by_ref().lines() {
        match line?.to_lowercase().split_once(": ") {
            Some(("content-length", value)) => len = value.parse().map_err(io::Error::other)?,
            None if len > 0 => break,
            _ => {}
        }
    }
    let message = match io::read_to_string(reader.take(len))?.contains(r#""content":"42""#) {
        true => r#"{"content":"42"}"#,
        false => r#"{"tool_calls":[{"function":{"name":"double","arguments":"{\"number\":21}"}}]}"#,
    };
    let body = format!(r#"{{"choices":[{{"message":{message},"finish_reason":"stop"}}]}}"#);
    write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n{body}")
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let server = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/v1", server.local_addr()?);
    thread::spawn(move || server.incoming().try_for_each(|stream| answer(&stream?)));

    let model = bespeak_ureq::openai_compatible(&url, "any")?;
    let calculator = CalculatorService::builder(model)
        .tools(DoubleTool)
        .build()?;
    assert_eq!(calculator.ask("What is twice 21?")?, 42);
    Ok(())
}
