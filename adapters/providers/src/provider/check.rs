//! Finds mistakes in a configuration before anything is sent.

use bespeak::{Error, ErrorKind, Result};

use super::Provider;
use crate::json::{self, MAX_BODY_FIELDS};
use crate::token::mentions;

/// What is wrong and how. It quotes no value, since any may be secret.
type Mistake<'a> = (&'a str, &'static str);
pub(crate) type Check = fn(&Provider) -> Option<Mistake<'_>>;

const NOT_PRINTABLE: &str = "has a character that HTTP does not allow there";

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

    fn mistake(&self) -> Option<Mistake<'_>> {
        if self.origin().is_none() {
            let rule = "must be http(s)://host/path, with no user, query or space";
            return Some(("the base URL", rule));
        }
        if !is_word(self.key(), b"") {
            return Some(("the key", NOT_PRINTABLE));
        }
        let extras = [
            self.check_addressing,
            self.preset.check_key,
            self.check_headers,
            self.check_body_fields,
        ];
        extras.iter().find_map(|check| (*check)?(self))
    }

    /// The base URL's host with its port, and its path, if the URL is usable.
    pub(crate) fn origin(&self) -> Option<(&str, &str)> {
        origin_of(self.base_url())
    }

    /// The values of extra headers that must stay out of errors.
    pub(crate) fn secret_headers(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.all();
        headers.filter_map(|(name, value)| (self.secret_in)(name, value))
    }
}

pub(super) fn addressing(provider: &Provider) -> Option<Mistake<'_>> {
    let words = [
        ("the key's header", &provider.key_header),
        ("the API version", &provider.api_version),
    ];
    let (subject, _) = words.iter().find(|word| !is_word(word.1.as_str(), b""))?;
    Some((subject, NOT_PRINTABLE))
}

/// A server at another URL may need no key, and an extra header may carry one.
pub(super) fn has_key(provider: &Provider) -> Option<Mistake<'_>> {
    let is_needed =
        provider.base_url() == provider.preset.base_url && provider.check_headers.is_none();
    (is_needed && !provider.has_key()).then_some(("the key", "is missing"))
}

pub(super) fn headers(provider: &Provider) -> Option<Mistake<'_>> {
    const FRAMING: [&str; 3] = ["host", "content-length", "transfer-encoding"];
    provider.headers.all().find_map(|(name, value)| {
        if name.is_empty() || !is_word(name, b":") {
            Some(("a header's name", NOT_PRINTABLE))
        } else if value.bytes().any(|byte| byte.is_ascii_control()) {
            Some((name, NOT_PRINTABLE))
        } else if FRAMING.iter().any(|own| own.eq_ignore_ascii_case(name)) {
            Some((name, "is the transport's to set"))
        } else {
            None
        }
    })
}

pub(super) fn body_fields(provider: &Provider) -> Option<Mistake<'_>> {
    let fields = &provider.body_fields;
    if fields.all().count() > MAX_BODY_FIELDS {
        return Some(("the list of body fields", "is longer than 32"));
    }
    if fields
        .find("n")
        .is_some_and(|(_, count)| count.trim_ascii() != "1")
    {
        return Some(("n", "must be 1, since a call has one reply"));
    }
    if fields.all().any(|field| !is_word(field.0, b"\"\\")) {
        return Some((
            "a body field's name",
            "must be visible ASCII with no quote or backslash",
        ));
    }
    let (name, _) = fields.all().find(|field| !json::is_valid(field.1))?;
    Some((name, "is not JSON; a string needs its quotes"))
}

/// A URL's host with its port, and its path, if it is usable as a base.
pub(crate) fn origin_of(url: &str) -> Option<(&str, &str)> {
    let rest = url
        .strip_prefix("https://")
        .or(url.strip_prefix("http://"))?;
    let end = rest.bytes().position(|byte| byte == b'/');
    let (authority, path) = rest.split_at_checked(end.unwrap_or(rest.len()))?;
    let is_valid = !authority.is_empty() && is_word(authority, b"@") && is_word(rest, b"?#\\");
    is_valid.then_some((authority, path))
}

/// The secret in an extra header, without a scheme such as `Bearer`.
pub(crate) fn secret_in<'a>(name: &str, value: &'a str) -> Option<&'a str> {
    let value = value.trim_ascii();
    let is_secret = mentions(name.as_bytes(), "auth|key|token|secret|cookie");
    let bare = value.strip_prefix("Bearer ").unwrap_or(value);
    (is_secret && !bare.is_empty()).then_some(bare)
}

/// Whether `text` is all visible ASCII, and has none of the `banned` bytes.
#[inline]
pub(crate) fn is_word(text: &str, banned: &[u8]) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_graphic() && banned.iter().all(|&other| other != byte))
}
