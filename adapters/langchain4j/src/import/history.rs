//! Laying records out as whole turns, with notes where something is missing.

use std::collections::HashSet;

use bespeak::json::quote;
use bespeak::message::{Message, Role, ToolCall};

use super::json::compact;
use super::pairing::{Pairs, pair};
use super::record::{Body, Call, Record, Reply};
use crate::repair::Log;
use crate::{Repair, RepairKind};

const NO_QUESTION: &str = "(The start of this conversation was not recorded.)";
const NO_ANSWER: &str = "(No answer was recorded.)";
const NO_RESULT: &str = "No result was recorded for this call. It may or may not have run.";
const NO_MEDIA: &str = "(The result was media, which was not kept.)";

pub(super) fn build(records: &[Record<'_>], repairs: &mut Vec<Repair>) -> Vec<Message> {
    let mut history = History {
        pairs: pair(records, repairs),
        ids: Ids::among(records),
        messages: Vec::new(),
        repairs,
        index: 0,
    };
    for record in records {
        match &record.body {
            Body::User(message) => history.add_user(record, message),
            Body::Ai(reply) => history.add_reply(record, reply),
            _ => {}
        }
    }
    if matches!(history.last_role(), Some(Role::User | Role::Tool)) {
        history.close_turn();
    }
    history.messages
}

struct History<'a> {
    pairs: Pairs<'a>,
    ids: Ids<'a>,
    messages: Vec<Message>,
    repairs: &'a mut Vec<Repair>,
    /// Of the last user or AI message that was added.
    index: usize,
}

impl<'a> History<'a> {
    fn add_user(&mut self, record: &Record<'_>, message: &Message) {
        if self.last_role() == Some(Role::Tool) {
            self.close_turn();
        }
        self.index = record.index;
        self.messages.push(record.attribute(message.clone()));
    }

    fn add_reply(&mut self, record: &Record<'_>, reply: &'a Reply) {
        self.index = record.index;
        if self.messages.is_empty() {
            let what = "added a note in the place of the question before it";
            self.log().note(RepairKind::MissingQuestion, what);
            self.messages.push(Message::user(NO_QUESTION));
        }

        let mut message = Message::assistant(&reply.text);
        if let Some(thinking) = &reply.thinking {
            message = message.with_reasoning(thinking);
        }

        let mut results = Vec::new();
        for (place, call) in reply.calls.iter().enumerate() {
            let id = self.id_for(call);
            let call = ToolCall::new(&id, &call.name, &call.arguments);
            message = message.with_tool_call(call);
            results.push(self.result_of(call, place));
        }
        self.messages.push(record.attribute(message));
        self.messages.append(&mut results);
    }

    fn id_for(&mut self, call: &'a Call) -> String {
        if self.ids.claim(&call.id) {
            return call.id.clone();
        }
        let (id, name) = (self.ids.invent(), &call.name);
        let what = match call.id.as_str() {
            "" => format!("gave the call of {name:?} the id {id:?}, as it had none"),
            old => format!("gave the call of {name:?} the id {id:?}, as {old:?} was used before"),
        };
        self.log().note(RepairKind::NewCallId, what);
        id
    }

    fn result_of(&mut self, call: ToolCall<'_>, place: usize) -> Message {
        let Some(&(record, outcome)) = self.pairs.get(&(self.index, place)) else {
            let what = format!("added an error as the missing result of {:?}", call.name());
            self.log().note(RepairKind::UnansweredCall, what);
            return Message::tool_error(call, NO_RESULT);
        };
        let mut log = self.log();
        log.index = record.index;
        if !outcome.name.is_empty() && outcome.name != call.name() {
            let what = "left out a `toolName` that differs from its call's";
            log.removal(RepairKind::LeftOut, what, quote(&outcome.name).to_string());
        }
        let mut text = outcome.contents.text.as_str();
        // Only a user's media can be sent, so keeping this would fail every later call.
        if outcome.contents.has_media() {
            let what = "left out the media of a tool result";
            log.removal(RepairKind::LeftOut, what, compact(record.source));
            if text.is_empty() {
                text = NO_MEDIA;
            }
        }
        record.attribute(if outcome.is_error {
            Message::tool_error(call, text)
        } else {
            Message::tool_success(call, text)
        })
    }

    fn close_turn(&mut self) {
        let what = "closed its turn with a note, as there was no answer";
        self.log().note(RepairKind::MissingAnswer, what);
        self.messages.push(Message::assistant(NO_ANSWER));
    }

    fn last_role(&self) -> Option<Role> {
        self.messages.last().map(Message::role)
    }

    fn log(&mut self) -> Log<'_> {
        Log {
            repairs: self.repairs,
            index: self.index,
        }
    }
}

/// Keeps the ids of calls present and distinct, as providers demand.
struct Ids<'a> {
    given: HashSet<&'a str>,
    claimed: HashSet<&'a str>,
    invented: usize,
}

impl<'a> Ids<'a> {
    fn among(records: &'a [Record<'_>]) -> Self {
        let calls = records.iter().flat_map(|record| match &record.body {
            Body::Ai(reply) => reply.calls.as_slice(),
            _ => &[],
        });
        Self {
            given: calls.map(|call| call.id.as_str()).collect(),
            claimed: HashSet::new(),
            invented: 0,
        }
    }

    fn claim(&mut self, id: &'a str) -> bool {
        !id.is_empty() && self.claimed.insert(id)
    }

    /// Nine letters and digits, which is the narrowest rule that a provider has (Mistral's).
    fn invent(&mut self) -> String {
        loop {
            self.invented += 1;
            let id = format!("lc{:07}", self.invented);
            if !self.given.contains(id.as_str()) {
                return id;
            }
        }
    }
}
