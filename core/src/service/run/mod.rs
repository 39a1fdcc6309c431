//! The one loop that runs every call, plain or streamed.
//!
//! A turn is prepared in a straight line: `question`, `background`, `format`. Then each [`Step`] does
//! its work and returns the next:
//!
//! | Step | File | Does | Next |
//! |---|---|---|---|
//! | `Ask` | `ask` | Sends one request | `CallTool` if the reply has calls, else `Read`; `Ask` if `recovery` can mend a failure |
//! | `CallTool` | `round` | Answers one call | `CallTool` for the next call; after the last, `Ask` or `Return` |
//! | `Return` | `read` | Makes a direct tool's result the answer | `Read` |
//! | `Read` | `read` | Fills the return type and runs the output guards | `Done`, or `Ask` with the reason |
//!
//! In a turn that can pause, is durable or runs tools in parallel, `schedule` takes the place of `round`
//! and answers all of a reply's calls. Its next step may also be `Paused`. In a turn that is `polled`, `Ask`
//! may return `Wait`, and is then the first step of the next poll.
//!
//! However the turn ends, `conclude` stores what must be remembered of it.
//!
//! Steps are kept out of line, so that they share their stack and do not add it up.

mod answer_tool;
mod ask;
mod background;
mod budget;
mod conclude;
mod format;
mod listeners;
mod parameters;
mod polled;
mod question;
mod read;
mod recovery;
mod round;
mod schedule;
mod setup;
mod state;
mod toolset;
#[cfg(feature = "tracing")]
mod trace;

pub(crate) use answer_tool::ANSWER_TOOL;
pub(super) use answer_tool::{offer_answer_tool, unwrap_answer_call};
pub(super) use background::{INJECTION_VARIABLES, PASSAGES_VARIABLE, inject_passages, retrieve};
pub(super) use budget::check_budget;
pub(super) use format::{FormatRequest, choose_format, write_examples};
pub(super) use format::{write_format_instruction, write_length_instruction};
pub(super) use listeners::{Listeners, PendingEvent, emit_from_turn, relay};
pub(super) use parameters::apply_parameters;
pub(crate) use polled::{Polled, Polls, Stage};
pub(super) use question::{Attached, guard_input, moderate_question, parse_system_template};
pub(super) use question::{write_chosen_system, write_name_and_media};
pub(super) use read::guard_output;
#[cfg(feature = "std")]
pub(super) use recovery::Lessons;
pub(super) use recovery::moderate_background;
pub(super) use round::approve;
pub(super) use schedule::{close_round, continue_round, restore_turn, schedule_calls};
pub(super) use setup::{Setup, unrendered};
pub(super) use state::ReplySpan;
pub(super) use state::Step;
use state::{Ending, State};
pub(super) use toolset::{Toolset, check_named_tools};

use super::Prompt;
use super::answer::AnySlot;
use super::engine::Assemble;
use super::linked::{AnswerCodec, ResumeHooks};
use crate::message::MessageRef;
use crate::panics::on_panic;
use crate::pause::format::Saved;
use crate::transcript::{Marks, Offset, Transcript};
use crate::{Listener, Result};

/// A call in progress: its [`State`], and all that it borrows.
#[repr(C)] // The busiest fields come first, where shorter instructions reach them.
pub(super) struct Run<'a> {
    transcript: Transcript<'a>,
    setup: &'a Setup<'a>,
    listeners: Listeners<'a>,
    /// Where the answer goes, whatever its type.
    slot: &'a mut dyn AnySlot,
    /// `None` if the model must answer at once.
    poller: Option<&'a mut dyn polled::PollsModel>,
    #[cfg(feature = "std")]
    nested: &'a crate::nesting::Nested,
    #[cfg(feature = "std")]
    claim: schedule::Claim,
    state: State,
}

/// Where a call takes up its turn.
#[derive(Clone, Copy)]
enum Start<'a> {
    New,
    /// In the round at which it paused.
    Saved(&'static ResumeHooks, Saved<'a>),
    /// At the request that an earlier poll left pending.
    Waiting,
}

pub(super) fn call(
    engine: &dyn Assemble,
    prompt: &mut Prompt<'_>,
    slot: &mut dyn AnySlot,
    codec: &AnswerCodec,
) -> Result<()> {
    let assembly = engine.assembly();
    let Prompt { inputs, stream } = prompt;
    inputs.method.uses_memory |= inputs.memory_id.is_some();
    let setup = Setup::new(assembly, inputs, slot.schema(), codec);
    setup.check(assembly)?;
    let polls = assembly.buffer.polls();
    #[cfg(feature = "std")]
    let turn_id = (polls.and_then(polled::turn_id)).or_else(|| setup.choose_turn_id());
    #[cfg(feature = "std")]
    let setup = setup.with_turn_id(turn_id.as_deref());
    let mut opening = Opening {
        setup: &setup,
        stream: stream.as_deref_mut(),
        slot,
    };
    if let Some(buffer) = polls {
        return buffer.poll_turn(opening);
    }
    assembly.buffer.lend(&mut |bytes| {
        let mut marks = Marks::new(&bytes, setup.limits().transcript_bytes());
        #[cfg(feature = "std")]
        let nested = crate::nesting::Nested::enter(setup.limits())?;
        let mut run = Run::new(
            Transcript::new(bytes, &mut marks),
            opening.reborrow(),
            #[cfg(feature = "std")]
            &nested,
        );
        let result = on_panic(&mut run, Run::answer, Run::conclude_after_panic);
        run.conclude(result)
    })
}

/// What one call of a method brings to its turn.
#[expect(missing_debug_implementations)]
pub struct Opening<'a, 'l> {
    setup: &'a Setup<'a>,
    stream: Option<&'a mut (dyn Listener + 'l)>,
    slot: &'a mut dyn AnySlot,
}

impl<'l> Opening<'_, 'l> {
    fn reborrow(&mut self) -> Opening<'_, 'l> {
        Opening {
            setup: self.setup,
            stream: self.stream.as_deref_mut(),
            slot: self.slot,
        }
    }
}

impl<'a> Run<'a> {
    fn new(
        transcript: Transcript<'a>,
        opening: Opening<'a, '_>,
        #[cfg(feature = "std")] nested: &'a crate::nesting::Nested,
    ) -> Self {
        let stream = opening.stream.map(|stream| stream as &mut dyn Listener);
        Self {
            transcript,
            setup: opening.setup,
            listeners: Listeners::new(opening.setup, stream),
            slot: opening.slot,
            poller: None,
            #[cfg(feature = "std")]
            nested,
            #[cfg(feature = "std")]
            claim: schedule::Claim::default(),
            state: State::default(),
        }
    }

    fn answer(&mut self) -> Result<Ending> {
        let prompt = self.setup.prompt;
        let start = match prompt.linked.resume.zip(prompt.resumed) {
            _ if self.state.is_waiting => Start::Waiting,
            Some((hooks, saved)) => Start::Saved(hooks, saved),
            None => Start::New,
        };
        match start {
            Start::New => self.prepare()?,
            Start::Saved(hooks, saved) => (hooks.restore_turn)(self, saved)?,
            Start::Waiting => {}
        }

        #[cfg(feature = "alloc")]
        let provided = match start {
            Start::Waiting => core::mem::take(&mut self.state.provided),
            _ => self.provide_tools()?,
        };
        let mut tools = Toolset::for_call(self.setup);
        #[cfg(feature = "alloc")]
        tools.add_provided(self.setup, &provided)?;
        if let Some(check_named_tools) = prompt.linked.check_named_tools {
            check_named_tools(&tools)?;
        }
        #[cfg(feature = "std")]
        self.setup.check_can_be_durable(&tools)?;
        if let Start::New = start {
            self.request_format(&tools)?;
        }
        if let Some(hooks) = self.answer_tool() {
            (hooks.offer_answer_tool)(&mut tools, self.setup.schema)?;
        }

        let first = match start {
            Start::Saved(hooks, saved) => (hooks.continue_round)(self, &tools, saved)?,
            Start::New | Start::Waiting => Step::Ask,
        };
        let ending = self.advance(&tools, first);
        #[cfg(feature = "alloc")]
        {
            self.state.provided = provided;
        }
        ending
    }

    fn prepare(&mut self) -> Result<()> {
        #[cfg(feature = "alloc")]
        {
            self.state.is_input_unchecked = self.setup.checks_input();
        }
        self.emit(PendingEvent::Started)?;
        self.check_between_steps()?;
        self.write_question()?;
        self.gather_background()
    }

    fn advance(&mut self, tools: &Toolset<'_>, mut step: Step) -> Result<Ending> {
        loop {
            self.check_between_steps()?;
            step = match step {
                Step::Ask => self.ask(tools)?,
                Step::CallTool { call } => match self.setup.scheduler() {
                    Some(hooks) => (hooks.schedule_calls)(self, tools)?,
                    None => self.call_tool(tools, call)?,
                },
                Step::Return { result } => self.return_directly(result)?,
                Step::Read { reply, author } => self.read(reply, author)?,
                Step::Done { reply } => {
                    self.report(reply, tools);
                    return Ok(Ending::Answered);
                }
                Step::Paused => return Ok(Ending::Paused),
                Step::Wait => return Ok(Ending::Waiting),
            };
        }
    }

    fn message(&self, at: Offset) -> MessageRef<'_> {
        MessageRef::at(self.transcript.turn(), at)
    }

    /// The records from the user's message on.
    fn current_turn(&self) -> &[u8] {
        self.state.layout.question.onwards(self.transcript.turn())
    }

    /// The user's message.
    fn question(&self) -> MessageRef<'_> {
        self.message(self.state.layout.question)
    }
}
