//! One message a line, over a child's standard streams or any other two.
//!
//! A thread reads and a thread writes, so a caller only ever waits on a channel, where a timeout
//! and a cancellation can reach it.

mod group;
mod process;
mod router;

use std::io::{self, BufReader, Read, Write};
use std::prelude::rust_2024::*;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError};
use std::thread;
use std::time::{Duration, Instant};

use bespeak::{Error, ErrorKind, Result, cancel};

use super::incoming::Incoming;
use super::link::{Answer, Link, OnProgress, Outgoing, Timer};
use super::settings::Settings;
use process::Process;
pub(super) use process::Program;
use router::{Ending, Router};

/// How soon a caller notices that it was cancelled, or that the server has exited.
const TICK: Duration = Duration::from_millis(20);
/// How long what a server wrote before it exited may take to arrive.
const LAST_WORDS: Duration = Duration::from_millis(250);
/// Messages that wait for a server to read them.
const BACKLOG: usize = 1024;

pub(super) type Streams = (Box<dyn Read + Send>, Box<dyn Write + Send>);
pub(super) type Dial = dyn Fn() -> io::Result<Streams> + Send + Sync;

/// `None` closes the server's input.
type Outbox = SyncSender<Option<String>>;

pub(super) struct Pipe {
    settings: Arc<Settings>,
    router: Arc<Router>,
    outbox: Outbox,
    process: Option<Process>,
}

impl Pipe {
    pub(super) fn spawn(program: &Program, settings: &Arc<Settings>) -> Result<Self> {
        let started = Process::spawn(program, settings);
        let pipe =
            started.and_then(|(process, streams)| Self::over(streams, Some(process), settings));
        pipe.map_err(|error| {
            let what = format_args!("could not be started: {}", program.explain(&error));
            settings.error(ErrorKind::Config, what).with_source(error)
        })
    }

    pub(super) fn dial(dial: &Dial, settings: &Arc<Settings>) -> Result<Self> {
        let pipe = dial().and_then(|streams| Self::over(streams, None, settings));
        pipe.map_err(|error| {
            let what = format_args!("could not be reached: {error}");
            settings
                .error(ErrorKind::Connection, what)
                .with_source(error)
        })
    }

    fn over(
        (input, output): Streams,
        process: Option<Process>,
        settings: &Arc<Settings>,
    ) -> io::Result<Self> {
        let (outbox, queue) = mpsc::sync_channel(BACKLOG);
        let pipe = Self {
            settings: settings.clone(),
            router: Arc::default(),
            outbox,
            process,
        };
        let router = pipe.router.clone();
        let writer = thread::Builder::new().name("mcp writer".into());
        writer.spawn(move || write_all(&queue, output).inspect_err(|_| router.end_writing()))?;

        let (router, outbox, settings) =
            (pipe.router.clone(), pipe.outbox.clone(), settings.clone());
        let reader = thread::Builder::new().name("mcp reader".into());
        reader.spawn(move || router.read_all(&mut BufReader::new(input), &outbox, &settings))?;
        Ok(pipe)
    }

    fn send(&self, message: Outgoing<'_>) -> Result<()> {
        self.outbox
            .try_send(Some(message.body))
            .map_err(|error| match error {
                TrySendError::Disconnected(_) => self.ending(),
                TrySendError::Full(_) => {
                    let what = format_args!("has left {BACKLOG} messages unread");
                    self.settings.error(ErrorKind::Overloaded, what)
                }
            })
    }

    /// A grandchild may keep the streams open after the server itself has gone.
    fn is_gone(&self) -> bool {
        let has_exited = |process: &Process| process.exit_status(Duration::ZERO).is_some();
        !self.router.can_write() || self.process.as_ref().is_some_and(has_exited)
    }

    fn ending(&self) -> Error {
        self.give_up();
        match self.router.ending() {
            Ending::TooLong => self.settings.too_long("a message"),
            Ending::Junk => {
                let what = format_args!("does not speak MCP{}", self.clues());
                self.settings.error(ErrorKind::Malformed, what)
            }
            Ending::Closed => {
                let status =
                    (self.process.as_ref()).and_then(|process| process.exit_status(LAST_WORDS));
                let how = status.map_or("closed the connection".into(), |status| {
                    format!("ended with {status}")
                });
                let what = format_args!("{how} before it answered{}", self.clues());
                self.settings.error(ErrorKind::Connection, what)
            }
        }
    }

    fn clues(&self) -> String {
        let mut clues = String::new();
        if let Some(junk) = self.router.last_junk() {
            clues += &format!("; in place of a message it wrote: {junk}");
        }
        if let Some(tail) = self
            .process
            .as_ref()
            .and_then(|process| process.last_errors(LAST_WORDS))
        {
            clues += &format!("; its standard error ends with:\n{tail}");
        }
        clues
    }
}

impl Link for Pipe {
    fn request(
        &self,
        id: u64,
        message: Outgoing<'_>,
        timer: Timer,
        on_progress: OnProgress<'_>,
    ) -> Result<Answer> {
        let inbox = self.router.expect(id);
        self.send(message)?;
        let mut is_gone = false;
        loop {
            let wait = if is_gone {
                LAST_WORDS
            } else {
                TICK.min(timer.left())
            };
            match inbox.receiver.recv_timeout(wait) {
                Ok(Incoming::Answer(_, answer)) => return Ok(answer),
                Ok(Incoming::Progress(_, progress)) => on_progress(progress)?,
                Ok(Incoming::Reply(_)) => {}
                Err(RecvTimeoutError::Timeout) if !is_gone => is_gone = self.is_gone(),
                Err(_) => return Err(self.ending()),
            }
            cancel::check()?;
            if timer.left().is_zero() {
                return Err(timer.expired(&self.settings, &self.clues()));
            }
        }
    }

    fn notify(&self, message: Outgoing<'_>, _: Timer) -> Result<()> {
        self.send(message)
    }

    fn cancel(&self, notification: Outgoing<'_>) {
        // A server that cannot be told is replaced before the next request.
        let _ = self.outbox.try_send(Some(notification.body));
    }

    fn is_open(&self) -> bool {
        self.router.can_read() && !self.is_gone()
    }

    fn has_answered_since(&self, time: Instant) -> bool {
        self.router.last_answer().is_some_and(|last| last >= time)
    }

    fn give_up(&self) {
        if let Some(process) = &self.process {
            process.give_up();
        }
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        self.router.end(Ending::Closed);
        // If even this does not fit, the server has stopped reading, and the process is killed.
        let _ = self.outbox.try_send(None);
    }
}

fn write_all(queue: &Receiver<Option<String>>, mut output: impl Write) -> io::Result<()> {
    while let Ok(Some(message)) = queue.recv() {
        output.write_all((message + "\n").as_bytes())?;
        output.flush()?;
    }
    Ok(())
}
