use bespeak::message::Message;
use bespeak::retrieval::{Retriever, Search};
use bespeak::{Model, Result};

use super::conversation;

const INSTRUCTION: &str = "Rewrite the follow-up as one question that can be understood without the \
    conversation. Name what it refers to, keep its language, and add nothing else. If it already \
    stands alone, repeat it. Do not answer it. Reply with the question only.";

/// A small model answers the question unless it has seen one rewritten. Each is a conversation, its
/// follow-up, and the reply.
const EXAMPLES: [[&str; 3]; 3] = [
    [
        "User: Who painted the Night Watch?\nAssistant: Rembrandt painted it.\n",
        "And when?",
        "When was the Night Watch painted?",
    ],
    [
        "User: How do I prune roses?\nAssistant: Cut them back in late winter.\n",
        "What is the capital of Peru?",
        "What is the capital of Peru?",
    ],
    [
        "User: What does a day ticket cost for adults?\nAssistant: It costs nine euros.\n",
        "What about children?",
        "What does a day ticket cost for children?",
    ],
];

/// Has a model turn a follow-up such as "And how long?" into a question that stands alone, and
/// searches for that. The service's own model still gets the user's words.
///
/// The first question of a conversation is searched for as it is, with no request. So is any whose
/// rewriting comes back blank or cut off.
#[derive(Clone, Debug)]
pub struct Rewriting<M, R> {
    model: M,
    retriever: R,
    instruction: Option<String>,
}

impl<M: Model, R: Retriever> Rewriting<M, R> {
    /// Has `model` rewrite the questions that `retriever` gets.
    pub fn new(model: M, retriever: R) -> Self {
        Self {
            model,
            retriever,
            instruction: None,
        }
    }

    /// Sets the system message, in place of the default one and its examples in English.
    #[must_use]
    pub fn with_instruction(mut self, instruction: impl Into<String>) -> Self {
        self.instruction = Some(instruction.into());
        self
    }

    fn request(&self, conversation: &str, question: &str) -> Vec<Message> {
        let task = |conversation, question| {
            Message::user(format!(
                "Conversation:\n{conversation}\nFollow-up: {question}"
            ))
        };
        let mut messages = vec![Message::system(
            self.instruction.as_deref().unwrap_or(INSTRUCTION),
        )];
        if self.instruction.is_none() {
            for [conversation, question, reply] in EXAMPLES {
                messages.extend([task(conversation, question), Message::assistant(reply)]);
            }
        }
        messages.push(task(conversation, question));
        messages
    }
}

impl<M: Model, R: Retriever> Retriever for Rewriting<M, R> {
    fn retrieve(&self, search: &mut Search<'_>) -> Result<()> {
        let (conversation, question) = (conversation::recent(search), search.question());
        if conversation.is_empty() || question.trim().is_empty() {
            return self.retriever.retrieve(search);
        }
        let request = self.request(&conversation, question);
        let rewritten = conversation::ask(&self.model, &request, search)?;
        for passage in search.ask(&self.retriever, rewritten.as_deref().unwrap_or(question))? {
            search.push(passage.view())?;
        }
        Ok(())
    }
}
