//! The client that the official conformance suite runs. Its argument is the URL of the suite's server.

use std::env;
use std::error::Error;

use bespeak::message::ToolCall;
use bespeak::schema::Dialect;
use bespeak::tool::{Dispatch, ToolSpec};
use bespeak_mcp::Client;
use serde_json::{Value, json};

/// Some value for each required argument.
fn arguments(spec: ToolSpec<'_>) -> serde_json::Result<Value> {
    let schema: Value =
        serde_json::from_str(&spec.parameters().json_schema(Dialect::new()).to_string())?;
    let names = schema["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str);
    let example = |name: &str| match schema["properties"][name]["type"].as_str() {
        Some("number" | "integer") => json!(2),
        _ => json!("text"),
    };
    Ok(names.map(|name| (name, example(name))).collect())
}

fn main() -> Result<(), Box<dyn Error>> {
    let url = env::args().nth(1).ok_or("the argument is a URL")?;
    let client = Client::http(url)
        .on_log(|line| eprintln!("{line}"))
        .connect()?;
    let scenario = env::var("MCP_CONFORMANCE_SCENARIO")?;
    let context: Value =
        serde_json::from_str(&env::var("MCP_CONFORMANCE_CONTEXT").unwrap_or("{}".into()))?;

    let tools = client.tools()?;
    let mut dispatch = Dispatch::new(&tools);
    let mut calls = Vec::new();
    if let Some(given) = context["toolCalls"].as_array() {
        calls.extend(given.iter().cloned());
    } else if scenario == "json-schema-2020-12-preservation" {
        let specs: Vec<_> = dispatch.specs().collect();
        let [rich, echo] = specs[..] else {
            return Err("the suite should list two tools".into());
        };
        let schema = rich
            .parameters()
            .source()
            .ok_or("the schema was not kept")?;
        let schema: Value = serde_json::from_str(schema)?;
        calls.push(json!({"name": echo.name(), "arguments": {"schema": schema}}));
    } else {
        for spec in dispatch.specs() {
            calls.push(json!({"name": spec.name(), "arguments": arguments(spec)?}));
        }
    }
    for call in calls {
        let (name, arguments) = (
            call["name"].as_str().ok_or("a call has no name")?,
            call["arguments"].to_string(),
        );
        eprintln!(
            "{name}: {}",
            dispatch.call(ToolCall::new("1", name, &arguments))?.text()
        );
    }

    if scenario == "http-standard-headers" {
        for resource in client.resources()? {
            eprintln!("{:?}", client.read(resource.uri()));
        }
        for prompt in client.prompts()? {
            eprintln!("{:?}", client.prompt(prompt.name(), &[]));
        }
    }
    Ok(())
}
