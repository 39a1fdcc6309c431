//! What every stand-in's model does. A word such as `#fee` in the user's message chooses the script.

use serde_json::{Value, json};

/// What a model that thinks shows of that.
pub const REASONING: &str = "Let me think.";
/// What a model that has phases says before each call and each answer.
pub const COMMENTARY: &str = "One moment.";

/// A request, without its format.
#[derive(Default)]
pub(crate) struct Conversation {
    pub(crate) system: String,
    pub(crate) messages: Vec<Said>,
    pub(crate) tools: Vec<String>,
    pub(crate) is_forced: bool,
}

pub(crate) enum Said {
    User(String),
    Model,
    Result(String),
}

pub(crate) enum Reply {
    Text(String),
    Calls(Vec<(&'static str, Value)>),
}

impl Reply {
    pub(crate) fn text(&self) -> &str {
        match self {
            Reply::Text(text) => text,
            Reply::Calls(_) => "",
        }
    }

    pub(crate) fn calls(&self) -> &[(&'static str, Value)] {
        match self {
            Reply::Text(_) => &[],
            Reply::Calls(calls) => calls,
        }
    }
}

impl Conversation {
    /// The user's message that chose the script, and all that came after it.
    fn turn(&self) -> (&str, &[Said]) {
        let mut backwards = self.messages.iter().enumerate().rev();
        let found = backwards.find_map(|(at, said)| match said {
            Said::User(text) if text.contains('#') => Some((&**text, &self.messages[at + 1..])),
            _ => None,
        });
        found.unwrap_or_default()
    }

    /// Whether the model now writes a call that does not fit its tool. It does until it is told why not.
    pub(crate) fn botches_a_call(&self) -> bool {
        let (question, since) = self.turn();
        since.is_empty() && question.contains("#botch") && !question.contains("missing properties")
    }

    pub(crate) fn reply(&self) -> Reply {
        let (question, since) = self.turn();
        let results = since.iter().filter_map(|said| match said {
            Said::Result(text) => Some(text.as_str()),
            _ => None,
        });
        let results: Vec<_> = results.collect();
        let must_call = self.is_forced || self.system.contains("must call");
        let can_answer_by_tool = self.tools.iter().any(|name| name == "give_answer");
        let fee = |days: u8| ("fee", json!({ "days": days }));
        let say = |text: &str| Reply::Text(text.to_owned());

        let script = question
            .split_whitespace()
            .find(|word| word.starts_with('#'));
        match (script.unwrap_or(""), results.len()) {
            ("#fee", 0) => Reply::Calls(vec![fee(1), fee(2)]),
            ("#fee", 2) => Reply::Calls(vec![("pay", json!({ "euros": 12 }))]),
            ("#silent" | "#botch" | "#weigh", 0) => Reply::Calls(vec![fee(1)]),
            ("#lazy", 0) if must_call => Reply::Calls(vec![fee(1)]),
            ("#fee" | "#botch" | "#lazy", 1..) => say(&results.join(", ")),
            ("#silent" | "#mute", _) => say(""),
            ("#weigh" | "#count", _) if must_call && can_answer_by_tool => {
                Reply::Calls(vec![("give_answer", json!({ "kilos": 3 }))])
            }
            ("#parcel", _) if since.is_empty() => say(r#"{"kilos":0}"#),
            ("#parcel" | "#json", _) => say(r#"{"kilos":3}"#),
            ("#rule", _) if question.contains("thirty days") => say("Thirty days."),
            _ => say("Hello."),
        }
    }
}
