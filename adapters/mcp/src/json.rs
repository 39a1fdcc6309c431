//! A view of JSON text. Values keep their key order and all their digits, and nothing is allocated.

#[cfg(feature = "std")]
use std::string::String;

use bespeak_syntax::json::{Chars, children, entries, value_len};

/// One valid value, with no white space around it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    pub(crate) const NULL: Self = Self("null");

    /// `text`, if it is one value that nests at most `depth` deep.
    pub(crate) fn parse(text: &'a str, depth: usize) -> Option<Self> {
        let text = text.strip_prefix('\u{FEFF}').unwrap_or(text).trim_ascii();
        (value_len(text, depth)? == text.len()).then_some(Self(text))
    }

    pub(crate) fn raw(self) -> &'a str {
        self.0
    }

    pub(crate) fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub(crate) fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub(crate) fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self.0.as_bytes(), [b'-' | b'0'..=b'9', ..])
    }

    /// Whether this is the string `text`.
    pub(crate) fn is(self, text: &str) -> bool {
        self.chars().is_some_and(|chars| chars.eq_str(text))
    }

    pub(crate) fn chars(self) -> Option<Chars<'a>> {
        self.0.starts_with('"').then(|| Chars::quoted(self.0))
    }

    #[cfg(feature = "std")]
    pub(crate) fn string(self) -> Option<String> {
        self.chars().map(String::from_iter)
    }

    /// The member `key`, or null if there is none or this is no object.
    pub(crate) fn get(self, key: &str) -> Self {
        let member = self.members().find(|(name, _)| name.is(key));
        member.map_or(Self::NULL, |(_, value)| value)
    }

    pub(crate) fn members(self) -> impl Iterator<Item = (Self, Self)> {
        entries(self.0).map(|(name, value)| (Self(name), Self(value)))
    }

    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        children(if self.is_array() { self.0 } else { "" }).map(Self)
    }
}

#[cfg(feature = "client")]
impl Json<'_> {
    /// A number or a boolean.
    pub(crate) fn scalar<T: core::str::FromStr>(self) -> Option<T> {
        self.0.parse().ok()
    }

    pub(crate) fn to_owned(self) -> OwnedJson {
        OwnedJson(self.0.into())
    }
}

#[cfg(feature = "client")]
#[derive(Debug)]
pub(crate) struct OwnedJson(String);

#[cfg(feature = "client")]
impl OwnedJson {
    pub(crate) fn view(&self) -> Json<'_> {
        Json(&self.0)
    }
}
