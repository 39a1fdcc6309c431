use alloc::boxed::Box;
use alloc::format;
use alloc::string::{String, ToString};
use core::fmt::Display;

use super::id::{AsKey, Key};
use super::{FAILURE_NOTE, FlowLog, Memory, MemoryId, Store};
use crate::Error;
use crate::error::error;
use crate::message::Message;
use crate::panics::on_panic;

/// Stands for a conversation while several calls answer one message. A call that gets it as its
/// memory id reads the history and writes nothing. See [`Memory::flow`].
#[derive(Debug)]
pub struct Flow {
    conversation: String,
    log: Box<FlowLog>,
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
        key.flow = Some(&*self.log);
        key
    }
}

impl<S: Store> Memory<S> {
    /// Answers `message` with any number of service calls, and stores exactly two messages: `message`
    /// and what `answer` returns.
    ///
    /// If `answer` fails, or panics after a tool has run, `message` is still stored, closed by a short note that names the
    /// tools that ran. If it gets over the failure of a call that ran a tool, such a note follows its
    /// reply. `message` is stored as it is given here, whatever a guard makes of the calls' inputs.
    ///
    /// If a moderator or an input guard refused one of the calls, neither `message` nor the reply is
    /// stored: only the note, if a tool ran.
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
        let mut flow = Flow {
            conversation: outer.as_str().into(),
            log: Box::new(FlowLog::new()),
        };
        // A flow inside a flow is part of it.
        if let Some(outer_log) = outer.flow {
            let hand_over = |flow: &mut Flow| outer_log.add_inner(&flow.log);
            let result = on_panic(&mut flow, |flow| answer(flow), hand_over);
            hand_over(&mut flow);
            return result;
        }
        let (reply, result) = on_panic(
            &mut flow,
            |flow| {
                let result = answer(flow);
                (result.as_ref().ok().map(R::to_string), result)
            },
            |flow| {
                if flow.log.tools().is_some() {
                    let _ = self.store_flow(flow, message, None);
                }
            },
        );
        let Err(unstored) = self.store_flow(&flow, message, reply.as_deref()) else {
            return result;
        };
        match (reply, flow.log.tools()) {
            (Some(reply), None) => Err(unstored.with_reply(&reply).into()),
            (Some(reply), Some(_)) => Err(unstored.with_reply(&reply).into_lost_record().into()),
            // Nothing happened that must be remembered, so the flow's own error tells more.
            (None, None) => result,
            (None, Some(_)) => {
                let error = error!(Store, "the flow failed");
                Err(error.with_lost_record(&unstored).into())
            }
        }
    }

    /// `reply` is `None` if the flow failed.
    fn store_flow(&self, flow: &Flow, message: &str, reply: Option<&str>) -> crate::Result<()> {
        let log = &flow.log;
        let (message, reply) = match (log.has_refused_input(), log.tools()) {
            (true, None) => return Ok(()),
            (true, Some(_)) => ("(This message was refused.)", None),
            (false, _) => (message, reply),
        };
        let text = reply.unwrap_or(FAILURE_NOTE);
        let text = match log.tools() {
            Some(tools) if reply.is_none() || log.has_failed_after_tool() => {
                format!("{text}\n(These tools ran: {tools}.)")
            }
            _ => text.into(),
        };
        let turn = [Message::user(message), Message::assistant(&text)];
        self.seed(flow.conversation(), &turn)
    }
}
