//! Streamable HTTP: a POST for each message, answered by JSON or by a stream of events.

mod endpoint;
mod events;

use std::io::{self, Read};
use std::prelude::rust_2024::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use bespeak::cancel::{self, Cancel};
use bespeak::{Error, ErrorKind, Result};

use super::incoming::{self, Incoming};
use super::link::{Answer, Link, OnProgress, Outgoing, Question, Refusal, Timer};
use super::settings::Settings;
use crate::protocol::STATELESS;
pub(super) use endpoint::Address;
use endpoint::{COURTESY_TIMEOUT, Endpoint, Response};
use events::{Event, Events};

/// How long the end of a stream may take to follow its answer. It is about what a new connection costs.
const STREAM_END: Duration = Duration::from_millis(100);
/// Keeps a server that says `retry: 0` from being asked in a tight loop.
const SHORTEST_RETRY: Duration = Duration::from_millis(10);

pub(super) struct Http {
    endpoint: Arc<Endpoint>,
    is_session_lost: AtomicBool,
}

/// A request that has been sent.
struct Pending<'a> {
    id: u64,
    version: &'static str,
    timer: Timer,
    on_progress: OnProgress<'a>,
}

impl Http {
    pub(super) fn new(address: &Address, settings: &Arc<Settings>) -> Self {
        Self {
            endpoint: Arc::new(Endpoint::new(address.clone(), settings.clone())),
            is_session_lost: AtomicBool::new(false),
        }
    }

    fn settings(&self) -> &Settings {
        &self.endpoint.settings
    }

    fn read_whole(&self, response: &mut Response, timer: Timer) -> Result<String> {
        let (mut body, limit) = (Vec::new(), self.settings().max_message_bytes);
        let read = (&mut response.body)
            .take((limit as u64).saturating_add(1))
            .read_to_end(&mut body);
        match read.map_err(|error| self.endpoint.read_failure(error, timer))? {
            len if len > limit => Err(self.settings().too_long("a message")),
            _ => Ok(String::from_utf8_lossy(&body).into_owned()),
        }
    }

    /// Follows a stream to the answer. One that breaks is resumed if it can be, and never asked anew.
    fn read_stream(&self, mut response: Response, pending: &mut Pending<'_>) -> Result<Answer> {
        let (settings, timer) = (self.settings(), pending.timer);
        let mut events = Events::new(settings.max_message_bytes);
        loop {
            let broken = match events.next(&mut response.body) {
                Ok(Event::Data(data)) => match self.take(&data, &response, pending)? {
                    Some(answer) => {
                        finish(response);
                        return Ok(answer);
                    }
                    None => continue,
                },
                Ok(Event::TooLong) => return Err(settings.too_long("a message")),
                Ok(Event::End) => {
                    settings.error(ErrorKind::Truncated, "ended its stream before it answered")
                }
                Err(error) => self.endpoint.read_failure(error, timer),
            };
            let can_resume = pending.version != STATELESS && broken.kind() == ErrorKind::Truncated;
            let Some(id) = events
                .last_id
                .as_ref()
                .filter(|id| can_resume && !id.is_empty())
            else {
                return Err(broken);
            };
            cancel::sleep(events.retry.max(SHORTEST_RETRY).min(timer.left()))?;
            response = self.endpoint.resume(pending.version, id, timer)?;
            if response.status != 200 || !response.is_stream {
                return Err(broken);
            }
        }
    }

    /// Acts on the messages in `text`, and returns the answer if it is among them.
    fn take(
        &self,
        text: &str,
        response: &Response,
        pending: &mut Pending<'_>,
    ) -> Result<Option<Answer>> {
        let messages = incoming::read(text, self.settings());
        for message in messages.ok_or_else(|| self.junk(text, response))? {
            match message {
                Incoming::Answer(id, mut answer) if id.is_none_or(|id| id == pending.id) => {
                    if let Answer::Refusal(refusal) = &mut answer {
                        refusal.message = response.without_token(&refusal.message);
                    }
                    return Ok(Some(answer));
                }
                Incoming::Progress(id, progress) if id == pending.id => {
                    (pending.on_progress)(progress)?
                }
                Incoming::Reply(body) if pending.version != STATELESS => {
                    let reply = Outgoing {
                        question: Question::new("", ""),
                        version: pending.version,
                        body,
                    };
                    self.notify(reply, pending.timer)?;
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// What a status other than a success means.
    fn read_refusal(&self, mut response: Response, id: u64, timer: Timer) -> Result<Answer> {
        let body = self.read_whole(&mut response, timer);
        let body = body.or_else(|_| cancel::check().map(|()| String::new()))?;
        let body = response.without_token(&body);
        let messages = incoming::read(&body, self.settings());
        let refusal = match messages.and_then(|mut messages| messages.pop()) {
            Some(Incoming::Answer(about, Answer::Refusal(refusal))) => Some((about, refusal)),
            _ => None,
        };
        let was_read = matches!(refusal, Some((Some(about), _)) if about == id);
        // The specification says 404. The reference server says 400, without the request's id.
        if response.was_in_session
            && (response.status == 404 || response.status == 400 && !was_read)
        {
            self.is_session_lost.store(true, Relaxed);
            self.endpoint.forget_session();
            return Ok(Answer::Refusal(Refusal {
                is_session_lost: true,
                ..refusal.map_or_else(|| Refusal::new(0, body), |(_, refusal)| refusal)
            }));
        }
        match refusal {
            Some((_, refusal)) if matches!(response.status, 400 | 404) => {
                Ok(Answer::Refusal(refusal))
            }
            Some((_, refusal)) => Err(self.status_error(response.status, &refusal.message)),
            None => Err(self.status_error(response.status, &body)),
        }
    }

    fn status_error(&self, status: u16, reason: &str) -> Error {
        let (kind, advice) = match status {
            200..=299 => (ErrorKind::Malformed, ", and no result"),
            300..=399 => (ErrorKind::Config, ", a redirect, which is never followed"),
            401 | 403 => (ErrorKind::Auth, ", so check the token"),
            404 | 405 => (
                ErrorKind::BadRequest,
                ", so check that the URL is its Streamable HTTP endpoint",
            ),
            429 => (ErrorKind::RateLimit, ""),
            503 => (ErrorKind::Overloaded, ""),
            500.. => (ErrorKind::Server, ""),
            _ => (ErrorKind::BadRequest, ""),
        };
        let reason = self.settings().excerpt(reason);
        let colon = if reason.is_empty() { "" } else { ": " };
        let what = format_args!("answered with the status {status}{advice}{colon}{reason}");
        self.settings().error(kind, what).with_status(status)
    }

    fn junk(&self, text: &str, response: &Response) -> Error {
        let text = self.settings().excerpt(&response.without_token(text));
        let what = format_args!("does not speak MCP; in place of an answer it wrote: {text}");
        self.settings().error(ErrorKind::Malformed, what)
    }
}

impl Link for Http {
    fn request(
        &self,
        id: u64,
        message: Outgoing<'_>,
        timer: Timer,
        on_progress: OnProgress<'_>,
    ) -> Result<Answer> {
        let mut response = self.endpoint.post(&message, timer)?;
        let mut pending = Pending {
            id,
            version: message.version,
            timer,
            on_progress,
        };
        match response.status {
            200 if response.is_stream => self.read_stream(response, &mut pending),
            200 => {
                let body = self.read_whole(&mut response, timer)?;
                let answer = self.take(&body, &response, &mut pending)?;
                answer.ok_or_else(|| self.junk(&body, &response))
            }
            _ => self.read_refusal(response, id, timer),
        }
    }

    fn notify(&self, message: Outgoing<'_>, timer: Timer) -> Result<()> {
        let mut response = self.endpoint.post(&message, timer)?;
        if (200..300).contains(&response.status) {
            finish(response);
            return Ok(());
        }
        let reason = self.read_whole(&mut response, timer)?;
        Err(self.status_error(response.status, &response.without_token(&reason)))
    }

    fn cancel(&self, notification: Outgoing<'_>) {
        // A stateless server has been told already, by the closing of the connection.
        if notification.version == STATELESS {
            return;
        }
        let notification = Outgoing {
            question: Question::new(notification.question.method, ""),
            version: notification.version,
            body: notification.body,
        };
        let (endpoint, timer) = (
            self.endpoint.clone(),
            Timer::start(COURTESY_TIMEOUT, "timeout"),
        );
        // If it cannot be told, the server finishes work that nobody waits for.
        let _ = thread::Builder::new().spawn(move || endpoint.post(&notification, timer).is_ok());
    }

    fn is_open(&self) -> bool {
        !self.is_session_lost.load(Relaxed)
    }

    /// An answer that nobody waits for is never read.
    fn has_answered_since(&self, _: Instant) -> bool {
        false
    }

    fn give_up(&self) {}
}

/// Reads what is left of a response, so that its connection can be used again.
fn finish(response: Response) {
    let mut rest = response.body.take(4 << 10);
    // If that fails, the connection is closed instead.
    let _ = Cancel::after(STREAM_END).run(|| io::copy(&mut rest, &mut io::sink()));
}
