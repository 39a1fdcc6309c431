//! Finds mistakes in a configuration before anything is sent.

use bespeak::{Error, ErrorKind, Result};

use super::Provider;
use crate::json::{self, MAX_BODY_FIELDS};
use crate::token::mentions;

impl Provider {
    /// Checks the URL, the key, and the extra headers and fields. Every call does so too; call it
    /// yourself to fail at start-up.
    pub fn check(&self) -> Result<()> {
        match self.mistake() {
            Some((subject, problem)) => Err(Error::new(
                ErrorKind::Config,
                format_args!("{}: {subject} {problem}", self.name()),
            )),
            None => Ok(()),
        }
    }

    /// What is wrong and how. It quotes no value, since any may be secret.
    fn mistake(&self) -> Option<(&str, &'static str)> {
        const NOT_PRINTABLE: &str = "has a character that HTTP does not allow there";
        if self.origin().is_none() {
            let rule = "must be http(s)://host/path, with no user, query or space";
            return Some(("the base URL", rule));
        }
        if !is_word(self.key(), b"") {
            return Some(("the key", NOT_PRINTABLE));
        }
        if !is_word(self.api_version.as_str(), b"&#") {
            return Some(("the API version", NOT_PRINTABLE));
        }
        if !is_word(self.key_header.as_str(), b":") {
            return Some(("the key's header", NOT_PRINTABLE));
        }
        let is_hosted = self.needs_key() && self.base_url() == self.preset.base_url;
        if is_hosted && self.secrets().all(str::is_empty) {
            return Some(("the key", "is missing"));
        }
        for (name, value) in self.headers.all() {
            if name.is_empty() || !is_word(name, b":") {
                return Some(("a header's name", NOT_PRINTABLE));
            }
            if value.bytes().any(|byte| byte.is_ascii_control()) {
                return Some((name, NOT_PRINTABLE));
            }
            let framing = ["host", "content-length", "transfer-encoding"];
            if framing.iter().any(|own| own.eq_ignore_ascii_case(name)) {
                return Some((name, "is the transport's to set"));
            }
        }
        for (index, (name, value)) in self.body_fields.all().enumerate() {
            if index == MAX_BODY_FIELDS {
                return Some(("the list of body fields", "is longer than 32"));
            }
            if !json::is_valid(value) {
                return Some((name, "is not JSON; a string needs its quotes"));
            }
        }
        None
    }

    /// The base URL's host with its port, and its path, if the URL is usable.
    pub(crate) fn origin(&self) -> Option<(&str, &str)> {
        let url = self.base_url();
        let rest = url
            .strip_prefix("https://")
            .or(url.strip_prefix("http://"))?;
        let end = rest.bytes().position(|byte| byte == b'/');
        let (authority, path) = rest.split_at_checked(end.unwrap_or(rest.len()))?;
        let is_valid = !authority.is_empty() && is_word(authority, b"@") && is_word(rest, b"?#\\");
        is_valid.then_some((authority, path))
    }

    /// Everything that must stay out of errors.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.all();
        let headers = headers.filter_map(|(name, value)| secret_in(name, value));
        core::iter::once(self.key()).chain(headers)
    }
}

/// The secret in an extra header, without a scheme such as `Bearer`.
pub(crate) fn secret_in<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let value = value.trim_ascii();
    let is_secret = mentions(name.as_bytes(), "auth|key|token|secret|cookie");
    let bare = value.strip_prefix("Bearer ").unwrap_or(value);
    (is_secret && !bare.is_empty()).then_some(bare)
}

/// Whether `text` is all visible ASCII, and has none of the `banned` bytes.
pub(crate) fn is_word(text: &str, banned: &[u8]) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_graphic() && banned.iter().all(|&other| other != byte))
}
