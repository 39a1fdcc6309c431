//! The prompts that a server offers.

use std::prelude::rust_2024::*;

use bespeak::json::quote;
use bespeak::message::Message;
use bespeak::{ErrorKind, Result};

use super::Client;
use super::content::Content;
use super::link::Question;
use crate::json::Json;

impl Client {
    /// The prompts that the server lists.
    pub fn prompts(&self) -> Result<Vec<PromptTemplate>> {
        self.list("prompts/list", "prompts", |json| {
            PromptTemplate::of(json).or_else(|| self.leave_out("prompt", "name"))
        })
    }

    /// The messages of the prompt `name`, which the server fills in with `arguments`.
    pub fn prompt(&self, name: &str, arguments: &[(&str, &str)]) -> Result<Vec<Message>> {
        let member = |(key, value): &(&str, &str)| format!("{}:{}", quote(key), quote(value));
        let arguments = arguments.iter().map(member).collect::<Vec<_>>().join(",");
        let params = format!(r#""name":{},"arguments":{{{arguments}}}"#, quote(name));
        let result = self.fetch(Question::new("prompts/get", &params).about(name))?;
        let messages = result.view().get("messages");
        if !messages.is_array() {
            let what = "answered `prompts/get` with no list of `messages`";
            return Err(self.settings().error(ErrorKind::Malformed, what));
        }
        Ok(messages.items().map(message).collect())
    }
}

/// A server cannot speak as the system: whatever is not the assistant's is the user's.
fn message(json: Json<'_>) -> Message {
    let mut content = Content::default();
    content.add(json.get("content"));
    let message = match json.get("role").is("assistant") {
        true => Message::assistant(content.text()),
        false => Message::user(content.text()),
    };
    content.media().fold(message, Message::with_media)
}

/// A prompt that can be [filled in](Client::prompt).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PromptTemplate {
    name: String,
    description: Option<String>,
    arguments: Vec<Argument>,
}

impl PromptTemplate {
    fn of(json: Json<'_>) -> Option<Self> {
        Some(Self {
            name: json.get("name").string()?,
            description: json.get("description").string(),
            arguments: json
                .get("arguments")
                .items()
                .filter_map(Argument::of)
                .collect(),
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it is for.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// What it is filled in with.
    pub fn arguments(&self) -> &[Argument] {
        &self.arguments
    }
}

/// A gap in a [`PromptTemplate`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argument {
    name: String,
    description: Option<String>,
    is_required: bool,
}

impl Argument {
    fn of(json: Json<'_>) -> Option<Self> {
        Some(Self {
            name: json.get("name").string()?,
            description: json.get("description").string(),
            is_required: json.get("required").scalar() == Some(true),
        })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What goes there.
    pub fn description(&self) -> Option<&str> {
        self.description.as_deref()
    }

    /// Whether it must be given.
    pub fn is_required(&self) -> bool {
        self.is_required
    }
}
