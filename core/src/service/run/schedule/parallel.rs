//! Running the tools of one round side by side.
//!
//! Each runs on a thread of its own, in a small transcript of its own. All else stays on the calling
//! thread: checking arguments, approvals, events, checkpoints and recording the results.

use alloc::string::String;
use alloc::vec::Vec;
use core::any::Any;
use core::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Sender, channel};
use std::thread;

use super::table::Row;
use super::{Run, Toolset};
use crate::cancel::Cancel;
use crate::error::error;
use crate::message::ToolCall;
use crate::nesting::{Inherited, Report};
use crate::output::Parser;
use crate::pause::format::CallState;
use crate::service::run::toolset::SharedTools;
use crate::threads::wrapped;
use crate::tool::{Aborted, Caller, Cursor, Entry, Executed, Prepared, ToolProgress};
use crate::transcript::{Bytes, Marks, Offset, Span, Transcript};
use crate::waiting::Waiting;
use crate::{Event, Limits, Result, Scope};

/// The calls of a round that are ready to run.
pub(super) struct Batch<'a> {
    shared: Shared<'a>,
    jobs: Vec<Job<'a>>,
}

/// All that a worker may see of the call.
#[derive(Clone, Copy)]
struct Shared<'a> {
    tools: SharedTools<'a>,
    service: &'a str,
    method: &'a str,
    memory_id: Option<&'a str>,
    turn_id: Option<&'a str>,
    context: Option<&'a (dyn Any + Sync)>,
    limits: &'a Limits,
    parser: &'static Parser,
    keeps_passages: bool,
}

struct Job<'a> {
    row: Row,
    name: &'a str,
    tool: Cursor,
    /// Whether its toolbox runs one tool at a time.
    is_exclusive: bool,
    state_before: CallState,
    /// The call's record, and then its checked arguments.
    input: Vec<u8>,
}

enum Message {
    Progress(usize, f64, Option<f64>, String),
    Ended(usize, Outcome, Report),
}

/// With the records that the tool wrote.
type Outcome = Result<(Executed, Vec<u8>), Aborted>;

impl<'a> Batch<'a> {
    /// `None` if the calls must run in turn: they were not asked to do otherwise, there is only one,
    /// or the call has a context that threads cannot share.
    pub(super) fn new<'r: 'a>(run: &Run<'r>, tools: &'a Toolset<'a>) -> Option<Self> {
        let (setup, caller) = (run.setup, run.setup.caller(tools));
        let context = setup.prompt.shared_context;
        let is_one = run.state.round.table.len() <= super::table::ROW_LEN;
        if setup.settings.parallel_tools < 2
            || is_one
            || context.is_none() && setup.scope.context.is_some()
        {
            return None;
        }
        let shared = Shared {
            tools: tools.shared?,
            service: setup.scope.service,
            method: setup.scope.method,
            memory_id: setup.scope.memory_id,
            turn_id: setup.scope.turn_id,
            context,
            limits: caller.limits,
            parser: caller.parser,
            keeps_passages: caller.keeps_passages,
        };
        Some(Self {
            shared,
            jobs: Vec::new(),
        })
    }

    pub(super) fn add(&mut self, run: &Run<'_>, row: Row, tool: Entry<'a>, arguments: Span) {
        let turn = run.transcript.turn();
        self.jobs.push(Job {
            row,
            name: tool.spec.name(),
            tool: tool.at,
            is_exclusive: tool.spec.is_exclusive,
            state_before: row.state(turn),
            input: [row.call.bytes(turn), arguments.bytes(turn)].concat(),
        });
    }

    /// After a failure no further tool starts, but the results of those that have are still kept.
    pub(super) fn run(self, run: &mut Run<'_>, tools: &Toolset<'_>) -> Result<()> {
        let (sender, messages) = channel();
        let mut unstarted = self.jobs.iter().enumerate().peekable();
        let mut running: Vec<usize> = Vec::new();
        let mut result = Ok(());
        let stop = Cancel::new();
        thread::scope(|scope| {
            loop {
                while running.len() < run.setup.settings.parallel_tools
                    && result.is_ok()
                    && let Some((number, job)) = unstarted.next_if(|(_, job)| {
                        !running
                            .iter()
                            .any(|&other| job.must_follow(&self.jobs[other]))
                    })
                {
                    result =
                        (run.check_between_steps()).and_then(|()| run.start_row(tools, job.row));
                    if result.is_ok() {
                        let worker = Worker {
                            shared: self.shared,
                            number,
                            sender: sender.clone(),
                        };
                        result = worker.spawn(scope, job, stop.clone());
                    }
                    if result.is_ok() {
                        running.push(number);
                        // Should a listener panic meanwhile, the turn must still be stored.
                        run.state.has_run_tool = true;
                    }
                }
                let Some(message) = (!running.is_empty())
                    .then(|| messages.recv().ok())
                    .flatten()
                else {
                    return result;
                };
                let handled = match message {
                    Message::Progress(number, done, total, text) => {
                        let told = self.jobs[number].tell(run, done, total, &text);
                        told.inspect_err(|_| stop.cancel())
                    }
                    Message::Ended(number, outcome, report) => {
                        running.retain(|&other| other != number);
                        report.deliver();
                        self.jobs[number].finish(run, tools, outcome)
                    }
                };
                result = result.and(handled);
            }
        })
    }
}

impl Job<'_> {
    /// Threads that raced for a toolbox's lock would take it in any order.
    fn must_follow(&self, running: &Self) -> bool {
        self.is_exclusive && self.tool.toolbox == running.tool.toolbox
    }

    fn tell(&self, run: &mut Run<'_>, done: f64, total: Option<f64>, message: &str) -> Result<()> {
        run.listeners.tell(Event::ToolProgress(ToolProgress {
            id: ToolCall::decode(&self.input).id(),
            name: self.name,
            done,
            total,
            message,
        }))
    }

    fn finish(&self, run: &mut Run<'_>, tools: &Toolset<'_>, outcome: Outcome) -> Result<()> {
        let result = Offset(run.state.settled_len);
        run.transcript.truncate(result.0);
        let executed =
            outcome.and_then(|(executed, records)| match run.transcript.push(&records) {
                Ok(()) => Ok(Executed { result, ..executed }),
                Err(full) => Err(Aborted {
                    error: full.into(),
                    has_run: executed.has_run,
                }),
            });
        let executed = run.note_execution(self.name, executed);
        run.end_row(tools, self.row, self.state_before, executed)?;
        run.record_finished(tools)
    }
}

struct Worker<'a> {
    shared: Shared<'a>,
    number: usize,
    sender: Sender<Message>,
}

impl<'a> Worker<'a> {
    fn spawn<'s>(self, scope: &'s thread::Scope<'s, '_>, job: &'s Job, stop: Cancel) -> Result<()>
    where
        'a: 's,
    {
        let (inherited, caller) = (Inherited::current(), thread::current().id());
        #[cfg(feature = "tracing")]
        let span = tracing::Span::current();
        let work = move || {
            #[cfg(feature = "tracing")]
            let _entered = span.enter();
            let _waiting = Waiting::new(caller, thread::current().id());
            // The calling thread waits for this message, so it is sent whatever happens.
            let execute = || catch_unwind(AssertUnwindSafe(|| wrapped(|| self.execute(job))));
            let (outcome, report) = inherited.run(|| stop.run(execute));
            let outcome = outcome.unwrap_or_else(|_| {
                Err(Aborted {
                    error: error!(Tool, "the toolbox of `{}` panicked", job.name),
                    has_run: true,
                })
            });
            let _ = (self.sender).send(Message::Ended(self.number, outcome, report));
        };
        match thread::Builder::new().spawn_scoped(scope, work) {
            Ok(_) => Ok(()),
            Err(why) => Err(error!(Tool, "no thread could start for a tool: {why}")),
        }
    }

    fn execute(&self, job: &Job) -> Outcome {
        let shared = self.shared;
        let not_started = |error| Aborted {
            error,
            has_run: false,
        };
        let tool = shared.tools.entry(job.tool).map_err(not_started)?;
        let specs = [tool.spec];
        let caller = Caller {
            tools: &specs.as_slice(),
            scope: Scope {
                service: shared.service,
                method: shared.method,
                memory_id: shared.memory_id,
                turn_id: shared.turn_id,
                context: shared.context.map(|context| context as &dyn Any),
            },
            limits: shared.limits,
            parser: shared.parser,
            is_strict: false,
            keeps_passages: shared.keeps_passages,
        };
        let mut buffer = Vec::new();
        let bytes = Bytes::Growing(&mut buffer);
        let mut marks = Marks::new(&bytes, shared.limits.transcript_bytes());
        let mut transcript = Transcript::new(bytes, &mut marks);
        (transcript.push(&job.input)).map_err(|full| not_started(full.into()))?;

        let call = Span::new(0, job.row.call.len());
        let arguments = transcript.span_since(call.end);
        let mut forward = |event: Event<'_>| {
            if let Event::ToolProgress(progress) = event {
                let (done, total, text) = (progress.done, progress.total, progress.message.into());
                let _ = (self.sender).send(Message::Progress(self.number, done, total, text));
            }
            ControlFlow::Continue(())
        };
        let prepared = Prepared::Ready { tool, arguments };
        let executed = caller.execute(&mut transcript, call, &prepared, &mut forward)?;
        Ok((executed, executed.result.onwards(transcript.turn()).into()))
    }
}
