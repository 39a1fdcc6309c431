//! How tools are shown to the model, and how it calls them.
//!
//! Small models' templates mostly know nothing of tools, so all of this travels as plain
//! messages, in the `<tool_call>` form that SmolLM, Qwen and Hermes models were trained on.

use bespeak::Result;
use bespeak::message::ToolResult;
use bespeak::model::Request;
use bespeak::schema::Dialect;
use serde::Deserialize;
use serde_json::Value;

use crate::error::Computed;

pub(super) const CALL_MARKER: &str = "<tool_call>";
pub(super) const CALL_CLOSING: &str = "}\n</tool_call>";

pub(super) fn instructions(request: Request<'_>) -> String {
    let mut text = String::from("You can call these tools:\n<tools>\n");
    for tool in request.tools() {
        text += &format!(
            "{{\"name\": {}, \"description\": {}, \"parameters\": {}}}\n",
            Value::from(tool.name()),
            Value::from(tool.description()),
            tool.parameters().json_schema(Dialect::new()),
        );
    }
    text + "</tools>\nTo call one, write:\n"
        + &write_call("tool name", "{...}")
        + "\nWhen you have the tool's response, or need no tool, answer the user."
}

pub(super) fn call_opening(name: &str) -> String {
    let name = Value::from(name);
    format!("{CALL_MARKER}\n{{\"name\": {name}, \"arguments\": ")
}

pub(super) fn write_call(name: &str, arguments: &str) -> String {
    format!("{}{arguments}{CALL_CLOSING}", call_opening(name))
}

pub(super) fn write_result(result: ToolResult<'_>) -> String {
    let label = if result.is_error() { "Error: " } else { "" };
    format!(
        "<tool_response>\n{label}{}\n</tool_response>",
        result.text()
    )
}

/// Without this after a result, a small model mostly calls a tool again.
pub(super) fn cue_to_answer(request: Request<'_>) -> &'static str {
    match request.schema() {
        None => "\nThat is the result. Now answer in plain words.",
        Some(_) => "\nThat is the result. Now answer in the format asked for.",
    }
}

/// The name and the arguments of a call that the grammar has shaped.
pub(super) fn read_call(text: &str) -> Result<(String, &str)> {
    #[derive(Deserialize)]
    struct Head {
        name: String,
    }
    let object = text.strip_prefix(CALL_MARKER).unwrap_or(text);
    let mut reader = serde_json::Deserializer::from_str(object);
    let Head { name } = Head::deserialize(&mut reader).computed()?;
    let arguments = (text.strip_prefix(&call_opening(&name)))
        .and_then(|rest| rest.strip_suffix(CALL_CLOSING))
        .ok_or("it wrote a malformed tool call")
        .computed()?;
    Ok((name, arguments))
}
