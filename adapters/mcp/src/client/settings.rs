//! What a builder gathered, and the errors that name the server.

use std::fmt::Display;
use std::prelude::rust_2024::*;
use std::time::Duration;

use bespeak::{Error, ErrorKind};

#[cfg(feature = "http")]
use super::http::Address;
use super::pipe::{Dial, Program};
use crate::protocol::MESSAGE_BYTES;

/// A shorter value is more likely a flag or a port, and hiding it would garble the message.
const SHORTEST_SECRET: usize = 8;

pub(super) type Log = dyn Fn(&str) + Send + Sync;

pub(super) enum Target {
    Program(Program),
    Streams(Box<Dial>),
    #[cfg(feature = "http")]
    Http(Address),
}

impl Target {
    pub(super) fn is_http(&self) -> bool {
        !matches!(self, Self::Program(_) | Self::Streams(_))
    }
}

pub(super) struct Settings {
    /// For messages. It is never a URL's path or a program's argument, which may hold a key.
    pub(super) name: String,
    pub(super) target: Target,
    pub(super) prefix: String,
    pub(super) allowed: Option<Vec<String>>,
    pub(super) timeout: Duration,
    pub(super) startup_timeout: Duration,
    pub(super) max_message_bytes: usize,
    pub(super) max_pages: usize,
    pub(super) log: Option<Box<Log>>,
    /// What the server was given, and may repeat in its errors.
    pub(super) secrets: Vec<String>,
}

impl Settings {
    pub(super) fn new(name: String, target: Target) -> Self {
        Self {
            name,
            target,
            prefix: String::new(),
            allowed: None,
            timeout: Duration::from_secs(60),
            startup_timeout: Duration::from_secs(60),
            max_message_bytes: MESSAGE_BYTES,
            max_pages: 1000,
            log: None,
            secrets: Vec::new(),
        }
    }

    /// `what` completes a sentence about the server.
    pub(super) fn error(&self, kind: ErrorKind, what: impl Display) -> Error {
        let (name, what) = (&self.name, self.without_secrets(&what.to_string()));
        Error::new(kind, format_args!("the MCP server `{name}` {what}"))
    }

    pub(super) fn too_long(&self, what: &str) -> Error {
        let limit = self.max_message_bytes;
        let what = format_args!("sent {what} of over {limit} bytes, the max_message_bytes limit");
        self.error(ErrorKind::Limit, what)
    }

    pub(super) fn log(&self, line: impl Display) {
        if let Some(log) = &self.log {
            log(&self.without_secrets(&line.to_string()));
        }
    }

    /// The start of what a server wrote, fit for an error. Secrets go first, lest one be cut in half.
    pub(super) fn excerpt(&self, text: &str) -> String {
        const CHARACTERS: usize = 300;
        let text = self.without_secrets(text.trim());
        let plain = |character: char| {
            if character.is_control() {
                ' '
            } else {
                character
            }
        };
        let mut characters = text.chars().map(plain);
        let mut excerpt: String = characters.by_ref().take(CHARACTERS).collect();
        excerpt.extend(characters.next().map(|_| '…'));
        excerpt
    }

    pub(super) fn without_secrets(&self, text: &str) -> String {
        let secrets = self.secrets.iter();
        secrets.fold(text.to_owned(), |text, secret| hide(text, secret))
    }
}

pub(super) fn hide(text: String, secret: &str) -> String {
    match secret.len() >= SHORTEST_SECRET && text.contains(secret) {
        true => text.replace(secret, "[hidden]"),
        false => text,
    }
}
