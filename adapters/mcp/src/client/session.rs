//! Requests to one running server, in the revision that it speaks.

use std::prelude::rust_2024::*;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bespeak::{ErrorKind, Result};

use super::link::{Answer, Link, OnProgress, Outgoing, Question, Refusal, Timer};
use super::settings::Settings;
use crate::json::{Json, OwnedJson};
use crate::lock;
use crate::protocol::{CAPABILITIES_KEY, STATELESS, UNSUPPORTED_VERSION, VERSION_KEY};

pub(super) const CLIENT_INFO: &str = concat!(
    r#"{"name":"bespeak","version":""#,
    env!("CARGO_PKG_VERSION"),
    r#""}"#
);

/// How long a server that left a request unanswered has to show that it is alive.
const PING_TIMEOUT: Duration = Duration::from_secs(5);
/// How often a server may hand a request back with a state to continue from.
const MAX_CONTINUATIONS: usize = 16;

pub(super) struct Session {
    pub(super) version: &'static str,
    /// The result of `server/discover` or `initialize`.
    pub(super) introduction: OwnedJson,
    pub(super) link: Box<dyn Link>,
    settings: Arc<Settings>,
    next_id: AtomicU64,
    /// A request was abandoned, and nothing has been answered since. Over HTTP it is never set, since
    /// a client cannot restart such a server.
    may_be_hung: AtomicBool,
    /// When the server was last given its time to answer a ping.
    pinged_at: Mutex<Option<Instant>>,
    /// The server has stopped speaking this revision, as one behind a URL does when it is upgraded.
    is_outdated: AtomicBool,
}

impl Session {
    pub(super) fn new(link: Box<dyn Link>, settings: Arc<Settings>) -> Self {
        Self {
            version: STATELESS,
            introduction: Json::NULL.to_owned(),
            link,
            settings,
            next_id: AtomicU64::new(1),
            may_be_hung: AtomicBool::new(false),
            pinged_at: Mutex::new(None),
            is_outdated: AtomicBool::new(false),
        }
    }

    pub(super) fn introduction(&self) -> Json<'_> {
        self.introduction.view()
    }

    /// One slow tool should not cost a server its state, so it is replaced only if it has stopped
    /// answering altogether.
    pub(super) fn is_usable(&self) -> Result<bool> {
        let is_open = self.link.is_open() && !self.is_outdated.load(Relaxed);
        if !is_open || !self.may_be_hung.load(Relaxed) {
            return Ok(is_open);
        }
        bespeak::cancel::check()?;
        let method = if self.version == STATELESS {
            "server/discover"
        } else {
            "ping"
        };
        let timer = self.ping_timer();
        match self.ask_in_opening(Question::new(method, ""), timer) {
            Ok(_) => {
                self.may_be_hung.store(false, Relaxed);
                Ok(true)
            }
            Err(_) => {
                // The caller's own cancel or deadline says nothing about the server.
                bespeak::cancel::check()?;
                self.link.give_up();
                Ok(false)
            }
        }
    }

    /// The time runs on from a ping that its caller left unanswered. Otherwise a hung server would
    /// stay for good if every caller had a shorter deadline.
    fn ping_timer(&self) -> Timer {
        let mut pinged_at = lock(&self.pinged_at);
        pinged_at.take_if(|time| self.link.has_answered_since(*time));
        let waited = pinged_at.get_or_insert_with(Instant::now).elapsed();
        let limit = PING_TIMEOUT.min(self.settings.timeout);
        Timer::start(limit.saturating_sub(waited), "timeout")
    }

    /// A request that must not be cancelled, because the server may not be ready for that.
    pub(super) fn ask_in_opening(&self, question: Question<'_>, timer: Timer) -> Result<Answer> {
        let id = self.next_id.fetch_add(1, Relaxed);
        (self.link).request(id, self.write(Some(id), question), timer, &mut |_| Ok(()))
    }

    pub(super) fn notify(&self, method: &'static str, timer: Timer) -> Result<()> {
        self.link
            .notify(self.write(None, Question::new(method, "")), timer)
    }

    pub(super) fn ask(
        &self,
        question: Question<'_>,
        timer: Timer,
        on_progress: OnProgress<'_>,
    ) -> Result<Answer> {
        let mut params = question.params.to_owned();
        for _ in 0..=MAX_CONTINUATIONS {
            let round = Question {
                params: &params,
                ..question
            };
            let result = match self.ask_once(round, timer, on_progress)? {
                Answer::Result(result) => result,
                Answer::Refusal(mut refusal) => {
                    if refusal.code == UNSUPPORTED_VERSION {
                        self.is_outdated.store(true, Relaxed);
                        refusal.is_session_lost = true;
                    }
                    return Ok(Answer::Refusal(refusal));
                }
            };
            let (json, kind) = (result.view(), result.view().get("resultType"));
            if !json.is_object() {
                let what = format_args!("answered `{}` with no object", question.method);
                return Err(self.settings.error(ErrorKind::Malformed, what));
            }
            if kind.is_null() || kind.is("complete") {
                return Ok(Answer::Result(result));
            }
            let state = json.get("requestState");
            let has_requests = json.get("inputRequests").members().next().is_some();
            if !kind.is("input_required") || has_requests || state.chars().is_none() {
                let reason = "The server needs input that this client cannot give.";
                return Ok(Answer::Refusal(Refusal::new(0, reason.into())));
            }
            params = join([
                question.params,
                &format!(r#""requestState":{}"#, state.raw()),
            ]);
        }
        let what = format_args!(
            "handed `{}` back over {MAX_CONTINUATIONS} times",
            question.method
        );
        Err(self.settings.error(ErrorKind::Limit, what))
    }

    fn ask_once(
        &self,
        question: Question<'_>,
        timer: Timer,
        on_progress: OnProgress<'_>,
    ) -> Result<Answer> {
        bespeak::cancel::check()?;
        let id = self.next_id.fetch_add(1, Relaxed);
        let answer = self
            .link
            .request(id, self.write(Some(id), question), timer, on_progress);
        let is_abandoned = answer.as_ref().is_err_and(|error| error.status().is_none());
        self.may_be_hung
            .store(is_abandoned && !self.settings.target.is_http(), Relaxed);
        if is_abandoned {
            let params = format!(r#""requestId":{id}"#);
            let notification = Question::new("notifications/cancelled", &params);
            self.link.cancel(self.write(None, notification));
        }
        answer
    }

    fn write<'a>(&self, id: Option<u64>, question: Question<'a>) -> Outgoing<'a> {
        let mut meta = String::new();
        if self.version == STATELESS && id.is_some() {
            meta = format!(
                r#""{VERSION_KEY}":"{STATELESS}","{CAPABILITIES_KEY}":{{}},"io.modelcontextprotocol/clientInfo":{CLIENT_INFO}"#
            );
        }
        if let Some(id) = id.filter(|_| question.is_call()) {
            meta = join([&meta, &format!(r#""progressToken":{id}"#)]);
        }
        let body = join([
            r#""jsonrpc":"2.0""#,
            &id.map_or(String::new(), |id| format!(r#""id":{id}"#)),
            &format!(r#""method":"{}""#, question.method),
            &object("params", &join([question.params, &object("_meta", &meta)])),
        ]);
        Outgoing {
            question,
            version: self.version,
            body: format!("{{{body}}}"),
        }
    }
}

/// The member `key`, or nothing if its object would have no `members`.
fn object(key: &str, members: &str) -> String {
    match members {
        "" => String::new(),
        _ => format!(r#""{key}":{{{members}}}"#),
    }
}

fn join<const N: usize>(members: [&str; N]) -> String {
    let members: Vec<_> = members
        .into_iter()
        .filter(|member| !member.is_empty())
        .collect();
    members.join(",")
}
