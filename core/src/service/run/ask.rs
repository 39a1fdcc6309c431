//! The step that asks the model.

use super::position::Position;
use super::prepare::message_at;
use super::{Run, Setup, Toolset};
use crate::Result;
use crate::error::error;
use crate::model::{Call, Demand, FinishReason, SchemaSupport, ToolChoice};
use crate::output::{Format, is_raw_text};
use crate::schema::{Kind, Rules};
use crate::service::parts;

pub(in crate::service) const ANSWER_TOOL: &str = "give_answer";

/// The ways in which the return type is asked for.
#[derive(Clone, Copy, Default)]
pub(in crate::service) struct Asking {
    pub(super) in_words: bool,
    by_schema: bool,
    pub(in crate::service) by_tool: bool,
}

impl Asking {
    pub(super) fn choose(setup: &Setup<'_>, has_tools: bool) -> Self {
        let profile = setup.parts.model().profile();
        let view = setup.schema.view();
        let format = match setup.prompt.method.format.unwrap_or(setup.settings.format) {
            _ if view.kind == Kind::Null => return Self::default(),
            _ if is_raw_text(setup.schema) && view.rules == Rules::NONE => return Self::default(),
            _ if is_raw_text(setup.schema) => Format::Instruction,
            Format::Auto => match profile.schema() {
                _ if has_tools && !profile.schema_beside_tools() => Format::Instruction,
                SchemaSupport::None => Format::Instruction,
                SchemaSupport::Grammar => Format::Both,
                SchemaSupport::Full => Format::Native,
            },
            chosen => chosen,
        };
        Self {
            in_words: matches!(format, Format::Instruction | Format::Both),
            by_schema: matches!(format, Format::Native | Format::Both),
            by_tool: format == Format::Tool,
        }
    }

    /// Whether the answer follows the JSON Schema, whose root is always an object.
    pub(in crate::service) fn is_wrapped(self) -> bool {
        self.by_schema || self.by_tool
    }
}

impl Run<'_> {
    #[inline(never)]
    pub(super) fn ask(&mut self, tools: &Toolset<'_>, position: &Position) -> Result<()> {
        self.reserve_for_closing(None)?;
        let setup = self.setup;
        let mut parameters = setup.settings.parameters.clone();
        let context = setup
            .scope
            .context
            .and_then(|context| context.downcast_ref());
        let [method, call] = setup.prompt.parameters;
        for more in [method, context, call].into_iter().flatten() {
            parameters.merge(more);
        }

        let choice = match parameters.tool_choice().unwrap_or_default() {
            // Forcing a call again and again would never let the model answer.
            forced @ (ToolChoice::Required | ToolChoice::Named(_))
                if position.rounds == 0 && position.rejections == 0 =>
            {
                forced
            }
            ToolChoice::None if !self.asking.by_tool => ToolChoice::None,
            _ if !self.asking.by_tool => ToolChoice::Auto,
            ToolChoice::None => ToolChoice::Named(ANSWER_TOOL),
            _ if tools.iter().nth(1).is_none() => ToolChoice::Named(ANSWER_TOOL),
            _ => ToolChoice::Required,
        };
        let mut forced = None;
        let demand = Demand {
            tools,
            tool_choice: choice.among(tools, &mut forced)?,
            schema: self.asking.by_schema.then_some(setup.schema),
            streamed: self.audience.is_streaming(),
        };
        let (out, limits) = (self.transcript.reborrow(), &setup.settings.limits);
        let mut call = Call::new(
            out,
            &mut self.audience,
            limits,
            self.layout.clone(),
            demand,
            parameters,
        );
        for part in setup.parts.iter() {
            if let parts::Kind::Hook(hook) = part {
                hook(&mut call)?;
            }
        }
        let (message, summary) = call.run(setup.parts.model())?;
        self.usage += summary.usage;
        self.summary = summary;
        self.check_finish(message)?;
        self.unwrap_answer_call(message)
    }

    /// A reply that was cut short is no answer, and none of its calls may run.
    fn check_finish(&self, message: usize) -> Result<()> {
        let text = message_at(self.transcript.turn(), message).text();
        let error = match self.summary.finish_reason {
            FinishReason::Length => error!(Truncated, "the reply was cut off by the token limit"),
            FinishReason::ContentFilter => {
                error!(ContentFilter, "the provider's filter stopped the reply")
            }
            FinishReason::Refusal => error!(Refusal, "the model declined to answer: {text}"),
            _ => return Ok(()),
        };
        Err(error.with_reply(text))
    }

    /// Makes a lone call of the answer tool into plain text, so that from here on it is like any answer.
    fn unwrap_answer_call(&mut self, message: usize) -> Result<()> {
        let mut calls = message_at(self.transcript.turn(), message).tool_calls();
        let is_answer = calls.next().is_some_and(|call| call.name() == ANSWER_TOOL);
        if !self.asking.by_tool || !is_answer || calls.next().is_some() {
            return Ok(());
        }
        drop(calls);
        let end = self.transcript.len();
        self.transcript.aside(0, |mut aside| {
            let call = message_at(aside.turn, message).tool_calls().next();
            aside
                .out
                .push(call.map_or("", |call| call.arguments()).as_bytes())
        })?;
        self.summary.finish_reason = FinishReason::Stop;
        self.replace_answer(message, end)
    }
}
