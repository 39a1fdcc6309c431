//! A result that the application gave while the turn was paused.
//!
//! It is written by a tool that only repeats it, so that it is cut and returned as any tool's is.

use super::table::Row;
use super::{Run, Toolset};
use crate::Result;
use crate::message::ToolCall;
use crate::pause::format::CallState;
use crate::schema::SchemaRef;
use crate::tool::{Catalog, Entry, Invocation, Prepared, ToolSpec, Tools};

struct Repeat {
    succeeds: bool,
}

impl Tools for Repeat {
    fn spec(&self, _: usize) -> Option<ToolSpec<'_>> {
        None
    }

    fn call(&self, invocation: &mut Invocation<'_>) -> Result<()> {
        let text = invocation.arguments_json();
        match self.succeeds {
            true => invocation.succeed(text),
            false => invocation.fail(text),
        }
    }
}

impl Run<'_> {
    pub(super) fn give_result(&mut self, tools: &Toolset<'_>, row: Row) -> Result<()> {
        let (state, turn) = (self.call_state(row), self.transcript.turn());
        let mut spec = ToolSpec::new("", "", SchemaRef::of::<()>());
        spec.is_direct = <dyn Catalog>::is_direct(tools, ToolCall::decode(row.call.bytes(turn)));
        let repeat = Repeat {
            succeeds: state == CallState::Succeeded,
        };
        let prepared = Prepared::Ready {
            tool: Entry {
                toolbox: Some(&repeat),
                ..Entry::without_toolbox(spec)
            },
            arguments: row.data(turn),
        };
        let caller = self.setup.caller(tools);
        let executed = caller.execute(
            &mut self.transcript,
            row.call,
            &prepared,
            &mut self.listeners,
        );
        self.end_row(tools, row, state, executed.map_err(|aborted| aborted.error))
    }
}
