use serde_json::Value;

use crate::models::{Host, Model};
use crate::{anthropic, chat, gemini, responses};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
    Gemini,
}

impl Api {
    pub const ALL: [Api; 4] = [Api::Chat, Api::Responses, Api::Messages, Api::Gemini];

    pub fn rules(self) -> impl Iterator<Item = &'static Rule> {
        let lists: &[&[Rule]] = match self {
            Api::Chat => &[chat::RULES, chat::RULES_OF_OTHER_HOSTS],
            Api::Responses => &[responses::RULES],
            Api::Messages => &[anthropic::RULES],
            Api::Gemini => &[gemini::RULES],
        };
        lists.iter().copied().flatten()
    }

    pub(crate) fn broken_rule(self, model: &Model, body: &Value) -> Option<&'static Rule> {
        let applies = |rule: &&Rule| rule.hosts.is_empty() || rule.hosts.contains(&model.host);
        (self.rules().filter(applies)).find(|rule| (rule.is_broken)(model, body))
    }
}

/// A reason to refuse a request.
#[derive(Debug)]
pub struct Rule {
    /// In the provider's words, where the source gives them.
    pub refusal: &'static str,
    pub source: &'static str,
    /// Who has the rule. If it is empty, everyone who serves the API.
    pub(crate) hosts: &'static [Host],
    pub(crate) is_broken: fn(&Model, &Value) -> bool,
    /// A model, and a change that breaks this rule and no earlier one. It is made to the last
    /// request of a turn in which that model has called `fee` twice at once, and then `pay`.
    pub example: (Model, fn(&mut Value)),
}
