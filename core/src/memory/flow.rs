use alloc::string::String;
use core::fmt::Display;

use super::id::{AsKey, Key};
use super::{FAILURE_NOTE, FlowLog, Memory, MemoryId, Store};
use crate::Error;
use crate::message::Message;

/// Stands for a conversation while several calls answer one message. A call that gets it as its
/// memory id reads the history and writes nothing. See [`Memory::flow`].
#[derive(Debug)]
pub struct Flow {
    conversation: String,
    log: FlowLog,
}

impl Flow {
    /// The conversation's id.
    pub fn conversation(&self) -> &str {
        &self.conversation
    }
}

impl MemoryId for Flow {}

impl AsKey for Flow {
    fn key(&self) -> Key<'_> {
        let mut key = Key::new(&self.conversation);
        key.flow = Some(&self.log);
        key
    }
}

impl<S: Store> Memory<S> {
    /// Answers `message` with any number of service calls, and stores exactly two messages: `message`
    /// and what `answer` returns.
    ///
    /// If `answer` fails, `message` is still stored, closed by a short note. But if a moderator or an
    /// input guard refused one of the calls, nothing is stored. `message` is stored as it is given
    /// here, whatever a guard makes of the calls' inputs.
    ///
    /// ```
    /// use bespeak::memory::{Flow, Memory};
    /// use bespeak::testing::ScriptedModel;
    /// use bespeak::{Result, service};
    ///
    /// #[service]
    /// trait Desk {
    ///     #[user("Is this about a lost item? {{it}}")]
    ///     fn is_loss(&self, #[memory_id] flow: &Flow, message: &str) -> Result<bool>;
    ///
    ///     fn reply(&self, #[memory_id] flow: &Flow, message: &str) -> Result<String>;
    /// }
    ///
    /// let memory = Memory::in_process();
    /// let model = ScriptedModel::new(["false", "Good morning!"]);
    /// let desk = DeskService::builder(model).memory(memory.clone()).build()?;
    ///
    /// let message = "Hello";
    /// memory.flow("ada", message, |flow| match desk.is_loss(flow, message)? {
    ///     true => Ok("What does it look like?".to_owned()),
    ///     false => desk.reply(flow, message),
    /// })?;
    /// assert_eq!(memory.messages("ada")?.len(), 2);
    /// # Ok::<(), bespeak::Error>(())
    /// ```
    pub fn flow<R: Display, E: From<Error>>(
        &self,
        id: impl MemoryId,
        message: &str,
        answer: impl FnOnce(&Flow) -> Result<R, E>,
    ) -> Result<R, E> {
        let outer = id.key();
        // A flow inside a flow is part of it.
        let flow = Flow {
            conversation: outer.as_str().into(),
            log: FlowLog::default(),
        };
        let result = answer(&flow);
        let refused = flow.log.has_refused_input();
        match outer.flow {
            Some(outer) if refused => outer.refuse_input(),
            None if !refused => {
                let reply = result
                    .as_ref()
                    .map_or(FAILURE_NOTE.into(), |reply| alloc::format!("{reply}"));
                let turn = [Message::user(message), Message::assistant(&reply)];
                let stored = self.seed(flow.conversation(), &turn);
                // The flow's own error tells more than a store's that follows it.
                if result.is_ok() {
                    stored.map_err(|error| error.with_reply(&reply))?;
                }
            }
            _ => {}
        }
        result
    }
}
