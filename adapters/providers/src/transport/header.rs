use core::fmt::{self, Display};

use crate::provider::{Provider, secret_in};

/// The content type, the key and the version.
const OWN: usize = 3;

/// The place of the key among them.
pub(super) const KEY_INDEX: usize = 1;

/// A request header. Its name and value are safe to put on the wire as they are.
#[derive(Clone, Copy)]
pub struct Header<'a> {
    name: &'a str,
    scheme: &'static str,
    value: &'a str,
    secret: Option<&'a str>,
}

impl<'a> Header<'a> {
    pub(crate) fn plain(name: &'a str, value: &'a str) -> Self {
        Header {
            name,
            scheme: "",
            value,
            secret: None,
        }
    }

    /// The provider's key, in the header that it was told to use or else in `usual`.
    pub(crate) fn key(provider: &'a Provider, usual: &'static str) -> Self {
        let name = match provider.key_header.as_str() {
            "" => usual,
            chosen => chosen,
        };
        let is_bearer = name.eq_ignore_ascii_case("authorization");
        Header {
            name,
            scheme: if is_bearer { "Bearer " } else { "" },
            value: provider.key(),
            secret: Some(provider.key()),
        }
    }

    /// This header, which carries a key, with another key.
    pub(super) fn with_key(self, key: &'a str) -> Self {
        Header {
            value: key,
            secret: Some(key),
            ..self
        }
    }

    pub(crate) fn none() -> Self {
        Self::plain("", "")
    }

    /// The format's header at `index`. One that is not sent is `Some(None)`.
    pub(crate) fn own(provider: &'a Provider, index: usize) -> Option<Option<Self>> {
        let [key, version] = (provider.format.0.headers)(provider);
        let own: [_; OWN] = [
            Self::plain("content-type", "application/json"),
            key,
            version,
        ];
        let header = *own.get(index)?;
        Some((!header.value.is_empty()).then_some(header))
    }

    /// Like [`own`](Self::own), followed by the user's headers, which replace any of the same name.
    pub(crate) fn own_or_extra(provider: &'a Provider, index: usize) -> Option<Option<Self>> {
        let position = index.checked_sub(OWN);
        let header = match position {
            None => Self::own(provider, index)?,
            Some(position) => {
                let (name, value) = provider.headers.at(position)?;
                Some(Header {
                    secret: secret_in(name, value),
                    ..Self::plain(name, value)
                })
            }
        };
        let winner = |header: &Self| provider.headers.find(header.name).map(|found| found.0);
        Some(header.filter(|header| winner(header) == position))
    }

    /// The name.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// The value.
    pub fn value(&self) -> impl Display + use<'a> {
        let (scheme, value) = (self.scheme, self.value);
        fmt::from_fn(move |f| {
            f.write_str(scheme)?;
            f.write_str(value)
        })
    }

    /// The bare key, if this header carries one. Keep it out of logs and recordings.
    pub fn secret(&self) -> Option<&'a str> {
        self.secret
    }
}

impl fmt::Debug for Header<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Header")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}
