//! The one step machine that runs every call, plain or streamed.
//!
//! ```text
//! prepare ──▶ Ask ──▶ Read ──▶ store
//!             ▲ │      │ ▲
//!             │ ▼      │ │
//!             CallTool ─┼─Return        a direct tool's result is the answer
//!             ▲         │
//!             └─────────┘               not accepted: say why, and Ask again
//! ```
//!
//! The next step is a function of the turn's records alone: see [`Position`]. Steps are kept out of
//! line, so that they share their stack and do not add it up.

mod ask;
mod audience;
mod conclude;
mod manner;
mod position;
mod prepare;
mod read;
mod stages;
mod tools;
mod toolset;
#[cfg(feature = "tracing")]
mod trace;

use core::fmt;

pub(super) use ask::{ANSWER_TOOL, Asking, Tuning};
use audience::Audience;
pub(super) use audience::Narrator;
pub(super) use manner::Manner;
use position::{Position, Step};
pub(super) use prepare::{INJECTION_VARIABLES, unrendered};
pub(super) use stages::{approve, guard_input, guard_output, moderate, retrieve};
pub(super) use toolset::Toolset;

use super::Prompt;
use super::answer::AnySlot;
use super::engine::{Assemble, Settings};
use super::parts::{Kind, List, When};
use super::prompt::Inputs;
use crate::error::error;
use crate::guard::Verdict;
use crate::memory::{MemoryRef, SHARED};
use crate::model::{Layout, Summary, Usage};
use crate::schema::SchemaRef;
use crate::template::Clock;
use crate::transcript::record::tag;
use crate::transcript::{Full, Marks, Transcript};
use crate::{Event, Listener, Result, Scope};

/// What stays the same throughout a call.
pub(super) struct Setup<'a> {
    parts: &'a dyn List,
    settings: &'a Settings,
    prompt: &'a Inputs<'a>,
    scope: Scope<'a>,
    clock: Clock<'a>,
    pub(super) schema: SchemaRef<'a>,
    manner: &'a Manner,
    /// The memory, if the call has a conversation.
    memory: Option<MemoryRef<'a>>,
    /// A call in a flow reads its conversation, and leaves the writing to the flow.
    stores: bool,
}

/// A call in progress.
#[repr(C)] // The busiest fields come first, where shorter instructions reach them.
pub(super) struct Run<'a> {
    transcript: Transcript<'a>,
    setup: &'a Setup<'a>,
    audience: Audience<'a>,
    slot: &'a mut dyn AnySlot,
    layout: Layout,
    asking: Asking,
    /// Where the record that the current stage works on begins: the user's text, the first passage,
    /// or the answer.
    subject: usize,
    /// Set by a retriever's stage, so that firmware without one does not link the injection.
    inject: Option<fn(&mut Self) -> Result<()>>,
    verdict: Verdict,
    usage: Usage,
    summary: Summary,
    /// How much of the turn is whole records. A step that fails may leave more.
    settled: usize,
    effects: Effects,
    /// Whether the user's message has yet to pass the guards and the moderator.
    is_input_in_doubt: bool,
    is_background_in_review: bool,
}

/// Whether the world has changed, so that a failed turn must be stored.
#[derive(Clone, Copy, PartialEq)]
enum Effects {
    None,
    /// A tool has run.
    Recorded,
    /// The tool of the first unanswered call has run.
    Unrecorded,
}

pub(super) fn call(
    engine: &dyn Assemble,
    prompt: &mut Prompt<'_>,
    slot: &mut dyn AnySlot,
    manner: &Manner,
) -> Result<()> {
    let assembly = engine.assembly();
    let Prompt {
        inputs: prompt,
        stream,
    } = prompt;
    prompt.method.uses_memory |= prompt.memory_id.is_some();
    if let Some(check) = prompt.check {
        check(assembly, &prompt.method)?;
    }
    let key = prompt.memory_id.as_ref();
    let flow = key.and_then(|key| key.flow_refused);
    let memory_id = match key.map(|key| key.as_str()) {
        Some(SHARED) if flow.is_none() => {
            return Err(error!(InvalidInput, "the memory id `{SHARED}` is reserved"));
        }
        None if prompt.method.shares_memory => Some(SHARED),
        own => own,
    };
    let (schema, manner) = match prompt.schema {
        Some((schema, its_own)) if assembly.parts.json_only().is_none() => (schema, its_own),
        Some((schema, _)) => (schema, manner),
        None => (slot.schema(), manner),
    };
    let setup = Setup {
        parts: assembly.parts,
        settings: assembly.settings,
        prompt,
        scope: Scope {
            service: prompt.method.service,
            method: prompt.method.name,
            memory_id,
            context: prompt.context,
        },
        clock: Clock::new(assembly.parts.clock()),
        schema,
        manner,
        memory: memory_id.and_then(|_| assembly.parts.memory()),
        stores: memory_id.is_some() && flow.is_none(),
    };
    assembly.buffer.lend(&mut |bytes| {
        let mut marks = Marks::new(&bytes, setup.settings.limits.transcript_bytes());
        let stream = stream
            .as_mut()
            .map(|stream| &mut **stream as &mut dyn Listener);
        let mut run = Run {
            setup: &setup,
            transcript: Transcript::new(bytes, &mut marks),
            audience: Audience::new(&setup, stream),
            slot,
            layout: Layout::default(),
            asking: Asking::default(),
            subject: 0,
            inject: None,
            verdict: Verdict::Pass,
            usage: Usage::default(),
            summary: Summary::default(),
            settled: 0,
            effects: Effects::None,
            is_input_in_doubt: false,
            is_background_in_review: false,
        };
        let result = run.complete();
        // Input that was refused, or could not be checked, must not be stored by a flow either.
        if let Some(refused) = flow.filter(|_| run.is_input_in_doubt) {
            refused.store(true, core::sync::atomic::Ordering::Relaxed);
        }
        result
    })
}

impl Run<'_> {
    fn complete(&mut self) -> Result<()> {
        let result = self.answer();
        let result = self.conclude(result);
        // It is too late to cancel.
        let _ = self.audience.on_event(match &result {
            Ok(()) => Event::Finished(self.usage),
            Err(error) => Event::Failed(error),
        });
        result
    }

    fn answer(&mut self) -> Result<()> {
        self.audience.tell(Event::Started(self.setup.scope))?;
        self.write_question()?;
        self.gather_background()?;
        #[cfg(feature = "alloc")]
        let provided = self.provide_tools()?;
        let mut tools = Toolset::for_call(self.setup);
        #[cfg(feature = "alloc")]
        tools.add_provided(&provided)?;
        self.ask_for_format(&mut tools)?;
        loop {
            self.settled = self.transcript.len();
            let position = self.position();
            match position.step {
                Step::Ask => self.ask(&tools, &position)?,
                Step::CallTool { message, index } => {
                    self.call_tool(&tools, message, index, position.rounds)?
                }
                Step::Return { result } => self.return_directly(result)?,
                Step::Read { message } => {
                    if self.read(message, &position)? {
                        self.report(message, &tools);
                        return Ok(());
                    }
                }
            }
        }
    }

    fn position(&self) -> Position {
        Position::of(self.transcript.turn(), self.layout.question)
    }

    /// Runs the parts that belong at this point, until one rejects the answer.
    fn stages(&mut self, when: When) -> Result<()> {
        self.verdict = Verdict::Pass;
        for part in self.setup.parts.iter() {
            if let Kind::Stage(own, stage) = part
                && own == when
                && self.verdict != Verdict::Reject
            {
                stage.run(self)?;
            }
        }
        Ok(())
    }

    pub(super) fn memory_id(&self) -> Option<&str> {
        self.setup.scope.memory_id
    }
}

/// Writes a message that has only text.
pub(super) fn write_text(
    out: &mut Transcript<'_>,
    role: u8,
    text: fmt::Arguments<'_>,
) -> Result<(), Full> {
    let message = out.open(role)?;
    let part = out.open(tag::TEXT)?;
    out.push_fmt(text)?;
    out.close(part);
    out.close(message);
    Ok(())
}
