use core::fmt::{self, Display};

use bespeak_syntax::OrBug;

use crate::provider::{Provider, is_word};
use crate::token::mentions;

/// Where a request goes. It displays as the whole URL, and never holds a key.
#[derive(Clone, Copy)]
pub struct Url<'a> {
    is_https: bool,
    authority: &'a str,
    base_path: &'a str,
    /// The rest of the path and the query, in pieces, since joining them would need a buffer.
    rest: [&'a str; 5],
}

impl<'a> Url<'a> {
    /// The provider's base URL, which must have passed its check.
    pub(crate) fn base(provider: &'a Provider) -> Self {
        let (authority, base_path) = provider.origin().or_bug();
        Url {
            is_https: provider.base_url().starts_with("https"),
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

    /// Whether the second piece of the rest, which is where a model's name goes, stays in its place.
    pub(super) fn has_safe_name(&self) -> bool {
        is_word(self.rest[1], b"?#%\\") && !mentions(self.rest[1].as_bytes(), "..")
    }

    /// Whether the scheme is `https`.
    pub fn is_https(&self) -> bool {
        self.is_https
    }

    /// The host, with its port if one was given: the value of the `Host` header.
    pub fn authority(&self) -> &'a str {
        self.authority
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
