//! The model's own chat template, which lays messages out as it saw them in training.

use bespeak::Result;
use minijinja::{Environment, context};
use serde::{Deserialize, Serialize};

use crate::Source;
use crate::error::{unreadable, unusable};

pub(super) struct Template {
    environment: Environment<'static>,
    begin: Option<String>,
    end: Option<String>,
}

/// A message in the form that every template accepts.
#[derive(Clone, Serialize)]
pub(super) struct Turn {
    pub(super) role: Speaker,
    pub(super) content: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Speaker {
    System,
    User,
    Assistant,
}

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    chat_template: Option<Templates>,
    bos_token: Option<Token>,
    eos_token: Option<Token>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Templates {
    One(String),
    Named(Vec<Named>),
}

#[derive(Deserialize)]
struct Named {
    name: String,
    template: String,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Token {
    Plain(String),
    Detailed { content: String },
}

impl Template {
    pub(super) fn load(source: &Source) -> Result<Self> {
        let config = source.optional_json::<TokenizerConfig>("tokenizer_config.json")?;
        let config = config.unwrap_or_default();
        let text = match (
            source.optional("chat_template.jinja")?,
            config.chat_template,
        ) {
            (Some(path), _) => {
                Some(std::fs::read_to_string(&path).map_err(|error| unreadable(&path, error))?)
            }
            (None, Some(Templates::One(text))) => Some(text),
            (None, Some(Templates::Named(all))) => {
                let default = all.into_iter().find(|named| named.name == "default");
                default.map(|named| named.template)
            }
            (None, None) => None,
        };
        let text =
            text.ok_or_else(|| source.lacks("chat template; choose an instruction-tuned model"))?;

        let mut environment = python_like();
        environment.add_template_owned("chat", text).map_err(|e| {
            unusable(format_args!(
                "cannot read the chat template of {source}: {e}"
            ))
        })?;
        let spelling = |(Token::Plain(content) | Token::Detailed { content })| content;
        Ok(Self {
            environment,
            begin: config.bos_token.map(spelling),
            end: config.eos_token.map(spelling),
        })
    }

    pub(super) fn end_token(&self) -> Option<&str> {
        self.end.as_deref()
    }

    /// The prompt, up to where the assistant's reply begins.
    pub(super) fn render(&self, turns: &[Turn]) -> Result<String> {
        let rendered = self.render_as_is(turns).or_else(|refusal| match turns {
            // Some models have no system role; they are told the same as the user's first words.
            [system, first, rest @ ..] if system.role == Speaker::System => {
                let content = format!("{}\n\n{}", system.content, first.content);
                let role = first.role;
                self.render_as_is(&[&[Turn { role, content }], rest].concat())
                    .or(Err(refusal))
            }
            _ => Err(refusal),
        });
        rendered.map_err(|error| {
            unusable(format_args!(
                "the model's chat template refused the messages: {error}"
            ))
        })
    }

    fn render_as_is(&self, turns: &[Turn]) -> Result<String, minijinja::Error> {
        self.environment.get_template("chat")?.render(context! {
            messages => turns,
            add_generation_prompt => true,
            bos_token => self.begin.as_deref().unwrap_or_default(),
            eos_token => self.end.as_deref().unwrap_or_default(),
        })
    }
}

/// Templates are written for Jinja as Python's `transformers` sets it up.
fn python_like() -> Environment<'static> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |reason: String| -> Result<(), _> {
        let kind = minijinja::ErrorKind::InvalidOperation;
        Err(minijinja::Error::new(kind, reason))
    });
    environment
}
