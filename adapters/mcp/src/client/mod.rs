//! Using the tools, resources and prompts of a server.

mod builder;
#[cfg(feature = "config")]
mod config;
mod content;
#[cfg(feature = "http")]
mod http;
mod incoming;
mod link;
mod opening;
mod pipe;
mod prompts;
mod resources;
mod session;
mod settings;
mod tools;

use std::collections::HashSet;
use std::fmt;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};
use std::time::Duration;

use bespeak::{ErrorKind, Result, cancel, json::quote};

pub use builder::ClientBuilder;
#[cfg(feature = "config")]
pub use config::{Clients, Config};
use link::{Answer, OnProgress, Question, Timer};
pub use prompts::{Argument, PromptTemplate};
pub use resources::{Resource, ResourceContents};
use session::Session;
use settings::Settings;

use crate::json::{Json, OwnedJson};

/// A connection to one server, which any number of threads can use at once.
///
/// If the server dies or hangs, the requests in flight fail, and the next one starts it again. It is
/// stopped when the client, its clones and its tools have all been dropped.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    settings: Arc<Settings>,
    session: Mutex<Option<Arc<Session>>>,
}

impl Client {
    /// The revision of the protocol that is in use, such as `2026-07-28`.
    pub fn protocol_version(&self) -> Result<&'static str> {
        Ok(self.session()?.version)
    }

    /// The server's advice on how to use it, which some programs add to the system message. Pass it as
    /// an argument, and not as the template.
    pub fn instructions(&self) -> Result<Option<String>> {
        Ok(self.session()?.introduction().get("instructions").string())
    }

    fn open(settings: Settings) -> Result<Self> {
        let client = Self(Arc::new(Shared {
            settings: Arc::new(settings),
            session: Mutex::new(None),
        }));
        client.session()?;
        Ok(client)
    }

    fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// The session, which is opened again if it has ended.
    fn session(&self) -> Result<Arc<Session>> {
        let timer = Timer::start(self.settings().startup_timeout, "startup_timeout");
        let mut slot = self.lock_session(timer)?;
        if let Some(session) = slot.clone()
            && session.is_usable()?
        {
            return Ok(session);
        }
        // The old server goes first, since it may hold a port or a lock that the new one needs.
        *slot = None;
        let session = Arc::new(opening::open(&self.0.settings, timer)?);
        Ok(slot.insert(session).clone())
    }

    /// Another thread may hold the lock for as long as a server takes to start, so the wait for it
    /// must be one that can be cancelled.
    fn lock_session(&self, timer: Timer) -> Result<MutexGuard<'_, Option<Arc<Session>>>> {
        loop {
            match self.0.session.try_lock() {
                Ok(slot) => return Ok(slot),
                Err(TryLockError::Poisoned(poisoned)) => return Ok(poisoned.into_inner()),
                Err(TryLockError::WouldBlock) if timer.left().is_zero() => {
                    return Err(timer.expired(self.settings(), ""));
                }
                Err(TryLockError::WouldBlock) => cancel::sleep(Duration::from_millis(1))?,
            }
        }
    }

    fn timer(&self) -> Timer {
        Timer::start(self.settings().timeout, "timeout")
    }

    /// Asks once, and again in a new session if the server says that it has forgotten the old one.
    fn ask(
        &self,
        question: Question<'_>,
        timer: Option<Timer>,
        on_progress: OnProgress<'_>,
    ) -> Result<Answer> {
        let mut ask_in = |session: Arc<Session>| {
            session.ask(question, timer.unwrap_or_else(|| self.timer()), on_progress)
        };
        match ask_in(self.session()?)? {
            Answer::Refusal(refusal) if refusal.is_session_lost => ask_in(self.session()?),
            answer => Ok(answer),
        }
    }

    /// The result of a request whose refusal is an error.
    fn fetch(&self, question: Question<'_>) -> Result<OwnedJson> {
        match self.ask(question, None, &mut |_| Ok(()))? {
            Answer::Result(result) => Ok(result),
            Answer::Refusal(refusal) => Err(refusal.into_error(self.settings(), question.method)),
        }
    }

    /// Logs an item of a list that lacks the member by which it would be asked for.
    fn leave_out<T>(&self, item: &str, member: &str) -> Option<T> {
        let line = format_args!("a {item} is left out: it has no {member}");
        self.settings().log(line);
        None
    }

    /// Reads each item under `key`, on every page. A server without the capability has none.
    fn list<T>(
        &self,
        method: &'static str,
        key: &str,
        mut read: impl FnMut(Json<'_>) -> Option<T>,
    ) -> Result<Vec<T>> {
        let settings = self.settings();
        let capability = method.split('/').next().unwrap_or(method);
        let session = self.session()?;
        let is_declared = !session
            .introduction()
            .get("capabilities")
            .get(capability)
            .is_null();
        drop(session);

        let (mut items, mut params, mut cursors) = (Vec::new(), String::new(), HashSet::new());
        let (timer, mut bytes) = (self.timer(), 0_usize);
        for _ in 0..settings.max_pages {
            let question = Question::new(method, &params);
            // Some servers declare less than they have, so they are asked all the same.
            let page = match self.ask(question, Some(timer), &mut |_| Ok(()))? {
                Answer::Result(page) => page,
                Answer::Refusal(refusal) if !is_declared && cursors.is_empty() => {
                    settings.log(format_args!(
                        "the server declares no {capability}, and refused `{method}`: {}",
                        refusal.message
                    ));
                    return Ok(items);
                }
                Answer::Refusal(refusal) => return Err(refusal.into_error(settings, method)),
            };
            let page = page.view();
            bytes = bytes.saturating_add(page.raw().len());
            if bytes > settings.max_message_bytes {
                return Err(settings.too_long("a list"));
            }
            if !page.get(key).is_array() {
                let what = format_args!("answered `{method}` with no list of `{key}`");
                if is_declared {
                    return Err(settings.error(ErrorKind::Malformed, what));
                }
                settings.log(format_args!("the server {what}"));
            }
            items.extend(page.get(key).items().filter_map(&mut read));
            let Some(cursor) = page.get("nextCursor").string() else {
                return Ok(items);
            };
            params = format!(r#""cursor":{}"#, quote(&cursor));
            if !cursors.insert(cursor) {
                let what = format_args!("gave the same cursor twice for `{method}`");
                return Err(settings.error(ErrorKind::Malformed, what));
            }
        }
        let limit = settings.max_pages;
        let what = format_args!("has over {limit} pages of `{method}`, the max_pages limit");
        Err(settings.error(ErrorKind::Limit, what))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("server", &self.settings().name)
            .finish_non_exhaustive()
    }
}
