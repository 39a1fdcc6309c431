//! The code that a program links only if it uses it.
//!
//! A firmware pays in flash for every function that the turn loop can reach. So the loop never names
//! the code of an optional feature. It calls it through a pointer in one of the tables below, which
//! is filled by whatever turns the feature on:
//!
//! | Table | Filled by |
//! |---|---|
//! | [`ByBuilder`] | The methods of [`Builder`](super::Builder) |
//! | [`ByPrompt`] | The setters of [`Prompt`](super::Prompt), which declared methods call too |
//! | [`AnswerCodec`] | The return type, while compiling |
//!
//! **A pointer has the name of the function that it points to**, so a search for it finds the function,
//! the places that set it and the one that calls it. Pointers that always go together form a `…Hooks`
//! struct. `None` means that the feature is unused.
//!
//! Below the loop, [`Parser`], [`Syntax`], a [`Template`] and the nodes of a schema point to their code
//! for the same reason.

use core::fmt;
use core::ops::ControlFlow;

use super::Method;
use super::engine::Assembly;
use super::run::{self, FormatRequest, Listeners, PendingEvent, ReplySpan};
use super::run::{Run, Setup, Step, Toolset};
use crate::guard::Verdict;
use crate::model::ToolChoice;
use crate::output::{BareAnswerParser, Parser};
use crate::pause::format::Saved;
use crate::schema::{Kind, Schema, SchemaRef};
use crate::template::{Syntax, Template};
use crate::tool::{Catalog, Entry, WireName};
use crate::transcript::{Full, Span, Transcript};
use crate::{Event, Label, Parameters, Result};

type Stage = fn(&mut Run<'_>) -> Result<()>;
type CheckService = fn(Assembly<'_>) -> Result<()>;
type CheckMethods = fn(&[Method<'_>]) -> Result<()>;
type CheckMethod = fn(Assembly<'_>, &Method<'_>) -> Result<()>;
type CheckTools = fn(&Toolset<'_>) -> Result<()>;
type Approve = fn(&mut Run<'_>, Span, &Entry<'_>, Span) -> Result<Verdict>;
type GuardOutput = fn(&mut Run<'_>, &mut ReplySpan) -> Result<Option<Span>>;
type WriteNameAndMedia = fn(&Setup<'_>, &mut Transcript<'_>) -> Result<run::Attached>;
type WriteInstruction = fn(&mut Transcript<'_>, SchemaRef<'_>) -> Result<()>;
pub(super) type ApplyParameters = for<'f> fn(
    &Run<'_>,
    &dyn Catalog,
    &mut Parameters,
    &'f mut Option<WireName<'static>>,
) -> Result<ToolChoice<'f>>;

#[derive(Clone, Copy, Default)]
pub(super) struct ByBuilder {
    pub(super) check_moderator_is_used: Option<CheckMethods>,
    pub(super) check_system_template: Option<CheckService>,
    pub(super) check_injection_template: Option<CheckService>,
    pub(super) parse_system_template: Option<fn(Syntax, &Label) -> Template<'_>>,
    pub(super) syntax: Syntax,
    pub(super) write_chosen_system: Option<Stage>,
    pub(super) guard_input: Option<Stage>,
    pub(super) moderate_question: Option<Stage>,
    pub(super) moderate_background: Option<Stage>,
    pub(super) retrieve: Option<Stage>,
    pub(super) inject_passages: Option<Stage>,
    pub(super) apply_parameters: Option<ApplyParameters>,
    pub(super) check_budget: Option<Stage>,
    pub(super) approve: Option<Approve>,
    pub(super) scheduler: Option<&'static SchedulerHooks>,
    pub(super) guard_output: Option<GuardOutput>,
    pub(super) events: Option<&'static EventHooks>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ByPrompt {
    pub(super) check_method: Option<CheckMethod>,
    pub(super) check_named_tools: Option<CheckTools>,
    pub(super) write_name_and_media: Option<WriteNameAndMedia>,
    pub(super) write_examples: Option<Stage>,
    pub(super) syntax: Syntax,
    pub(super) apply_parameters: Option<ApplyParameters>,
    pub(super) events: Option<&'static EventHooks>,
    pub(super) scheduler: Option<&'static SchedulerHooks>,
    pub(super) resume: Option<&'static ResumeHooks>,
    /// For a schema that takes the place of the return type's.
    pub(super) codec: Option<&'static AnswerCodec>,
}

/// What a listener needs, whether the builder or the call brings it.
pub(super) struct EventHooks {
    pub(super) relay: fn(&mut Listeners<'_>, Event<'_>) -> ControlFlow<()>,
    pub(super) emit_from_turn: fn(&mut Run<'_>, PendingEvent<'_>) -> Result<()>,
}

impl EventHooks {
    pub(super) const ALL: &Self = &Self {
        relay: run::relay,
        emit_from_turn: run::emit_from_turn,
    };
}

/// What a round needs whose calls may wait, be saved or run side by side.
pub(super) struct SchedulerHooks {
    pub(super) schedule_calls: fn(&mut Run<'_>, &Toolset<'_>) -> Result<Step>,
    pub(super) close_round: fn(&mut Run<'_>) -> Result<(), Full>,
}

impl SchedulerHooks {
    pub(super) const ALL: &Self = &Self {
        schedule_calls: run::schedule_calls,
        close_round: run::close_round,
    };
}

/// What takes up a paused turn.
pub(super) struct ResumeHooks {
    pub(super) restore_turn: fn(&mut Run<'_>, Saved<'_>) -> Result<()>,
    pub(super) continue_round: fn(&mut Run<'_>, &Toolset<'_>, Saved<'_>) -> Result<Step>,
}

impl ResumeHooks {
    pub(super) const ALL: &Self = &Self {
        restore_turn: run::restore_turn,
        continue_round: run::continue_round,
    };
}

/// How an answer of one type is asked for and read.
#[derive(Clone, Copy)]
pub(super) struct AnswerCodec {
    pub(super) format: &'static FormatHooks,
    pub(super) parser: &'static Parser,
    pub(super) bare_answer_parser: BareAnswerParser,
}

impl AnswerCodec {
    /// For a schema that is not known until the call.
    pub(super) const ANY: &Self = &Self {
        format: FormatHooks::ALL,
        parser: Parser::TOLERANT,
        bare_answer_parser: BareAnswerParser::ANY,
    };

    /// `json_only` is the parser of a service that was built with it. For an inline engine that is
    /// a constant, so that only one arm is linked.
    #[inline(always)]
    pub(super) fn of<T: super::answer::Readable>(json_only: Option<&'static Parser>) -> Self {
        match json_only {
            Some(parser) => Self {
                format: const { FormatHooks::schema_only(T::SCHEMA) },
                parser,
                bare_answer_parser: BareAnswerParser::NONE,
            },
            None => Self {
                format: const { FormatHooks::any_way(T::SCHEMA) },
                parser: T::PARSER,
                bare_answer_parser: const { BareAnswerParser::of(T::SCHEMA) },
            },
        }
    }
}

/// The ways of asking for an answer, other than by its schema.
pub(super) struct FormatHooks {
    pub(super) choose_format: Option<fn(&Setup<'_>, &dyn Catalog) -> FormatRequest>,
    pub(super) write_length_instruction: Option<WriteInstruction>,
    pub(super) write_format_instruction: Option<WriteInstruction>,
    pub(super) answer_tool: Option<AnswerToolHooks>,
}

#[derive(Clone, Copy)]
pub(super) struct AnswerToolHooks {
    pub(super) offer_answer_tool: for<'a> fn(&mut Toolset<'a>, SchemaRef<'a>) -> Result<()>,
    pub(super) apply_parameters: ApplyParameters,
    pub(super) unwrap_answer_call: fn(&mut Run<'_>, &mut ReplySpan) -> Result<()>,
}

impl FormatHooks {
    const NONE: &Self = &Self {
        choose_format: None,
        write_length_instruction: None,
        write_format_instruction: None,
        answer_tool: None,
    };

    const FOR_TEXT: &Self = &Self {
        write_length_instruction: Some(run::write_length_instruction),
        ..*Self::NONE
    };

    const ALL: &Self = &Self {
        choose_format: Some(run::choose_format),
        write_length_instruction: Some(run::write_length_instruction),
        write_format_instruction: Some(run::write_format_instruction),
        answer_tool: Some(AnswerToolHooks {
            offer_answer_tool: run::offer_answer_tool,
            apply_parameters: run::apply_parameters,
            unwrap_answer_call: run::unwrap_answer_call,
        }),
    };

    const fn schema_only(answer: &Schema) -> &'static Self {
        match answer.essence() {
            Kind::Text(_) => Self::FOR_TEXT,
            _ => Self::NONE,
        }
    }

    /// Free text and `()` are never asked for in a format.
    const fn any_way(answer: &Schema) -> &'static Self {
        let is_unit = matches!(answer.essence(), Kind::Null) && !answer.is_nullable();
        match answer.is_bare_string() || is_unit {
            true => Self::schema_only(answer),
            false => Self::ALL,
        }
    }
}

impl fmt::Debug for ByBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ByBuilder").finish_non_exhaustive()
    }
}
