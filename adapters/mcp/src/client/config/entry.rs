//! One server of a file. Its faults are reported when it is started, so that it can be left out.
//!
//! serde's messages quote the value that they refuse, which here may be a key, so these are our own.

use std::prelude::rust_2024::*;

use serde_json::Value;

use crate::client::{Client, ClientBuilder};

/// `None` for a server that is switched off.
pub(super) fn builder(name: String, entry: &Value) -> Option<ClientBuilder> {
    if entry["disabled"] == true || entry["enabled"] == false {
        return None;
    }
    let builder = read(entry).unwrap_or_else(|mistake| Client::stdio("").mistaken(mistake));
    let mut builder = builder.prefix(format!("{name}_"));
    builder.settings.name = name;
    Some(builder)
}

fn read(entry: &Value) -> Result<ClientBuilder, String> {
    if entry["type"] == "sse" {
        return Err("uses the old HTTP+SSE transport; give its Streamable HTTP URL instead".into());
    }
    let url_key = ["url", "serverUrl", "httpUrl"]
        .into_iter()
        .find(|key| !entry[key].is_null());
    match url_key {
        _ if !entry["command"].is_null() => program(entry),
        Some(key) => address(text(&entry[key], key)?, entry),
        None => Err("has neither a `command` nor a `url`".into()),
    }
}

fn program(entry: &Value) -> Result<ClientBuilder, String> {
    let mut builder = Client::stdio(text(&entry["command"], "command")?);
    match &entry["args"] {
        Value::Null => {}
        Value::Array(args) => {
            let args: Result<Vec<_>, _> = args.iter().map(|arg| text(arg, "args")).collect();
            builder = builder.args(args?);
        }
        _ => return Err("has `args` that are not a list".into()),
    }
    if !entry["cwd"].is_null() {
        builder = builder.current_dir(text(&entry["cwd"], "cwd")?);
    }
    Ok((pairs(entry, "env")?.into_iter())
        .fold(builder, |builder, (name, value)| builder.env(name, value)))
}

#[cfg(feature = "http")]
fn address(url: String, entry: &Value) -> Result<ClientBuilder, String> {
    let headers = pairs(entry, "headers")?.into_iter();
    Ok(headers.fold(Client::http(url), |builder, (name, value)| {
        builder.header(name, value)
    }))
}

#[cfg(not(feature = "http"))]
fn address(_: String, _: &Value) -> Result<ClientBuilder, String> {
    Err("has a URL, which needs the `http` feature of bespeak-mcp".into())
}

fn pairs<'a>(entry: &'a Value, key: &str) -> Result<Vec<(&'a str, String)>, String> {
    match &entry[key] {
        Value::Null => Ok(Vec::new()),
        Value::Object(pairs) => (pairs.iter())
            .map(|(name, value)| Ok((name.as_str(), text(value, key)?)))
            .collect(),
        _ => Err(format!("has `{key}` that is not an object")),
    }
}

/// People write a port or a flag without quotes.
fn text(value: &Value, key: &str) -> Result<String, String> {
    match value {
        Value::String(text) => expand(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("has something other than text in `{key}`")),
    }
}

/// Fills in `${NAME}`, `${env:NAME}` and `${NAME:-default}` from the environment.
fn expand(mut text: &str) -> Result<String, String> {
    let mut expanded = String::new();
    while let Some((before, rest)) = text.split_once("${")
        && let Some((inside, after)) = rest.split_once('}')
    {
        let inside = inside.strip_prefix("env:").unwrap_or(inside);
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default.to_owned())),
            None => (inside, None),
        };
        let value = std::env::var(name)
            .ok()
            .filter(|value| default.is_none() || !value.is_empty());
        let value = value
            .or(default)
            .ok_or_else(|| format!("needs the variable `{name}`, which is not set"))?;
        expanded.extend([before, &value]);
        text = after;
    }
    Ok(expanded + text)
}
