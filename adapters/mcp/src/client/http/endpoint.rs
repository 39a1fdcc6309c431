//! One HTTP exchange with a server: its headers, its token and its session.

use std::io::{self, BufReader, Read};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use bespeak::{Error, ErrorKind, Result, cancel};

use crate::client::link::{Outgoing, Timer};
use crate::client::settings::{Settings, hide};
use crate::mirror::is_header_name;
use crate::protocol::{HANDSHAKE, STATELESS};
use crate::{header, lock};

/// For a message whose answer nobody needs.
pub(super) const COURTESY_TIMEOUT: Duration = Duration::from_secs(2);

pub(in crate::client) type Token = dyn Fn() -> Result<String> + Send + Sync;

#[derive(Clone, Default)]
pub(in crate::client) struct Address {
    pub(in crate::client) url: String,
    pub(in crate::client) headers: Vec<(String, String)>,
    pub(in crate::client) token: Option<Arc<Token>>,
    pub(in crate::client) client: bespeak_ureq::Client,
}

pub(super) struct Endpoint {
    pub(super) settings: Arc<Settings>,
    address: Address,
    /// The id that `initialize` was answered with, and the revision that was last used with it.
    session: Mutex<Option<(String, &'static str)>>,
}

pub(super) struct Response {
    pub(super) status: u16,
    pub(super) is_stream: bool,
    pub(super) was_in_session: bool,
    pub(super) body: BufReader<Box<dyn Read + Send>>,
    token: String,
}

impl Response {
    /// Servers like to quote a token that they refuse.
    pub(super) fn without_token(&self, text: &str) -> String {
        hide(text.into(), &self.token)
    }
}

impl Endpoint {
    pub(super) fn new(address: Address, settings: Arc<Settings>) -> Self {
        Self {
            settings,
            address,
            session: Mutex::new(None),
        }
    }

    pub(super) fn post(&self, message: &Outgoing<'_>, timer: Timer) -> Result<Response> {
        let question = message.question;
        let mut headers = vec![("content-type".to_owned(), "application/json".to_owned())];
        if message.version == STATELESS {
            headers.push(("mcp-method".into(), question.method.into()));
            headers.extend(
                question
                    .name
                    .map(|name| ("mcp-name".into(), header::encode(name))),
            );
            for (name, value) in question.mirrored {
                headers.push((format!("mcp-param-{name}"), header::encode(value)));
            }
        }
        // The header names the revision that was agreed on, and `initialize` only proposes one.
        let version = Some(message.version).filter(|_| question.method != "initialize");
        self.send(
            "POST",
            version,
            headers,
            &message.body,
            !question.is_call(),
            timer,
        )
    }

    pub(super) fn resume(&self, version: &'static str, id: &str, timer: Timer) -> Result<Response> {
        let headers = vec![("last-event-id".to_owned(), id.to_owned())];
        self.send("GET", Some(version), headers, "", true, timer)
    }

    pub(super) fn forget_session(&self) {
        *lock(&self.session) = None;
    }

    fn send(
        &self,
        method: &str,
        version: Option<&'static str>,
        mut headers: Vec<(String, String)>,
        body: &str,
        is_repeatable: bool,
        timer: Timer,
    ) -> Result<Response> {
        let token = self
            .address
            .token
            .as_ref()
            .map(|token| token())
            .transpose()?;
        let token = token.map(|token| token.trim().to_owned());
        let session = lock(&self.session).as_mut().map(|(id, last_version)| {
            *last_version = version.unwrap_or(last_version);
            id.clone()
        });
        let was_in_session = session.is_some();
        headers.push((
            "accept".into(),
            "application/json, text/event-stream".into(),
        ));
        headers.extend(version.map(|version| ("mcp-protocol-version".into(), version.into())));
        headers.extend(session.map(|id| ("mcp-session-id".into(), id)));
        headers.extend(
            (token.as_ref()).map(|token| ("authorization".into(), format!("Bearer {token}"))),
        );
        let lines = self.header_lines(&headers)?;

        if timer.left().is_zero() {
            return Err(timer.expired(&self.settings, ""));
        }
        let (client, target) = (&self.address.client, (method, self.address.url.as_str()));
        let sent = client.send_plain(target, &lines, body.as_bytes(), timer.left(), is_repeatable);
        let (head, body) = sent
            .map_err(|error| self.failure(&error, timer))?
            .into_parts();

        let text_of = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        if let (None, Some(id)) = (version, text_of("mcp-session-id")) {
            *lock(&self.session) = Some((id.to_owned(), HANDSHAKE[0]));
        }
        let content_type = text_of("content-type").map(str::to_ascii_lowercase);
        Ok(Response {
            status: head.status.as_u16(),
            is_stream: content_type.is_some_and(|name| name.starts_with("text/event-stream")),
            was_in_session,
            body: BufReader::new(body),
            token: token.unwrap_or_default(),
        })
    }

    /// The protocol's headers, then those of the user's that do not clash with them, then defaults.
    fn header_lines(&self, own: &[(String, String)]) -> Result<String> {
        const AGENT: &str = concat!("bespeak/", env!("CARGO_PKG_VERSION"));
        let given = own.iter().chain(&self.address.headers);
        let given = given.map(|(name, value)| (name.as_str(), value.as_str()));
        let (mut lines, mut names) = (String::new(), Vec::<&str>::new());
        for (name, value) in given.chain([("user-agent", AGENT), ("accept-encoding", "identity")]) {
            if !is_header_name(name) || value.contains(char::is_control) {
                let what = format_args!(
                    "cannot be sent the header {name:?}: it has a character that HTTP forbids"
                );
                return Err(self.settings.error(ErrorKind::Config, what));
            }
            if !names
                .iter()
                .any(|earlier| earlier.eq_ignore_ascii_case(name))
            {
                names.push(name);
                lines.extend([name, ": ", value, "\r\n"]);
            }
        }
        Ok(lines)
    }

    pub(super) fn read_failure(&self, error: io::Error, timer: Timer) -> Error {
        let error = error.downcast::<Error>();
        self.failure(
            &error.unwrap_or_else(|other| Error::new(ErrorKind::Connection, other)),
            timer,
        )
    }

    fn failure(&self, error: &Error, timer: Timer) -> Error {
        match cancel::check() {
            Err(stopped) => stopped,
            Ok(()) if timer.left().is_zero() => timer.expired(&self.settings, ""),
            Ok(()) => {
                // The HTTP client calls a pooled connection idle until the first byte of a response,
                // but the server may have been at work on the request.
                let cause = error
                    .to_string()
                    .replace("closed an idle connection", "closed the connection");
                self.settings
                    .error(error.kind(), format_args!("failed: {cause}"))
            }
        }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        let Some((_, version)) = *lock(&self.session) else {
            return;
        };
        let timer = Timer::start(COURTESY_TIMEOUT, "timeout");
        let delete = || {
            self.send("DELETE", Some(version), Vec::new(), "", true, timer)
                .is_ok()
        };
        // On a thread of its own, since this one may be inside a call that has been cancelled.
        // A server that is not told lets the session expire.
        thread::scope(|scope| {
            let _ = thread::Builder::new()
                .spawn_scoped(scope, delete)
                .map(|thread| thread.join());
        });
    }
}
