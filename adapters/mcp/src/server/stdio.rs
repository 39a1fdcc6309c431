//! Serving one message a line. Calls run on threads, so that reading goes on and can cancel them.

use std::any::Any;
use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::prelude::rust_2024::*;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

use bespeak::cancel::Cancel;
use bespeak::tool::Tools;
use bespeak::{Error, ErrorKind, Result};

use super::fault::Fault;
use super::output::Output;
use super::{Request, Server, Sink};
use crate::json::Json;
use crate::lines::{Line, read_line};
use crate::lock;
use crate::protocol::Message;

const MAX_THREADS: usize = 64;
/// Calls that wait for a thread, before reading waits too.
const BACKLOG: usize = 256;
/// How long calls may go on after the input has ended, before they are cancelled.
const GRACE: Duration = Duration::from_secs(5);

impl<T: Tools + Sync> Server<T> {
    /// Serves on standard input and output, until the input ends. Nothing else may print to standard
    /// output; logs go to standard error.
    pub fn serve_stdio(&self) -> Result<()> {
        self.serve_stdio_with(&())
    }

    /// Like [`serve_stdio`](Self::serve_stdio), with a `#[context]` for the tools.
    pub fn serve_stdio_with(&self, context: &(impl Any + Sync)) -> Result<()> {
        self.serve_streams(io::stdin().lock(), io::stdout(), context)
    }

    /// Like [`serve_stdio_with`](Self::serve_stdio_with), on any two streams.
    pub fn serve_streams(
        &self,
        mut input: impl BufRead,
        mut output: impl Write + Send,
        context: &(impl Any + Sync),
    ) -> Result<()> {
        let serving = Serving {
            handle: &|line, sink| self.handle(Request::line(line).with_context(context), sink),
            max_bytes: self.settings.max_message_bytes,
            max_depth: self.settings.max_depth(),
            output: Mutex::new(&mut output),
            state: Mutex::default(),
            call_ended: Condvar::new(),
        };
        serving.run(&mut input)
    }
}

type Handle<'a> = dyn Fn(&[u8], &mut dyn Sink) -> Result<()> + Sync + 'a;

struct Serving<'a> {
    handle: &'a Handle<'a>,
    max_bytes: usize,
    max_depth: usize,
    output: Mutex<&'a mut (dyn Write + Send)>,
    state: Mutex<State>,
    call_ended: Condvar,
}

#[derive(Default)]
struct State {
    /// Each call's id and handle, by the number of its line, since a client may repeat an id.
    calls: HashMap<u64, (String, Cancel)>,
    failure: Option<Error>,
}

struct Job {
    number: u64,
    line: Vec<u8>,
    cancel: Cancel,
}

impl Serving<'_> {
    fn run(&self, input: &mut dyn BufRead) -> Result<()> {
        let (jobs, queue) = mpsc::sync_channel(BACKLOG);
        let queue = Mutex::new(queue);
        thread::scope(|scope| {
            let mut threads = 0;
            for number in 0.. {
                let Some(line) = self.next_line(input) else {
                    break;
                };
                let Some(job) = self.answer_or_defer(number, line) else {
                    continue;
                };
                let is_needed = threads < lock(&self.state).calls.len().min(MAX_THREADS);
                if is_needed
                    && thread::Builder::new()
                        .spawn_scoped(scope, || self.work(&queue))
                        .is_ok()
                {
                    threads += 1;
                }
                if threads == 0 {
                    self.run_job(job);
                } else if jobs.send(job).is_err() {
                    break;
                }
            }
            drop(jobs);
            let is_busy = |state: &mut State| !state.calls.is_empty() && state.failure.is_none();
            drop(
                self.call_ended
                    .wait_timeout_while(lock(&self.state), GRACE, is_busy),
            );
            lock(&self.state)
                .calls
                .values()
                .for_each(|(_, cancel)| cancel.cancel());
        });
        lock(&self.state).failure.take().map_or(Ok(()), Err)
    }

    fn next_line(&self, input: &mut dyn BufRead) -> Option<Vec<u8>> {
        while lock(&self.state).failure.is_none() {
            let skipped = match read_line(input, self.max_bytes) {
                Ok(Line::Whole(line)) => return Some(line),
                Ok(Line::End) => break,
                Ok(Line::TooLong(_)) => input.skip_until(b'\n'),
                Err(error) => Err(error),
            };
            self.note(skipped.map_err(broken).and_then(|_| {
                let mut sink = self.sink(None);
                let mut output = Output::new(&mut sink, false);
                let written = output.fault(Json::NULL, Fault::TOO_LONG);
                output.finish(written)
            }));
        }
        None
    }

    /// Only what may run a tool becomes a job.
    fn answer_or_defer(&self, number: u64, line: Vec<u8>) -> Option<Job> {
        let json = str::from_utf8(&line)
            .ok()
            .and_then(|text| Json::parse(text, self.max_depth));
        let json = json.unwrap_or(Json::NULL);
        let id = match Message::of(json) {
            Message::Request(request) if request.method.is("tools/call") => {
                request.id.raw().to_owned()
            }
            Message::Invalid { .. } if json.is_array() => String::new(),
            Message::Notification { method, params } if method.is("notifications/cancelled") => {
                let (id, state) = (params.get("requestId").raw(), lock(&self.state));
                let calls = state.calls.values().filter(|call| call.0 == id);
                calls.for_each(|(_, cancel)| cancel.cancel());
                return None;
            }
            _ => {
                self.note((self.handle)(&line, &mut self.sink(None)));
                return None;
            }
        };
        let cancel = Cancel::new();
        lock(&self.state).calls.insert(number, (id, cancel.clone()));
        Some(Job {
            number,
            line,
            cancel,
        })
    }

    fn work(&self, queue: &Mutex<Receiver<Job>>) {
        loop {
            let Ok(job) = lock(queue).recv() else { return };
            self.run_job(job);
        }
    }

    fn run_job(
        &self,
        Job {
            number,
            line,
            cancel,
        }: Job,
    ) {
        if cancel.check().is_ok() {
            let handled = cancel.run(|| (self.handle)(&line, &mut self.sink(Some(&cancel))));
            self.note(handled.or_else(|error| cancel.check().map_or(Ok(()), |()| Err(error))));
        }
        lock(&self.state).calls.remove(&number);
        self.call_ended.notify_all();
    }

    fn note(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            lock(&self.state).failure.get_or_insert(error);
        }
    }

    fn sink<'s>(&'s self, cancel: Option<&'s Cancel>) -> impl Sink + 's {
        WholeLines {
            line: Vec::new(),
            send: move |line: &[u8]| {
                // A call that was cancelled gets no answer.
                cancel.map_or(Ok(()), Cancel::check)?;
                let mut output = lock(&self.output);
                output
                    .write_all(line)
                    .and_then(|()| output.flush())
                    .map_err(broken)
            },
        }
    }
}

/// Keeps the messages of several threads from mixing.
struct WholeLines<F> {
    line: Vec<u8>,
    send: F,
}

impl<F: FnMut(&[u8]) -> Result<()>> Sink for WholeLines<F> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.line.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        (self.send)(&std::mem::take(&mut self.line))
    }
}

pub(super) fn broken(error: io::Error) -> Error {
    let message = format_args!("the connection to the MCP client broke: {error}");
    Error::new(ErrorKind::Connection, message).with_source(error)
}
