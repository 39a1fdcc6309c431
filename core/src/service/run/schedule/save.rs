//! Writing a turn in progress in its saved form.

use super::table::{Row, Rows};
use super::{Run, Toolset};
use crate::Result;
use crate::message::ToolCall;
use crate::pause::format::{self, CallState, Head, Names, answer_shape, flag, saved_tag};
use crate::service::run::Setup;
use crate::service::run::state::State;
use crate::tool::{Catalog, Prepared, cannot_pause};
use crate::transcript::record::{Records, tag};
use crate::transcript::{Span, Transcript};

impl Run<'_> {
    /// Makes the saved turn the call's answer.
    pub(super) fn pause(&mut self, tools: &Toolset<'_>) -> Result<()> {
        if !self.setup.prompt.can_pause || self.setup.is_in_flow {
            return Err(cannot_pause());
        }
        #[cfg(feature = "std")]
        if let Some(entry) = self.pause_in_journal(tools)? {
            return (self.slot).pause(&mut |out| Ok(out.push(entry.as_bytes())?));
        }
        let mut saver = Saver {
            transcript: self.transcript.reborrow(),
            state: &self.state,
            setup: self.setup,
            tools,
        };
        self.slot.pause(&mut |out| saver.save("", 0, out))
    }
}

/// All of a run that saving it needs.
pub(super) struct Saver<'a> {
    pub(super) transcript: Transcript<'a>,
    pub(super) state: &'a State,
    pub(super) setup: &'a Setup<'a>,
    pub(super) tools: &'a dyn Catalog,
}

impl Saver<'_> {
    /// `id` and `revision` are those of the turn's entry in a journal.
    pub(super) fn save(&mut self, id: &str, revision: u64, out: &mut Transcript<'_>) -> Result<()> {
        let scope = self.setup.scope;
        let names = Names {
            id,
            service: scope.service,
            method: scope.method,
            conversation: scope.memory_id.unwrap_or(""),
        };
        format::begin(out, names)?;
        self.save_messages(out)?;

        let mut has_run_tool = self.state.has_run_tool;
        let mut rows = Rows::of(&self.state.round);
        while let Some(row) = rows.next(self.transcript.turn()) {
            has_run_tool |= row.state(self.transcript.turn()) == CallState::Started;
            self.save_call(row, out)?;
        }

        let mut head = Head {
            revision,
            answer_shape: answer_shape(self.setup.schema),
            rounds: self.state.rounds,
            rejections: self.state.rejections,
            spent: self.state.spent,
            ..Head::default()
        };
        head.set(flag::ASKS_BY_SCHEMA, self.state.format.by_schema);
        head.set(flag::ASKS_BY_TOOL, self.state.format.by_tool);
        head.set(flag::DEFERS_SCHEMA, self.state.format.is_schema_deferred);
        head.set(flag::HAS_RUN_TOOL, has_run_tool);
        head.set(flag::HAS_CONVERSATION, scope.memory_id.is_some());
        Ok(format::end(out, &head)?)
    }

    fn save_messages(&self, out: &mut Transcript<'_>) -> Result<()> {
        const REJECTED: u8 = tag::ASSISTANT | tag::TRANSIENT;
        const FEEDBACK: u8 = tag::USER | tag::TRANSIENT;
        let (turn, layout) = (self.transcript.turn(), self.state.layout);
        let sent_only = [
            (saved_tag::SYSTEM, layout.system),
            (saved_tag::EXAMPLES, Some(layout.examples)),
            (saved_tag::SENT_TEXT, layout.sent_text),
        ];
        for (tag, span) in sent_only {
            if let Some(span) = span.filter(|span| !span.is_empty()) {
                out.record(tag, span.bytes(turn))?;
            }
        }
        let settled = Span::new(layout.question.0, self.state.settled_len);
        for record in Records(settled.bytes(turn)) {
            let tag = match record.tag {
                tag::USER | tag::ASSISTANT | tag::TOOL => record.tag,
                tag::PASSAGE => saved_tag::PASSAGE,
                REJECTED => saved_tag::REJECTED,
                FEEDBACK => saved_tag::FEEDBACK,
                _ => continue,
            };
            out.record(tag, record.body)?;
        }
        Ok(())
    }

    fn save_call(&mut self, row: Row, out: &mut Transcript<'_>) -> Result<()> {
        let state = row.state(self.transcript.turn());
        if !state.is_waiting() {
            let data = row
                .data(self.transcript.turn())
                .bytes(self.transcript.turn());
            return Ok(out.record(state.tag(), data)?);
        }
        let len = self.transcript.len();
        let caller = self.setup.caller(self.tools);
        let prepared = caller.prepare(&mut self.transcript, row.call)?;
        let turn = self.transcript.turn();
        let call = ToolCall::decode(row.call.bytes(turn));
        let fields = match prepared {
            Prepared::Ready { tool, arguments } => [tool.spec.name(), arguments.text(turn)],
            // The tool is gone or has changed since the turn began.
            _ => [call.name(), call.arguments()],
        };
        let written = out.fields(state.tag(), &fields.map(str::as_bytes));
        self.transcript.truncate(len);
        Ok(written?)
    }
}
