//! Hands each line of a server to the request that it is about.

use std::collections::HashMap;
use std::io::BufRead;
use std::prelude::rust_2024::*;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Instant;

use super::Outbox;
use crate::client::incoming::{self, Incoming};
use crate::client::link::Answer;
use crate::client::settings::Settings;
use crate::lines::{Line, read_line};
use crate::lock;
use crate::protocol::PARSE_ERROR;

/// Many servers print a banner or a log line where they should not. This many in a row are no slip.
const MAX_JUNK_LINES: usize = 1000;
/// Reports of progress that wait for a slow listener, before the server is made to wait too.
const INBOX: usize = 32;

#[derive(Default)]
pub(super) struct Router(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: HashMap<u64, SyncSender<Incoming>>,
    ending: Option<Ending>,
    has_write_failed: bool,
    last_answer: Option<Instant>,
    /// The latest line that was no message, unless a message has come since.
    junk: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Closed,
    Junk,
    TooLong,
}

/// Where a request's answer arrives. It is disconnected once none can.
pub(super) struct Inbox<'a> {
    pub(super) receiver: Receiver<Incoming>,
    router: &'a Router,
    id: u64,
}

impl Drop for Inbox<'_> {
    fn drop(&mut self) {
        lock(&self.router.0).waiting.remove(&self.id);
    }
}

impl Router {
    pub(super) fn expect(&self, id: u64) -> Inbox<'_> {
        let (sender, receiver) = mpsc::sync_channel(INBOX);
        let mut state = lock(&self.0);
        if state.ending.is_none() {
            state.waiting.insert(id, sender);
        }
        Inbox {
            receiver,
            router: self,
            id,
        }
    }

    pub(super) fn can_read(&self) -> bool {
        lock(&self.0).ending.is_none()
    }

    pub(super) fn can_write(&self) -> bool {
        !lock(&self.0).has_write_failed
    }

    pub(super) fn ending(&self) -> Ending {
        lock(&self.0).ending.unwrap_or(Ending::Closed)
    }

    pub(super) fn last_answer(&self) -> Option<Instant> {
        lock(&self.0).last_answer
    }

    pub(super) fn last_junk(&self) -> Option<String> {
        lock(&self.0).junk.clone()
    }

    pub(super) fn end(&self, ending: Ending) {
        let mut state = lock(&self.0);
        state.ending.get_or_insert(ending);
        state.waiting.clear();
    }

    pub(super) fn end_writing(&self) {
        lock(&self.0).has_write_failed = true;
    }

    pub(super) fn read_all(&self, input: &mut dyn BufRead, outbox: &Outbox, settings: &Settings) {
        let mut junk_lines = 0;
        let ending = loop {
            let line = match read_line(input, settings.max_message_bytes) {
                Ok(Line::Whole(line)) => line,
                Ok(Line::TooLong(_)) => break Ending::TooLong,
                Ok(Line::End) | Err(_) => break Ending::Closed,
            };
            let line = String::from_utf8_lossy(&line);
            if let Some(messages) = incoming::read(&line, settings) {
                (junk_lines, lock(&self.0).junk) = (0, None);
                for message in messages {
                    self.route(message, outbox);
                }
            } else if !line.trim().is_empty() {
                settings.log(&line);
                junk_lines += 1;
                lock(&self.0).junk = Some(settings.excerpt(&line));
                // A broken message was probably somebody's answer, which will now never come.
                let is_broken_message = line.starts_with('{') && line.contains(r#""jsonrpc""#);
                if is_broken_message || junk_lines > MAX_JUNK_LINES {
                    break Ending::Junk;
                }
            }
        };
        self.end(ending);
    }

    fn route(&self, message: Incoming, outbox: &Outbox) {
        let mut state = lock(&self.0);
        if matches!(message, Incoming::Answer(..)) {
            state.last_answer = Some(Instant::now());
        }
        let inbox = match &message {
            Incoming::Reply(reply) => {
                // A server that asks without reading goes unanswered.
                let _ = outbox.try_send(Some(reply.clone()));
                None
            }
            Incoming::Answer(Some(id), _) | Incoming::Progress(id, _) => state.waiting.get(id),
            // Other errors without an id are what careless servers answer to notifications.
            Incoming::Answer(None, Answer::Refusal(refusal))
                if refusal.code == PARSE_ERROR && state.waiting.len() == 1 =>
            {
                state.waiting.values().next()
            }
            Incoming::Answer(None, _) => None,
        };
        let inbox = inbox.cloned();
        drop(state);
        if let Some(inbox) = inbox {
            // It fails only if the request has just been abandoned.
            let _ = inbox.send(message);
        }
    }
}
