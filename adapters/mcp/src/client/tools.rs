//! A server's tools as a service's.

use std::collections::HashSet;
use std::fmt::Display;
use std::prelude::rust_2024::*;

use bespeak::Result;
use bespeak::json::quote;
use bespeak::schema::JsonSchema;
use bespeak::tool::{Hints, Invocation, Tool};
use bespeak_syntax::OrBug;

use super::Client;
use super::content::Content;
use super::link::{Answer, Progress, Question};
use crate::json::Json;
use crate::mirror::Mirror;
use crate::protocol::{HINTS, STATELESS};

impl Client {
    /// The tools that the server has now. They are a toolbox.
    /// [`on_log`](super::ClientBuilder::on_log) is told of each that is left out, and why.
    ///
    /// To follow a list that changes, ask again for each turn: `.tools_for(move |_, _| client.tools())`.
    pub fn tools(&self) -> Result<Vec<Tool>> {
        let settings = self.settings();
        let has_headers = settings.target.is_http() && self.protocol_version()? == STATELESS;
        let mut names = HashSet::new();
        let tools = self.list("tools/list", "tools", |listing| {
            let Some(name) = listing.get("name").string().filter(|name| !name.is_empty()) else {
                return self.leave_out("tool", "name");
            };
            let is_allowed = settings
                .allowed
                .as_ref()
                .is_none_or(|names| names.contains(&name));
            let leave_out = |cause: &dyn Display| {
                settings.log(format_args!("the tool `{name}` is left out: {cause}"));
                None
            };
            if !is_allowed {
                return leave_out(&"`allow` does not name it");
            }
            // A list that changes between its pages can name a tool twice.
            if !names.insert(name.clone()) {
                return leave_out(&"an earlier one has that name");
            }
            let mirror = match has_headers {
                true => Mirror::of(listing.get("inputSchema")),
                false => Ok(Mirror::default()),
            };
            match mirror {
                Ok(mirror) => Some(self.tool(name, listing, mirror)),
                Err(fault) => leave_out(&format_args!("its x-mcp-header {fault}")),
            }
        })?;
        for name in settings
            .allowed
            .iter()
            .flatten()
            .filter(|&name| !names.contains(name))
        {
            settings.log(format_args!(
                "the tool `{name}` is allowed, but the server does not list it"
            ));
        }
        Ok(tools)
    }

    fn tool(&self, name: String, listing: Json<'_>, mirror: Mirror) -> Tool {
        let mut about = ["description", "title"]
            .iter()
            .filter_map(|key| listing.get(key).string());
        let mut description = about.next().unwrap_or_default();
        let schema = listing.get("inputSchema");
        let parameters = match schema.is_null() {
            true => Ok(JsonSchema::object()),
            false => schema.raw().parse(),
        };
        // The server checks the arguments too, so a schema that is beyond us need not cost the tool.
        let parameters = parameters.unwrap_or_else(|error| {
            self.settings().log(format_args!(
                "the arguments of `{name}` go unchecked: {error}"
            ));
            description += &format!("\nThe JSON Schema of the arguments: {}", schema.raw());
            let anything = r#"{"type":"object","additionalProperties":true}"#;
            anything.parse().or_bug_use(JsonSchema::object())
        });
        let hints = HINTS.iter().fold(Hints::new(), |hints, hint| {
            let value = listing.get("annotations").get(hint.key).scalar();
            value.map_or(hints, |value| (hint.set)(hints, value))
        });
        let (client, own_name) = (self.clone(), format!("{}{name}", self.settings().prefix));
        let run = move |call: &mut Invocation<'_>| client.call(&name, &mirror, call);
        Tool::new(own_name, description, parameters, run).with_hints(hints)
    }

    /// What the server says goes to the model. Only a failure to hear it ends the turn.
    fn call(&self, name: &str, mirror: &Mirror, call: &mut Invocation<'_>) -> Result<()> {
        let arguments = call.arguments_json();
        let params = format!(r#""name":{},"arguments":{arguments}"#, quote(name));
        let headers = mirror.headers(arguments);
        let mirrored: Vec<_> = headers
            .filter_map(|(name, value)| Some((name, value?)))
            .collect();
        let question = Question {
            mirrored: &mirrored,
            ..Question::new("tools/call", &params).about(name)
        };
        let mut on_progress = |progress: Progress| {
            call.report(
                progress.done,
                progress.total,
                progress.message.as_deref().unwrap_or(""),
            )
        };
        let result = match self.ask(question, None, &mut on_progress)? {
            Answer::Result(result) => result,
            Answer::Refusal(refusal) => {
                return call.fail(self.settings().without_secrets(&refusal.message));
            }
        };

        let content = Content::of_result(result.view());
        let mut text = content.text();
        for media in content.media() {
            // The tool has run, which the model must learn even if it cannot see the picture.
            if let Err(error) = call.attach(media) {
                text += &format!(
                    "{}[left out: {error}]",
                    if text.is_empty() { "" } else { "\n" }
                );
            }
        }
        let is_error = result.view().get("isError");
        match (
            is_error.raw() == "true" || is_error.is("true"),
            text.as_str(),
        ) {
            (true, "") => call.fail("The tool failed, and gave no reason."),
            (true, reason) => call.fail(reason),
            (_, "") => call.succeed(&()),
            (_, text) => call.succeed(text),
        }
    }
}
