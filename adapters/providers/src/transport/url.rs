use core::fmt::{self, Display};

use bespeak_syntax::OrBug;

use crate::provider::{is_word, origin_of};
use crate::token::mentions;

/// Where a request goes. It displays as the whole URL, and never holds a key.
#[derive(Clone, Copy)]
pub struct Url<'a> {
    is_https: bool,
    pub(super) has_safe_name: bool,
    authority: &'a str,
    base_path: &'a str,
    /// The rest of the path and the query, in pieces, since joining them would need a buffer.
    rest: [&'a str; 5],
}

impl<'a> Url<'a> {
    /// Reads `http(s)://host/path`, which has no user, query or space.
    pub fn parse(url: &'a str) -> Option<Self> {
        origin_of(url).map(|_| Self::base(url))
    }

    /// A base URL, which must have passed its check.
    pub(crate) fn base(url: &'a str) -> Self {
        let (authority, base_path) = origin_of(url).or_bug();
        Url {
            is_https: url.starts_with("https"),
            has_safe_name: true,
            authority,
            base_path,
            rest: [""; 5],
        }
    }

    pub(crate) fn base_path(&self) -> &'a str {
        self.base_path
    }

    /// Drops `suffix` from the base URL, which users give with and without it.
    pub(crate) fn trim(&mut self, suffix: &str) {
        self.base_path = self
            .base_path
            .strip_suffix(suffix)
            .unwrap_or(self.base_path);
    }

    pub(crate) fn with_rest(self, rest: [&'a str; 5]) -> Self {
        Url { rest, ..self }
    }

    /// Notes whether `name`, a model's name in the path, stays in its place.
    pub(crate) fn checking(mut self, name: &str) -> Self {
        self.has_safe_name = is_word(name, b"?#%\\") && !mentions(name.as_bytes(), "..");
        self
    }

    /// Whether the scheme is `https`.
    pub fn is_https(&self) -> bool {
        self.is_https
    }

    /// The host, with its port if one was given: the value of the `Host` header.
    pub fn authority(&self) -> &'a str {
        self.authority
    }

    /// The name or address to connect to. An IPv6 address has no brackets.
    pub fn host(&self) -> &'a str {
        let host = self.split_authority().0;
        let ipv6 = host
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        ipv6.unwrap_or(host)
    }

    /// The port that was given, or else the scheme's. `None` if what follows the host is no port.
    pub fn port(&self) -> Option<u16> {
        match self.split_authority().1 {
            Some(digits) => digits.parse().ok().filter(|&port| port != 0),
            None => Some(if self.is_https { 443 } else { 80 }),
        }
    }

    fn split_authority(&self) -> (&'a str, Option<&'a str>) {
        let authority = self.authority;
        match authority.bytes().rposition(|byte| byte == b':') {
            Some(colon) if !authority.ends_with(']') => {
                (authority.get(..colon).or_bug(), authority.get(colon + 1..))
            }
            _ => (authority, None),
        }
    }

    /// The path and the query, for the request line.
    pub fn target(&self) -> impl Display + use<'a> {
        let (base_path, rest) = (self.base_path, self.rest);
        fmt::from_fn(move |f| {
            f.write_str(base_path)?;
            rest.iter().try_for_each(|piece| f.write_str(piece))
        })
    }
}

impl Display for Url<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_https { "https://" } else { "http://" })?;
        f.write_str(self.authority)?;
        self.target().fmt(f)
    }
}

impl fmt::Debug for Url<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}
