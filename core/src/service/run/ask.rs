//! The step that asks the model.

use super::position::Position;
use super::prepare::message_at;
use super::{Run, Setup, Toolset};
use crate::error::error;
use crate::model::{Call, Demand, FinishReason, SchemaSupport, ToolChoice};
use crate::output::{Format, is_raw_text};
use crate::schema::{Kind, SchemaRef, check_size, write_instruction, write_text_instruction};
use crate::service::parts;
use crate::tool::WireName;
use crate::transcript::Transcript;
use crate::{Parameters, Result};

pub(in crate::service) const ANSWER_TOOL: &str = "give_answer";

/// The ways in which the return type is asked for. Two of them bring their own code, so that a program
/// that never asks in that way does not link it.
#[derive(Clone, Copy, Default)]
pub(in crate::service) struct Asking {
    /// Writes the format instruction.
    pub(super) in_words: Option<Instruct>,
    by_schema: bool,
    pub(super) by_tool: Option<&'static AnswerTool>,
}

type Instruct = fn(&mut Transcript<'_>, SchemaRef<'_>) -> Result<()>;

const ANY_IN_WORDS: Instruct = |out, schema| match write_instruction(out, schema) {
    Ok(()) => Ok(()),
    Err(_) => Err(check_size(schema)
        .err()
        .unwrap_or_else(|| out.full().into())),
};

const TEXT_IN_WORDS: Instruct =
    |out, schema| Ok(write_text_instruction(out, schema).map_err(|_| out.full())?);

pub(super) struct AnswerTool {
    pub(super) offer: for<'a> fn(&mut Toolset<'a>, SchemaRef<'a>) -> Result<()>,
    tuning: Tuning,
    /// Takes the answer out of the reply at an offset.
    unwrap: fn(&mut Run<'_>, usize) -> Result<()>,
}

const BY_TOOL: AnswerTool = AnswerTool {
    offer: |tools, schema| tools.add_answer(schema),
    tuning: Tuning::ON,
    unwrap: |run, message| run.unwrap_answer_call(message),
};

/// The code for parameters and tool choices. Whatever sets one turns it on.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::service) struct Tuning(Option<Tune>);

type Tune = for<'f> fn(
    &Run<'_>,
    &Toolset<'_>,
    &Position,
    &mut Parameters,
    &'f mut Option<WireName<'static>>,
) -> Result<ToolChoice<'f>>;

impl Tuning {
    pub(in crate::service) const ON: Self =
        Self(Some(|run, tools, position, parameters, forced| {
            run.tune(tools, position, parameters, forced)
        }));
}

impl Asking {
    pub(super) fn choose(setup: &Setup<'_>, has_tools: bool) -> Self {
        let profile = setup.parts.model().profile();
        let format = match setup.prompt.method.format.unwrap_or(setup.settings.format) {
            _ if setup.schema.view().kind == Kind::Null || is_raw_text(setup.schema) => {
                return Self::by_schema_or_length(setup);
            }
            Format::Auto => match profile.schema() {
                _ if has_tools && !profile.schema_beside_tools() => Format::Instruction,
                SchemaSupport::None => Format::Instruction,
                SchemaSupport::Grammar => Format::Both,
                SchemaSupport::Full => Format::Native,
            },
            chosen => chosen,
        };
        let in_words = matches!(format, Format::Instruction | Format::Both);
        Self {
            in_words: in_words.then_some(ANY_IN_WORDS),
            by_schema: matches!(format, Format::Native | Format::Both),
            by_tool: (format == Format::Tool).then_some(&BY_TOOL),
        }
    }

    /// Free text and `()` have no schema.
    pub(super) fn by_schema_alone(setup: &Setup<'_>) -> Self {
        Self {
            by_schema: !is_raw_text(setup.schema) && setup.schema.view().kind != Kind::Null,
            ..Self::default()
        }
    }

    /// The same, except that free text is told its length, if that is limited.
    pub(super) fn by_schema_or_length(setup: &Setup<'_>) -> Self {
        let is_limited = is_raw_text(setup.schema) && setup.schema.view().rules.limits_len();
        Self {
            in_words: is_limited.then_some(TEXT_IN_WORDS),
            ..Self::by_schema_alone(setup)
        }
    }

    pub(in crate::service) fn is_by_tool(self) -> bool {
        self.by_tool.is_some()
    }

    /// Whether the answer follows the JSON Schema, whose root is always an object.
    pub(in crate::service) fn is_wrapped(self) -> bool {
        self.by_schema || self.is_by_tool()
    }
}

impl Run<'_> {
    #[inline(never)]
    pub(super) fn ask(&mut self, tools: &Toolset<'_>, position: &Position) -> Result<()> {
        self.reserve_for_closing(None)?;
        let setup = self.setup;
        let (mut parameters, mut forced) = (Parameters::new(), None);
        let by_tool = self.asking.by_tool.and_then(|tool| tool.tuning.0);
        let tool_choice = match by_tool
            .or(setup.prompt.tuning.0)
            .or(setup.settings.tuning.0)
        {
            Some(tune) => tune(self, tools, position, &mut parameters, &mut forced)?,
            None => ToolChoice::Auto,
        };
        let demand = Demand {
            tools,
            tool_choice,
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
        self.asking
            .by_tool
            .map_or(Ok(()), |tool| (tool.unwrap)(self, message))
    }

    /// Merges all the parameters that apply, and decides whether a tool must be called.
    fn tune<'f>(
        &self,
        tools: &Toolset<'_>,
        position: &Position,
        parameters: &mut Parameters,
        forced: &'f mut Option<WireName<'static>>,
    ) -> Result<ToolChoice<'f>> {
        let Setup {
            settings, prompt, ..
        } = self.setup;
        let [method, call] = prompt.parameters;
        let context = prompt.context.and_then(|context| context.downcast_ref());
        for more in [Some(&settings.parameters), method, context, call]
            .into_iter()
            .flatten()
        {
            parameters.merge(more);
        }
        let choice = match parameters.tool_choice().unwrap_or_default() {
            // Forcing a call again and again would never let the model answer.
            forced @ (ToolChoice::Required | ToolChoice::Named(_))
                if position.rounds == 0 && position.rejections == 0 =>
            {
                forced
            }
            ToolChoice::None if !self.asking.is_by_tool() => ToolChoice::None,
            _ if !self.asking.is_by_tool() => ToolChoice::Auto,
            ToolChoice::None => ToolChoice::Named(ANSWER_TOOL),
            _ if tools.iter().nth(1).is_none() => ToolChoice::Named(ANSWER_TOOL),
            _ => ToolChoice::Required,
        };
        choice.among(tools, forced)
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
        if !is_answer || calls.next().is_some() {
            return Ok(());
        }
        drop(calls);
        let end = self.transcript.len();
        self.transcript.split(0, |mut split| {
            let call = message_at(split.turn, message).tool_calls().next();
            split
                .out
                .push(call.map_or("", |call| call.arguments()).as_bytes())
        })?;
        self.summary.finish_reason = FinishReason::Stop;
        self.replace_answer(message, end)
    }
}
