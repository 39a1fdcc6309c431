//! The replies that a request allows, as a grammar over the model's tokens.

use std::sync::Arc;

use bespeak::model::{OfferedTool, Request, ToolChoice};
use bespeak::schema::{Dialect, SchemaRef};
use bespeak::{Error, ErrorKind, Result};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::TokEnv;
use llguidance::{Matcher, ParserFactory};
use serde_json::{Map, Value, json};

use super::vocabulary::Vocabulary;
use super::{layout, tools};
use crate::error::Computed;

pub(super) struct Grammars(ParserFactory);

/// How a reply is to be written.
pub(super) enum Plan {
    Constrained(Matcher),
    /// Any text. If the model begins a tool call in it, the grammar `call` takes over.
    Free {
        stops: Vec<String>,
        call: Option<Matcher>,
    },
}

impl Grammars {
    pub(super) fn new(vocabulary: Arc<Vocabulary>) -> Result<Self> {
        let vocabulary: TokEnv = vocabulary;
        let mut factory = ParserFactory::new_simple(&vocabulary).computed()?;
        factory.quiet();
        // Otherwise an error quotes the whole grammar and the reply so far.
        factory.limits_mut().verbose_errors = false;
        Ok(Self(factory))
    }

    pub(super) fn plan(&self, request: Request<'_>) -> Result<Plan> {
        let choice = request.tool_choice();
        let callable = |tool: &OfferedTool<'_>| match choice {
            ToolChoice::None => false,
            ToolChoice::Named(name) => tool.name() == name,
            _ => true,
        };
        let tools = request.tools().filter(callable);
        let mut choices = tools.map(call_rule).collect::<Result<Vec<_>>>()?;

        if matches!(choice, ToolChoice::Required | ToolChoice::Named(_)) {
            return self.matcher(&choices).map(Plan::Constrained);
        }
        if let Some(schema) = request.schema() {
            choices.push(json_rule(schema)?);
            return self.matcher(&choices).map(Plan::Constrained);
        }
        let stops = request.parameters().stop().filter(|stop| !stop.is_empty());
        let call = (!choices.is_empty()).then(|| self.matcher(&choices));
        Ok(Plan::Free {
            stops: stops.map(str::to_owned).collect(),
            call: call.transpose()?,
        })
    }

    fn matcher(&self, choices: &[String]) -> Result<Matcher> {
        let grammar = TopLevelGrammar::from_lark(format!("start: {}", choices.join(" | ")));
        let matcher = Matcher::new(self.0.create_parser(grammar));
        match matcher.get_error() {
            None => Ok(matcher),
            Some(cause) => {
                // The rest points into a grammar that the caller never sees.
                let cause = cause.lines().next().unwrap_or_default();
                let cause = cause
                    .split_once("JSON schema: ")
                    .map_or(cause, |(_, why)| why);
                Err(Error::new(
                    ErrorKind::Unsupported,
                    format_args!("the local model cannot enforce a schema: {cause}"),
                ))
            }
        }
    }
}

fn call_rule(tool: OfferedTool<'_>) -> Result<String> {
    // A JSON string is also a string of the grammar's language.
    let opening = Value::from(tools::call_opening(tool.name()));
    let closing = Value::from(tools::CALL_CLOSING);
    let arguments = json_rule(tool.parameters())?;
    Ok(format!("{opening} {arguments} {closing}"))
}

fn json_rule(schema: SchemaRef<'_>) -> Result<String> {
    // The strict form has the model consider every field, and invent none.
    let dialect = Dialect::new().with_strict(schema.fits_strict());
    let text = schema.json_schema(dialect).to_string();
    let mut schema: Map<String, Value> = serde_json::from_str(&text).computed()?;
    // With one way to lay JSON out, punctuation and field names need no sampling, and a small
    // model cannot lose itself in white space.
    let options = json!({
        "whitespace_flexible": false,
        "item_separator": layout::ITEM_SEPARATOR,
        "key_separator": layout::KEY_SEPARATOR,
        "coerce_one_of": true,
        "lenient": true,
    });
    schema.insert("x-guidance".into(), options);
    Ok(format!("%json {}", Value::Object(schema)))
}
