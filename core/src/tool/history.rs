use super::{Invocation, ToolSpec, Tools};
use crate::Result;
use crate::memory::{AnyStore, Memory, Store, Window};
use crate::message::Role;
use crate::schema::node::Schema;
use crate::schema::{Kind, SchemaRef};

/// The tool `read_history`, which gives the model the last 20 stored messages of its conversation,
/// whatever the window. The message in progress is not among them.
///
/// It has no parameters. The conversation comes from the service, so no prompt can read another's.
#[derive(Clone, Debug)]
pub struct HistoryTool<S = AnyStore>(Memory<S>);

const MESSAGES: usize = 20;

impl<S: Store> HistoryTool<S> {
    /// Reads from `memory`, which is usually a clone of the service's.
    pub fn new(memory: Memory<S>) -> Self {
        Self(memory)
    }
}

impl<S: Store> Tools for HistoryTool<S> {
    fn spec(&self, index: usize) -> Option<ToolSpec<'_>> {
        let parameters =
            SchemaRef::from_static(const { &Schema::new(Kind::Object { closed: false }, &[]) });
        let description = "Read the last 20 messages of this conversation, oldest first.";
        (index == 0)
            .then(|| ToolSpec::new("read_history", description, parameters).with_memory_id())
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        let conversation: &str =
            super::returned::FromMemoryId::extract(invocation.scope().memory_id())?;
        let messages = self
            .0
            .read_window(conversation, Window::Messages(MESSAGES))?;
        let newest = messages
            .iter()
            .skip(messages.len().saturating_sub(MESSAGES));
        // Tool results are left out, or each reading would hold the one before it.
        let said =
            newest.filter(|message| message.role() != Role::Tool && !message.text().is_empty());
        let entries =
            said.map(|message| [("role", message.role().as_str()), ("text", message.text())]);
        let entries = entries.map(alloc::collections::BTreeMap::from);
        invocation.succeed(&entries.collect::<alloc::vec::Vec<_>>())
    }
}
