//! JSON Lines: the version, then one exchange a line.

use bespeak::ErrorKind;
use serde_json::{Value, json};

use super::Request;
use crate::http::Capture;

pub(super) const FIRST_LINE: &str = "{\"bespeak_recording\":1}\n";

const FAILURES: [(&str, ErrorKind); 5] = [
    ("connection", ErrorKind::Connection),
    ("timeout", ErrorKind::Timeout),
    ("truncated", ErrorKind::Truncated),
    ("malformed", ErrorKind::Malformed),
    ("limit", ErrorKind::Limit),
];

/// The version that a file's first line states, if it is a recording's.
pub(super) fn version(first_line: &str) -> Option<u64> {
    let line: Value = serde_json::from_str(first_line.trim_start_matches('\u{feff}')).ok()?;
    line["bespeak_recording"].as_u64()
}

pub(super) fn emit(request: Request, response: Capture) -> String {
    let mut line = json!({ "path": request.path, "request": request.body });
    if let Some(status) = response.status {
        line["status"] = status.into();
        line["headers"] = json!(response.headers);
        line["response"] = match String::from_utf8(response.body) {
            Ok(text) => text.into(),
            Err(not_text) => not_text.into_bytes().into(),
        };
    }
    if let Some((kind, message)) = response.failure {
        let name = FAILURES.iter().find(|row| row.1 == kind);
        let name = name.map_or("connection", |row| row.0);
        line["failure"] = json!({ "kind": name, "message": message });
    }
    format!("{line}\n")
}

pub(super) fn parse(line: &str) -> Result<(Request, Capture), String> {
    let line: Value = serde_json::from_str(line).map_err(|_| "is not JSON")?;
    let wrong = |name: &str| format!("has no valid `{name}`");
    // A macro, since naming the bound of a function would take a dependency on serde.
    macro_rules! field {
        ($name:literal) => {
            serde_json::from_value(line[$name].clone()).map_err(|_| wrong($name))?
        };
    }

    let request = Request {
        path: field!("path"),
        body: Value::Object(field!("request")),
    };
    let mut response = Capture::default();
    if let Some(failure) = line.get("failure") {
        let kind = FAILURES.iter().find(|row| failure["kind"] == row.0);
        let known = kind.zip(failure["message"].as_str());
        let (&(_, kind), message) = known.ok_or_else(|| wrong("failure"))?;
        response.failure = Some((kind, message.to_owned()));
    }
    if response.failure.is_none() || line.get("status").is_some() {
        response.status = Some(field!("status"));
        response.headers = field!("headers");
        response.body = match line["response"].as_str() {
            Some(text) => text.into(),
            None => field!("response"),
        };
    }
    Ok((request, response))
}
