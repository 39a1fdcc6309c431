//! The questions that a service answers. Each is read from its line, which keeps the order of a
//! schema's properties.

use std::fmt::Display;

use bespeak::schema::JsonSchema;
use bespeak::service::Answer;
use bespeak::template::{self, DateTime};
use bespeak::testing::{ScriptedModel, call_tool};
use bespeak::tool::{Tool, Tools};
use bespeak::{Error, ErrorKind, Limits, Prompt, Result, Service};
use serde::Deserialize;
use serde_json::Value;

pub(crate) const MESSAGE: &str = "Answer.";

#[derive(Deserialize)]
struct Typed {
    schema: JsonSchema,
    #[serde(default)]
    input: String,
}

#[derive(Deserialize)]
struct Templated {
    template: String,
    vars: Value,
    now: Option<String>,
}

pub(crate) fn invalid(cause: impl Display) -> Error {
    Error::new(ErrorKind::InvalidInput, cause)
}

pub(crate) fn read(line: &str) -> Result<Value> {
    let question: Typed = serde_json::from_str(line).map_err(invalid)?;
    let prompt = Prompt::text(MESSAGE).with_schema(&question.schema);
    ask(ScriptedModel::new([question.input]), prompt)
}

pub(crate) fn instruction(line: &str) -> Result<Value> {
    let question: Typed = serde_json::from_str(line).map_err(invalid)?;
    let model = ScriptedModel::new([""]);
    // Only the request matters here.
    let _ = ask::<Value>(
        model.clone(),
        Prompt::text(MESSAGE).with_schema(&question.schema),
    );
    let request = model.last_request();
    Ok(request.last_text().strip_prefix(MESSAGE).into())
}

pub(crate) fn ask<A: Answer>(model: ScriptedModel, prompt: Prompt<'_>) -> Result<A> {
    let limits = Limits::new().with_answer_retries(0);
    let service = Service::builder(model).limits(limits).build()?;
    service.ask(prompt)
}

pub(crate) fn arguments(line: &str) -> Result<Value> {
    let question: Typed = serde_json::from_str(line).map_err(invalid)?;
    let tool = Tool::new("echo", "", question.schema, |call| {
        let arguments: Value = call.arguments()?;
        call.succeed(&arguments)
    });
    echo(&tool, &question.input)
}

/// Calls the tool `echo`, which returns its arguments.
pub(crate) fn echo(tools: &dyn Tools, input: &str) -> Result<Value> {
    let execution = call_tool(tools, "echo", input)?;
    if !execution.succeeded() {
        return Err(invalid(execution.result()));
    }
    serde_json::from_str(execution.result()).map_err(invalid)
}

pub(crate) fn template(line: &str) -> Result<Value> {
    let question: Templated = serde_json::from_str(line).map_err(invalid)?;
    let now = question.now.as_deref().and_then(date_time);
    let mut text = String::new();
    template::render_to(&mut text, &question.template, &question.vars, now)?;
    Ok(text.into())
}

/// From `2024-03-05T07:08:09`.
fn date_time(text: &str) -> Option<DateTime> {
    let (year, rest) = text.split_once('-')?;
    let mut numbers = rest.split(['-', 'T', ':', '.']).map(str::parse);
    let mut next = || numbers.next()?.ok();
    let date = (year.parse().ok()?, next()?, next()?);
    DateTime::new(date, (next()?, next()?, next().unwrap_or(0)))
}
