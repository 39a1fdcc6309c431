//! Errors that a server reports, in whatever shape, made into one classified [`Error`].

mod classify;
mod clues;
mod scrub;

use core::fmt::{self, Write};
use core::time::Duration;

use bespeak::{Error, ErrorKind};
pub(crate) use clues::{CLUES, Clues};
pub(crate) use scrub::scrub;

use crate::Provider;
use crate::fault::Fault;
use crate::json::Reader;
use crate::token::Inline;
use classify::Evidence;

/// Terse errors keep no text, so an error's body is skipped and its status alone decides its kind.
const IS_TERSE: bool = cfg!(bespeak_terse_errors);

/// An error without an allocator keeps less than this anyway.
const MESSAGE: usize = if IS_TERSE {
    0
} else if cfg!(feature = "alloc") {
    2048
} else {
    128
};
const DETAIL: usize = if cfg!(feature = "alloc") { 512 } else { 0 };
const MAX_DEPTH: u8 = 6;

/// Which of a body's texts says most. The greatest is kept.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Source {
    None,
    /// A bare string where an object usually is.
    Summary,
    Message,
    /// What a gateway's own provider told it.
    Upstream,
}

/// What a response has said about an error so far.
pub(crate) struct Failure<'a> {
    pub(crate) provider: &'a Provider,
    /// The key that was sent.
    key: &'a str,
    status: u16,
    retry_after: Option<Duration>,
    evidence: Evidence,
    source: Source,
    /// An `error` member had content. A `message` or a `code` alone may belong to a success.
    is_certain: bool,
    message: Inline<MESSAGE>,
    /// What helps to understand the message, and must not sway its kind.
    detail: Inline<DETAIL>,
}

impl<'a> Failure<'a> {
    pub(crate) fn new(
        provider: &'a Provider,
        key: &'a str,
        status: u16,
        retry_after: Option<Duration>,
    ) -> Self {
        Failure {
            provider,
            key,
            status,
            retry_after,
            evidence: Evidence::default(),
            source: Source::None,
            is_certain: false,
            message: Inline::default(),
            detail: Inline::default(),
        }
    }

    /// Whether the object just read was an error. If not, its hints are forgotten.
    pub(crate) fn has_happened(&mut self, had_payload: bool) -> bool {
        let has_happened = self.is_certain || (self.has_message() && !had_payload);
        if !has_happened {
            self.evidence = Evidence::default();
            self.source = Source::None;
        }
        has_happened
    }

    /// Reads what a server sent in place of a reply. It is of `kind` unless it says better.
    pub(crate) fn read_instead(&mut self, json: &mut Reader<'_>, kind: ErrorKind) {
        self.read_anything(json);
        self.report(kind, "");
    }

    /// Reads a body that is one object: an error, or else one whose `list` has items for `read`.
    pub(crate) fn read_list(
        &mut self,
        json: &mut Reader<'_>,
        list: &str,
        read: &mut dyn FnMut(&mut Reader<'_>),
    ) {
        let mut has_list = false;
        if json.peek() == Some(b'{') {
            let mut object = json.object();
            while let Some(key) = object.next(json) {
                if key != list {
                    self.member(json, key);
                    continue;
                }
                let mut items = json.array();
                while items.next(json) {
                    has_list = true;
                    read(json);
                }
            }
        } else {
            self.read_instead(json, ErrorKind::Malformed);
        }
        if self.has_happened(has_list) {
            self.raise(json.fault);
        }
        json.expect_end();
    }

    /// Reads or skips a member of an envelope that its format does not know.
    pub(crate) fn member(&mut self, json: &mut Reader<'_>, key: &str) {
        if !IS_TERSE {
            return self.nested_member(json, key, 0);
        }
        if key == "error" && json.peek() != Some(b'n') {
            self.source = Source::Summary;
        }
        json.skip();
    }

    /// Reads a body, or the rest of one, that is JSON, an event, a web page or plain text.
    pub(crate) fn read_anything(&mut self, json: &mut Reader<'_>) {
        if IS_TERSE {
            return;
        }
        if json.seek_json() {
            return self.value(json, 0);
        }
        let (mut in_tag, mut after_space) = (false, true);
        self.message.clear();
        while let Some(byte) = json.next_byte() {
            if byte == b'\n' && json.in_event() {
                break;
            }
            in_tag |= byte == b'<';
            let is_space = in_tag || byte <= b' ';
            if !(is_space && after_space) {
                self.message.push(&[if is_space { b' ' } else { byte }]);
            }
            after_space = is_space;
            in_tag &= byte != b'>';
            if self.message.is_cut() || self.message.as_bytes().len() >= 300 {
                break;
            }
        }
        self.source = Source::Summary;
    }

    /// Records a failure that a format names with a `code` of its own, such as a finish reason.
    pub(crate) fn report(&mut self, kind: ErrorKind, code: &str) {
        self.evidence.decide(kind);
        self.is_certain = true;
        if !IS_TERSE && !self.has_message() && !code.is_empty() {
            self.source = Source::Summary;
            self.message.clear();
            self.message.push(code.as_bytes());
        }
    }

    pub(crate) fn add_detail(&mut self, detail: fmt::Arguments<'_>) {
        let _ = self.detail.write_fmt(detail);
    }

    pub(crate) fn raise(&mut self, fault: &Fault) {
        fault.set(self.error());
    }

    pub(crate) fn error(&mut self) -> Error {
        let error = match IS_TERSE {
            true => Error::new(self.evidence.kind_by_status(self.status), ""),
            false => self.error_with_message(),
        };
        match self.retry_after {
            Some(wait) => error.with_retry_after(wait),
            None => error,
        }
        .with_status(self.status)
    }

    fn error_with_message(&mut self) -> Error {
        if !self.has_message() {
            self.message.clear();
        }
        let mut kind = self.evidence.kind(self.status, self.message.as_bytes());
        if let Some(clues) = self.provider.preset.clues {
            kind = (clues.correct)(kind, self.evidence.clue, self.message.as_bytes());
        }
        if cfg!(feature = "alloc") && !self.detail.is_empty() {
            let _ = write!(self.message, " ({})", self.detail.as_str());
        }
        scrub(&mut self.message, self.provider, self.key);
        let (name, status) = (self.provider.name(), self.status);
        let note = match status {
            200..300 if kind == ErrorKind::Malformed => ", but not with a reply",
            200..300 => " with an error",
            300..400 => ", and redirects are not followed",
            _ => "",
        };
        let message = self.message.as_str().trim_ascii();
        let colon = if message.is_empty() { "" } else { ": " };
        let cut = if self.message.is_cut() { "…" } else { "" };
        // Each integer type that is displayed links its own code, and `usize` is there already.
        let number = usize::from(status);
        Error::new(
            kind,
            format_args!("{name} answered {number}{note}{colon}{message}{cut}"),
        )
    }

    fn has_message(&self) -> bool {
        self.source != Source::None
    }

    fn value(&mut self, json: &mut Reader<'_>, depth: u8) {
        match json.peek() {
            Some(b'"') => self.text(json, Source::Summary),
            Some(b'{') if depth < MAX_DEPTH => {
                let mut object = json.object();
                while let Some(key) = object.next(json) {
                    self.nested_member(json, key, depth + 1);
                }
            }
            Some(b'[') if depth < MAX_DEPTH => {
                let mut items = json.array();
                while items.next(json) {
                    self.value(json, depth + 1);
                }
            }
            _ => json.skip(),
        }
    }

    fn nested_member(&mut self, json: &mut Reader<'_>, key: &str, depth: u8) {
        let is_nested = depth > 0;
        match key {
            "error" => {
                let is_null = json.peek() == Some(b'n');
                self.value(json, depth);
                self.is_certain |= !is_null && (self.has_message() || self.evidence.has_code());
            }
            "message" | "detail" => self.text(json, Source::Message),
            "raw" if is_nested => self.text(json, Source::Upstream),
            "details" | "violations" | "metadata" if is_nested => self.value(json, depth),
            "code" | "type" | "status" | "reason" | "quotaId" => {
                let mut code = Inline::<64>::default();
                json.token(&mut code);
                self.evidence.code(code.as_bytes());
                if let Some(clues) = self.provider.preset.clues {
                    self.evidence.clue = (clues.of_code)(code.as_bytes()).or(self.evidence.clue);
                }
            }
            _ if cfg!(feature = "alloc") && key == "failed_generation" => {
                let mut lead = "the model wrote: ";
                json.text_or_json(&mut |piece| {
                    self.add_detail(format_args!("{}{piece}", core::mem::take(&mut lead)));
                });
            }
            "retryDelay" => {
                // Google gives fractions of a second, so round up.
                let seconds = json.count().map(|whole| u64::from(whole) + 1);
                self.retry_after = self.retry_after.or(seconds.map(Duration::from_secs));
            }
            _ => json.skip(),
        }
    }

    fn text(&mut self, json: &mut Reader<'_>, source: Source) {
        if source < self.source || json.peek() == Some(b'n') {
            return json.skip();
        }
        let message = &mut *self.message;
        if json.peek() == Some(b'"') {
            json.token(message);
        } else {
            message.clear();
            json.copy(&mut |piece| message.push(piece.as_bytes()));
        }
        self.source = if message.is_empty() {
            Source::None
        } else {
            source
        };
    }
}
