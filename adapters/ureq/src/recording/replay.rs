use std::fs;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use bespeak::{Error, Result};
use bespeak_providers::transport::{Body, Exchange, Head, Transport};
use serde_json::Value;

use super::{Request, Secrets, file_error, format};
use crate::http::{Capture, body_of};

pub(crate) struct Replayer {
    path: PathBuf,
    unused: Mutex<Vec<(Request, Capture)>>,
}

impl Replayer {
    pub(crate) fn open(path: PathBuf) -> Result<Self> {
        let text = fs::read_to_string(&path).map_err(|error| file_error(&path, error))?;
        let exchanges = parse(&text).map_err(|problem| file_error(&path, problem))?;
        let unused = Mutex::new(exchanges);
        Ok(Self { path, unused })
    }

    fn take(&self, request: &Request) -> Result<Capture> {
        let mut unused = self.unused.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = unused.iter().position(|(known, _)| known == request) {
            return Ok(unused.remove(index).1);
        }
        let reason = match unused.iter().find(|(next, _)| next.path == request.path) {
            Some((next, _)) => difference(String::new(), &next.body, &request.body),
            None => format!("none to {} is left", request.path),
        };
        let problem = format_args!("no such request was recorded: {reason}");
        Err(file_error(&self.path, problem))
    }
}

impl Transport for Replayer {
    fn send(&self, exchange: &mut Exchange<'_>) -> Result<()> {
        let request = Request::new(exchange, &body_of(exchange)?, &Secrets::of(exchange))?;
        let response = self.take(&request)?;
        let mut body = Recorded {
            rest: &response.body,
            failure: (response.failure).map(|(kind, message)| Error::new(kind, message)),
        };
        let Some(status) = response.status else {
            return body.failure.map_or(Ok(()), Err);
        };
        let mut head = Head::new(status);
        for (name, value) in &response.headers {
            head.header(name, value.as_bytes());
        }
        exchange.receive(&head, &mut body)
    }
}

struct Recorded<'a> {
    rest: &'a [u8],
    failure: Option<Error>,
}

impl Body for Recorded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        match self.failure.take_if(|_| self.rest.is_empty()) {
            Some(failure) => Err(failure),
            None => self.rest.read(buffer),
        }
    }
}

fn parse(text: &str) -> Result<Vec<(Request, Capture)>, String> {
    let mut lines = text.lines().zip(1..);
    match lines.next().and_then(|(line, _)| format::version(line)) {
        Some(1) => {}
        Some(other) => return Err(format!("its version, {other}, needs a newer bespeak-ureq")),
        None => return Err("it is another kind of file".to_owned()),
    }
    lines
        .filter(|(line, _)| !line.trim().is_empty())
        .map(|(line, number)| format::parse(line).map_err(|why| format!("line {number} {why}")))
        .collect()
}

/// Says where, below the JSON pointer `at`, two unequal values first differ.
fn difference(at: String, old: &Value, new: &Value) -> String {
    let inner = match (old, new) {
        (Value::Object(a), Value::Object(b)) => (a.keys().chain(b.keys()))
            .map(|key| (key.clone(), &old[key], &new[key]))
            .find(|(_, old, new)| old != new),
        (Value::Array(a), Value::Array(b)) => (0..a.len().max(b.len()))
            .map(|index| (index.to_string(), &old[index], &new[index]))
            .find(|(_, old, new)| old != new),
        _ => None,
    };
    if let Some((step, old, new)) = inner {
        return difference(format!("{at}/{step}"), old, new);
    }
    let (old, new) = (old.to_string(), new.to_string());
    let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b);
    let skipped = same.count().saturating_sub(30);
    let (old, new) = (excerpt(&old, skipped), excerpt(&new, skipped));
    format!("{at} was {old} and is now {new}")
}

fn excerpt(text: &str, skipped: usize) -> String {
    let mut rest = text.chars().skip(skipped);
    let shown: String = rest.by_ref().take(100).collect();
    let before = if skipped > 0 { "…" } else { "" };
    let after = if rest.next().is_some() { "…" } else { "" };
    format!("{before}{shown}{after}")
}
